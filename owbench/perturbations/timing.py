"""Perturbations of the frames' order and speed."""

import numpy as np

from owbench.perturbations.base import Perturbation
from owbench.registry import register

# The speed of a warp is drawn at this many evenly spaced moments.
N_KNOTS = 5


@register("perturbation", "reorder")
class Reorder(Perturbation):
    """Shuffle the frames locally.

    Each frame is delayed by a uniform random time of up to ``level * n_frames``, and the frames are sorted
    by their new times. No frame is lost or changed. Nothing moves while that time is under one frame.

    Parameters
    ----------
    level : float, default=0.1
        The furthest that a frame can move, as a share of the sequence's length.
    random_state : int or None, default=0
        The seed.

    Attributes
    ----------
    n_features_in_ : int
        The number of features seen in `fit`.

    Examples
    --------
    >>> moved = Reorder(level=0.1).transform([np.arange(50)])[0].ravel()
    >>> bool(0 < abs(moved - np.arange(50)).max() <= 5)
    True
    """

    def perturb(self, x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return x[np.argsort(np.arange(len(x)) + self.level * len(x) * rng.random(len(x)))]


@register("perturbation", "warp")
class Warp(Perturbation):
    """Replay the sequence at a speed that varies smoothly.

    The logarithm of the speed is drawn at five evenly spaced moments, and is linear between them. The
    length, the first frame and the last frame stay the same. The other frames are interpolated linearly.

    Parameters
    ----------
    level : float, default=0.1
        The standard deviation of the natural logarithm of the speed. At 0.7, a typical stretch is twice as
        fast or twice as slow.
    random_state : int or None, default=0
        The seed.

    Attributes
    ----------
    n_features_in_ : int
        The number of features seen in `fit`.

    Examples
    --------
    >>> times = Warp(level=0.5).transform([np.arange(20)])[0].ravel()
    >>> float(times[0]), float(times[-1]), bool((np.diff(times) > 0).all())
    (0.0, 19.0, True)
    """

    def perturb(self, x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        if len(x) < 3:
            return x.copy()
        knots = self.level * rng.standard_normal(N_KNOTS)
        log_speeds = np.interp(np.linspace(0, N_KNOTS - 1, len(x) - 1), np.arange(N_KNOTS), knots)
        travelled = np.cumulative_sum(np.exp(log_speeds - log_speeds.max()), include_initial=True)
        times = travelled / travelled[-1] * (len(x) - 1)
        return np.column_stack([np.interp(times, np.arange(len(x)), feature) for feature in x.T])
