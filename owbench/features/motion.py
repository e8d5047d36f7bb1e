"""Steps that work along time. Beyond a sequence's ends, its first and last frames repeat."""

import numpy as np

from owbench.base import SequenceTransformer
from owbench.parameters import check_count
from owbench.registry import register


@register("features", "velocity")
class Velocity(SequenceTransformer):
    """Each frame's change, p[t+1] - p[t-1]."""

    def transform_one(self, x: np.ndarray) -> np.ndarray:
        return _shifted(x, 1) - _shifted(x, -1)


@register("features", "velocity_acceleration")
class VelocityAcceleration(SequenceTransformer):
    """Velocity p[t+1] - p[t-1], then acceleration p[t+2] + p[t-2] - 2 p[t]."""

    def transform_one(self, x: np.ndarray) -> np.ndarray:
        return np.hstack([_shifted(x, 1) - _shifted(x, -1), _shifted(x, 2) + _shifted(x, -2) - 2 * x])


@register("features", "deltas")
class Deltas(SequenceTransformer):
    """The frames with their slopes appended, as in speech recognition.

    The slope is the least-squares one, sum_k k (p[t+k] - p[t-k]) / (2 sum_k k²).

    Parameters
    ----------
    width : int
        Frames on either side that a slope is fitted to.
    order : int
        1 appends the slopes, 2 their slopes as well.
    """

    def __init__(self, width: int = 2, order: int = 1) -> None:
        self.width = width
        self.order = order

    def check_parameters(self) -> None:
        check_count("width", self.width)
        check_count("order", self.order)

    def transform_one(self, x: np.ndarray) -> np.ndarray:
        lags = range(1, self.width + 1)
        parts = [x]
        for _ in range(self.order):
            rise = sum(lag * (_shifted(parts[-1], lag) - _shifted(parts[-1], -lag)) for lag in lags)
            parts.append(np.divide(rise, 2 * sum(lag**2 for lag in lags)))
        return np.hstack(parts)


@register("features", "resample")
class Resample(SequenceTransformer):
    """Stretch or shrink every sequence to one length, by linear interpolation.

    Parameters
    ----------
    n_frames : int
        The new length. The first and last frames are kept.
    """

    def __init__(self, n_frames: int = 40) -> None:
        self.n_frames = n_frames

    def check_parameters(self) -> None:
        check_count("n_frames", self.n_frames, low=2)

    def transform_one(self, x: np.ndarray) -> np.ndarray:
        positions = np.linspace(0, len(x) - 1, self.n_frames)
        before = positions.astype(int)
        after = np.minimum(before + 1, len(x) - 1)
        return x[before] + (positions - before)[:, None] * (x[after] - x[before])


def slope_width(mean_length: float) -> int:
    """A width for `Deltas` that spans about a tenth of a sequence, and at most 21 frames."""
    return int(np.clip(round(mean_length / 20), 1, 10))


def _shifted(x: np.ndarray, lag: int) -> np.ndarray:
    return x.take(np.arange(len(x)) + lag, axis=0, mode="clip")
