"""The base of the transport distances. They differ only in their log-kernel, and share the solvers."""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from owbench.distances.base import Alignment
from owbench.distances.dense import prior_and_tilt
from owbench.distances.embedding import amplitudes
from owbench.distances.float32 import can_screen, widened
from owbench.distances.frame_costs import FRAME_COSTS, comparable
from owbench.distances.limits import check_matrix_size
from owbench.distances.scale import ScaledDistance
from owbench.distances.solvers import BACKENDS, PeriodicSolver, Side, Solver, Weights
from owbench.distances.tasks import LIMIT_MARGIN, QUICK_CELLS, Block, run_stoppable
from owbench.kernels.band import LogKernel
from owbench.kernels.bounds import mark_candidates, workspace_size
from owbench.kernels.costs import aligned_empty
from owbench.kernels.groups import GROUP_INDICES
from owbench.kernels.simd import LANES
from owbench.parameters import check_choice, check_count, check_number
from owbench.sequences import Sequences, check_sequences

# Keeps a frame's scaling within the range that the solvers watch.
MIN_WEIGHT = 1e-60
# The lower bound takes time quadratic in the length, so past this it costs more than solving on a band.
MAX_BOUNDED_FRAMES = 512


class TransportDistance(ScaledDistance):
    """The base class of distances that transport the frames of one sequence onto those of another.

    The value is `<T, C>`, for costs C and a plan `T = diag(u) K diag(v)` with row sums a and column sums b.
    From v = 1, a sweep sets `u = a / (K v)` and then `v = b / (Kᵀ u)`.

    Attributes
    ----------
    cost_scale_ : float
        The number that the costs are divided by in K, as learned in `fit`.

    Examples
    --------
    >>> from owbench.distances import OPW
    >>> OPW(cost_scale=1).align([0, 1], [0, 1]).plan.round(2).tolist()
    [[0.5, 0.0], [0.0, 0.5]]
    """

    n_sweeps: int | None
    tol: float
    backend: str
    periodic: bool = False

    @property
    def has_log_kernel(self) -> bool:
        """Whether `log_kernel_terms` describes the plans, for the squared distances D between frames."""
        return self.frame_cost == "sqeuclidean" and not self.periodic

    def _log_kernel(self) -> LogKernel:
        raise NotImplementedError

    def check_parameters(self) -> None:
        """Raise ValueError for a bad parameter."""
        super().check_parameters()
        if self.n_sweeps is not None:
            check_count("n_sweeps", self.n_sweeps)
        check_number("tol", self.tol, low=1e-12, high=1)
        check_choice("backend", self.backend, BACKENDS)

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
        plan = np.zeros((len(x), len(y))) if len(x) * len(y) <= QUICK_CELLS else None
        value, error = _solve_one(solver, weights, plan)
        make_plan = partial(_plan_of, solver, weights) if plan is None else plan.view
        return Alignment(value, make_plan, error)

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
        prior, tilt = prior_and_tilt(shape, n, m)
        return prior, shape.sharpness * tilt

    def _plans(self, points: np.ndarray, masses: np.ndarray, pairs: np.ndarray) -> np.ndarray:
        """Give the plans of `align` for pairs of weighted sequences that all have one length."""
        if self.backend != "numba" or self.periodic or type(self).align is not TransportDistance.align:
            return np.array([self.align(points[a], points[b], masses[a], masses[b]).plan for a, b in pairs])
        side, length = self._prepare(check_sequences(points), np.float64), points.shape[1]
        shares = np.concatenate([_shares("masses", row, length) for row in masses])
        plans = np.zeros((len(pairs), length, length))
        solve = partial(
            self._solver(side, side).solve, weights=(shares, shares), plan=plans.reshape(-1, length)
        )
        run_stoppable(solve, [np.ascontiguousarray(pairs)], plans.size)
        return plans

    def _solver(self, queries: Side, references: Side) -> Solver:
        shape = self._log_kernel()._replace(cost=FRAME_COSTS[self.frame_cost])
        problems, backend = (
            (queries, references, shape, self.n_sweeps, float(self.tol)),
            BACKENDS[self.backend],
        )
        return PeriodicSolver(*problems, backend) if self.periodic else backend(*problems)

    def _embed(self, sequences: Sequences) -> np.ndarray:
        return amplitudes(self._frames(sequences)) if self.periodic else super()._embed(sequences)

    @property
    def _can_prune(self) -> bool:
        return True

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
        if block.limits is None or longest > MAX_BOUNDED_FRAMES:
            return wanted
        cost, limits = FRAME_COSTS[self.frame_cost], block.limits * LIMIT_MARGIN + np.finfo(float).tiny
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
    plan = np.zeros(shape)
    _solve_one(solver, weights, plan)
    return plan
