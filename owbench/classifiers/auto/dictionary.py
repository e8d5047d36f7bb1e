"""The view by how often each pattern occurs, anywhere in a sequence."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from owbench.classifiers.auto.filters import both_forms, count_banks, draw_banks, draw_windows
from owbench.kernels.convolution import N_TAPS, count_words, workspace
from owbench.kernels.simd import LANES
from owbench.sequences import Sequences

# The longest window, as a share of the mean length. A longer pattern has no room to occur often.
MAX_SPAN = 0.25
# A bank's projections and thresholds come from this many windows.
N_WINDOWS = 256
# Without whitening (0), all bits would follow the slowest wave. With all of it (1), many would follow noise.
WHITENING = 0.75
# Each bit is set in at least this share of the windows, and is clear in at least this share.
MIN_SHARE = 0.15


@dataclass(frozen=True, eq=False)
class DictionaryView:
    """Histograms of words, as in WEASEL 2. See `kernels.convolution.count_words`.

    A word's bits are random projections of a dilated window. They are drawn among the principal axes of the
    training windows, which extend WEASEL's Fourier coefficients to several channels.
    """

    is_correlation: bool
    layout: np.ndarray
    channels: np.ndarray
    gains: np.ndarray
    weights: np.ndarray
    thresholds: np.ndarray

    @classmethod
    def learn(cls, X: Sequences, is_correlation: bool, rng: np.random.Generator) -> Self:
        """Draw the projections, and set their thresholds at random quantiles of the training windows."""
        n_banks = count_banks(len(X))
        banks = draw_banks(X, is_correlation, n_banks, MAX_SPAN, rng)
        windows = draw_windows(X, is_correlation, *banks, N_WINDOWS, rng).reshape(n_banks, N_WINDOWS, -1)
        centred = windows - windows.mean(axis=1, keepdims=True)
        variances, axes = np.linalg.eigh(centred.mT @ centred / N_WINDOWS)
        factors = (variances + 1e-4 * variances[:, -1:] + 1e-12) ** (-WHITENING / 2)
        rotations = np.linalg.qr(rng.normal(size=(*windows.shape[::2], LANES)))[0]
        # The symmetric root does not depend on the signs of the axes, which rounding can flip.
        weights = (axes * factors[:, None] @ axes.mT @ rotations).reshape(n_banks, -1, N_TAPS, LANES)
        if is_correlation:
            weights -= weights.mean(axis=2, keepdims=True)
        responses = np.sort(windows @ weights.reshape(n_banks, -1, LANES), axis=1)
        ranks = rng.integers(
            int(N_WINDOWS * MIN_SHARE), int(N_WINDOWS * (1 - MIN_SHARE)), (n_banks, 1, LANES)
        )
        # Equal windows, such as flat ones, must not be parted by rounding.
        thresholds = np.take_along_axis(responses, ranks, axis=1)[:, 0] + 1e-4
        return cls(is_correlation, *banks, weights, thresholds)

    def describe(self, X: Sequences) -> np.ndarray:
        """Return the square root of each word's share of the windows, bank after bank."""
        frames, shares = both_forms(X), np.zeros((len(X), len(self.layout), 2**LANES), np.float32)
        banks = (self.layout, self.channels, self.gains, self.weights, self.thresholds)
        scratch = workspace(int(X.lengths.max()), frames.shape[1], self.layout)
        count_words(frames, X.offsets, self.is_correlation, *banks, *scratch, shares)
        return np.sqrt(shares, out=shares).reshape(len(X), -1)
