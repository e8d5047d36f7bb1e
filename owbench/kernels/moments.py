"""The signals whose second moments describe a sequence."""

import numpy as np

from owbench.kernels.compile import kernel


@kernel
def expand_frames(
    x: np.ndarray,
    slope_lags: np.ndarray,
    slope_factor: float,
    n_waves: int,
    filter_lags: np.ndarray,
    filters: np.ndarray,
) -> np.ndarray:
    """Return rows over time: the channels, their slopes, cosines, and `2 √|response|` of each filter.

    `filters[tap, channel, k]` has three taps that are `filter_lags[k]` apart. The end frames are repeated.
    """
    length, n_channels = x.shape
    margin = max(slope_lags[0], filter_lags[-1])
    padded = np.empty(length + 2 * margin)
    rows = np.zeros((2 * n_channels + n_waves + len(filter_lags), length))
    waves, responses = rows[2 * n_channels :], rows[2 * n_channels + n_waves :]
    for channel in range(n_channels):
        for t in range(len(padded)):
            padded[t] = x[min(max(t - margin, 0), length - 1), channel]
        now, slopes = padded[margin:], rows[n_channels + channel]
        for t in range(length):
            rows[channel, t] = now[t]
        for lag in slope_lags:
            before, after = padded[margin - lag :], padded[margin + lag :]
            for t in range(length):
                slopes[t] += slope_factor * lag * (after[t] - before[t])
        for k, lag in enumerate(filter_lags):
            before, after = padded[margin - lag :], padded[margin + lag :]
            a, b, c = filters[0, channel, k], filters[1, channel, k], filters[2, channel, k]
            for t in range(length):
                responses[k, t] += a * before[t] + b * now[t] + c * after[t]
    for k in range(n_waves):
        for t in range(length):
            if k < 2:
                waves[k, t] = np.cos(np.pi * (t + 0.5) / length) if k else 1.0
            else:  # cos kx = 2 cos x cos (k - 1)x - cos (k - 2)x
                waves[k, t] = 2 * waves[1, t] * waves[k - 1, t] - waves[k - 2, t]
    for k in range(len(responses)):
        for t in range(length):
            responses[k, t] = 2 * np.sqrt(abs(responses[k, t]))
    return rows
