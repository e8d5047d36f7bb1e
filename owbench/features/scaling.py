"""Steps that shift and scale features."""

import numpy as np
from numpy.typing import ArrayLike

from owbench.features.base import FeatureStep
from owbench.registry import register
from owbench.sequences import Sequences


@register("features", "none")
class NoFeatures(FeatureStep):
    """Leave the frames as they are.

    Attributes
    ----------
    n_features_in_ : int
        The number of features seen in `fit`.

    Examples
    --------
    >>> NoFeatures().transform([[1, 2]])[0].tolist()
    [[1.0], [2.0]]
    """

    def transform_one(self, x: np.ndarray) -> np.ndarray:
        return x.copy()


@register("features", "standardise")
class Standardise(FeatureStep):
    """Scale each feature to zero mean and unit variance over the training frames.

    A feature that is constant in training has no scale of its own, and gets that of the widest feature.

    Attributes
    ----------
    mean_ : ndarray of shape (n_features,)
        The mean training frame.
    scale_ : ndarray of shape (n_features,)
        The standard deviations, with the largest of them for a constant feature.
    n_features_in_ : int
        The number of features seen in `fit`.

    Examples
    --------
    >>> Standardise().fit([[0, 4]]).transform([[2, 6]])[0].tolist()
    [[0.0], [2.0]]
    """

    def learn(self, X: Sequences, y: ArrayLike | None) -> None:
        self.mean_, self.scale_ = _mean_and_scale(X.frames)

    def transform_one(self, x: np.ndarray) -> np.ndarray:
        return (x - self.mean_) / self.scale_


@register("features", "centre")
class Centre(FeatureStep):
    """Subtract each sequence's own mean frame.

    Parameters
    ----------
    scale : bool, default=False
        Also divide by the sequence's own standard deviations (z-normalisation).

    Attributes
    ----------
    n_features_in_ : int
        The number of features seen in `fit`.

    Examples
    --------
    >>> Centre(scale=True).transform([[10, 14]])[0].tolist()
    [[-1.0], [1.0]]
    """

    def __init__(self, *, scale: bool = False) -> None:
        self.scale = scale

    def transform_one(self, x: np.ndarray) -> np.ndarray:
        mean, scale = _mean_and_scale(x)
        return (x - mean) / scale if self.scale else x - mean


def _mean_and_scale(frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    # Measured from the first frame, a constant feature has no spread at all, rather than rounding error.
    shifted = frames - frames[0]
    spread = shifted.std(axis=0)
    return frames[0] + shifted.mean(axis=0), np.where(spread > 0, spread, spread.max() or 1.0)
