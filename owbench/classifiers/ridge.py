"""Ridge regression with its penalty by leave-one-out. It equals `RidgeCV`, without its copies of X."""

import numpy as np
from scipy.linalg import eigh


def fit_ridge(X: np.ndarray, Y: np.ndarray, penalties: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """The `(targets, features)` coefficients, the intercepts and the penalty. `X` is centred in place."""
    x_mean, y_mean, is_wide = X.mean(axis=0), Y.mean(axis=0), len(X) <= X.shape[1]
    X -= x_mean
    Y = Y - y_mean
    # The transpose is the same matrix in Fortran's order, which LAPACK can overwrite.
    variances, axes = eigh((X @ X.T if is_wide else X.T @ X).T, overwrite_a=True, check_finite=False)
    variances = np.maximum(variances, 0)
    # X Xᵀ = scores scoresᵀ, and the columns of `scores` are orthogonal.
    scores = axes * np.sqrt(variances) if is_wide else X @ axes
    projected = scores.T @ Y

    def error(penalty: float) -> float:
        shrink = 1 / (variances + penalty)
        leverages = np.einsum("ij,ij,j->i", scores, scores, shrink) + 1 / len(X)
        return float(np.sum(((Y - scores @ (shrink[:, None] * projected)) / (1 - leverages[:, None])) ** 2))

    penalty = float(min(penalties, key=error))
    shrink = 1 / (variances + penalty)[:, None]
    coefficients = X.T @ (axes @ (shrink * (axes.T @ Y))) if is_wide else axes @ (shrink * projected)
    return coefficients.T, y_mean - x_mean @ coefficients, penalty
