"""The base of the transport distances. They differ only in their log-kernel, and share the solvers."""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from owbench.distances.base import Alignment
from owbench.distances.blocks import BLOCK_CELLS, Block
from owbench.distances.dense import prior_and_tilt
from owbench.distances.limits import check_matrix_size
from owbench.distances.scale import ScaledDistance
from owbench.distances.solvers import BACKENDS, Solver, Weights
from owbench.kernels.band import LogKernel
from owbench.parameters import check_choice, check_count, check_number
from owbench.sequences import Sequences
from owbench.threads import map_threads

# Keeps a frame's scaling within the range that the solvers watch.
LEAST_WEIGHT = 1e-60


class TransportDistance(ScaledDistance):
    """The value is `<T, C>`, for costs C and a plan `T = diag(u) K diag(v)` with given row and column sums.

    From v = 1, a sweep sets `u = a / (K v)` and then `v = b / (Kᵀ u)`.
    """

    n_sweeps: int | None
    tol: float
    backend: str

    def _log_kernel(self) -> LogKernel:
        raise NotImplementedError

    def check_parameters(self) -> None:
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
        """The value and the plan. A frame's weight is its share of the mass; by default all are equal."""
        x, y = self._check_pair(x, y)
        weights = None
        if x_weights is not None or y_weights is not None:
            weights = _shares("x_weights", x_weights, len(x)), _shares("y_weights", y_weights, len(y))
        solver = self._solver(Sequences.pack([x]), Sequences.pack([y]))
        plan = np.zeros((len(x), len(y))) if len(x) * len(y) <= BLOCK_CELLS // 16 else None
        value, error = _solve_one(solver, weights, plan)
        make_plan = partial(_plan_of, solver, weights) if plan is None else plan.view
        return Alignment(value, make_plan, error)

    def log_kernel_terms(self, n: int, m: int) -> tuple[np.ndarray, np.ndarray]:
        """The `(n, m)` arrays `prior` and `slope` in `log K = prior - slope · D`, up to a constant."""
        shape = self._log_kernel()
        prior, tilt = prior_and_tilt(shape, n, m)
        return prior, shape.sharpness * tilt

    def _solver(self, queries: Sequences, references: Sequences) -> Solver:
        return BACKENDS[self.backend](queries, references, self._log_kernel(), self.n_sweeps, float(self.tol))

    def _block(self, queries: Sequences, references: Sequences) -> Block:
        solver = self._solver(queries, references)
        return lambda rows, columns, stop: solver.solve(rows, columns, stop)[..., 0]


def _shares(name: str, weights: ArrayLike | None, length: int) -> np.ndarray:
    shares = np.ones(length) if weights is None else np.asarray(weights, dtype=np.float64)
    if shares.shape != (length,) or not (np.isfinite(shares).all() and shares.min() >= 0 < shares.max()):
        raise ValueError(f"{name} must hold {length} finite numbers, one a frame: none negative, not all 0.")
    return np.maximum(shares / shares.sum(), LEAST_WEIGHT)


def _solve_one(solver: Solver, weights: Weights, plan: np.ndarray | None) -> tuple[float, float]:
    first, stop = np.zeros(1, np.int64), np.zeros(1, np.uint8)
    is_long = len(solver.queries.frames) * len(solver.references.frames) > BLOCK_CELLS // 16
    (outcome,) = map_threads(
        lambda _: solver.solve(first, first, stop, weights, plan),
        [None],
        n_jobs=1,
        interrupt=(lambda: stop.fill(1)) if is_long else None,
    )
    value, error = outcome[0, 0].tolist()
    return value, error


def _plan_of(solver: Solver, weights: Weights) -> np.ndarray:
    shape = len(solver.queries.frames), len(solver.references.frames)
    check_matrix_size(*shape, "A dense plan", "Align shorter pieces, or read only the value.")
    plan = np.zeros(shape)
    _solve_one(solver, weights, plan)
    return plan
