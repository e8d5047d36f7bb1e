"""Amerced dynamic time warping."""

from typing import Any, ClassVar

from owbench.distances.warping import PathDistance
from owbench.kernels.groups import Packed
from owbench.kernels.recurrences import AmercedWarp, Recurrence
from owbench.parameters import check_number
from owbench.registry import register


@register("distance", "adtw")
class ADTW(PathDistance):
    """Amerced DTW: every step that is not diagonal pays a fixed penalty.

    Parameters
    ----------
    window : float or None, default=None
        The radius of a Sakoe-Chiba window, as a fraction of the longer length. See `DTW`.
    warp_penalty : float, default=1.0
        The penalty, in the units of the frame cost. 0 gives DTW.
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
    Herrmann and Webb, "Amercing: an intuitive and effective constraint for dynamic time warping", Pattern
    Recognition, 2023.

    Examples
    --------
    >>> ADTW(warp_penalty=0.5)([0, 1, 2], [0, 0, 1, 2])
    0.5
    """

    tuning_grid: ClassVar[dict[str, list[Any]]] = {"warp_penalty": [1.0, 0.01, 0.1, 10.0, 100.0]}
    _has_float32 = True

    def __init__(
        self,
        window: float | None = None,
        warp_penalty: float = 1.0,
        frame_cost: str = "sqeuclidean",
        independent: bool = False,
        n_jobs: int | None = -1,
    ) -> None:
        self.window = window
        self.warp_penalty = warp_penalty
        self.frame_cost = frame_cost
        self.independent = independent
        self.n_jobs = n_jobs

    def check_parameters(self) -> None:
        """Raise ValueError for a bad parameter."""
        super().check_parameters()
        check_number("warp_penalty", self.warp_penalty)

    def _recurrence(self, queries: Packed, longest: int) -> Recurrence:
        return AmercedWarp(float(self.warp_penalty))
