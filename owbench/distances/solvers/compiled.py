"""The compiled backend: it gives the banded kernels the memory that they ask for, within the limit."""

import threading
from contextlib import nullcontext

import numpy as np

from owbench.distances.base import Weights
from owbench.distances.limits import DENSE_CELLS, check_matrix_size, check_workspace
from owbench.distances.solvers.base import Side, Solver
from owbench.kernels.band import LogKernel, tabulate
from owbench.kernels.costs import aligned_empty
from owbench.kernels.transport import EXPECTED_SCALING, index_size, solve_pairs
from owbench.sequences import Sequences

FIRST_WORKSPACE = 2**15
# Pairs that need more floats than this (512 MiB) take turns, so that many threads don't multiply the limit.
LARGE_WORKSPACE = 2**26
_large_pair = threading.Lock()
# The tables of a prior that are kept for later pairs hold at most this many floats (128 MiB).
KEPT_TABLE_FLOATS = 2**24
NO_TABLE = np.empty(0), 0.0

TOO_WIDE = (
    "The band of frames that may match is too wide: use OPW with a smaller sigma, a larger cost_scale or "
    "lambda2, remove outlying frames, or resample the sequences to fewer frames."
)


class CompiledSolver(Solver):
    """Solves on a band, with the kernels of `owbench.kernels.transport`."""

    _dense_remedy = "Use n_sweeps=20 and cost_scale='auto', or resample the sequences to fewer frames."

    def _solve(
        self, pairs: np.ndarray, stop: np.ndarray, weights: Weights, plan: np.ndarray | None
    ) -> np.ndarray:
        if self.shape.mass < 1 and self.n_sweeps is None:
            return super()._solve(pairs, stop, weights, plan)
        if self.has_formula:
            outcome = self._solve_on_band(pairs, stop, weights, plan, NO_TABLE)
        else:
            outcome = np.empty((len(pairs), 2))
            for n, m, alike in self._by_lengths(pairs):
                outcome[alike] = self._solve_on_band(pairs[alike], stop, weights, plan, self._table(n, m))
        if self.shape.mass < 1:
            for at in np.flatnonzero(~np.isfinite(outcome[:, 0])):
                one = slice(at, at + 1)
                outcome[one] = super()._solve(pairs[one], stop, weights, None if plan is None else plan[one])
        return outcome

    def rescaled(self, logs: np.ndarray, a: np.ndarray, b: np.ndarray, stop: np.ndarray) -> np.ndarray:
        """Give the plan of each log-kernel in `(pairs, n, m)`, for these marginals."""
        return np.array([rescaled(log, a, b, self.n_sweeps, self.tol / 2, stop) for log in logs])

    def _table(self, n: int, m: int) -> tuple[np.ndarray, float]:
        tables = self.references.tables
        if (table := tables.get((n, m))) is None:
            remedy = "Resample the sequences to fewer frames."
            check_matrix_size(n, m, "The array of log_prior", remedy, DENSE_CELLS)
            prior = self.log_prior(n, m)
            table = tabulate(prior.T if self.n_sweeps is None and n > m else prior, EXPECTED_SCALING)
            if len(tables) * len(table[0]) > KEPT_TABLE_FLOATS:
                tables.clear()
            tables[n, m] = table
        return table

    def _solve_on_band(
        self,
        pairs: np.ndarray,
        stop: np.ndarray,
        weights: Weights,
        plan: np.ndarray | None,
        table: tuple[np.ndarray, float],
    ) -> np.ndarray:
        longest = max(self.queries.lengths[pairs[:, 0]].max(), self.references.lengths[pairs[:, 1]].max())
        outcome, indices = np.empty((len(pairs), 2)), np.empty(index_size(int(longest)), np.int64)
        pending, out = pairs, outcome
        room, width = FIRST_WORKSPACE, 0.0
        while True:
            with _large_pair if room > LARGE_WORKSPACE else nullcontext():
                done, room, width = solve_pairs(
                    self.queries.panels,
                    self.references.panels,
                    pending,
                    self.shape,
                    int(self.n_sweeps or 0),
                    self.tol if self.n_sweeps is None else None,
                    weights or (np.empty(0), np.empty(0)),
                    table,
                    width,
                    aligned_empty(room),
                    indices,
                    stop,
                    out,
                    np.empty((0, 0, 0)) if plan is None else plan,
                )
            pending, out = pending[done:], out[done:]
            if not len(pending):
                return outcome
            n, m = self.queries.lengths[pending[0, 0]], self.references.lengths[pending[0, 1]]
            plan = None if plan is None else plan[done:]
            check_workspace(room, n, m, TOO_WIDE)


def rescaled(
    log: np.ndarray, a: np.ndarray, b: np.ndarray, n_sweeps: int | None, tol: float, stop: np.ndarray
) -> np.ndarray:
    """Give the plan of any log-kernel, by taking it as the prior of sequences that cost nothing to match."""
    queries, references = (Side(Sequences.pack([np.zeros((length, 1))])) for length in log.shape)
    solver = CompiledSolver(
        queries, references, LogKernel(0.0, 0.0, 0.0, 0.0), lambda n, m: log, False, n_sweeps, tol
    )
    plan = np.zeros((1, *log.shape))
    if not np.isfinite(log.max(axis=0)).all() or not np.isfinite(log.max(axis=1)).all():
        return plan[0] + np.nan
    value = solver._solve(np.zeros((1, 2), np.int64), stop, (a, b), plan)[0, 0]
    return plan[0] + value  # which is 0, or NaN after an overflow
