"""The view by the quantiles of intervals."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.fft import rfft
from scipy.ndimage import uniform_filter1d

from owbench.classifiers.auto.preparation import resampled, typical_length
from owbench.sequences import Sequences

MAX_FRAMES, DEPTH, MAX_QUANTILES = 4096, 5, 8
# The most statistics for one sequence, and for all training sequences together (512 MB).
MAX_STATISTICS, MAX_TRAINING_STATISTICS = 50_000, 2**27


@dataclass(frozen=True, eq=False)
class IntervalView:
    """Quantiles over halves, quarters and so on of each channel, its two differences and its spectrum.

    The statistics follow QUANT. They are shuffled, because the trees try neighbouring columns together.
    """

    length: int
    order: np.ndarray

    @classmethod
    def learn(cls, X: Sequences, rng: np.random.Generator) -> Self:
        """Choose the length, and the statistics to keep."""
        length = max(typical_length(X, MAX_FRAMES), 3)
        size = X.n_features * sum(part.size for part in _interval_statistics(np.zeros((1, 1, length))))
        return cls(length, rng.permutation(size)[: min(MAX_STATISTICS, MAX_TRAINING_STATISTICS // len(X))])

    def describe(self, X: Sequences) -> np.ndarray:
        """Return a `(sequences, statistics)` array."""
        series = np.ascontiguousarray(resampled(X, self.length).mT, dtype=np.float32)
        statistics = np.hstack([part.reshape(len(X), -1) for part in _interval_statistics(series)])
        return statistics.take(self.order, axis=1)


def _interval_statistics(series: np.ndarray) -> Iterator[np.ndarray]:
    """Yield arrays of statistics for `(sequences, channels, frames)` series."""
    steps = uniform_filter1d(np.diff(series), 5 if series.shape[2] > 24 else 1, mode="nearest")
    for values in (series, steps, np.diff(series, 2), np.abs(rfft(series))):
        length = values.shape[2]
        for depth in range(min(DEPTH, length.bit_length())):
            width = length >> depth
            starts = np.unique(np.linspace(0, length - width, 2 ** (depth + 1) - 1).round().astype(int))
            intervals = values.take(starts[:, None] + np.arange(width), axis=2)
            mean = np.einsum("...i->...", intervals)[..., None] / width
            yield mean
            if (count := min(1 + (width - 1) // 4, MAX_QUANTILES * (1 if depth else 2))) > 1:
                intervals.sort()
                quantiles = intervals.take(np.linspace(0, width - 1, count).round().astype(int), axis=3)
                quantiles[..., 1::2] -= mean
                yield quantiles
                intervals -= mean
                yield np.einsum("...i,...i->...", intervals, intervals)
