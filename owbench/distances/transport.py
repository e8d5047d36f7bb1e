"""The base of the transport distances. They differ only in their log-kernel, and share the solvers."""

from copy import copy
from functools import partial
from typing import Annotated, Any, ClassVar, Literal, final

import numpy as np
from numpy.typing import ArrayLike

from owbench.distances.automatic import PositiveOrAuto
from owbench.distances.base import Alignment, Weights
from owbench.distances.embedding import amplitudes
from owbench.distances.float32 import can_screen, widened
from owbench.distances.frame_costs import FRAME_COSTS, FrameCost, comparable
from owbench.distances.limits import check_matrix_size
from owbench.distances.scale import ScaledDistance
from owbench.distances.solvers import BACKENDS, PeriodicSolver, Side, Solver
from owbench.distances.solvers.base import cost_factors, time_offsets
from owbench.distances.tasks import LIMIT_MARGIN, QUICK_CELLS, Block, run_stoppable
from owbench.kernels.band import LogKernel
from owbench.kernels.bounds import mark_candidates, workspace_size
from owbench.kernels.costs import aligned_empty
from owbench.kernels.groups import GROUP_INDICES
from owbench.kernels.simd import LANES
from owbench.parameters import Count, Number, Positive
from owbench.sequences import Sequences

# Keeps a frame's scaling within the range that the solvers watch.
MIN_WEIGHT = 1e-60
# The lower bound takes time quadratic in the length, so past this it costs more than solving on a band.
MAX_BOUNDED_FRAMES = 512

Backend = Literal["numba", "pot"]
Mass = Annotated[float, Number(0, 1, above=True)]
Tolerance = Annotated[float, Number(1e-12, 1)]


class TransportDistance(ScaledDistance):
    """The base class of distances that transport the frames of one sequence onto those of another.

    A subclass writes `log_prior`. With D the costs between frames, the value is `<T, D>`. The plan
    `T = diag(u) K diag(v)` has the row sums a = 1/N and the column sums b = 1/M, where

        log K = log_prior(N, M) - D / (cost_scale · reg)

    From v = 1, a sweep sets `u = a / (K v)` and then `v = b / (Kᵀ u)`. A fixed number of sweeps leaves the
    row sums loose, so the value is slightly asymmetric. The result is right even where K would underflow.

    With `mass` below 1, one more row and one more column each take the weight `1 - mass`. They cannot match
    each other. Their log K is the `1 - mass` quantile of the rows' largest log K, so that about the right
    share is left out from the first sweep on. The value is `<T, D> / ΣT` over the real cells. ΣT equals
    `mass` at the optimum, and is near it after a fixed number of sweeps.

    A subclass with a constructor of its own may leave out any of the parameters, which keep their defaults.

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
        The share of each sequence that is transported. Below 1, frames that match nothing are left out.

    Attributes
    ----------
    cost_scale_ : float
        The cost scale as a number.
    n_features_in_ : int
        The number of features in a frame.

    Notes
    -----
    The compiled backend solves only on the band in which the prior leaves any mass. It bounds the mass
    outside from the largest scalings, and widens the band if that could pass 1e-9. It finds the optimum by
    Newton's method on the semi-dual.

    A pair may take 4 GiB of workspace. It may have 2²⁶ cells if it needs whole matrices, as it does with POT,
    with a prior of your own, and with `mass` below 1 at the optimum or at an extreme cost scale.

    Examples
    --------
    >>> class Laplace(TransportDistance):
    ...     def log_prior(self, n, m):
    ...         return -20 * np.abs(self.time_offsets(n, m))
    >>> Laplace(cost_scale=1).align([0, 1], [0, 1]).plan.round(2).tolist()
    [[0.5, 0.0], [0.0, 0.5]]
    """

    reg: float = 0.1
    n_sweeps: int | None = 20
    tol: float = 1e-6
    backend: Backend = "numba"
    n_jobs: int | None = -1
    mass: float = 1.0
    periodic: bool = False
    has_marginals = True
    # Whether `_log_kernel` describes `log_prior`, so that the kernels need no array of all cells.
    _has_formula: ClassVar[bool] = False

    def __init__(
        self,
        *,
        reg: Positive = 0.1,
        cost_scale: PositiveOrAuto = "auto",
        n_sweeps: Count | None = 20,
        tol: Tolerance = 1e-6,
        backend: Backend = "numba",
        n_jobs: int | None = -1,
        frame_cost: FrameCost = "sqeuclidean",
        mass: Mass = 1.0,
    ) -> None:
        self.reg = reg
        self.cost_scale = cost_scale
        self.n_sweeps = n_sweeps
        self.tol = tol
        self.backend = backend
        self.n_jobs = n_jobs
        self.frame_cost = frame_cost
        self.mass = mass

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        author = next(base for base in cls.__mro__ if "log_prior" in vars(base))
        cls._has_formula = vars(author).get("_has_formula", False)

    @property
    def has_log_kernel(self) -> bool:
        """Whether `log_kernel_terms` describes the plans, for the squared distances D between frames."""
        return self.frame_cost == "sqeuclidean" and self.mass == 1 and not self.periodic

    def log_prior(self, n: int, m: int) -> np.ndarray:
        """Say how much each frame of the query favours each frame of the reference, whatever their values.

        It must depend only on the two lengths and on the distance's attributes.

        Parameters
        ----------
        n, m : int
            The lengths of the query and the reference.

        Returns
        -------
        ndarray of shape (n, m)
            The term of log K, up to a constant. -inf forbids a match.
        """
        raise NotImplementedError(f"{type(self).__name__} must define log_prior(self, n, m).")

    @staticmethod
    @final
    def time_offsets(n: int, m: int) -> np.ndarray:
        """Give `t = i/N - j/M`, the gap in relative time between two frames, with i and j counted from 1.

        Parameters
        ----------
        n, m : int
            The lengths of the query and the reference.

        Returns
        -------
        ndarray of shape (n, m)
            Values between -1 and 1.
        """
        return time_offsets(n, m)

    def align(
        self,
        x: ArrayLike,
        y: ArrayLike,
        x_weights: ArrayLike | None = None,
        y_weights: ArrayLike | None = None,
    ) -> Alignment:
        """Find the transport plan between two sequences.

        Parameters
        ----------
        x, y : array-like of shape (n_frames, n_features)
            The query and the reference.
        x_weights, y_weights : array-like of shape (n_frames,), optional
            Each frame's share of its sequence's mass. By default all are equal.

        Returns
        -------
        Alignment
            The distance, the plan and its marginal error.
        """
        x, y = self._check_pair(x, y)
        weights = None
        if x_weights is not None or y_weights is not None:
            weights = _shares("x_weights", x_weights, len(x)), _shares("y_weights", y_weights, len(y))
        solver = self._solver(*(self._prepare(Sequences.pack([z]), np.float64) for z in (x, y)))
        plan = np.zeros((1, len(x), len(y))) if len(x) * len(y) <= QUICK_CELLS else None
        value, error = _solve_one(solver, weights, plan)
        return Alignment(value, partial(_plan_of, solver, weights) if plan is None else plan[0].view, error)

    def plans(
        self, queries: Sequences, references: Sequences, pairs: np.ndarray, weights: Weights = None
    ) -> list[np.ndarray]:
        if self.periodic or np.ptp(queries.lengths) or np.ptp(references.lengths) or not len(pairs):
            return super().plans(queries, references, pairs, weights)
        n, m = len(queries[0]), len(references[0])
        if weights is not None:
            a = np.concatenate([_shares("weights", row, n) for row in weights[0].reshape(-1, n)])
            weights = a, np.concatenate([_shares("weights", row, m) for row in weights[1].reshape(-1, m)])
        solver = self._solver(self._prepare(queries, np.float64), self._prepare(references, np.float64))
        plans = np.zeros((len(pairs), n, m))
        solve = partial(solver.solve, weights=weights, plan=plans)
        run_stoppable(solve, [np.array(pairs, np.int64, order="C")], plans.size)
        return list(plans)

    @final
    def log_kernel_terms(self, n: int, m: int) -> tuple[np.ndarray, np.ndarray]:
        """Give the terms of `log K = prior - slope · D`, up to a constant.

        Parameters
        ----------
        n, m : int
            The lengths of the query and the reference.

        Returns
        -------
        prior, slope : ndarray of shape (n, m)
        """
        if self.periodic:
            raise ValueError("With periodic=True, the log-kernel depends on each pair's rotation.")
        shape = self._log_kernel()
        return self._checked_prior(n, m), shape.sharpness * cost_factors(shape, n, m)

    def _log_kernel(self) -> LogKernel:
        """Give the terms of log K for the kernels. Those of the prior count only with `_has_formula`."""
        sharpness = 1 / self._resolved("cost_scale") / float(self.reg)
        return LogKernel(0.0, 0.0, sharpness, 0.0, FRAME_COSTS[self.frame_cost], float(self.mass))

    def _checked_prior(self, n: int, m: int) -> np.ndarray:
        prior = np.asarray(self.log_prior(n, m), np.float64)
        call = f"{type(self).__name__}.log_prior({n}, {m})"
        if prior.shape != (n, m):
            raise ValueError(f"{call} must give an array of shape ({n}, {m}); got the shape {prior.shape}.")
        if not (np.isfinite(prior.max(axis=0)).all() and np.isfinite(prior.max(axis=1)).all()):
            raise ValueError(
                f"{call} must give finite numbers, or -inf to forbid a match. Each row and each column needs "
                "a finite number."
            )
        return prior

    def _solver(self, queries: Side, references: Side) -> Solver:
        # A plan may be built after a parameter has changed, so the prior is that of a copy.
        prior, backend = copy(self)._checked_prior, BACKENDS[self.backend]
        shape, tol = self._log_kernel(), float(self.tol)
        problems = queries, references, shape, prior, self._has_formula, self.n_sweeps, tol
        return PeriodicSolver(*problems, backend) if self.periodic else backend(*problems)

    def _embed(self, sequences: Sequences) -> np.ndarray:
        return amplitudes(self._frames(sequences)) if self.periodic else super()._embed(sequences)

    @property
    def _can_prune(self) -> bool:
        return self.mass == 1  # the bound makes every frame of the reference pay

    def _frames(self, sequences: Sequences) -> Sequences:
        return comparable(sequences, self.frame_cost)

    def _prepare(self, sequences: Sequences, dtype: type) -> Side:
        return Side(self._frames(sequences))

    def _compare(self, queries: Side, references: Side, block: Block) -> np.ndarray:
        values, wanted = np.full(block.shape, np.inf), self._candidates(queries, references, block)
        if len(pairs := block.pairs[wanted]):
            values[wanted] = self._solver(queries, references).solve(pairs, block.stop)[:, 0]
        return values

    def _candidates(self, queries: Side, references: Side, block: Block) -> np.ndarray:
        """Mark the pairs whose lower bound is within their limit."""
        wanted, longest = np.ones(block.shape, bool), int(references.lengths[block.columns].max())
        if block.limits is None or not self._can_prune or longest > MAX_BOUNDED_FRAMES:
            return wanted
        cost = FRAME_COSTS[self.frame_cost]
        limits = block.limits.ravel() * LIMIT_MARGIN + np.finfo(float).tiny
        sides = queries.channels, references.channels
        left, right = (side.packed[0] for side in sides)
        if can_screen(*sides, limits):
            left, right = (side.rounded[0] for side in sides)
            limits = widened(limits, *sides, cost, steps=longest, weight=1)
        mark_candidates(
            cost,
            float(self.tol) if self.n_sweeps is None else 0.0,
            left,
            block.rows,
            right,
            block.columns,
            limits,
            aligned_empty(LANES * workspace_size(longest, right)).view(right.frames.dtype),
            np.empty(GROUP_INDICES, np.int64),
            block.stop,
            wanted,
        )
        return wanted


def _shares(name: str, weights: ArrayLike | None, length: int) -> np.ndarray:
    shares = np.ones(length) if weights is None else np.asarray(weights, dtype=np.float64)
    if shares.shape != (length,) or not (np.isfinite(shares).all() and shares.min() >= 0 < shares.max()):
        raise ValueError(f"{name} must hold {length} finite numbers, one a frame: none negative, not all 0.")
    return np.maximum(shares / shares.sum(), MIN_WEIGHT)


def _solve_one(solver: Solver, weights: Weights, plan: np.ndarray | None) -> tuple[float, float]:
    pair, cells = np.zeros((1, 2), np.int64), solver.queries.lengths[0] * solver.references.lengths[0]
    (outcome,) = run_stoppable(partial(solver.solve, weights=weights, plan=plan), [pair], cells)
    value, error = outcome[0].tolist()
    return value, error


def _plan_of(solver: Solver, weights: Weights) -> np.ndarray:
    shape = int(solver.queries.lengths[0]), int(solver.references.lengths[0])
    check_matrix_size(*shape, "A dense plan", "Align shorter pieces, or read only the value.")
    plan = np.zeros((1, *shape))
    _solve_one(solver, weights, plan)
    return plan[0]
