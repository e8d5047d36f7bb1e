"""Ridge regression with its penalty by leave-one-out. Without groups, it equals `RidgeCV`."""

import numpy as np
from scipy.linalg import eigh, solve

from owbench.model_selection.grouping import numbered


def fit_ridge(
    X: np.ndarray, Y: np.ndarray, penalties: np.ndarray, groups: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray, float]:
    """The `(targets, features)` coefficients, the intercepts and the penalty. `X` is centred in place.

    Given two or more `groups`, each is left out whole.
    """
    x_mean, y_mean, is_wide = X.mean(axis=0), Y.mean(axis=0), len(X) <= X.shape[1]
    X -= x_mean
    Y = Y - y_mean
    # The transpose is the same matrix in Fortran's order, which LAPACK can overwrite.
    variances, axes = eigh((X @ X.T if is_wide else X.T @ X).T, overwrite_a=True, check_finite=False)
    variances = np.maximum(variances, 0)
    # X Xᵀ = scores scoresᵀ, and the columns of `scores` are orthogonal.
    scores = axes * np.sqrt(variances) if is_wide else X @ axes
    projected = scores.T @ Y

    units = np.arange(len(X)) if groups is None or len(np.unique(groups)) < 2 else numbered(groups)
    sizes = np.bincount(units)
    members, is_alone = (
        [np.flatnonzero(units == unit) for unit in np.flatnonzero(sizes > 1)],
        sizes[units] == 1,
    )

    def error(penalty: float) -> float:
        shrink = 1 / (variances + penalty)
        residuals = Y - scores @ (shrink[:, None] * projected)
        leverages = np.einsum("ij,ij,j->i", scores, scores, shrink)[is_alone] + 1 / len(X)
        alone = float(np.sum((residuals[is_alone] / (1 - leverages[:, None])) ** 2))
        return alone + sum(_left_out_error(scores, shrink, residuals, rows) for rows in members)

    penalty = float(min(penalties, key=error))
    shrink = 1 / (variances + penalty)[:, None]
    coefficients = X.T @ (axes @ (shrink * (axes.T @ Y))) if is_wide else axes @ (shrink * projected)
    return coefficients.T, y_mean - x_mean @ coefficients, penalty


def _left_out_error(scores: np.ndarray, shrink: np.ndarray, residuals: np.ndarray, rows: np.ndarray) -> float:
    """Left out of the fit, rows have the residuals (I - H)⁻¹ e, H being their block of the hat matrix."""
    part = scores[rows]
    part *= np.sqrt(shrink)
    block = part @ part.T
    block += 1 / len(scores)
    block.flat[:: len(rows) + 1] -= 1
    return float(np.sum(solve(block.T, residuals[rows], overwrite_a=True, assume_a="general") ** 2))
