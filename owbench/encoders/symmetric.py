"""Logarithms of positive definite matrices, as vectors."""

import numpy as np


def log_vector(axes: np.ndarray, log_eigenvalues: np.ndarray, ridge: float) -> np.ndarray:
    """The upper triangle of `log(A + ridge · I)`, from A's non-zero eigenpairs; `axes` are columns.

    Entries off the diagonal are multiplied by √2, so distances between the vectors are log-Euclidean.
    """
    floor = np.log(ridge)
    logarithm = (axes * np.logaddexp(log_eigenvalues - floor, 0)) @ axes.T
    diagonal = np.diag(logarithm) + floor
    logarithm *= np.sqrt(2)
    np.fill_diagonal(logarithm, diagonal)
    return logarithm[np.triu_indices(len(axes))]
