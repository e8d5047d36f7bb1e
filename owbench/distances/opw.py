"""The order-preserving Wasserstein distance."""

from typing import Annotated, Any, ClassVar

import numpy as np

from owbench.distances.automatic import NumberOrAuto, PositiveOrAuto
from owbench.distances.frame_costs import FrameCost
from owbench.distances.transport import Backend, Mass, Tolerance, TransportDistance
from owbench.kernels.band import LogKernel
from owbench.parameters import Count, NonNegative, Positive
from owbench.registry import register
from owbench.sequences import Sequences

MIN_SIGMA = 1e-6
# sigma = 1 suits sequences of about this many frames; "auto" keeps that proportion for longer ones.
FRAMES_PER_SIGMA = 40


@register("distance", "opw")
class OPW(TransportDistance):
    """Order-preserving Wasserstein distance: transport that favours frames at the same relative time.

    With D the costs between frames and t = i/N - j/M, the value is `<T, D>` for a rescaling T of

        log K = (lambda1 / (t² + 1) - D / cost_scale) / lambda2 - t² / (2 sigma² (1/N² + 1/M²))

    `TransportDistance` describes the sweeps. The prior falls off within a few dozen frames of the diagonal,
    so time and memory are linear in the length, unless outlying frames widen that band. The distance from a
    sequence to itself is not 0.

    Parameters
    ----------
    lambda1 : float, default=50
        The reward for matching frames at the same relative time.
    lambda2 : float, default=0.1
        The weight of the prior and of the plan's entropy.
    sigma : float or "auto", default=1
        The prior's width in frames. "auto" is the mean training length / 40, and at least 1; "auto*4" is
        four times that. A width that grows with the length makes the time quadratic in it.
    cost_scale : float or str, default="auto"
        Divides D in the kernel. "auto" is a quarter of the mean cost between two training frames, which is
        not part of the paper. "auto*4" and "auto/4" are multiples of it, and 1 is the paper's formula. For
        the Euclidean and cityblock costs, the mean is taken over a fixed sample of 1,000 frames.
    n_sweeps : int or None, default=20
        The exact number of Sinkhorn sweeps. None solves to the optimum.
    tol : float, default=1e-6
        The L1 marginal error that is allowed at the optimum.
    backend : {"numba", "pot"}, default="numba"
        The compiled kernels, or the much slower POT. The values are the same.
    n_jobs : int or None, default=-1
        The number of threads. -1 uses every core that is available to the process.
    frame_cost : {"sqeuclidean", "euclidean", "cityblock", "cosine"}, default="sqeuclidean"
        The cost of matching two frames. "cosine" is 1 minus the cosine of their angle; a frame of zeros has
        the cost 0 to another such frame, and 1 to any other.
    periodic : bool, default=False
        Whether a sequence is one cycle that may start anywhere. Every rotation of the query is scored
        without warping, and the value is the smallest OPW among the best three. Scoring takes time quadratic
        in the length, and can miss a rotation that only warping would make the best.
    mass : float, default=1.0
        The share of each sequence that is transported. Below 1, frames that match nothing are left out; see
        `TransportDistance`.

    Attributes
    ----------
    cost_scale_ : float
        The cost scale as a number.
    sigma_ : float
        The prior's width as a number.
    n_features_in_ : int
        The number of features in a frame.

    References
    ----------
    Su and Hua, "Order-preserving optimal transport for distances between sequences", IEEE TPAMI, 2018.

    Examples
    --------
    >>> X = [[0, 1, 2], [0, 1, 4]]
    >>> round(OPW().fit(X)(*X), 3)
    1.333
    >>> round(OPW(periodic=True).fit(X)([2, 0, 1], [0, 1, 2]), 3)
    0.0
    """

    _auto_parameters: ClassVar[dict[str, float | None]] = {"cost_scale": None, "sigma": None}
    # lambda2 also divides the costs, so another cost_scale would repeat a candidate. "auto*4" is never 1.
    tuning_grid: ClassVar[dict[str, list[Any]]] = {
        "lambda1": [50, 10],
        "lambda2": [0.1, 0.4, 0.025],
        "sigma": [1, "auto*4"],
    }
    _has_formula = True

    def __init__(
        self,
        *,
        lambda1: NonNegative = 50,
        lambda2: Positive = 0.1,
        sigma: Annotated[float | str, NumberOrAuto(MIN_SIGMA)] = 1,
        cost_scale: PositiveOrAuto = "auto",
        n_sweeps: Count | None = 20,
        tol: Tolerance = 1e-6,
        backend: Backend = "numba",
        n_jobs: int | None = -1,
        frame_cost: FrameCost = "sqeuclidean",
        periodic: bool = False,
        mass: Mass = 1.0,
    ) -> None:
        self.lambda1 = lambda1
        self.lambda2 = lambda2
        self.sigma = sigma
        self.cost_scale = cost_scale
        self.n_sweeps = n_sweeps
        self.tol = tol
        self.backend = backend
        self.n_jobs = n_jobs
        self.frame_cost = frame_cost
        self.periodic = periodic
        self.mass = mass

    def log_prior(self, n: int, m: int) -> np.ndarray:
        shape, squares = self._log_kernel(), self.time_offsets(n, m) ** 2
        return -squares * (shape.attraction / (1 + squares) + shape.stiffness / (1 / n**2 + 1 / m**2))

    def _auto_value(self, name: str, sequences: Sequences) -> float:
        if name == "sigma":
            return max(1, sequences.lengths.mean() / FRAMES_PER_SIGMA)
        return super()._auto_value(name, sequences)

    def _log_kernel(self) -> LogKernel:
        sigma, lambda2 = self._resolved("sigma"), float(self.lambda2)
        attraction, stiffness = float(self.lambda1) / lambda2, 0.5 / sigma / sigma
        sharpness = 1 / self._resolved("cost_scale") / lambda2
        return super()._log_kernel()._replace(attraction=attraction, stiffness=stiffness, sharpness=sharpness)
