"""Entropic optimal transport between two sets of frames."""

from typing import Any, ClassVar

import numpy as np

from owbench.distances.embedding import moments
from owbench.distances.transport import TransportDistance
from owbench.kernels.band import LogKernel
from owbench.parameters import check_number
from owbench.registry import register
from owbench.sequences import Sequences


@register("distance", "sinkhorn")
class Sinkhorn(TransportDistance):
    """Entropic optimal transport between the frames, whatever their order.

    The value is `<T, D>` for a rescaling T of `log K = -D / (cost_scale · reg)`.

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
    backend : {"numba", "pot"}, default="pot"
        The compiled kernels, or the much slower POT. The values are the same.
    n_jobs : int or None, default=-1
        The number of threads. -1 uses every core that is available to the process.
    frame_cost : {"sqeuclidean", "euclidean", "cityblock", "cosine"}, default="sqeuclidean"
        The cost of matching two frames.

    Attributes
    ----------
    cost_scale_ : float
        The cost scale as a number.
    n_features_in_ : int
        The number of features in a frame.

    References
    ----------
    Cuturi, "Sinkhorn distances: lightspeed computation of optimal transport", NeurIPS, 2013.

    Examples
    --------
    >>> round(Sinkhorn(cost_scale=0.1, backend="numba")([0, 1, 2], [2, 1, 0]), 6)
    0.0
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
        frame_cost: str = "sqeuclidean",
    ) -> None:
        self.reg = reg
        self.cost_scale = cost_scale
        self.n_sweeps = n_sweeps
        self.tol = tol
        self.backend = backend
        self.n_jobs = n_jobs
        self.frame_cost = frame_cost

    def check_parameters(self) -> None:
        """Raise ValueError for a bad parameter."""
        super().check_parameters()
        check_number("reg", self.reg, above=True)

    def _embed(self, sequences: Sequences) -> np.ndarray:
        return super()._embed(sequences) if self._log_kernel().tilt else moments(self._frames(sequences))

    def _log_kernel(self) -> LogKernel:
        sharpness = 1 / self._resolved("cost_scale") / float(self.reg)
        return LogKernel(attraction=0.0, stiffness=0.0, sharpness=sharpness, tilt=0.0)
