"""From distances to a few landmarks to vectors whose inner products are a kernel (Nyström's method)."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator

# Added to the eigenvalues, whose mean is about 1. Sequence distances give kernels that are slightly
# asymmetric and indefinite, and the smallest eigenvalues would magnify that.
EIGENVALUE_FLOOR = 0.003


class LandmarkMap(BaseEstimator):
    """Vectors for the kernel `exp(-distance / the mean distance between landmarks)`.

    Attributes
    ----------
    scale_ : float
        The mean distance between landmarks.
    basis_ : ndarray of shape (landmarks, landmarks)
        Maps a sequence's kernel values to its vector.
    """

    def fit(self, among_landmarks: np.ndarray) -> Self:
        """Learn the map from the square matrix of distances between the landmarks."""
        self.scale_ = float(np.abs(among_landmarks).mean()) or 1.0
        self.basis_ = whitening(np.exp(-(among_landmarks + among_landmarks.T) / (2 * self.scale_)))
        return self

    def transform(self, to_landmarks: np.ndarray) -> np.ndarray:
        """Return a vector for each row of distances to the landmarks."""
        return np.exp(-to_landmarks / self.scale_) @ self.basis_


def whitening(kernel: np.ndarray) -> np.ndarray:
    """Return the inverse square root of a symmetric matrix. Negative eigenvalues count by their size."""
    eigenvalues, axes = np.linalg.eigh(kernel)
    return (axes / np.sqrt(np.abs(eigenvalues) + EIGENVALUE_FLOOR)) @ axes.T
