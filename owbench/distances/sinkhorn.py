"""Entropic optimal transport between two sets of frames."""

from typing import Any, ClassVar

from owbench.distances.transport import TransportDistance
from owbench.kernels.band import LogKernel
from owbench.parameters import check_number
from owbench.registry import register


@register("distance", "sinkhorn")
class Sinkhorn(TransportDistance):
    """Entropic optimal transport between the frames, whatever their order.

    The value is `<T, D>` for a rescaling T of `log K = -D / (cost_scale · reg)`.

    Parameters
    ----------
    reg : float
        The weight of the plan's entropy.
    cost_scale : float or str
        Divides the squared distances in the kernel; "auto", "auto*4" and "auto/4" are as in OPW.
    n_sweeps : int or None
        Exactly this many Sinkhorn sweeps. None solves to the optimum.
    tol : float
        The optimum's L1 marginal error.
    backend : "pot" or "numba"
        POT, or the much faster compiled kernels. The values are the same.
    n_jobs : int
        Threads; -1 is every core that this process may use.
    """

    tuning_grid: ClassVar[dict[str, list[Any]]] = {"reg": [0.1, 0.03, 0.3]}

    def __init__(
        self,
        reg: float = 0.1,
        cost_scale: float | str = "auto",
        n_sweeps: int | None = 20,
        tol: float = 1e-6,
        backend: str = "pot",
        n_jobs: int | None = -1,
    ) -> None:
        self.reg = reg
        self.cost_scale = cost_scale
        self.n_sweeps = n_sweeps
        self.tol = tol
        self.backend = backend
        self.n_jobs = n_jobs

    def check_parameters(self) -> None:
        super().check_parameters()
        check_number("reg", self.reg, above=True)

    def _log_kernel(self) -> LogKernel:
        sharpness = 1 / self._resolved("cost_scale") / float(self.reg)
        return LogKernel(attraction=0.0, stiffness=0.0, sharpness=sharpness, tilt=0.0)
