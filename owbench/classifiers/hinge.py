"""The linear machine with the squared hinge loss, solved exactly by Newton's method.

LinearSVC minimises the same objective, but cannot start from the solution at the last C, and at the larger
values of C its conjugate gradients take many times longer.
"""

import numpy as np
from scipy.optimize import brentq

MAX_STEPS = 500


def solve_squared_hinge(rows: np.ndarray, C: float, start: np.ndarray) -> np.ndarray:
    """Find the w that minimises `|w|²/2 + C Σ max(0, 1 - row·w)²`.

    Each row is a vector times its label, ±1. A step is a ridge regression on the rows inside the margin.
    If a step does not change that set of rows, it has reached the minimum.
    """
    weights, gaps = start, 1 - rows @ start
    for _ in range(MAX_STEPS):
        step = _ridge(rows[gaps > 0], 0.5 / C) - weights
        change = rows @ step
        if np.array_equal(gaps > change, gaps > 0):
            return weights + step
        line = (weights @ step, step @ step, gaps, change, C)
        # No step helps where a row lies on the margin, to within rounding.
        if _slope(0, *line) > -1e-12 * (1 + weights @ weights):
            return weights
        length = 1 if _slope(1, *line) <= 0 else brentq(_slope, 0, 1, args=line, xtol=1e-15, rtol=1e-6)
        weights, gaps = weights + length * step, gaps - length * change
    raise ValueError(f"The SVM did not converge in {MAX_STEPS} steps. Give it a C below {C:g}.")


def _ridge(rows: np.ndarray, ridge: float) -> np.ndarray:
    """Solve the ridge regression onto ones, in the primal or the dual form, whichever is smaller."""
    n, d = rows.shape
    if n < d:
        return np.linalg.solve(rows @ rows.T + ridge * np.eye(n), np.ones(n)) @ rows
    return np.linalg.solve(rows.T @ rows + ridge * np.eye(d), rows.sum(axis=0))


def _slope(
    length: float, along: float, squared: float, gaps: np.ndarray, change: np.ndarray, C: float
) -> float:
    """Return the objective's derivative at that length of the step."""
    return along + length * squared - 2 * C * (np.maximum(gaps - length * change, 0) @ change)
