"""What a backend is asked, and what it must not return."""

from dataclasses import dataclass

import numpy as np

from owbench.kernels.band import LogKernel
from owbench.sequences import Sequences

Weights = tuple[np.ndarray, np.ndarray] | None


@dataclass(eq=False)
class Solver:
    """The transport problems between two sets of sequences. `n_sweeps=None` asks for the optimum."""

    queries: Sequences
    references: Sequences
    shape: LogKernel
    n_sweeps: int | None
    tol: float

    def solve(
        self,
        rows: np.ndarray,
        columns: np.ndarray,
        stop: np.ndarray,
        weights: Weights = None,
        plan: np.ndarray | None = None,
    ) -> np.ndarray:
        """The (value, marginal error) of these queries and references; anything, once `stop[0]` is set.

        A single pair may have `weights`, and have its `plan` written into an array of zeros.
        """
        outcome = self._solve(rows, columns, stop, weights, plan)
        if stop[0]:
            return outcome
        if not np.isfinite(outcome).all():
            raise ValueError(
                "The transport's log-kernel is beyond the range of floating point. "
                "Use cost_scale='auto', or a larger cost_scale or regularisation."
            )
        errors = outcome[..., 1]
        if self.n_sweeps is None and errors.max() > self.tol:
            row, column = np.unravel_index(errors.argmax(), errors.shape)
            raise ValueError(
                f"The transport from query {rows[row]} to reference {columns[column]} did not converge: its "
                f"marginal error is {errors.max():.2g}, above tol={self.tol:g}. Raise tol or the "
                "regularisation, or set n_sweeps. Of the backends, 'numba' solves the harder problems."
            )
        return outcome

    def _solve(
        self,
        rows: np.ndarray,
        columns: np.ndarray,
        stop: np.ndarray,
        weights: Weights,
        plan: np.ndarray | None,
    ) -> np.ndarray:
        raise NotImplementedError
