"""The order-preserving Wasserstein distance."""

from typing import Any, ClassVar, Self

from numpy.typing import ArrayLike

from owbench.distances.transport import TransportDistance
from owbench.kernels.band import LogKernel
from owbench.parameters import check_number
from owbench.registry import register
from owbench.sequences import SequencesLike, check_sequences

LEAST_SIGMA = 1e-6
# sigma = 1 suits sequences of about this many frames; "auto" keeps that proportion for longer ones.
FRAMES_PER_SIGMA = 40


@register("distance", "opw")
class OPW(TransportDistance):
    """Order-preserving Wasserstein distance: transport that favours frames at the same relative time.

    With D the squared distances between frames and t = i/N - j/M, the value is `<T, D>` for a rescaling T of

        log K = (lambda1 / (t² + 1) - D / cost_scale) / lambda2 - t² / (2 sigma² (1/N² + 1/M²))

    Su and Hua, "Order-preserving Optimal Transport for Distances between Sequences", TPAMI 2018.

    Parameters
    ----------
    lambda1 : float
        The reward for matching frames at the same relative time.
    lambda2 : float
        The weight of the prior and of the plan's entropy.
    sigma : float or "auto"
        The prior's width in frames. "auto" is the mean training length / 40, and at least 1.
    cost_scale : float or str
        Divides D in the kernel. "auto" is half the summed variances of the training features, and is ours,
        not the paper's; "auto*4" and "auto/4" are multiples of it.
    n_sweeps : int or None
        Exactly this many Sinkhorn sweeps. None solves to the optimum.
    tol : float
        The optimum's L1 marginal error.
    backend : "numba" or "pot"
        Compiled kernels, or POT. The values are the same.
    n_jobs : int
        Threads; -1 is every core that this process may use.
    """

    tuning_grid: ClassVar[dict[str, list[Any]]] = {
        "sigma": [1, "auto"],
        "cost_scale": ["auto", "auto/4", "auto*4"],
    }

    def __init__(
        self,
        lambda1: float = 50,
        lambda2: float = 0.1,
        sigma: float | str = 1,
        cost_scale: float | str = "auto",
        n_sweeps: int | None = 20,
        tol: float = 1e-6,
        backend: str = "numba",
        n_jobs: int | None = -1,
    ) -> None:
        self.lambda1 = lambda1
        self.lambda2 = lambda2
        self.sigma = sigma
        self.cost_scale = cost_scale
        self.n_sweeps = n_sweeps
        self.tol = tol
        self.backend = backend
        self.n_jobs = n_jobs

    def check_parameters(self) -> None:
        super().check_parameters()
        check_number("lambda1", self.lambda1)
        check_number("lambda2", self.lambda2, above=True)
        if self.sigma != "auto":
            check_number("sigma, unless it is 'auto',", self.sigma, low=LEAST_SIGMA)

    def fit(self, X: SequencesLike, y: ArrayLike | None = None) -> Self:
        sequences = check_sequences(X)
        super().fit(sequences, y)
        automatic = max(1, sequences.lengths.mean() / FRAMES_PER_SIGMA)
        self.sigma_ = float(automatic if self.sigma == "auto" else self.sigma)
        return self

    def _log_kernel(self) -> LogKernel:
        sigma, lambda2 = self._resolved("sigma"), float(self.lambda2)
        return LogKernel(
            attraction=float(self.lambda1) / lambda2,
            stiffness=0.5 / sigma / sigma,
            sharpness=1 / self._resolved("cost_scale") / lambda2,
            tilt=0.0,
        )
