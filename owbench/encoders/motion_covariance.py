"""A covariance that sees motion and order."""

import numpy as np
from numpy.typing import ArrayLike

from owbench.encoders.base import Encoder
from owbench.encoders.harmonics import harmonics
from owbench.encoders.symmetric import log_vector
from owbench.features.motion import Deltas, slope_width
from owbench.parameters import check_count, check_number
from owbench.reducers.scatter import frame_mean, unit_directions
from owbench.registry import register
from owbench.sequences import Sequences

N_WAVES = 3


@register("encoder", "motion_cov")
class MotionCovariance(Encoder):
    """The log-covariance of the frames together with their slopes and three cosines of relative time.

    Frames and slopes are each scaled to a mean variance of 1 over the training set.

    Parameters
    ----------
    n_axes : int
        Wider frames are first projected onto this many principal axes, which bounds the output's size.
    ridge : float
        Added to the covariance's diagonal.
    """

    def __init__(self, n_axes: int = 32, ridge: float = 0.01) -> None:
        self.n_axes = n_axes
        self.ridge = ridge

    def check_parameters(self) -> None:
        check_count("n_axes", self.n_axes)
        check_number("ridge", self.ridge, above=True)

    def learn(self, X: Sequences, y: ArrayLike | None) -> None:
        self.mean_, self.axes_ = frame_mean(X.frames), np.eye(X.n_features)
        if X.n_features > self.n_axes:
            centred = X.frames - self.mean_
            self.axes_ = unit_directions(np.linalg.eigh(centred.T @ centred)[1].T[::-1][: self.n_axes])
        self.width_ = slope_width(X.lengths.mean())
        variances = np.vstack([self._with_slopes(x) for x in X]).var(axis=0).reshape(2, -1).mean(axis=1)
        self.scales_ = np.repeat(np.sqrt(np.where(variances > 0, variances, 1.0)), len(self.axes_))

    def transform_one(self, x: np.ndarray) -> np.ndarray:
        joined = np.hstack([self._with_slopes(x) / self.scales_, harmonics(len(x), N_WAVES + 1)[1:].T])
        variances, axes = np.linalg.eigh(np.cov(joined, rowvar=False, bias=True))
        return log_vector(axes[:, variances > 0], np.log(variances[variances > 0]), self.ridge)

    def _with_slopes(self, x: np.ndarray) -> np.ndarray:
        return Deltas(self.width_).transform_one((x - self.mean_) @ self.axes_.T)
