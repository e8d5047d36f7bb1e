"""Dynamic time warping and its normalised forms."""

from typing import Any, ClassVar, Literal

import numpy as np

from owbench.distances.frame_costs import FrameCost
from owbench.distances.warping import PathDistance
from owbench.kernels.groups import Packed
from owbench.kernels.recurrences import MeanWarp, Recurrence, Warp
from owbench.parameters import Fraction
from owbench.registry import register


@register("distance", "ndtw", normalize="steps", summary="DTW divided by the cells on its best path.")
@register("distance", "ldtw", normalize="length", summary="DTW divided by the reference's length.")
@register("distance", "dtw")
class DTW(PathDistance):
    """Dynamic time warping: the smallest sum of frame costs along a monotone path.

    The steps are (1, 0), (0, 1) and (1, 1). No square root is taken of the sum, so it is the square of
    tslearn's and dtaidistance's value. On unequal lengths, aeon's window has another shape.

    Parameters
    ----------
    normalize : {None, "length", "steps"}, default=None
        Divide by nothing, by the reference's length (lDTW), or by the number of cells on the best path
        (nDTW).
    window : float or None, default=None
        The radius of a Sakoe-Chiba window around the corner-to-corner diagonal, as a fraction of the longer
        length. Even 0 leaves a path.
    n_jobs : int or None, default=-1
        The number of threads. -1 uses every core that is available to the process.
    frame_cost : {"sqeuclidean", "euclidean", "cityblock", "cosine"}, default="sqeuclidean"
        The cost of matching two frames.
    independent : bool, default=False
        Whether to align each feature alone, and add up the distances.

    Attributes
    ----------
    n_features_in_ : int
        The number of features in a frame, if `fit` was called.

    References
    ----------
    Sakoe and Chiba, "Dynamic programming algorithm optimization for spoken word recognition", IEEE Trans.
    Acoustics, Speech, and Signal Processing, 1978.

    Examples
    --------
    >>> DTW()([0, 1, 2], [0, 0, 1, 4]), DTW(frame_cost="cityblock")([0, 1, 2], [0, 0, 1, 4])
    (4.0, 2.0)
    """

    tuning_grid: ClassVar[dict[str, list[Any]]] = {"window": [None, 0.05, 0.1, 0.2]}

    def __init__(
        self,
        *,
        normalize: Literal["length", "steps"] | None = None,
        window: Fraction | None = None,
        n_jobs: int | None = -1,
        frame_cost: FrameCost = "sqeuclidean",
        independent: bool = False,
    ) -> None:
        self.normalize = normalize
        self.window = window
        self.n_jobs = n_jobs
        self.frame_cost = frame_cost
        self.independent = independent

    @property
    def _has_float32(self) -> bool:
        return self.normalize != "steps"

    @property
    def _is_symmetric(self) -> bool:
        return self.normalize is None

    def _recurrence(self, queries: Packed, longest: int) -> Recurrence:
        return MeanWarp() if self.normalize == "steps" else Warp()

    def _value(self, totals: np.ndarray, n: np.ndarray, m: np.ndarray) -> np.ndarray:
        return totals / m if self.normalize == "length" else totals

    def _max_total(self, values: np.ndarray, n: np.ndarray, m: np.ndarray) -> np.ndarray:
        return values * {None: 1, "length": m, "steps": n + m - 1}[self.normalize]
