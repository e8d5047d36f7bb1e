"""The view by elastic distances to some of the training sequences."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from owbench.classifiers.auto.preparation import (
    principal_axes,
    projected,
    ratio_of_spreads,
    resampled,
    typical_length,
)
from owbench.classifiers.landmarks import whitening
from owbench.distances import DTW
from owbench.model_selection.folds import class_sample
from owbench.sequences import Sequences

MAX_AXES, MAX_FRAMES, MAX_LANDMARKS = 16, 40, 200
# DTW's band, as a share of the length.
WINDOW = 0.2
# Two sequences at an average distance have the similarity exp(-SHARPNESS).
SHARPNESS = 3.0


@dataclass(frozen=True, eq=False)
class WarpingView:
    """Similarities to some training sequences under DTW, on shortened frames joined with their slopes."""

    axes: np.ndarray | None
    slope_factor: float
    landmarks: np.ndarray
    remoteness: np.ndarray
    basis: np.ndarray

    @classmethod
    def learn(cls, X: Sequences, codes: np.ndarray, rng: np.random.Generator) -> Self:
        """Choose the landmarks, and the map under which inner products equal the similarities."""
        axes = principal_axes(X, MAX_AXES, rng)
        chosen = X.take(class_sample(codes, MAX_LANDMARKS, rng))
        short = resampled(projected(chosen, axes), max(typical_length(X, MAX_FRAMES), 2))
        slope_factor = ratio_of_spreads(short, np.gradient(short, axis=1))
        landmarks = _with_slopes(short, slope_factor)
        distances = _warping_distances(landmarks, landmarks)
        remoteness = _remoteness(distances)
        basis = whitening(_similarities(distances, remoteness))
        return cls(axes, slope_factor, landmarks, remoteness, basis)

    def describe(self, X: Sequences) -> np.ndarray:
        """Return one value for each landmark."""
        short = resampled(projected(X, self.axes), self.landmarks.shape[1])
        distances = _warping_distances(_with_slopes(short, self.slope_factor), self.landmarks)
        return _similarities(distances, self.remoteness) @ self.basis


def _with_slopes(short: np.ndarray, slope_factor: float) -> np.ndarray:
    """Join the frames and their slopes. Large frames shrink, so that a spike cannot decide a distance."""
    joined = np.concatenate([short, slope_factor * np.gradient(short, axis=1)], axis=2)
    norms = np.linalg.norm(joined, axis=2, keepdims=True)
    return joined / np.sqrt(norms + 0.1 * norms.mean(axis=1, keepdims=True) + 1e-12)


def _warping_distances(queries: np.ndarray, references: np.ndarray) -> np.ndarray:
    def packed(array: np.ndarray) -> Sequences:
        return Sequences(array.reshape(-1, array.shape[2]), np.arange(len(array) + 1) * array.shape[1])

    return DTW(window=WINDOW, n_jobs=1).pairwise(packed(queries), packed(references))


def _remoteness(distances: np.ndarray) -> np.ndarray:
    return np.sqrt(distances.mean(axis=1) + 1e-12)


def _similarities(distances: np.ndarray, remoteness: np.ndarray) -> np.ndarray:
    """Each distance counts relative to how far both of its sequences are from all the landmarks."""
    return np.exp(-SHARPNESS * distances / np.outer(_remoteness(distances), remoteness))
