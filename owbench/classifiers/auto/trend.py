"""The view by each channel's slow course over time."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from owbench.classifiers.auto.preparation import principal_components, resampled, typical_length
from owbench.encoders.harmonics import harmonics
from owbench.sequences import Sequences

MAX_FRAMES, MAX_WAVES, MAX_AXES = 128, 32, 64
# Cosines above this frequency, in half periods for a sequence, are damped.
CUTOFF = 6
# Directions of the frames with more variance than this are shrunk to about this much.
MAX_VARIANCE = 0.1


@dataclass(frozen=True, eq=False)
class TrendView:
    """The first cosine coefficients of each channel.

    Noise that many channels share would hide their differences, so the principal axes are shrunk.
    """

    waves: np.ndarray
    axes: np.ndarray
    shrinkage: np.ndarray

    @classmethod
    def learn(cls, X: Sequences, rng: np.random.Generator) -> Self:
        """Choose the cosines, and how much each axis shrinks."""
        length = typical_length(X, MAX_FRAMES)
        waves = harmonics(length, min(length, MAX_WAVES))
        damping = np.sqrt(1 + (np.arange(len(waves)) / CUTOFF) ** 4)
        axes, variances = principal_components(X, MAX_AXES, rng)
        shrinkage = 1 - np.sqrt(MAX_VARIANCE / (variances + MAX_VARIANCE))
        return cls(waves / (np.linalg.norm(waves, axis=1) * damping)[:, None], axes, shrinkage)

    def describe(self, X: Sequences) -> np.ndarray:
        """Return a `(sequences, cosines · channels)` array."""
        coefficients = self.waves @ resampled(X, self.waves.shape[1])
        coefficients -= coefficients @ self.axes * self.shrinkage @ self.axes.T
        return coefficients.reshape(len(X), -1)
