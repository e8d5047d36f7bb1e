"""The baseline that ignores the sequences."""

from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from owbench.base import SequenceEstimator
from owbench.classifiers.base import ScoringClassifier
from owbench.registry import register
from owbench.sequences import SequencesLike, check_labels, check_sequences


@register("classifier", "commonest", takes="sequences")
class Commonest(ScoringClassifier, SequenceEstimator):
    """Always answers the commonest class of the training set. Any useful method must beat it.

    Its probabilities are the classes' shares of the training set. Of equally common classes, the lowest wins.

    Parameters
    ----------
    class_weight : "balanced" or None, default=None
        "balanced" makes the probabilities equal. The answer stays, as any has the same balanced accuracy.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted labels.
    shares_ : ndarray of shape (n_classes,)
        Each class's share of the training sequences.

    Examples
    --------
    >>> Commonest().fit([[0, 1], [1, 2], [5, 6]], ["walk", "walk", "fall"]).predict([[5, 6]]).tolist()
    ['walk']
    """

    is_calibrated = True

    def __init__(self, *, class_weight: Literal["balanced"] | None = None) -> None:
        self.class_weight = class_weight

    def fit(self, X: SequencesLike, y: ArrayLike) -> Self:
        """Count the classes.

        Parameters
        ----------
        X : list of array-like of shape (n_frames, n_features), or a 3-D array
            The training sequences, which are only checked.
        y : array-like of shape (n_sequences,)
            Their labels.

        Returns
        -------
        self
        """
        self.check_parameters()
        sequences = check_sequences(X)
        self.classes_, codes = check_labels(y, len(sequences))
        self.shares_ = np.bincount(codes) / len(codes)
        self._record_input(sequences)
        return self

    def class_scores(self, X: SequencesLike) -> np.ndarray:
        """Give every sequence the shares of the classes.

        Parameters
        ----------
        X : list of array-like of shape (n_frames, n_features), or a 3-D array
            The new sequences.

        Returns
        -------
        ndarray of shape (n_sequences, n_classes)
            The shares, in the order of `classes_`.
        """
        n_sequences = len(self._check_new(X))
        return np.tile(self.shares_, (n_sequences, 1))

    def _probabilities(self, scores: np.ndarray) -> np.ndarray:
        return scores if self.class_weight is None else np.full(scores.shape, 1 / scores.shape[1])
