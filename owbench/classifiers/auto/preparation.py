"""The forms of a sequence that the views start from, and what a view is."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np

from owbench.kernels.resampling import resample
from owbench.sequences import Sequences

# In standard deviations of the training frames. Larger values are clipped, so that no square overflows.
MAX_DEVIATION = 1e4
# A sequence that varies by less than this, in the same units, counts as constant.
MIN_DEVIATION = 1e-8
# Sequences are processed in blocks of at most this many, with at most about this many values.
BLOCK_SEQUENCES, BLOCK_VALUES = 256, 2**20
# Principal axes and quantiles are estimated from at most this many frames.
MAX_SAMPLED_FRAMES = 4000


class View(Protocol):
    """Describes each standardised sequence by a vector of a fixed size."""

    def describe(self, X: Sequences) -> np.ndarray:
        """Return a `(sequences, values)` array."""


@dataclass(frozen=True, eq=False)
class ChannelScaling:
    """Gives each channel a mean of 0 and a variance of 1 over the training frames."""

    mean: np.ndarray
    factor: np.ndarray

    @classmethod
    def learn(cls, X: Sequences) -> Self:
        """Learn from the training sequences. A channel that is constant in them is set to 0."""
        origin = X.frames[0]  # measured from here, a constant channel has no rounding error
        mean = origin + sum((block.frames - origin).sum(axis=0) for block in blocks(X)) / len(X.frames)
        spread = np.sqrt(sum(((block.frames - mean) ** 2).sum(axis=0) for block in blocks(X)) / len(X.frames))
        return cls(mean, 1 / np.where(spread > 0, spread, np.inf))

    def apply(self, X: Sequences) -> Sequences:
        """Return the standardised sequences."""
        frames = X.frames - self.mean
        frames *= self.factor
        return Sequences(frames.clip(-MAX_DEVIATION, MAX_DEVIATION, out=frames), X.offsets)


def blocks(X: Sequences) -> Iterator[Sequences]:
    """Yield consecutive runs of the sequences, without copying their frames."""
    start = 0
    while start < len(X):
        fitting = np.searchsorted(X.offsets, X.offsets[start] + BLOCK_VALUES // X.n_features)
        stop = min(max(int(fitting), start + 1), start + BLOCK_SEQUENCES, len(X))
        offsets = X.offsets[start : stop + 1]
        yield Sequences(X.frames[offsets[0] : offsets[-1]], offsets - offsets[0])
        start = stop


def describe_all(view: View, X: Sequences) -> np.ndarray:
    """Apply a view block by block, which bounds its working memory."""
    return np.concatenate([view.describe(block) for block in blocks(X)])


def normalised(X: Sequences) -> Sequences:
    """Remove each sequence's own mean frame and overall scale. Its channels keep their proportions."""
    lengths, starts = X.lengths, X.offsets[:-1]
    frames = X.frames - np.repeat(np.add.reduceat(X.frames, starts) / lengths[:, None], lengths, axis=0)
    squares = np.add.reduceat(np.einsum("ij,ij->i", frames, frames), starts)
    spreads = np.sqrt(squares / (lengths * X.n_features))
    frames /= np.repeat(np.where(spreads > MIN_DEVIATION, spreads, np.inf), lengths)[:, None]
    return Sequences(frames, X.offsets)


def resampled(X: Sequences, length: int) -> np.ndarray:
    """Average or interpolate every sequence to `length` frames, as a 3-D array."""
    result = np.zeros((len(X), length, X.n_features))
    resample(X.frames, X.offsets, result)
    return result


def typical_length(X: Sequences, limit: int) -> int:
    """Return the median length, or `limit` if that is less."""
    return min(int(np.median(X.lengths)), limit)


def ratio_of_spreads(frames: np.ndarray, slopes: np.ndarray) -> float:
    """Return the factor that gives the slopes the variance of the frames, or 0 if they do not vary."""
    spread = slopes.std()
    return float(frames.std() / spread) if spread > MIN_DEVIATION else 0.0


def sample_frames(X: Sequences, rng: np.random.Generator) -> np.ndarray:
    """Return a random sample of the frames."""
    return X.frames[rng.choice(len(X.frames), min(len(X.frames), MAX_SAMPLED_FRAMES), replace=False)]


def principal_components(X: Sequences, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Return up to `count` directions of most variance as columns, and those variances."""
    from sklearn.utils.extmath import randomized_svd

    frames = sample_frames(X, rng)
    _, lengths, axes = randomized_svd(frames, count, n_iter=2, random_state=int(rng.integers(2**31)))
    return np.ascontiguousarray(axes.T), lengths**2 / len(frames)


def principal_axes(X: Sequences, count: int, rng: np.random.Generator) -> np.ndarray | None:
    """Return up to `count` directions of most variance as columns, or None if the frames are no wider."""
    return None if X.n_features <= count else principal_components(X, count, rng)[0]


def projected(X: Sequences, axes: np.ndarray | None) -> Sequences:
    """Apply the result of `principal_axes`."""
    return X if axes is None else Sequences(X.frames @ axes, X.offsets)
