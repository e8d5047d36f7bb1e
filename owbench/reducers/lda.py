"""Fisher's linear discriminant, on frames as independent samples."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from owbench.parameters import Count, NonNegative
from owbench.reducers.base import LinearReducer
from owbench.reducers.scatter import check_scatter_size, discriminant_directions, frame_mean, group_scatters
from owbench.registry import register
from owbench.sequences import Sequences, check_labels


@register("reducer", "lda")
class LDA(LinearReducer):
    """Fisher's linear discriminant on frames as independent samples; ignores their order.

    The directions equal scikit-learn's, scaled to unit length. Features may be constant or collinear.

    Parameters
    ----------
    n_components : int or None, default=None
        The output size, at most one less than the number of classes. None gives that many.
    shrinkage : float, default=0.0
        The ridge on the within-class scatter, in units of its mean eigenvalue.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted labels.
    mean_ : ndarray of shape (n_features,)
        The mean training frame.
    components_ : ndarray of shape (n_components, n_features)
        The directions, best first.
    eigenvalues_ : ndarray of shape (n_components,)
        The ratio of the two scatters along each direction.
    n_components_ : int
        The output size.
    n_features_in_ : int
        The number of features in a frame.

    References
    ----------
    Fisher, "The Use of Multiple Measurements in Taxonomic Problems", Annals of Eugenics 7(2), 1936.

    Examples
    --------
    >>> from owbench.datasets import load
    >>> data = load("japanese_vowels")
    >>> reducer = LDA().fit(data.X_train[::5], data.y_train[::5])
    >>> data.X_test[0].shape, reducer.transform(data.X_test[:1])[0].shape
    ((19, 12), (19, 8))
    """

    tuning_grid: ClassVar[dict[str, list[Any]]] = {"shrinkage": [0.0, 0.1, 1.0]}

    def __init__(self, n_components: Count | None = None, *, shrinkage: NonNegative = 0.0) -> None:
        self.n_components = n_components
        self.shrinkage = shrinkage

    def learn(self, X: Sequences, y: ArrayLike | None) -> None:
        """Find the directions that separate the classes' mean frames. `fit` calls this.

        Parameters
        ----------
        X : Sequences
            The checked training sequences.
        y : array-like of shape (n_sequences,)
            Their labels.
        """
        classes, codes = check_labels(y, len(X))
        check_scatter_size(X.n_features, type(self).__name__)
        mean = frame_mean(X.frames)
        between, within = group_scatters(X.frames - mean, np.repeat(codes, X.lengths))
        directions, eigenvalues = discriminant_directions(between, within, self.shrinkage, len(classes) - 1)
        reason = f"one less than the {len(classes)} classes, or the rank of the frames"
        self.set_projection(mean, directions, eigenvalues, reason)
        self.classes_ = classes
