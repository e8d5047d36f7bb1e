"""The views by dilated pieces of the training sequences, as in RDST."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from owbench.classifiers.auto.preparation import normalised
from owbench.kernels.convolution import (
    FLAT_ENERGY,
    N_STATISTICS,
    N_TAPS,
    pool_responses,
    sample_windows,
    workspace,
)
from owbench.kernels.simd import LANES
from owbench.sequences import Sequences

BANK_SIZE = 32
# Small training sets get the most banks. Larger ones need more time for their regression, and get fewer.
MIN_BANKS, MAX_BANKS, BANKS_TIMES_SEQUENCES = 32, 64, 32_000
# The most signals that a bank reads, and the most channels that one signal mixes.
CORRELATION_MIXING, DISTANCE_MIXING = (3, 3), (4, 2)
# A bank's thresholds come from this many windows, of at most this many training sequences in all.
N_WINDOWS, MAX_SAMPLED_SEQUENCES = 128, 500
# A filter turns on over this share of the spread of its responses, not in a hard step.
RAMP = 0.1
# A piece of a sequence counts as found in at most this share of all windows.
MAX_MATCH_SHARE = 0.22
# The weight of each pooled statistic. Those that say when a filter is on are noisier, and count less.
STATISTIC_WEIGHTS = np.sqrt([1, 0.5, 0.5, 1, 1, 0.5])
EXCESS = 3  # the statistic whose square root is taken, because its distribution is skewed


@dataclass(frozen=True, eq=False)
class FilterView:
    """How much, how strongly and when each of many filters responds. See `kernels.convolution`."""

    is_correlation: bool
    layout: np.ndarray
    channels: np.ndarray
    gains: np.ndarray
    weights: np.ndarray
    slopes: np.ndarray
    thresholds: np.ndarray

    @classmethod
    def learn(cls, X: Sequences, is_correlation: bool, rng: np.random.Generator) -> Self:
        """Draw the filters, and set their thresholds at random quantiles of their training responses."""
        n_banks = count_banks(len(X))
        layout, channels, gains = draw_banks(X, is_correlation, n_banks, 1.0, rng)
        windows = draw_windows(X, is_correlation, layout, channels, gains, N_WINDOWS, rng)
        weights = windows[:, :BANK_SIZE]

        responses = np.einsum("bfst,bwst->bfw", weights, windows, optimize=True)
        if not is_correlation:
            responses -= np.sum(windows**2, axis=(2, 3))[:, None] / 2
        responses.sort(axis=2)
        ranks = rng.integers(int(N_WINDOWS * (1 - MAX_MATCH_SHARE)), N_WINDOWS, (n_banks, BANK_SIZE, 1))
        # The middle three quarters of a normal distribution span 2.3 standard deviations.
        spreads = (responses[..., -N_WINDOWS // 8] - responses[..., N_WINDOWS // 8]) / 2.3
        # Where most windows are flat, that spread is 0, and the others would respond without bound.
        spreads = np.maximum(spreads, 0.05 * (responses[..., -1] - responses[..., 0]))
        slopes = 1 / (RAMP * spreads + 1e-4)
        thresholds = slopes * np.take_along_axis(responses, ranks, axis=2)[..., 0]
        by_lane = (weights * slopes[..., None, None]).reshape(n_banks, -1, LANES, *weights.shape[2:])
        return cls(
            is_correlation, layout, channels, gains, np.moveaxis(by_lane, 2, -1).copy(), slopes, thresholds
        )

    def describe(self, X: Sequences) -> np.ndarray:
        """Return a `(sequences, statistics · filters)` array."""
        frames = both_forms(X)
        pooled = np.empty((len(X), N_STATISTICS, *self.slopes.shape), np.float32)
        filters = (self.layout, self.channels, self.gains, self.weights, self.slopes, self.thresholds)
        scratch = workspace(int(X.lengths.max()), frames.shape[1], self.layout)
        pool_responses(
            frames,
            X.offsets,
            self.is_correlation,
            *filters,
            *scratch,
            np.empty((N_STATISTICS, LANES)),
            pooled,
        )
        np.sqrt(pooled[:, EXCESS], out=pooled[:, EXCESS])
        return pooled.reshape(len(X), -1)

    @staticmethod
    def scales(spreads: np.ndarray) -> np.ndarray:
        """Return the factor for each value, from its standard deviation over the training sequences."""
        spreads = spreads.reshape(N_STATISTICS, -1)
        softened = spreads + 0.1 * np.median(spreads, axis=1, keepdims=True) + 1e-3
        return np.ravel(STATISTIC_WEIGHTS[:, None] / softened)


def both_forms(X: Sequences) -> np.ndarray:
    """Return the channels with their outliers compressed, followed by those of the normalised sequences."""
    return np.hstack([2 * np.arcsinh(X.frames / 2), normalised(X).frames])


def count_banks(n_sequences: int) -> int:
    """Return the number of banks for a training set of this size."""
    return int(np.clip(BANKS_TIMES_SEQUENCES // n_sequences, MIN_BANKS, MAX_BANKS))


def draw_banks(
    X: Sequences, is_correlation: bool, n_banks: int, max_span: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each bank's layout, channels and gains. A window spans at most `max_span` mean lengths."""
    max_signals, max_mixed = (
        min(limit, X.n_features) for limit in (CORRELATION_MIXING if is_correlation else DISTANCE_MIXING)
    )
    turns = np.arange(n_banks)
    widest = max(max_span * X.lengths.mean() / (N_TAPS - 1), 1.5) + 0.5
    dilations = (widest ** ((turns + 0.5) / n_banks)).astype(int)
    is_smoothed = turns // 2 % 2 == 1
    widths = np.where(is_smoothed, dilations, 1)
    strides = np.maximum(dilations // np.where(is_smoothed, 2, 4), 1)
    layout = np.column_stack([rng.integers(max_signals, size=n_banks) + 1, dilations, widths, strides])

    # A bank's signals use different channels, as long as there are enough.
    shuffled = rng.random((n_banks, X.n_features)).argsort(axis=1)
    channels = shuffled.take(
        np.arange(max_signals)[:, None] + max_signals * np.arange(max_mixed), 1, mode="wrap"
    )
    reads_normalised = (turns % 2 == 1) | is_correlation
    channels += X.n_features * reads_normalised[:, None, None]
    n_mixed = np.floor((max_mixed + 1) ** rng.random((n_banks, max_signals, 1)))
    gains = rng.normal(size=channels.shape) * (np.arange(max_mixed) < n_mixed)
    return layout, channels, gains / np.linalg.norm(gains, axis=2, keepdims=True)


def draw_windows(
    X: Sequences,
    is_correlation: bool,
    layout: np.ndarray,
    channels: np.ndarray,
    gains: np.ndarray,
    n_windows: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """Return random `(banks, windows, signals, taps)` pieces, centred and scaled if `is_correlation`."""
    sample = X.take(rng.permutation(len(X))[:MAX_SAMPLED_SEQUENCES])
    owners = rng.integers(len(sample), size=(len(layout), n_windows))
    times = rng.integers(sample.lengths[owners])
    windows = np.zeros((*owners.shape, channels.shape[1], N_TAPS))
    sample_windows(both_forms(sample), sample.offsets, layout, channels, gains, owners, times, windows)
    if is_correlation:
        windows -= windows.mean(axis=3, keepdims=True)
        windows /= np.sqrt(np.sum(windows**2, axis=(2, 3), keepdims=True) + FLAT_ENERGY)
    return windows
