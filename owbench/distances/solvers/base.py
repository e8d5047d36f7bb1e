"""The problems that a backend gets, and the checks of its results."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from owbench.distances.float32 import Channels
from owbench.kernels.band import LogKernel
from owbench.kernels.costs import Panels, to_panels
from owbench.kernels.groups import pack
from owbench.sequences import Sequences

Weights = tuple[np.ndarray, np.ndarray] | None


@dataclass(eq=False)
class Side:
    """Queries or references, with the layouts that the kernels take. Each is made on first use."""

    sequences: Sequences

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
    """The transport problems between two sets of sequences. `n_sweeps=None` asks for the optimum."""

    queries: Side
    references: Side
    shape: LogKernel
    n_sweeps: int | None
    tol: float

    def solve(
        self, pairs: np.ndarray, stop: np.ndarray, weights: Weights = None, plan: np.ndarray | None = None
    ) -> np.ndarray:
        """Give the value and the marginal error for each row of `pairs`: a query and a reference.

        A single pair may have `weights`, and may have its `plan` written into an array of zeros. The
        compiled backend takes these for many pairs too, as `solve_pairs` describes.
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
        raise NotImplementedError
