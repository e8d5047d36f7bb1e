"""Principal components of the frames."""

import numpy as np
from numpy.typing import ArrayLike

from owbench.reducers.base import LinearReducer, no_direction
from owbench.reducers.scatter import frame_mean, span, unit_directions
from owbench.registry import register
from owbench.sequences import Sequences


@register("reducer", "pca")
class PCA(LinearReducer):
    """The directions of greatest variance among the frames; ignores labels and order.

    Parameters
    ----------
    n_components : int or None
        The output size, at most the rank of the frames. None gives that many.
    """

    def __init__(self, n_components: int | None = None) -> None:
        self.n_components = n_components

    def learn(self, X: Sequences, y: ArrayLike | None) -> None:
        self.set_projection(*principal_axes(X.frames))


def principal_axes(frames: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The mean, orthonormal rows that span the centred frames, and the variance along each, largest first."""
    mean = frame_mean(frames)
    centred = frames - mean
    covariance = centred.T @ centred / max(len(frames) - 1, 1)
    basis = span(covariance)
    variances, axes = np.linalg.eigh(basis.T @ covariance @ basis)
    return mean, unit_directions((basis @ axes).T[::-1]), np.maximum(variances[::-1], 0)


def span_coordinates(X: Sequences, reducer: str) -> tuple[np.ndarray, np.ndarray, Sequences]:
    """The mean, the principal axes, and `X` on them: the same geometry without the redundant features."""
    mean, axes, _ = principal_axes(X.frames)
    if not len(axes):
        raise no_direction(reducer)
    return mean, axes, X.with_frames((X.frames - mean) @ axes.T)
