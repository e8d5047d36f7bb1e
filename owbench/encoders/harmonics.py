"""Slow waves over a sequence's relative time, by which an encoder tells early from late."""

import numpy as np


def harmonics(length: int, count: int) -> np.ndarray:
    """`(count, length)`: row k is cos(k π t) at the middle of each frame, t running from 0 to 1."""
    return np.cos(np.pi * np.arange(count)[:, None] * (np.arange(length) + 0.5) / length)
