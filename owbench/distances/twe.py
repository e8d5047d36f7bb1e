"""The time warp edit distance."""

from typing import Any, ClassVar

import numpy as np

from owbench.distances.warping import PathDistance, frame_changes
from owbench.kernels.groups import Packed, pack
from owbench.kernels.recurrences import Recurrence, TimeWarpEdit
from owbench.parameters import check_number
from owbench.registry import register
from owbench.sequences import Sequences


@register("distance", "twe")
class TWE(PathDistance):
    """Time warp edit distance: an edit distance on the steps between frames, with a stiffness in time.

    With d the Euclidean distance, deleting frame i costs `d(x[i], x[i-1]) + nu + lmbda`, and matching it with
    frame j costs `d(x[i], y[j]) + d(x[i-1], y[j-1]) + 2 nu |i - j|`. Both sequences follow a frame of zeros.

    Parameters
    ----------
    window : float or None, default=None
        The radius of a Sakoe-Chiba window, as a fraction of the longer length. See `DTW`.
    nu : float, default=0.001
        The stiffness: the cost of a unit of time between matched frames.
    lmbda : float, default=1.0
        The penalty for deleting a frame.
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
    Marteau, "Time warp edit distance with stiffness adjustment for time series matching", IEEE TPAMI, 2009.

    Examples
    --------
    >>> TWE(nu=0)([1, 2, 3], [1, 2, 3, 5])
    3.0
    """

    tuning_grid: ClassVar[dict[str, list[Any]]] = {"nu": [0.001, 0.1, 1.0], "lmbda": [1.0, 0.1]}
    frame_cost = "euclidean"
    _has_float32 = True

    def __init__(
        self,
        window: float | None = None,
        nu: float = 0.001,
        lmbda: float = 1.0,
        independent: bool = False,
        n_jobs: int | None = -1,
    ) -> None:
        self.window = window
        self.nu = nu
        self.lmbda = lmbda
        self.independent = independent
        self.n_jobs = n_jobs

    def check_parameters(self) -> None:
        """Raise ValueError for a bad parameter."""
        super().check_parameters()
        check_number("nu", self.nu)
        check_number("lmbda", self.lmbda)

    def _recurrence(self, queries: Packed, longest: int) -> Recurrence:
        return TimeWarpEdit(float(self.nu))

    def _pack(self, sequences: Sequences, dtype: type) -> Packed:
        deletions = np.linalg.norm(frame_changes(sequences), axis=1) + (self.nu + self.lmbda)
        return pack(sequences, dtype, deletions)
