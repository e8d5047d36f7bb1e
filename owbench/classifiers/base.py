"""The base classes of classifiers."""

import warnings
from collections.abc import Collection
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax
from sklearn.base import ClassifierMixin

from owbench.classifiers.classification import Classification, label_codes
from owbench.words import listed


class Classifier(ClassifierMixin):
    """A mixin that scores labels of any sortable type, and warns about labels that training never saw.

    A subclass may define ``_classify(X, parts)``, which returns a `Classification` from one pass over
    `X`. `classify` then uses that, unless a further subclass overrides a predicting method.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted labels seen in `fit`.
    is_calibrated : bool
        Whether `predict_proba` is calibrated already, so that runs and saved models need not do it.
    """

    classes_: np.ndarray
    is_calibrated: ClassVar[bool] = False

    def score(self, X: Any, y: ArrayLike, sample_weight: np.ndarray | None = None) -> float:
        """Measure the accuracy on test data.

        Parameters
        ----------
        X : sequences or vectors
            What `predict` takes.
        y : array-like of shape (n_sequences,)
            The true labels. One that training never saw counts as wrong, with a warning.
        sample_weight : ndarray of shape (n_sequences,), optional
            The weight of each sequence.

        Returns
        -------
        float
            The fraction of `X` that is predicted correctly.
        """
        predictions = self.predict(X)
        check_test_labels(y, self.classes_, len(predictions))
        is_right = np.asarray(predictions, dtype=object) == np.asarray(y, dtype=object)
        return float(np.average(is_right, weights=sample_weight))


class ScoringClassifier(Classifier):
    """A mixin for classifiers that give each class a score, and predict the class with the highest.

    A subclass defines ``_scores(X)``, which returns an array of shape (n_sequences, n_classes). It may
    also override ``_probabilities(scores)``, which is the softmax by default.

    Examples
    --------
    >>> from sklearn.base import BaseEstimator
    >>> class BySign(ScoringClassifier, BaseEstimator):
    ...     def fit(self, X, y):
    ...         self.classes_ = np.unique(y)
    ...         return self
    ...
    ...     def _scores(self, X):
    ...         return np.array([[-np.mean(x), np.mean(x)] for x in X])
    >>> BySign().fit([[-1], [1]], ["down", "up"]).predict([[2, 3]]).tolist()
    ['up']
    """

    def predict(self, X: Any) -> np.ndarray:
        """Predict the class with the highest score. Of equal scores, the lowest class wins.

        Parameters
        ----------
        X : sequences or vectors
            New data, in the form that `fit` takes.

        Returns
        -------
        ndarray of shape (n_sequences,)
            A label from `classes_` for each sequence.
        """
        winners = self._scores(X).argmax(axis=1)
        return self.classes_[winners]

    def decision_function(self, X: Any) -> np.ndarray:
        """Give each class a score, which is higher for a better match.

        Parameters
        ----------
        X : sequences or vectors
            New data, in the form that `fit` takes.

        Returns
        -------
        ndarray of shape (n_sequences, n_classes) or (n_sequences,)
            The scores, in the order of `classes_`. With two classes, it is the second class's score minus
            the first's, as in scikit-learn.
        """
        scores = self._scores(X)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def predict_proba(self, X: Any) -> np.ndarray:
        """Turn the scores into probabilities.

        Unless `is_calibrated` is true, they order the classes correctly but are not the chances of being
        right. Wrap the classifier in `Calibrated` to get those.

        Parameters
        ----------
        X : sequences or vectors
            New data, in the form that `fit` takes.

        Returns
        -------
        ndarray of shape (n_sequences, n_classes)
            The probabilities, in the order of `classes_`.
        """
        return self._probabilities(self._scores(X))

    def _scores(self, X: Any) -> np.ndarray:
        raise NotImplementedError(f"{type(self).__name__} must define _scores(self, X).")

    def _probabilities(self, scores: np.ndarray) -> np.ndarray:
        return softmax(scores, axis=1)

    def _ranking_scores(self, scores: np.ndarray) -> np.ndarray:
        """Return the scores by which each class ranks the sequences: those of `decision_function`."""
        return scores - scores[:, ::-1] if scores.shape[1] == 2 else scores

    def _classify(self, X: Any, parts: Collection[str]) -> Classification:
        scores = self._scores(X)
        probabilities = self._probabilities(scores) if "probabilities" in parts else None
        labels = self.classes_[scores.argmax(axis=1)]
        return Classification(self.classes_, labels, self._ranking_scores(scores), probabilities)


def check_test_labels(y: ArrayLike, classes: np.ndarray, n_sequences: int) -> None:
    """Check the number of test labels, and warn about those that are not among `classes`."""
    if np.shape(y) != (n_sequences,):
        raise ValueError(
            f"Expected one label for each of {n_sequences} sequences; y has shape {np.shape(y)}."
        )
    if unseen := np.asarray(y)[label_codes(y, classes) >= len(classes)].tolist():
        warnings.warn(
            f"Labels unseen in training ({listed(map(repr, dict.fromkeys(unseen)), 5)}) are counted as "
            f"wrong: {len(unseen)} of {n_sequences} sequences.",
            stacklevel=3,
        )
