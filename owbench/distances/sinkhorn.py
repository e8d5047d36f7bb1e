"""Entropic optimal transport between two sets of frames."""

from typing import Any, ClassVar

import numpy as np

from owbench.distances.automatic import PositiveOrAuto
from owbench.distances.embedding import moments
from owbench.distances.frame_costs import FrameCost
from owbench.distances.transport import Backend, Mass, Tolerance, TransportDistance
from owbench.parameters import Count, Positive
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
    Cuturi, "Sinkhorn distances: lightspeed computation of optimal transport", NeurIPS, 2013.

    Examples
    --------
    >>> round(Sinkhorn(cost_scale=0.1, backend="numba")([0, 1, 2], [2, 1, 0]), 6)
    0.0
    """

    tuning_grid: ClassVar[dict[str, list[Any]]] = {"reg": [0.1, 0.03, 0.3]}
    _has_formula = True

    def __init__(
        self,
        *,
        reg: Positive = 0.1,
        cost_scale: PositiveOrAuto = "auto",
        n_sweeps: Count | None = 20,
        tol: Tolerance = 1e-6,
        backend: Backend = "pot",
        n_jobs: int | None = -1,
        frame_cost: FrameCost = "sqeuclidean",
        mass: Mass = 1.0,
    ) -> None:
        super().__init__(
            reg=reg,
            cost_scale=cost_scale,
            n_sweeps=n_sweeps,
            tol=tol,
            backend=backend,
            n_jobs=n_jobs,
            frame_cost=frame_cost,
            mass=mass,
        )

    def log_prior(self, n: int, m: int) -> np.ndarray:
        return np.zeros((n, m))

    def _embed(self, sequences: Sequences) -> np.ndarray:
        # A subclass with a prior of its own may heed the order.
        return moments(self._frames(sequences)) if self._has_formula else super()._embed(sequences)
