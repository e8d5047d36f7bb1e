"""Classifiers that add calibration or class weights to any other classifier or Pipeline."""

from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MetaEstimatorMixin
from sklearn.utils import Tags, get_tags
from sklearn.utils.validation import check_is_fitted

from owbench.classifiers.base import Classifier, ScoringClassifier
from owbench.classifiers.calibration import (
    CALIBRATION_PARTS,
    calibrated_classification,
    is_balanced,
    learn_calibration,
)
from owbench.classifiers.classification import Classification, classify
from owbench.classifiers.refit import Refit
from owbench.model_selection.grouping import hold_out_units
from owbench.parameters import Seed, check_constraints
from owbench.sequences import check_labels


class _Wrapper(MetaEstimatorMixin, BaseEstimator):
    """Holds a fitted copy of `estimator`, whose scores, neighbours and clusters `classify` passes on."""

    def __init__(self, estimator: Any, *, random_state: Seed = 0) -> None:
        self.estimator = estimator
        self.random_state = random_state

    def _fit_estimator(self, X: Any, y: ArrayLike, groups: ArrayLike | None) -> None:
        check_constraints(self)
        check_labels(y, X.shape[0] if hasattr(X, "shape") else len(X))
        self.estimator_ = Refit(self.estimator, X, y, groups).fit()
        self.classes_ = np.asarray(self.estimator_.classes_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(self.estimator).input_tags
        return tags


class Calibrated(Classifier, _Wrapper):
    """Give a classifier probabilities that match how often it is right. Its predictions do not change.

    The probabilities are a softmax of weighted evidence: the classifier's own probability for a class
    and its logarithm, and for k-NN also the distance to its nearest member and, for the predicted class,
    its squared share of the ten nearest neighbours. The weights minimise the log loss in a
    cross-validation on the training data. The predicted class always keeps the highest probability, so
    1-NN stays a few points overconfident where classes overlap much. If the classifier has
    ``class_weight="balanced"``, the probabilities are those for equally common classes.

    Parameters
    ----------
    estimator : classifier or Pipeline
        What to calibrate. Wrap the whole Pipeline, so that a supervised reducer does not see the
        held-out sequences.
    random_state : int, default=0
        Seeds the folds.

    Attributes
    ----------
    estimator_ : classifier or Pipeline
        A copy of `estimator`, fitted on all the training data.
    weights_ : ndarray of shape (4,)
        The weight of each kind of evidence.
    classes_ : ndarray of shape (n_classes,)
        The sorted labels.

    References
    ----------
    Platt, "Probabilistic outputs for support vector machines", 1999.
    Guo, Pleiss, Sun and Weinberger, "On calibration of modern neural networks", ICML 2017.

    Examples
    --------
    >>> from owbench.classifiers import KNN
    >>> from owbench.distances import DTW
    >>> y = np.arange(60) % 2
    >>> X = np.random.default_rng(0).normal(size=(60, 5, 1)) + y[:, None, None]
    >>> model = Calibrated(KNN(DTW())).fit(X[10:], y[10:])
    >>> probabilities = model.predict_proba(X[:10])
    >>> bool(0 < probabilities.min() < probabilities.max() < 1)
    True
    """

    is_calibrated: ClassVar[bool] = True
    is_wrapper: ClassVar[bool] = True

    def fit(self, X: Any, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Learn the weights from up to five folds, and then fit the estimator on all the data.

        Parameters
        ----------
        X : sequences or vectors
            What the estimator's `fit` takes.
        y : array-like of shape (n_sequences,)
            The labels.
        groups : array-like of shape (n_sequences,), optional
            The subject or recording of each sequence. Each group is held out whole, so that the
            probabilities hold for new groups. Copies and overlapping windows always stay together.

        Returns
        -------
        self
        """
        self._fit_estimator(X, y, groups)
        refit = Refit(self.estimator, X, y, groups)
        units, balanced = hold_out_units(X, y, groups), is_balanced(self.estimator)
        self.weights_ = learn_calibration(refit.classify, refit.y, units, self.random_state, balanced)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Predict what the wrapped estimator predicts.

        Parameters
        ----------
        X : sequences or vectors
            New data, in the form that `fit` takes.

        Returns
        -------
        ndarray of shape (n_sequences,)
            A label from `classes_` for each sequence.
        """
        check_is_fitted(self, "weights_")
        return self.estimator_.predict(X)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Give calibrated probabilities. The predicted class always has the highest.

        Parameters
        ----------
        X : sequences or vectors
            New data, in the form that `fit` takes.

        Returns
        -------
        ndarray of shape (n_sequences, n_classes)
            The probabilities, in the order of `classes_`.
        """
        check_is_fitted(self, "weights_")
        return np.asarray(calibrated_classification(self.estimator_, X, self.weights_).probabilities)


class Balanced(ScoringClassifier, _Wrapper):
    """Make any classifier count every class equally, as ``class_weight="balanced"`` does for owbench's own.

    The classifier is fitted as usual, and only its decision rule changes. Up to five refits show how its
    output on held-out sequences relates to the true class, with every class weighted equally. A
    classifier that is calibrated already needs no refits: its probabilities are divided by the shares of
    the classes. One that gives only labels has no rule to move, and is fitted on equally many sequences
    of each class instead. The probabilities are those that would hold if all classes were equally common.

    owbench's own classifiers also take a dictionary as `class_weight`, which multiplies the calibrated
    probability of each class that it names.

    Parameters
    ----------
    estimator : classifier or Pipeline
        Wrap the whole Pipeline, so that a supervised reducer does not see the held-out sequences.
    random_state : int, default=0
        Seeds the folds.

    Attributes
    ----------
    estimator_ : classifier or Pipeline
        The fitted copy of `estimator`.
    balance_ : object or None
        The decision rule. It is None if the copy was fitted on a balanced sample.
    classes_ : ndarray of shape (n_classes,)
        The sorted labels.

    References
    ----------
    Menon, Narasimhan, Agarwal and Chawla, "On the statistical consistency of algorithms for binary
    classification under class imbalance", ICML 2013.

    Examples
    --------
    >>> from sklearn.naive_bayes import GaussianNB
    >>> y = np.arange(400) % 20 == 0
    >>> X = np.random.default_rng(0).normal(size=(400, 1)) + 2 * y[:, None]
    >>> [model.fit(X, y).predict([[1.5]]).item() for model in (GaussianNB(), Balanced(GaussianNB()))]
    [False, True]
    """

    class_weight = "balanced"
    is_wrapper: ClassVar[bool] = True

    def fit(self, X: Any, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit the estimator, and learn the decision rule.

        Parameters
        ----------
        X : sequences or vectors
            What the estimator's `fit` takes.
        y : array-like of shape (n_sequences,)
            The labels.
        groups : array-like of shape (n_sequences,), optional
            The subject or recording of each sequence. Each group is held out whole.

        Returns
        -------
        self
        """
        self._fit_estimator(X, y, groups)
        refit = Refit(self.estimator, X, y, groups)
        is_ready = getattr(self.estimator_, "is_calibrated", False) and not is_balanced(self.estimator)
        self.balance_, refitted = refit.balance("balanced", self.random_state, is_ready)
        self.estimator_ = self.estimator_ if refitted is None else refitted
        return self

    def class_scores(self, X: Any) -> np.ndarray:
        """Give the wrapped estimator's own probabilities.

        Parameters
        ----------
        X : sequences or vectors
            New data, in the form that `fit` takes.

        Returns
        -------
        ndarray of shape (n_sequences, n_classes)
            The probabilities before the classes are weighted.
        """
        return np.asarray(self._unweighted(X).probabilities)

    def _unweighted(self, X: Any) -> Classification:
        check_is_fitted(self, "balance_")
        return classify(self.estimator_, X, CALIBRATION_PARTS)

    def _probabilities(self, scores: np.ndarray) -> np.ndarray:
        return scores
