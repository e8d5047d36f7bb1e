"""The base classes of classifiers."""

import warnings
from collections.abc import Mapping
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax
from sklearn.base import ClassifierMixin, clone

from owbench.classifiers.balancing import Balance
from owbench.classifiers.classification import Classification, label_codes
from owbench.classifiers.memory import once, one_pass
from owbench.classifiers.refit import Refit
from owbench.words import listed

ClassWeight = Literal["balanced"] | Mapping[Any, float] | None


class Classifier(ClassifierMixin):
    """A mixin that scores labels of any sortable type, and warns about labels that training never saw.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted labels seen in `fit`.
    is_calibrated : bool
        Whether `predict_proba` is calibrated already, so that runs and saved models need not do it.
    ranks_training : bool
        Whether it orders its training sequences, as `KNN` does, with ``rank`` and ``predict_by_k``.
    is_wrapper : bool
        Whether its scores, neighbours and clusters are those of the classifier in `estimator_`.
    """

    classes_: np.ndarray
    is_calibrated: ClassVar[bool] = False
    ranks_training: ClassVar[bool] = False
    is_wrapper: ClassVar[bool] = False

    def predict_log_proba(self, X: Any) -> np.ndarray:
        """Give the logarithms of the probabilities.

        Parameters
        ----------
        X : sequences or vectors
            New data, in the form that `fit` takes.

        Returns
        -------
        ndarray of shape (n_sequences, n_classes)
            The logarithm of `predict_proba`. A probability of 0 gives minus infinity.
        """
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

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

    A subclass defines `fit`, which sets `classes_`, and `class_scores`. Its probabilities are the softmax
    of the scores.

    Attributes
    ----------
    has_separate_scores : bool
        Whether each class's score means something without the others', as a distance does. With two
        classes, the MAP then ranks by that score, and not by the difference.
    balance_ : object or None
        The decision rule of ``class_weight="balanced"``.

    Examples
    --------
    >>> from sklearn.base import BaseEstimator
    >>> class BySign(ScoringClassifier, BaseEstimator):
    ...     def fit(self, X, y):
    ...         self.classes_ = np.unique(y)
    ...         return self
    ...
    ...     def class_scores(self, X):
    ...         return np.array([[-np.mean(x), np.mean(x)] for x in X])
    >>> BySign().fit([[-1], [1]], ["down", "up"]).predict([[2, 3]]).tolist()
    ['up']
    """

    has_separate_scores: ClassVar[bool] = False
    balance_: Balance | None = None

    def class_scores(self, X: Any) -> np.ndarray:
        """Score each class. Subclasses write this, and the other predicting methods call it.

        Parameters
        ----------
        X : sequences or vectors
            New data, in the form that `fit` takes.

        Returns
        -------
        ndarray of shape (n_sequences, n_classes)
            Higher for a better match, in the order of `classes_`.
        """
        if hasattr(self, "_scores"):  # its name in the documentation of release 0.1
            return self._scores(X)
        raise NotImplementedError(f"{type(self).__name__} must define class_scores(self, X).")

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
        winners = self._weighted_scores(X).argmax(axis=1)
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
        scores = self._weighted_scores(X)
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
        scores = self._weighted_scores(X)
        return self._probabilities(scores) if self.balance_ is None else np.exp(scores)

    def _probabilities(self, scores: np.ndarray) -> np.ndarray:
        return softmax(scores, axis=1)

    def _weighted_scores(self, X: Any) -> np.ndarray:
        if self.balance_ is None:
            return np.array(once(self, "class_scores", X))
        with one_pass(X):
            return self.balance_.log_probabilities(once(self, "_unweighted", X))

    def _unweighted(self, X: Any) -> Classification:
        """Give what `classify` would without class weights, with the parts that calibration reads."""
        ranking = self.rank(X, {"neighbors"}) if self.ranks_training else None
        scores = once(self, "class_scores", X)
        labels = self.classes_[scores.argmax(axis=1)]
        return Classification(self.classes_, labels, None, self._probabilities(scores), ranking)

    def _weigh_classes(self, X: Any, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """End a `fit` by acting on the parameter `class_weight`, as `Balanced` describes."""
        self.__dict__.pop("balance_", None)
        if (class_weight := getattr(self, "class_weight", None)) is not None:
            plain = clone(self)
            plain.class_weight = None
            seed = getattr(self, "random_state", None) or 0
            self.balance_, refitted = Refit(plain, X, y, groups).balance(
                class_weight, seed, self.is_calibrated
            )
            if refitted is not None:
                self.__dict__.update(
                    {name: value for name, value in vars(refitted).items() if name[-1] == "_"}
                )
        return self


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
