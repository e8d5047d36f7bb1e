"""The record of what a classifier says about some sequences, and how any classifier gives it."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax
from sklearn.pipeline import Pipeline

from owbench.classifiers.ranking import Ranking
from owbench.parameters import check_choice

PARTS = ("scores", "probabilities", "neighbors", "ranking", "marginal_error")
PREDICTING_METHODS = ("predict", "predict_proba", "decision_function", "kneighbors")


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


def classify(classifier: Any, X: Any, parts: Iterable[str] = ()) -> Classification:
    """Get the predictions of any fitted classifier, and the other parts that are needed.

    owbench's classifiers give all parts from one pass over `X`. Other classifiers, and subclasses that
    override a predicting method, are asked through their public methods.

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
    while isinstance(classifier, Pipeline):
        X = classifier[:-1].transform(X) if len(classifier) > 1 else X
        classifier = classifier[-1]
    return add_missing_parts(first_pass(classifier, X, parts), classifier, X, parts)


def first_pass(classifier: Any, X: Any, parts: Collection[str]) -> Classification:
    """Get the labels, with those of `parts` that come from the same work. A run times this step."""
    if not hasattr(classifier, "_classify"):
        return _from_predict(classifier, X)
    overridden = _overridden_methods(classifier)
    if not overridden:
        return classifier._classify(X, parts)
    record = _from_predict(classifier, X)
    ranks = hasattr(classifier, "kneighbors") and "kneighbors" not in overridden
    if ranks and {"neighbors", "ranking"} & set(parts):
        return replace(record, ranking=classifier._classify(X, parts).ranking)
    return record


def add_missing_parts(
    record: Classification, classifier: Any, X: Any, parts: Collection[str]
) -> Classification:
    """Add those of `parts` that the first pass did not give, calling each public method at most once."""
    scores, probabilities = record.scores, record.probabilities
    has_scores, has_probabilities = (hasattr(classifier, m) for m in ("decision_function", "predict_proba"))
    lacks_scores = scores is None and ("scores" in parts or ("ranking" in parts and record.ranking is None))
    lacks_probabilities = probabilities is None and (
        "probabilities" in parts or (lacks_scores and not has_scores)
    )
    if scores is None and has_scores and (lacks_scores or (lacks_probabilities and not has_probabilities)):
        scores = _columns(classifier, "decision_function", X, record)
    if lacks_probabilities and has_probabilities:
        probabilities = _columns(classifier, "predict_proba", X, record)
    elif lacks_probabilities:
        probabilities = record.one_hot(record.labels) * 1.0 if scores is None else softmax(scores, axis=1)
    if lacks_scores and scores is None:
        scores = probabilities
    record = replace(record, scores=scores, probabilities=probabilities)
    if "marginal_error" in parts and hasattr(classifier, "_marginal_error"):
        return replace(record, marginal_error=classifier._marginal_error(X, record))
    return record


def label_codes(y: ArrayLike, classes: np.ndarray) -> np.ndarray:
    """Return each label's index in `classes`. Other labels get the indices after those."""
    codes = {label: code for code, label in enumerate(classes.tolist())}
    return np.array([codes.setdefault(label, len(codes)) for label in np.asarray(y).tolist()])


def _overridden_methods(classifier: Any) -> set[str]:
    """Find the predicting methods that were defined after the `_classify` that stands for them."""
    overridden: set[str] = set()
    for owner in (classifier, *type(classifier).__mro__):
        if "_classify" in vars(owner):
            break
        overridden |= vars(owner).keys() & PREDICTING_METHODS
    return overridden


def _from_predict(classifier: Any, X: Any) -> Classification:
    name, predictions = type(classifier).__name__, np.asarray(classifier.predict(X))
    if not hasattr(classifier, "classes_"):
        raise ValueError(f"{name} has no classes_. A classifier's fit must set it to the sorted labels.")
    classes = np.asarray(classifier.classes_)
    if predictions.shape != (len(X),) or (codes := label_codes(predictions, classes)).max() >= len(classes):
        raise ValueError(f"{name}.predict must return one of classes_ for each sequence.")
    return Classification(classes, classes[codes])


def _columns(classifier: Any, method: str, X: Any, record: Classification) -> np.ndarray:
    """Call a method that gives a column for each class, and check its result."""
    values = np.asarray(getattr(classifier, method)(X), dtype=np.float64)
    if values.ndim == 1 and method == "decision_function":
        values = np.column_stack([-values, values])
    source = f"{type(classifier).__name__}.{method}"
    if values.shape != (expected := (len(record.labels), len(record.classes))):
        raise ValueError(f"{source} gave the shape {values.shape}; (sequences, classes) is {expected}.")
    if np.isnan(values).any():
        raise ValueError(f"{source} gave NaN for sequence {np.argwhere(np.isnan(values))[0, 0]}.")
    # The logarithm of a probability of 0 still ranks last, and differences of scores stay finite.
    return np.clip(values, -1e300, 1e300)
