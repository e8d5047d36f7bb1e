"""A covariance encoder that also describes motion and order."""

import numpy as np
from numpy.typing import ArrayLike

from owbench.encoders.base import Encoder
from owbench.encoders.harmonics import harmonics
from owbench.encoders.limits import check_matrix_features, check_values
from owbench.encoders.symmetric import log_vector
from owbench.features.motion import Deltas, slope_width
from owbench.parameters import Count, Positive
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

    Attributes
    ----------
    mean_ : ndarray of shape (n_features,)
        The mean training frame.
    axes_ : ndarray of shape (n_axes, n_features)
        The axes onto which the frames are projected.
    width_ : int
        The number of frames on either side to which a slope is fitted.
    scales_ : ndarray of shape (2 * n_axes,)
        The divisors of the projected frames and of their slopes.
    n_features_in_ : int
        The number of features seen in `fit`.

    References
    ----------
    It extends `LogCovariance`, and has no publication of its own.

    Examples
    --------
    >>> import numpy as np
    >>> from owbench.encoders import MotionCovariance
    >>> X = np.random.default_rng(0).normal(size=(4, 20, 3))
    >>> MotionCovariance().fit_transform(X).shape
    (4, 45)
    """

    _remedy = "Lower n_axes; its default is 32."

    def __init__(self, *, n_axes: Count = 32, ridge: Positive = 0.01) -> None:
        self.n_axes = n_axes
        self.ridge = ridge

    def learn(self, X: Sequences, y: ArrayLike | None) -> None:
        """Learn the axes and the scales.

        Parameters
        ----------
        X : Sequences
            The checked training sequences.
        y : array-like or None
            Ignored.
        """
        side = 2 * min(X.n_features, self.n_axes) + N_WAVES
        check_matrix_features(side, f"{type(self).__name__}, with its slopes and cosines,", self._remedy)
        what = f"The covariance of {X.n_features:,} features"
        check_values(X.n_features**2, what, "Keep at most 16,384 of the features.")
        self.mean_, self.axes_ = frame_mean(X.frames), np.eye(min(X.n_features, self.n_axes))
        if X.n_features > self.n_axes:
            centred = X.frames - self.mean_
            self.axes_ = unit_directions(np.linalg.eigh(centred.T @ centred)[1].T[::-1][: self.n_axes])
        self.width_ = slope_width(X.lengths.mean())
        variances = np.vstack([self._with_slopes(x) for x in X]).var(axis=0).reshape(2, -1).mean(axis=1)
        self.scales_ = np.repeat(np.sqrt(np.where(variances > 0, variances, 1.0)), len(self.axes_))

    def transform_one(self, x: np.ndarray) -> np.ndarray:
        """Encode one sequence.

        Parameters
        ----------
        x : ndarray of shape (n_frames, n_features)
            A checked sequence.

        Returns
        -------
        ndarray of shape (m * (m + 1) / 2,)
            The upper triangle of the logarithm, where m is 3 more than twice the number of axes.
        """
        joined = np.hstack([self._with_slopes(x) / self.scales_, harmonics(len(x), N_WAVES + 1)[1:].T])
        variances, axes = np.linalg.eigh(np.cov(joined, rowvar=False, bias=True))
        return log_vector(axes[:, variances > 0], np.log(variances[variances > 0]), self.ridge)

    def _with_slopes(self, x: np.ndarray) -> np.ndarray:
        return Deltas(width=self.width_).transform_one((x - self.mean_) @ self.axes_.T)
