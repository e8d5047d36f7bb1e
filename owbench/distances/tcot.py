"""Temporally coupled optimal transport."""

from owbench.distances.sinkhorn import Sinkhorn
from owbench.kernels.band import LogKernel
from owbench.registry import register


@register("distance", "tcot")
class TCOT(Sinkhorn):
    """Temporally coupled optimal transport: Sinkhorn with costs that grow with the gap in time.

    The costs, in the kernel and in the value, are `D · (1 + |i/N - j/M|)`.

    Parameters
    ----------
    reg : float
        The weight of the plan's entropy.
    cost_scale : float or str
        Divides the costs in the kernel; "auto", "auto*4" and "auto/4" are as in OPW.
    n_sweeps : int or None
        Exactly this many Sinkhorn sweeps. None solves to the optimum.
    tol : float
        The optimum's L1 marginal error.
    backend : "numba" or "pot"
        Compiled kernels, or POT. The values are the same.
    n_jobs : int
        Threads; -1 is every core that this process may use.
    """

    def __init__(
        self,
        reg: float = 0.1,
        cost_scale: float | str = "auto",
        n_sweeps: int | None = 20,
        tol: float = 1e-6,
        backend: str = "numba",
        n_jobs: int | None = -1,
    ) -> None:
        super().__init__(reg, cost_scale, n_sweeps, tol, backend, n_jobs)

    def _log_kernel(self) -> LogKernel:
        return super()._log_kernel()._replace(tilt=1.0)
