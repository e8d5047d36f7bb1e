"""The compiled backend: it gives the banded kernels the memory that they ask for, within the limit."""

import threading
from contextlib import nullcontext

import numpy as np

from owbench.distances.limits import check_workspace
from owbench.distances.solvers.base import Solver, Weights
from owbench.kernels.costs import aligned_empty, to_panels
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
    def __init__(self, *arguments: object) -> None:
        super().__init__(*arguments)  # type: ignore[arg-type]
        self._sides = [to_panels(side.frames, side.lengths) for side in (self.queries, self.references)]
        self._longest = int(max(self.queries.lengths.max(), self.references.lengths.max()))

    def _solve(
        self,
        rows: np.ndarray,
        columns: np.ndarray,
        stop: np.ndarray,
        weights: Weights,
        plan: np.ndarray | None,
    ) -> np.ndarray:
        pairs = np.empty((len(rows), len(columns), 2), np.int64)
        pairs[..., 0], pairs[..., 1] = rows[:, None], columns
        outcome, indices = np.empty(pairs.shape), np.empty(index_size(self._longest), np.int64)
        pending, out = pairs.reshape(-1, 2), outcome.reshape(-1, 2)
        room, width = FIRST_WORKSPACE, 0.0
        while True:
            with _large_pair if room > LARGE_WORKSPACE else nullcontext():
                done, room, width = solve_pairs(
                    *self._sides,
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
            query, reference = pending[0]
            check_workspace(room, len(self.queries[query]), len(self.references[reference]), _REMEDY)
