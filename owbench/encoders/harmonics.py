"""Cosines of a sequence's relative time, with which an encoder distinguishes early from late."""

import numpy as np


def harmonics(length: int, count: int) -> np.ndarray:
    """Return `count` rows. Row k is cos(k π t) at the middle of each frame, where t runs from 0 to 1."""
    return np.cos(np.pi * np.arange(count)[:, None] * (np.arange(length) + 0.5) / length)
