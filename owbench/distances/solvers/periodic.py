"""Transport between cycles: the query is rotated to a few likely starts, and the cheapest one counts."""

from dataclasses import dataclass

import numpy as np
from sklearn.utils import gen_batches

from owbench.distances.base import Weights
from owbench.distances.solvers.base import Side, Solver
from owbench.kernels.costs import aligned_empty
from owbench.kernels.rotations import best_shifts, workspace_size
from owbench.sequences import Sequences

# The rotations that are solved for each pair. On the training set of Libras, three classify as well as all.
N_ROTATIONS = 3
# The values of rotated queries that are held at once.
BATCH_VALUES = 2**21


@dataclass(eq=False)
class PeriodicSolver(Solver):
    """Solves the rotated problems with another backend. Weights and a plan need a single pair."""

    backend: type[Solver]

    def _solve(
        self, pairs: np.ndarray, stop: np.ndarray, weights: Weights, plan: np.ndarray | None
    ) -> np.ndarray:
        longest, features = int(self.queries.lengths[pairs[:, 0]].max()), self.queries.sequences.n_features
        shifts = likely_shifts(self.shape.cost, self.queries, self.references, pairs, stop)
        outcomes = np.zeros((*shifts.shape, 2))
        if weights is None:
            for batch in gen_batches(len(pairs), max(1, BATCH_VALUES // (N_ROTATIONS * longest * features))):
                if not stop[0]:
                    outcomes[batch] = self._solve_rotated(pairs[batch], shifts[batch], stop)
        else:
            for rank in range(N_ROTATIONS):
                outcomes[:, [rank]] = self._solve_rotated(pairs, shifts[:, [rank]], stop, weights)
        values, errors = outcomes[..., 0], outcomes[..., 1]
        # A rotation that failed might have been the cheapest, so it is passed on for `solve` to report.
        has_failed = ~np.isfinite(outcomes).all(axis=2) | ((self.n_sweeps is None) & (errors > self.tol))
        ranks = np.where(has_failed, -np.inf, values).argmin(axis=1)
        if plan is not None:
            self._solve_rotated(pairs, shifts[:, ranks], stop, weights, plan)
            plan[:] = np.roll(plan, shifts[0, ranks[0]], axis=1)
        return outcomes[np.arange(len(pairs)), ranks]

    def _solve_rotated(
        self,
        pairs: np.ndarray,
        shifts: np.ndarray,
        stop: np.ndarray,
        weights: Weights = None,
        plan: np.ndarray | None = None,
    ) -> np.ndarray:
        """Solve each pair for each shift in its row. Weights and a plan need a single pair and shift."""
        sequences = self.queries.sequences
        firsts = sequences.offsets[pairs[:, :1]] + shifts
        # Pairs that rotate a query alike share one copy of it.
        firsts, copies = np.unique(firsts.ravel(), return_inverse=True)
        if weights is not None:
            weights = np.roll(weights[0], -shifts.item()), weights[1]
        problem = self.shape, self.log_prior, self.has_formula, self.n_sweeps, self.tol
        solver = self.backend(Side(_rotated(sequences, firsts)), self.references, *problem)
        problems = np.column_stack([copies, pairs[:, 1].repeat(shifts.shape[1])])
        return solver._solve(problems, stop, weights, plan).reshape(*shifts.shape, 2)


def likely_shifts(
    cost: int, queries: Side, references: Side, pairs: np.ndarray, stop: np.ndarray
) -> np.ndarray:
    """Give the frames at which each pair's query might best start."""
    shifts = np.zeros((len(pairs), N_ROTATIONS), np.int64)
    size = workspace_size(int(queries.lengths[pairs[:, 0]].max()), queries.sequences.n_features)
    best_shifts(cost, queries.panels, references.panels, pairs, aligned_empty(size), stop, shifts)
    return shifts


def _rotated(sequences: Sequences, firsts: np.ndarray) -> Sequences:
    """For each of these rows of the frames, rotate the sequence that holds it so that it starts there."""
    owners = np.searchsorted(sequences.offsets, firsts, side="right") - 1
    ends = sequences.offsets[owners + 1]
    lengths = ends - sequences.offsets[owners]
    offsets = np.append(0, np.cumsum(lengths))
    rows = np.arange(offsets[-1]) + (firsts - offsets[:-1]).repeat(lengths)
    rows -= (rows >= ends.repeat(lengths)) * lengths.repeat(lengths)
    return Sequences(sequences.frames.take(rows, axis=0), offsets)
