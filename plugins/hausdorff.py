"""A distance: write `between` for one pair. Try `owbench distance=hausdorff distance.quantile=0.9`."""

from typing import ClassVar

import numpy as np
from scipy.spatial.distance import cdist

from owbench import register
from owbench.distances import Distance


@register("distance", "hausdorff")
class Hausdorff(Distance):
    """How far the frames of each sequence lie from the other's; ignores order.

    Parameters
    ----------
    quantile : float
        1 takes the farthest frame; less lets that share of the frames count, and so forgives outliers.
    """

    tuning_grid: ClassVar = {"quantile": [0.5, 0.9, 1.0]}

    def __init__(self, quantile: float = 1.0) -> None:
        self.quantile = quantile

    def between(self, x: np.ndarray, y: np.ndarray) -> float:
        gaps = cdist(x, y)
        return float(max(np.quantile(gaps.min(axis=axis), self.quantile) for axis in (0, 1)))
