"""Weighted dynamic time warping."""

from typing import Any, ClassVar

import numpy as np
from scipy.special import expit

from owbench.distances.frame_costs import FrameCost
from owbench.distances.warping import PathDistance
from owbench.kernels.groups import Packed
from owbench.kernels.recurrences import Recurrence, WeightedWarp
from owbench.parameters import Fraction, NonNegative
from owbench.registry import register

# The smallest weight is about exp(-g L / 2), and float64 ends near exp(-708).
MAX_EXPONENT = 680


@register("distance", "wdtw")
class WDTW(PathDistance):
    """Weighted DTW: a match costs more the further apart its two frames are in time.

    With L the longer length, the cost of frames i and j is multiplied by `1 / (1 + exp(-g (|i - j| - L/2)))`.

    Parameters
    ----------
    window : float or None, default=None
        The radius of a Sakoe-Chiba window, as a fraction of the longer length. See `DTW`.
    g : float, default=0.05
        The steepness of the weights. 0 gives half of DTW.
    frame_cost : {"sqeuclidean", "euclidean", "cityblock", "cosine"}, default="sqeuclidean"
        The cost of matching two frames.
    independent : bool, default=False
        Whether to align each feature alone, and add up the distances.
    n_jobs : int or None, default=-1
        The number of threads. -1 uses every core that is available to the process.

    Attributes
    ----------
    n_features_in_ : int
        The number of features in a frame, if `fit` was called.

    References
    ----------
    Jeong, Jeong and Omitaomu, "Weighted dynamic time warping for time series classification", Pattern
    Recognition, 2011.

    Examples
    --------
    >>> WDTW(g=0)([0, 1, 2], [0, 0, 1, 4])
    2.0
    """

    tuning_grid: ClassVar[dict[str, list[Any]]] = {"g": [0.05, 0.01, 0.1, 0.3]}

    def __init__(
        self,
        *,
        window: Fraction | None = None,
        g: NonNegative = 0.05,
        frame_cost: FrameCost = "sqeuclidean",
        independent: bool = False,
        n_jobs: int | None = -1,
    ) -> None:
        self.window = window
        self.g = g
        self.frame_cost = frame_cost
        self.independent = independent
        self.n_jobs = n_jobs

    def _recurrence(self, queries: Packed, longest: int) -> Recurrence:
        if self.g * longest / 2 > MAX_EXPONENT:
            raise ValueError(
                f"With g={self.g:g} and a sequence of {longest:,} frames, WDTW's weights underflow to 0. "
                f"Use a g of at most {2 * MAX_EXPONENT} / {longest}, or resample to fewer frames."
            )
        return WeightedWarp(expit(self.g * np.arange(-longest, longest) / 2), longest)
