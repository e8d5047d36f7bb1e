"""Temporally coupled optimal transport."""

from typing import Any, ClassVar

import numpy as np

from owbench.distances.transport import TransportDistance
from owbench.kernels.band import LogKernel
from owbench.registry import register


@register("distance", "tcot")
class TCOT(TransportDistance):
    """Temporally coupled optimal transport: Sinkhorn with costs that grow with the gap in time.

    The costs, in the kernel and in the value, are `D · (1 + |i/N - j/M|)`.

    Parameters
    ----------
    reg : float, default=0.1
        The weight of the plan's entropy.
    cost_scale : float or str, default="auto"
        Divides the costs in the kernel; "auto", "auto*4" and "auto/4" are as in `OPW`.
    n_sweeps : int or None, default=20
        The exact number of Sinkhorn sweeps. None solves to the optimum.
    tol : float, default=1e-6
        The L1 marginal error that is allowed at the optimum.
    backend : {"numba", "pot"}, default="numba"
        The compiled kernels, or the much slower POT. The values are the same.
    n_jobs : int or None, default=-1
        The number of threads. -1 uses every core that is available to the process.
    frame_cost : {"sqeuclidean", "euclidean", "cityblock", "cosine"}, default="sqeuclidean"
        The cost of matching two frames.
    mass : float, default=1.0
        The share of each sequence that is transported. Below 1, frames that match nothing are left out; see
        `TransportDistance`.

    Attributes
    ----------
    cost_scale_ : float
        The cost scale as a number.
    n_features_in_ : int
        The number of features in a frame.

    References
    ----------
    Su and Hua, "Order-preserving optimal transport for distances between sequences", IEEE TPAMI, 2018.

    Examples
    --------
    >>> round(TCOT(cost_scale=0.1)([0, 10], [11, 1]), 6)
    1.5
    """

    tuning_grid: ClassVar[dict[str, list[Any]]] = {"reg": [0.1, 0.03, 0.3]}
    _has_formula = True

    def log_prior(self, n: int, m: int) -> np.ndarray:
        return np.zeros((n, m))

    def _log_kernel(self) -> LogKernel:
        return super()._log_kernel()._replace(tilt=1.0)
