"""Amerced dynamic time warping."""

from typing import Any, ClassVar

import numpy as np

from owbench.distances.automatic import NonNegativeOrAuto
from owbench.distances.frame_costs import FrameCost
from owbench.distances.warping import PathDistance
from owbench.kernels.groups import Packed
from owbench.kernels.recurrences import AmercedWarp, Recurrence
from owbench.parameters import Fraction
from owbench.registry import register
from owbench.sequences import Sequences


@register("distance", "adtw")
class ADTW(PathDistance):
    """Amerced DTW: every step that is not diagonal pays a fixed penalty.

    Parameters
    ----------
    window : float or None, default=None
        The radius of a Sakoe-Chiba window, as a fraction of the longer length. See `DTW`.
    warp_penalty : float or str, default="auto"
        The penalty, in the units of the frame cost. 0 gives DTW. "auto" is half the mean cost between two
        training frames, or 1 without `fit`. "auto*4" and "auto/4" are multiples of it.
    frame_cost : {"sqeuclidean", "euclidean", "cityblock", "cosine"}, default="sqeuclidean"
        The cost of matching two frames.
    independent : bool, default=False
        Whether to align each feature alone, and add up the distances.
    n_jobs : int or None, default=-1
        The number of threads. -1 uses every core that is available to the process.

    Attributes
    ----------
    warp_penalty_ : float
        The penalty as a number, if `fit` was called.
    n_features_in_ : int
        The number of features in a frame, if `fit` was called.

    References
    ----------
    Herrmann and Webb, "Amercing: an intuitive and effective constraint for dynamic time warping", Pattern
    Recognition, 2023.

    Examples
    --------
    >>> ADTW(warp_penalty=0.5)([0, 1, 2], [0, 0, 1, 2])
    0.5
    """

    tuning_grid: ClassVar[dict[str, list[Any]]] = {
        "warp_penalty": ["auto", "auto/100", "auto/10", "auto*10", "auto*100"]
    }
    _auto_parameters: ClassVar[dict[str, float | None]] = {"warp_penalty": 1.0}
    _has_float32 = True

    def __init__(
        self,
        *,
        window: Fraction | None = None,
        warp_penalty: NonNegativeOrAuto = "auto",
        frame_cost: FrameCost = "sqeuclidean",
        independent: bool = False,
        n_jobs: int | None = -1,
    ) -> None:
        self.window = window
        self.warp_penalty = warp_penalty
        self.frame_cost = frame_cost
        self.independent = independent
        self.n_jobs = n_jobs

    def _recurrence(self, queries: Packed, longest: int) -> Recurrence:
        return AmercedWarp(self._resolved("warp_penalty"))

    def _auto_value(self, name: str, sequences: Sequences) -> float:
        return 2 * float(np.mean(self._scales(sequences, self.frame_cost)))
