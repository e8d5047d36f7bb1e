"""An encoder: `transform_one` returns a vector. Try `owbench encoder=temporal_pyramid classifier=svm`."""

from typing import ClassVar

import numpy as np

from owbench import register
from owbench.encoders import Encoder


@register("encoder", "temporal_pyramid")
class TemporalPyramid(Encoder):
    """The mean and spread of the whole sequence, of its halves, of its quarters, and so on.

    Parameters
    ----------
    n_levels : int
        How many scales; the finest has `2 ** (n_levels - 1)` parts.
    """

    tuning_grid: ClassVar = {"n_levels": [1, 2, 3, 4]}

    def __init__(self, n_levels: int = 3) -> None:
        self.n_levels = n_levels

    def transform_one(self, x: np.ndarray) -> np.ndarray:
        # Repeating the frames lets every part be equally long, however short the sequence.
        x = np.repeat(x, 2 ** (self.n_levels - 1), axis=0)
        parts = [part for level in range(self.n_levels) for part in np.split(x, 2**level)]
        return np.concatenate([[part.mean(axis=0), part.std(axis=0)] for part in parts]).ravel()
