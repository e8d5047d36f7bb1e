"""Steps that work along time. Beyond a sequence's ends, its first and last frames repeat."""

from typing import Annotated

import numpy as np

from owbench.features.base import FeatureStep, suffixed
from owbench.parameters import Count, Whole
from owbench.registry import register


@register("features", "velocity")
class Velocity(FeatureStep):
    """Replace each frame by its change, p[t+1] - p[t-1].

    Attributes
    ----------
    n_features_in_ : int
        The number of features seen in `fit`.

    Examples
    --------
    >>> Velocity().transform([[0, 1, 4]])[0].tolist()
    [[1.0], [4.0], [3.0]]
    """

    def transform_one(self, x: np.ndarray) -> np.ndarray:
        return _shifted(x, 1) - _shifted(x, -1)

    def _names_out(self, names: list[str]) -> list[str]:
        return suffixed(names, "_velocity")


@register("features", "velocity_acceleration")
class VelocityAcceleration(FeatureStep):
    """Replace each frame by its velocity p[t+1] - p[t-1] and its acceleration p[t+2] + p[t-2] - 2 p[t].

    Attributes
    ----------
    n_features_in_ : int
        The number of features seen in `fit`.

    References
    ----------
    Zanfir, Leordeanu and Sminchisescu, "The Moving Pose", ICCV 2013.

    Examples
    --------
    >>> VelocityAcceleration().transform([[0, 1, 4, 9, 16]])[0][2].tolist()
    [8.0, 8.0]
    """

    def transform_one(self, x: np.ndarray) -> np.ndarray:
        return np.hstack([_shifted(x, 1) - _shifted(x, -1), _shifted(x, 2) + _shifted(x, -2) - 2 * x])

    def _names_out(self, names: list[str]) -> list[str]:
        return suffixed(names, "_velocity", "_acceleration")


@register("features", "deltas")
class Deltas(FeatureStep):
    """Append each feature's slope to the frames, as in speech recognition.

    The slope is fitted by least squares: sum_k k (p[t+k] - p[t-k]) / (2 sum_k k²).

    Parameters
    ----------
    width : int, default=2
        The number of frames on either side that a slope is fitted to.
    order : int, default=1
        1 appends the slopes, and 2 appends their slopes as well.

    Attributes
    ----------
    n_features_in_ : int
        The number of features seen in `fit`.

    References
    ----------
    Furui, "Speaker-independent isolated word recognition using dynamic features of speech spectrum", 1986.

    Examples
    --------
    >>> Deltas(width=1).transform([[0, 3, 6]])[0][1].tolist()
    [3.0, 3.0]
    """

    def __init__(self, *, width: Count = 2, order: Count = 1) -> None:
        self.width = width
        self.order = order

    def transform_one(self, x: np.ndarray) -> np.ndarray:
        lags = range(1, self.width + 1)
        parts = [x]
        for _ in range(self.order):
            rise = sum(lag * (_shifted(parts[-1], lag) - _shifted(parts[-1], -lag)) for lag in lags)
            parts.append(np.divide(rise, 2 * sum(lag**2 for lag in lags)))
        return np.hstack(parts)

    def _names_out(self, names: list[str]) -> list[str]:
        return suffixed(names, *("_delta" * order for order in range(self.order + 1)))


@register("features", "resample")
class Resample(FeatureStep):
    """Stretch or shrink every sequence to one length, by linear interpolation.

    Parameters
    ----------
    n_frames : int, default=40
        The new length. The first and last frames are kept.

    Attributes
    ----------
    n_features_in_ : int
        The number of features seen in `fit`.

    See Also
    --------
    ResampleRate : Changes the sampling rate, and keeps each sequence's duration.

    Examples
    --------
    >>> Resample(3).transform([[0, 4]])[0].tolist()
    [[0.0], [2.0], [4.0]]
    """

    def __init__(self, n_frames: Annotated[int, Whole(2)] = 40) -> None:
        self.n_frames = n_frames

    def transform_one(self, x: np.ndarray) -> np.ndarray:
        positions = np.linspace(0, len(x) - 1, self.n_frames)
        before = positions.astype(int)
        after = np.minimum(before + 1, len(x) - 1)
        return x[before] + (positions - before)[:, None] * (x[after] - x[before])

    def _rate_out(self, rate: float | None) -> None:
        return None


def slope_width(mean_length: float) -> int:
    """Return a width for `Deltas` that spans about a tenth of a sequence, and at most 21 frames."""
    return int(np.clip(round(mean_length / 20), 1, 10))


def _shifted(x: np.ndarray, lag: int) -> np.ndarray:
    return x.take(np.arange(len(x)) + lag, axis=0, mode="clip")
