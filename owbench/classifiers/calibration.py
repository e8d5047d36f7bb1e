"""Calibrated probabilities for any classifier, learned from held-out training sequences."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax
from sklearn.base import BaseEstimator, MetaEstimatorMixin, clone
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, _safe_indexing, get_tags
from sklearn.utils.validation import check_is_fitted, has_fit_parameter

from owbench.classifiers.base import Classifier
from owbench.classifiers.classification import Classification, classify
from owbench.classifiers.ranking import MIN_NEIGHBORS
from owbench.model_selection.folds import deal_folds
from owbench.parameters import check_count
from owbench.sequences import check_labels

# The parts of a record that calibration reads.
CALIBRATION_PARTS = frozenset({"probabilities", "neighbors"})
# Four weights need no more held-out sequences than this, so further folds are not fitted.
ENOUGH_HELD_OUT = 500
PROBABILITY_FLOOR = 1e-6
# Keeps the weights unique where two kinds of evidence say the same.
PENALTY = 1e-2
# Evidence that varies less than this between classes is rounding noise, and must not be magnified.
MIN_SCALE = 1e-2


class Calibrated(Classifier, MetaEstimatorMixin, BaseEstimator):
    """Give a classifier probabilities that match how often it is right. Its predictions do not change.

    The probabilities are a softmax of weighted evidence: the classifier's own probability for a class
    and its logarithm, and for k-NN also the distance to its nearest member and, for the predicted class,
    its squared share of the ten nearest neighbours. The weights minimise the log loss in a
    cross-validation on the training data. The predicted class always keeps the highest probability, so
    1-NN stays a few points overconfident where classes overlap much.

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

    def __init__(self, estimator: Any, random_state: int = 0) -> None:
        self.estimator = estimator
        self.random_state = random_state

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
            probabilities hold for new groups.

        Returns
        -------
        self
        """
        X = X if hasattr(X, "shape") else list(X)
        codes, labels = check_labels(y, len(X))[1], np.asarray(y)
        folds = deal_folds(codes, groups, len(codes), check_count("random_state", self.random_state, low=0))

        def fitted(rows: np.ndarray) -> Any:
            estimator = clone(self.estimator)
            grouping = {} if groups is None else _grouping(estimator, np.asarray(groups)[rows])
            estimator.fit(_safe_indexing(X, rows), labels[rows], **grouping)
            return estimator

        self.estimator_ = fitted(np.arange(len(codes)))
        self.weights_ = fit_weights(
            (classify(fitted(train), _safe_indexing(X, held_out), CALIBRATION_PARTS), labels[held_out])
            for train, held_out in enough_folds(folds, self.random_state)
        )
        self.classes_ = np.asarray(self.estimator_.classes_)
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
        return np.asarray(self._classify(X, ["probabilities"]).probabilities)

    def _classify(self, X: Any, parts: Collection[str]) -> Classification:
        check_is_fitted(self, "weights_")
        if "probabilities" not in parts:
            return classify(self.estimator_, X, parts)
        return calibrate(classify(self.estimator_, X, {*parts, *CALIBRATION_PARTS}), self.weights_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(self.estimator).input_tags
        return tags


def calibrated_classification(
    classifier: Any, X: Any, weights: Sequence[float] | np.ndarray | None
) -> Classification:
    """Classify with probabilities, which are calibrated by `weights` unless those are None."""
    if weights is None:
        return classify(classifier, X, ["probabilities"])
    return calibrate(classify(classifier, X, CALIBRATION_PARTS), weights)


def calibrate(record: Classification, weights: Sequence[float] | np.ndarray) -> Classification:
    """Replace the probabilities of a record that has `CALIBRATION_PARTS`."""
    logits = _evidence(record) @ np.asarray(weights)
    # Where the evidence disagrees with the prediction, the two classes become equally likely.
    logits[record.one_hot(record.labels)] = logits.max(axis=1) + 1e-9
    return replace(record, probabilities=softmax(logits, axis=1))


def enough_folds(
    folds: list[tuple[np.ndarray, np.ndarray]], seed: int
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Keep the first folds that hold out `ENOUGH_HELD_OUT` sequences, and sample a fold that has more."""
    rng, kept, total = np.random.default_rng(seed), [], 0
    for train, held_out in folds:
        if total < ENOUGH_HELD_OUT:
            kept.append((train, np.sort(rng.permutation(held_out)[:ENOUGH_HELD_OUT])))
            total += len(held_out)
    return kept


def fit_weights(held_out: Iterable[tuple[Classification, np.ndarray]]) -> np.ndarray:
    """Find the non-negative weights with the lowest log loss on records and their true labels."""
    blocks = []
    for record, y in held_out:
        truth = record.one_hot(y)
        # The final classifier knows every class, so a class that only this fold lacked says nothing.
        if (is_known := truth.any(axis=1)).any():
            blocks.append((_evidence(record)[is_known], truth[is_known]))
    if not blocks:
        raise ValueError(
            "Calibration needs a class that occurs in at least two training sequences, and in at least "
            "two groups if there are groups."
        )
    scales = np.sqrt(np.mean([evidence.var(axis=1).mean(axis=0) for evidence, _ in blocks], axis=0))
    scales = np.maximum(scales, MIN_SCALE)
    # Platt's smoothing: n sequences without an error do not justify certainty.
    doubt = 1 / (sum(len(truth) for _, truth in blocks) + 2)

    def loss(scaled: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = PENALTY * scaled @ scaled / 2, PENALTY * scaled
        for evidence, truth in blocks:
            targets = np.where(truth, 1 - doubt, doubt / (truth.shape[1] - 1))
            logs = log_softmax(evidence @ (scaled / scales), axis=1)
            value -= np.sum(targets * logs)
            gradient += np.einsum("ic,ice->e", np.exp(logs) - targets, evidence) / scales
        return value, gradient

    return minimize(loss, np.zeros(len(scales)), jac=True, bounds=[(0, None)] * len(scales)).x / scales


def _evidence(record: Classification) -> np.ndarray:
    """Return the (sequences, classes, 4) evidence. Saved models hold weights for it: never change it."""
    probabilities = np.asarray(record.probabilities)
    shares, nearness = np.zeros((2, *probabilities.shape))
    if record.ranking is not None:
        distances, codes = (
            record.ranking.distances[:, :MIN_NEIGHBORS],
            record.ranking.codes[:, :MIN_NEIGHBORS],
        )
        cells = np.arange(len(codes))[:, None], codes
        np.add.at(shares, cells, 1 / codes.shape[1])
        # The neighbours say how far to trust the prediction. They must not overrule it.
        shares *= shares * record.one_hot(record.labels)
        # A class with no member among the neighbours is at least as far away as the last of them.
        by_class = np.repeat(distances[:, -1:], shares.shape[1], axis=1)
        np.minimum.at(by_class, cells, distances)
        nearest = distances[:, :1]
        nearness = (nearest - by_class) / np.maximum(np.abs(nearest) + np.abs(by_class), np.finfo(float).tiny)
    return np.stack([probabilities, np.log(probabilities + PROBABILITY_FLOOR), shares, nearness], axis=2)


def _grouping(estimator: Any, groups: np.ndarray) -> dict[str, np.ndarray]:
    """Return the argument that passes groups to a classifier with a cross-validation of its own."""
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        return {f"{name}__{key}": value for key, value in _grouping(last, groups).items()}
    return {"groups": groups} if has_fit_parameter(estimator, "groups") else {}
