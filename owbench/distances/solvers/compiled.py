"""The compiled backend: it gives the banded kernels the memory that they ask for, within the limit."""

import threading
from contextlib import nullcontext

import numpy as np

from owbench.distances.limits import check_workspace
from owbench.distances.solvers.base import Solver, Weights
from owbench.kernels.costs import aligned_empty
from owbench.kernels.transport import index_size, solve_pairs

FIRST_WORKSPACE = 2**15
# Pairs that need more floats than this (512 MiB) take turns, so that many threads don't multiply the limit.
LARGE_WORKSPACE = 2**26
_large_pair = threading.Lock()

_REMEDY = (
    "The band of frames that may match is too wide: use OPW with a smaller sigma, a larger cost_scale or "
    "lambda2, remove outlying frames, or resample the sequences to fewer frames."
)


class CompiledSolver(Solver):
    """Solves on a band, with the kernels of `owbench.kernels.transport`."""

    def _solve(
        self, pairs: np.ndarray, stop: np.ndarray, weights: Weights, plan: np.ndarray | None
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
                    width,
                    aligned_empty(room),
                    indices,
                    stop,
                    out,
                    np.empty((0, 0)) if plan is None else plan,
                )
            pending, out = pending[done:], out[done:]
            if not len(pending):
                return outcome
            n, m = self.queries.lengths[pending[0, 0]], self.references.lengths[pending[0, 1]]
            plan = None if plan is None else plan[done * n :]
            check_workspace(room, n, m, _REMEDY)
