"""Sequences brought to one length."""

import numpy as np

from owbench.kernels.compile import kernel


@kernel
def resample(frames: np.ndarray, offsets: np.ndarray, resampled: np.ndarray) -> None:
    """Add to `resampled[sequence, step]` the mean of the sequence over that step's share of the time.

    The window is at least one frame wide, so a shorter sequence is interpolated linearly.
    """
    n_steps = resampled.shape[1]
    for i in range(len(offsets) - 1):
        length = offsets[i + 1] - offsets[i]
        width = max(length / n_steps, 1.0)
        for step in range(n_steps):
            start = (step + 0.5) * length / n_steps - width / 2
            for t in range(int(np.floor(start)), int(np.ceil(start + width))):
                share = (min(t + 1, start + width) - max(t, start)) / width
                row = offsets[i] + min(max(t, 0), length - 1)
                for channel in range(frames.shape[1]):
                    resampled[i, step, channel] += share * frames[row, channel]
