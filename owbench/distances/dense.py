"""A transport problem's costs and log-kernel as whole matrices."""

import numpy as np

from owbench.kernels.band import LogKernel


def time_offsets(n: int, m: int) -> np.ndarray:
    """t = i/N - j/M, from whole numbers, so that cells equally far from the diagonal tie exactly."""
    return (np.arange(1, n + 1)[:, None] * m - np.arange(1, m + 1) * n) / (n * m)


def prior_and_tilt(shape: LogKernel, n: int, m: int) -> tuple[np.ndarray, np.ndarray]:
    """The two `(n, m)` arrays in `C = D · tilt` and `log K = prior - sharpness · C`."""
    t = time_offsets(n, m)
    prior = -(t**2) * (shape.attraction / (1 + t**2) + shape.stiffness / (1 / n**2 + 1 / m**2))
    return prior, 1 + shape.tilt * np.abs(t)
