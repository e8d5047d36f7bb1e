"""The problems that a backend gets, their dense form, and the checks of its results."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.spatial.distance import cdist

from owbench.distances.base import Weights
from owbench.distances.float32 import Channels
from owbench.distances.frame_costs import SCIPY_METRICS
from owbench.distances.limits import DENSE_CELLS, check_matrix_size
from owbench.kernels.band import LogKernel
from owbench.kernels.costs import Panels, to_panels
from owbench.kernels.groups import pack
from owbench.kernels.partial import frames_left_out
from owbench.sequences import Sequences

BATCH_CELLS = 2**17


def time_offsets(n: int, m: int) -> np.ndarray:
    """t = i/N - j/M, from whole numbers, so that cells equally far from the diagonal tie exactly."""
    return (np.arange(1, n + 1)[:, None] * m - np.arange(1, m + 1) * n) / (n * m)


def cost_factors(shape: LogKernel, n: int, m: int) -> np.ndarray:
    """What D is multiplied by to give the costs C."""
    return 1 + shape.tilt * np.abs(time_offsets(n, m))


@dataclass(eq=False)
class Side:
    """Queries or references, with the layouts that the kernels take. Each is made on first use."""

    sequences: Sequences
    # The tables of a prior for queries and these references, by their two lengths.
    tables: dict[tuple[int, int], tuple[np.ndarray, float]] = field(default_factory=dict)

    @cached_property
    def lengths(self) -> np.ndarray:
        """The number of frames in each sequence."""
        return self.sequences.lengths

    @cached_property
    def panels(self) -> Panels:
        """The layout for solving."""
        return to_panels(self.sequences.frames, self.lengths)

    @cached_property
    def channels(self) -> Channels:
        """The layout for lower bounds."""
        return Channels([pack(self.sequences, np.float64)])


@dataclass(eq=False)
class Solver:
    """The transport problems between two sets of sequences. `n_sweeps=None` asks for the optimum.

    `log_prior` gives the prior. With `has_formula`, `shape` describes the same prior, which needs no table.
    """

    queries: Side
    references: Side
    shape: LogKernel
    log_prior: Callable[[int, int], np.ndarray]
    has_formula: bool
    n_sweeps: int | None
    tol: float
    _dense_remedy = "Use backend='numba', or resample the sequences to fewer frames."

    def solve(
        self, pairs: np.ndarray, stop: np.ndarray, weights: Weights = None, plan: np.ndarray | None = None
    ) -> np.ndarray:
        """Give the value and the marginal error for each row of `pairs`: a query and a reference.

        Where each side has one length, its frames may have `weights` that sum to 1 for each sequence, and
        the plans may be written into `plan`, which holds zeros in the shape `(pairs, n, m)`.
        Once `stop[0]` is set, the result has no meaning.
        """
        outcome = self._solve(pairs, stop, weights, plan)
        if stop[0]:
            return outcome
        if not np.isfinite(outcome).all():
            raise ValueError(
                "The transport's log-kernel is beyond the range of floating point. "
                "Use cost_scale='auto', or a larger cost_scale or regularisation."
            )
        errors = outcome[:, 1]
        if self.n_sweeps is None and errors.max() > self.tol:
            query, reference = pairs[errors.argmax(), :2]
            raise ValueError(
                f"The transport from query {query} to reference {reference} did not converge: its "
                f"marginal error is {errors.max():.2g}, above tol={self.tol:g}. Raise tol or the "
                "regularisation, or set n_sweeps. Of the backends, 'numba' solves the harder problems."
            )
        return outcome

    def _solve(
        self, pairs: np.ndarray, stop: np.ndarray, weights: Weights, plan: np.ndarray | None
    ) -> np.ndarray:
        """Solve with whole matrices, which `rescaled` turns into plans."""
        outcome, mass = np.empty((len(pairs), 2)), self.shape.mass
        for n, m, alike in self._by_lengths(pairs):
            check_matrix_size(n, m, "A dense transport problem", self._dense_remedy, DENSE_CELLS)
            prior, factors = self.log_prior(n, m), cost_factors(self.shape, n, m)
            size = 1 if weights else max(1, BATCH_CELLS // (n * m))
            for batch in np.split(alike, range(size, len(alike), size)):
                if stop[0]:
                    return outcome
                a, b = np.full(n, 1 / n), np.full(m, 1 / m)
                if weights:
                    query, reference = pairs[batch[0]]
                    a, b = weights[0].reshape(-1, n)[query], weights[1].reshape(-1, m)[reference]
                costs = np.stack([self._costs(*pair) for pair in pairs[batch].tolist()]) * factors
                with np.errstate(all="ignore"):  # what overflows is done again in logs, or reported
                    logs = prior - self.shape.sharpness * costs
                    if mass < 1:
                        logs = _with_extra_cells(logs, mass)
                        a, b = np.append(a, 1 - mass), np.append(b, 1 - mass)
                    plans = (2 - mass) * self.rescaled(logs, a / (2 - mass), b / (2 - mass), stop)
                    errors, plans = row_errors(plans, a), plans[:, :n, :m]
                    moved = plans.sum(axis=(1, 2)) if mass < 1 else 1
                    outcome[batch] = np.column_stack([np.sum(plans * costs, axis=(1, 2)) / moved, errors])
                if plan is not None:
                    plan[batch] = plans
        return outcome

    def rescaled(self, logs: np.ndarray, a: np.ndarray, b: np.ndarray, stop: np.ndarray) -> np.ndarray:
        """Give the plan of each log-kernel in `(pairs, n, m)`, for these marginals."""
        raise NotImplementedError

    def _costs(self, query: int, reference: int) -> np.ndarray:
        x, y = self.queries.sequences[query], self.references.sequences[reference]
        return cdist(x, y, SCIPY_METRICS[self.shape.cost])

    def _by_lengths(self, pairs: np.ndarray) -> Iterator[tuple[int, int, np.ndarray]]:
        """Give each two lengths with their pairs' positions, longest first so that errors come early."""
        n, m = self.queries.lengths[pairs[:, 0]], self.references.lengths[pairs[:, 1]]
        order = np.lexsort((n, -n * m))
        changes = np.flatnonzero((np.diff(n[order]) != 0) | (np.diff(m[order]) != 0))
        return ((int(n[alike[0]]), int(m[alike[0]]), alike) for alike in np.split(order, changes + 1))


def row_errors(plans: np.ndarray, a: np.ndarray) -> np.ndarray:
    """The L1 error of each plan's row sums."""
    return np.abs(plans.sum(axis=2) - a).sum(axis=1)


def _with_extra_cells(logs: np.ndarray, mass: float) -> np.ndarray:
    """Add the row and the column that take the mass which is not transported."""
    levels = np.sort(logs.max(axis=2))[:, frames_left_out(logs.shape[1], mass)]
    logs = np.pad(logs - levels[:, None, None], [(0, 0), (0, 1), (0, 1)])
    logs[:, -1, -1] = -np.inf
    return logs
