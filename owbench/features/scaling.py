"""Steps that shift and scale features."""

import numpy as np
from numpy.typing import ArrayLike

from owbench.base import SequenceTransformer
from owbench.parameters import check_flag
from owbench.registry import register
from owbench.sequences import Sequences


@register("features", "none")
class NoFeatures(SequenceTransformer):
    """The raw frames."""

    def transform_one(self, x: np.ndarray) -> np.ndarray:
        return x.copy()


@register("features", "standardise")
class Standardise(SequenceTransformer):
    """Zero mean and unit variance for each feature, over the training frames.

    A feature that is constant in training is only shifted. `mean_` and `scale_` hold what was learned.
    """

    def learn(self, X: Sequences, y: ArrayLike | None) -> None:
        self.mean_, self.scale_ = _mean_and_scale(X.frames)

    def transform_one(self, x: np.ndarray) -> np.ndarray:
        return (x - self.mean_) / self.scale_


@register("features", "centre")
class Centre(SequenceTransformer):
    """Subtract each sequence's own mean frame.

    Parameters
    ----------
    scale : bool
        Also divide by the sequence's own standard deviations (z-normalisation).
    """

    def __init__(self, scale: bool = False) -> None:
        self.scale = scale

    def check_parameters(self) -> None:
        check_flag("scale", self.scale)

    def transform_one(self, x: np.ndarray) -> np.ndarray:
        mean, scale = _mean_and_scale(x)
        return (x - mean) / scale if self.scale else x - mean


def _mean_and_scale(frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    # Measured from the first frame, a constant feature has no spread at all, rather than rounding error.
    shifted = frames - frames[0]
    spread = shifted.std(axis=0)
    return frames[0] + shifted.mean(axis=0), np.where(spread > 0, spread, 1.0)
