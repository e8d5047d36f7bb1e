"""The record of what a classifier says about some sequences, and how any classifier gives it."""

from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax
from sklearn.pipeline import Pipeline

from owbench.classifiers.memory import notes, once, one_pass, watch
from owbench.classifiers.ranking import Ranking
from owbench.parameters import check_choice

PARTS = ("scores", "probabilities", "neighbors", "ranking", "marginal_error", "clusters")


@dataclass(frozen=True, eq=False)
class Classification:
    """What a classifier says about some sequences. A part that was not asked for may be None.

    Parameters
    ----------
    classes : ndarray of shape (n_classes,)
        The classes seen in training. They name the columns of the other parts.
    labels : ndarray of shape (n_sequences,)
        The predictions.
    scores : ndarray of shape (n_sequences, n_classes), optional
        Higher for a better match. Two classes have two columns.
    probabilities : ndarray of shape (n_sequences, n_classes), optional
        Each row sums to 1.
    ranking : Ranking, optional
        The nearest training sequences, if the classifier ranks them.
    labels_by_k : dict of int to ndarray, optional
        The predictions that k-NN makes with other numbers of neighbours.
    marginal_error : float, optional
        The mean marginal error of a sample of transport plans, if the classifier uses them.
    clusters : ndarray of shape (n_sequences,), optional
        The cluster of each sequence, if the classifier is built on a clustering.

    Examples
    --------
    >>> record = Classification(np.array(["run", "sit"]), np.array(["sit", "sit"]))
    >>> record.one_hot(["run", "walk"])
    array([[ True, False],
           [False, False]])
    """

    classes: np.ndarray
    labels: np.ndarray
    scores: np.ndarray | None = None
    probabilities: np.ndarray | None = None
    ranking: Ranking | None = None
    labels_by_k: dict[int, np.ndarray] = field(default_factory=dict)
    marginal_error: float | None = None
    clusters: np.ndarray | None = None

    def codes(self, y: ArrayLike) -> np.ndarray:
        """Number labels by their place in `classes`.

        Parameters
        ----------
        y : array-like of shape (n_sequences,)
            Labels. Those that training never saw get the numbers from `n_classes` on.

        Returns
        -------
        ndarray of shape (n_sequences,)
            The numbers.
        """
        return label_codes(y, self.classes)

    def one_hot(self, y: ArrayLike) -> np.ndarray:
        """Mark the column of each label.

        Parameters
        ----------
        y : array-like of shape (n_sequences,)
            Labels. One that training never saw marks no column.

        Returns
        -------
        ndarray of bool, of shape (n_sequences, n_classes)
            Whether each sequence has each class.
        """
        return self.codes(y)[:, None] == np.arange(len(self.classes))


def classify(
    classifier: Any, X: Any, parts: Iterable[str] = (), *, timed: AbstractContextManager[Any] | None = None
) -> Classification:
    """Get the predictions of any fitted classifier, and the other parts that are needed.

    Every classifier is asked through its public methods. owbench's own answer them all from one pass.

    Parameters
    ----------
    classifier : estimator or Pipeline
        A fitted classifier, or a Pipeline that ends in one.
    X : sequences or vectors
        What its `predict` takes.
    parts : iterable of str, default=()
        What is needed beside the labels:

        - "scores": from `decision_function`, or else the probabilities.
        - "probabilities": from `predict_proba`, or else the softmax of `decision_function`, or else 1
          for the prediction.
        - "neighbors": the ten or more nearest training sequences, if the classifier ranks them.
        - "ranking": the ranking of all training sequences. A classifier that has none gives scores.
        - "marginal_error": for a classifier with a transport distance.
        - "clusters": from `predict_clusters`, if the classifier has that.
    timed : context manager, optional
        If given, `predict` runs first and within this, so that its time is that of predicting alone.

    Returns
    -------
    Classification
        The record.

    Examples
    --------
    >>> from owbench.classifiers import KNN
    >>> knn = KNN().fit([[0, 1], [5, 6]], ["low", "high"])
    >>> record = classify(knn, [[1, 1]], ["probabilities"])
    >>> record.labels, record.probabilities
    (array(['low'], dtype='<U4'), array([[0., 1.]]))
    """
    parts = frozenset([parts] if isinstance(parts, str) else parts)
    for part in parts:
        check_choice("A part", part, PARTS)
    with one_pass(X):
        with timed or nullcontext():
            classifier, X = _last_step(classifier, X)
            record = None if timed is None else _from_predict(classifier, X)
        inner, inputs = unwrapped(classifier, X)
        # The ranking comes before an untimed prediction, which can then read its neighbours from it.
        ranking = inner.rank(inputs, parts) if getattr(inner, "ranks_training", False) else None
        record = record or _from_predict(classifier, X)
        if ranking is not None:
            record = replace(record, ranking=ranking, labels_by_k=inner.predict_by_k(ranking))
        if "probabilities" in parts:
            record = replace(record, probabilities=_probabilities(classifier, X, record))
        if "scores" in parts or ("ranking" in parts and (ranking is None or ranking.precisions is None)):
            record = replace(record, scores=_scores(inner, inputs, record))
        if "marginal_error" in parts and hasattr(inner, "marginal_error"):
            record = replace(record, marginal_error=inner.marginal_error(inputs, record))
        if "clusters" in parts and hasattr(inner, "predict_clusters"):
            record = replace(record, clusters=np.asarray(inner.predict_clusters(inputs)))
    return record


def unwrapped(classifier: Any, X: Any) -> tuple[Any, Any]:
    """Return the classifier inside any Pipelines and wrappers, and what it gets for `X`."""
    classifier, X = _last_step(classifier, X)
    return (
        unwrapped(classifier.estimator_, X) if getattr(classifier, "is_wrapper", False) else (classifier, X)
    )


def is_graded(scores: np.ndarray | None) -> bool:
    """Tell whether scores can rank sequences. Those that are only 0 and 1, or never change, cannot."""
    if scores is None or np.isin(scores, (0, 1)).all():
        return False
    return len(scores) == 1 or bool((scores != scores[0]).any())


def label_codes(y: ArrayLike, classes: np.ndarray) -> np.ndarray:
    """Return each label's index in `classes`. Other labels get the indices after those."""
    codes = {label: code for code, label in enumerate(classes.tolist())}
    return np.array([codes.setdefault(label, len(codes)) for label in np.asarray(y).tolist()])


def _last_step(classifier: Any, X: Any) -> tuple[Any, Any]:
    while isinstance(classifier, Pipeline):
        known = notes(classifier, X)
        if "input" not in known:
            known["input"] = watch(classifier[:-1].transform(X)) if len(classifier) > 1 else X
        classifier, X = classifier[-1], known["input"]
    return classifier, X


def _probabilities(classifier: Any, X: Any, record: Classification) -> np.ndarray:
    if hasattr(classifier, "predict_proba"):
        return _columns(classifier, "predict_proba", X, record)
    if hasattr(classifier, "decision_function"):
        return softmax(_columns(classifier, "decision_function", X, record), axis=1)
    return record.one_hot(record.labels) * 1.0


def _scores(classifier: Any, X: Any, record: Classification) -> np.ndarray:
    if len(record.classes) == 2 and getattr(classifier, "has_separate_scores", False):
        return _columns(classifier, "class_scores", X, record)
    if hasattr(classifier, "decision_function"):
        return _columns(classifier, "decision_function", X, record)
    return _probabilities(classifier, X, record)


def _from_predict(classifier: Any, X: Any) -> Classification:
    name, predictions = type(classifier).__name__, np.asarray(once(classifier, "predict", X))
    if not hasattr(classifier, "classes_"):
        raise ValueError(f"{name} has no classes_. A classifier's fit must set it to the sorted labels.")
    classes, n_sequences = np.asarray(classifier.classes_), X.shape[0] if hasattr(X, "shape") else len(X)
    if predictions.shape != (n_sequences,) or (codes := label_codes(predictions, classes)).max() >= len(
        classes
    ):
        raise ValueError(f"{name}.predict must return one of classes_ for each sequence.")
    return Classification(classes, classes[codes])


def _columns(classifier: Any, method: str, X: Any, record: Classification) -> np.ndarray:
    """Call a method that gives a column for each class, and check its result."""
    values = np.asarray(once(classifier, method, X), dtype=np.float64)
    if values.ndim == 1 and method == "decision_function":
        values = np.column_stack([-values, values])
    source = f"{type(classifier).__name__}.{method}"
    if values.shape != (expected := (len(record.labels), len(record.classes))):
        raise ValueError(f"{source} gave the shape {values.shape}; (sequences, classes) is {expected}.")
    if np.isnan(values).any():
        raise ValueError(f"{source} gave NaN for sequence {np.argwhere(np.isnan(values))[0, 0]}.")
    # The logarithm of a probability of 0 still ranks last, and differences of scores stay finite.
    return np.clip(values, -1e300, 1e300)
