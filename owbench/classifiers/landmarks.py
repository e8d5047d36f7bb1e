"""From distances to a few landmarks to vectors whose inner products are a kernel (Nyström's method)."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator

# Added to the eigenvalues, whose mean is about 1. Sequence distances give kernels that are a little
# asymmetric and indefinite, and the smallest eigenvalues would magnify that.
EIGENVALUE_FLOOR = 0.003


class LandmarkMap(BaseEstimator):
    """The kernel is `exp(-distance / the mean distance between landmarks)`."""

    def fit(self, among_landmarks: np.ndarray) -> Self:
        self.scale_ = float(np.abs(among_landmarks).mean()) or 1.0
        kernel = np.exp(-(among_landmarks + among_landmarks.T) / (2 * self.scale_))
        eigenvalues, axes = np.linalg.eigh(kernel)
        self.basis_ = (axes / np.sqrt(np.abs(eigenvalues) + EIGENVALUE_FLOOR)) @ axes.T
        return self

    def transform(self, to_landmarks: np.ndarray) -> np.ndarray:
        return np.exp(-to_landmarks / self.scale_) @ self.basis_
