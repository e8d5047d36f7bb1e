"""Principal components of the frames."""

import numpy as np
from numpy.typing import ArrayLike

from owbench.parameters import Count
from owbench.reducers.base import LinearReducer, no_direction
from owbench.reducers.scatter import check_scatter_size, frame_mean, span, unit_directions
from owbench.registry import register
from owbench.sequences import Sequences


@register("reducer", "pca")
class PCA(LinearReducer):
    """The directions of greatest variance among the frames; ignores labels and order.

    Parameters
    ----------
    n_components : int or None, default=None
        The output size, at most the rank of the frames. None gives that many.

    Attributes
    ----------
    mean_ : ndarray of shape (n_features,)
        The mean training frame.
    components_ : ndarray of shape (n_components, n_features)
        The directions, best first.
    eigenvalues_ : ndarray of shape (n_components,)
        The variance along each direction.
    n_components_ : int
        The output size.
    n_features_in_ : int
        The number of features in a frame.

    References
    ----------
    Jolliffe, "Principal Component Analysis", second edition, Springer, 2002.

    Examples
    --------
    >>> from owbench.datasets import load
    >>> data = load("japanese_vowels")
    >>> reducer = PCA(n_components=3).fit(data.X_train[::5], data.y_train[::5])
    >>> data.X_test[0].shape, reducer.transform(data.X_test[:1])[0].shape
    ((19, 12), (19, 3))
    """

    uses_labels = False

    def __init__(self, n_components: Count | None = None) -> None:
        self.n_components = n_components

    def learn(self, X: Sequences, y: ArrayLike | None) -> None:
        """Find the principal axes of the frames. `fit` calls this.

        Parameters
        ----------
        X : Sequences
            The checked training sequences.
        y : array-like of shape (n_sequences,)
            Ignored.
        """
        check_scatter_size(X.n_features, type(self).__name__)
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
    check_scatter_size(X.n_features, reducer)
    mean, axes, _ = principal_axes(X.frames)
    if not len(axes):
        raise no_direction(reducer)
    return mean, axes, X.with_frames((X.frames - mean) @ axes.T)
