"""The time warp edit distance."""

from typing import Any, ClassVar

import numpy as np

from owbench.distances.automatic import NonNegativeOrAuto
from owbench.distances.warping import PathDistance, frame_changes
from owbench.kernels.groups import Packed, pack
from owbench.kernels.recurrences import Recurrence, TimeWarpEdit
from owbench.parameters import Fraction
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
    nu : float or str, default="auto"
        The stiffness: the cost of a unit of time between matched frames, in the data's units. "auto" is a
        thousandth of what it is for `lmbda`.
    lmbda : float or str, default="auto"
        The penalty for deleting a frame, in the data's units. "auto" is the root mean squared distance of the
        training frames from their mean, or 1 without `fit`. "auto*4" and "auto/4" are multiples of it.
    independent : bool, default=False
        Whether to align each feature alone, and add up the distances.
    n_jobs : int or None, default=-1
        The number of threads. -1 uses every core that is available to the process.

    Attributes
    ----------
    nu_, lmbda_ : float
        Both parameters as numbers, if `fit` was called.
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

    tuning_grid: ClassVar[dict[str, list[Any]]] = {
        "nu": ["auto", "auto*100", "auto*1000"],
        "lmbda": ["auto", "auto/10"],
    }
    _auto_parameters: ClassVar[dict[str, float | None]] = {"nu": 0.001, "lmbda": 1.0}
    frame_cost = "euclidean"
    _has_float32 = True

    def __init__(
        self,
        *,
        window: Fraction | None = None,
        nu: NonNegativeOrAuto = "auto",
        lmbda: NonNegativeOrAuto = "auto",
        independent: bool = False,
        n_jobs: int | None = -1,
    ) -> None:
        self.window = window
        self.nu = nu
        self.lmbda = lmbda
        self.independent = independent
        self.n_jobs = n_jobs

    def _auto_value(self, name: str, sequences: Sequences) -> float:
        return self._spread(sequences) / (1000 if name == "nu" else 1)

    def _penalty(self) -> float:
        return self._resolved("nu") + self._resolved("lmbda")

    def _recurrence(self, queries: Packed, longest: int) -> Recurrence:
        return TimeWarpEdit(self._resolved("nu"), self._penalty())

    def _pack(self, sequences: Sequences, dtype: type) -> Packed:
        return pack(sequences, dtype, np.linalg.norm(frame_changes(sequences), axis=1) + self._penalty())
