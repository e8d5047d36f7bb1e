"""Predictions and measures of a fitted classifier, from one pass over the test sequences."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.metrics import average_precision_score, precision_recall_fscore_support
from sklearn.pipeline import Pipeline

from owbench.classifiers import KNN, NearestMean
from owbench.classifiers.base import encode_labels
from owbench.distances import TransportDistance
from owbench.sequences import Sequences

__all__ = ["Evaluation", "evaluate"]

REPORTED_NEIGHBORS = (1, 3, 5, 15)
# Each needs a plan of its own, so the marginal error is measured on a sample of the test sequences.
MARGINAL_SAMPLE_SIZE = 50


@dataclass(frozen=True, eq=False)
class Evaluation:
    """What `evaluate` found. MAP comes from `average_precisions` for k-NN, else from `class_scores`."""

    predictions: np.ndarray
    metrics: dict[str, float]
    classes: np.ndarray
    average_precisions: np.ndarray | None = None
    class_scores: np.ndarray | None = None


def evaluate(classifier: Any, X: Any, y: ArrayLike) -> Evaluation:
    """Test a fitted classifier, or a Pipeline that ends in one. The metrics are fractions.

    A label that training never saw is counted as wrong, with an average precision of 0, and a warning.
    """
    while isinstance(classifier, Pipeline):
        X = classifier[:-1].transform(X) if len(classifier) > 1 else X
        classifier = classifier[-1]
    if isinstance(classifier, KNN):
        return _evaluate_neighbors(classifier, classifier._check_new(X), y)
    if isinstance(classifier, NearestMean):
        queries = classifier._check_new(X)
        scores = -classifier.class_distances(queries)
        predicted = scores.argmax(axis=1)
        extras = _marginal_error(classifier, queries, predicted)
    else:
        predicted = _predicted_codes(classifier, X)
        scores, extras = _class_scores(classifier, X, predicted), {}
    classes = np.asarray(classifier.classes_)
    truth = encode_labels(y, classes, len(predicted))
    metrics = _label_metrics(truth, predicted, _class_map(truth, scores)) | extras
    return Evaluation(classes[predicted], metrics, classes, class_scores=scores)


def _evaluate_neighbors(knn: KNN, queries: Sequences, y: ArrayLike) -> Evaluation:
    truth = encode_labels(y, knn.classes_, len(queries))
    n_kept = max(knn._check_neighbors(knn.n_neighbors), *REPORTED_NEIGHBORS)

    def summarise(block: np.ndarray, order: np.ndarray, rows: slice) -> tuple[np.ndarray, np.ndarray]:
        return order[:, :n_kept].copy(), _average_precisions(knn.codes_[order] == truth[rows, None])

    neighbors, precisions = map(np.concatenate, zip(*knn._map_rankings(summarise, queries), strict=True))

    def vote(count: int) -> np.ndarray:
        return knn._votes(neighbors[:, :count]).argmax(axis=1)

    predicted = vote(knn.n_neighbors)
    metrics = _label_metrics(truth, predicted, float(precisions.mean()))
    for count in REPORTED_NEIGHBORS:
        if count <= len(knn.codes_):
            metrics[f"accuracy_k{count}"] = float(np.mean(vote(count) == truth))
    metrics |= _marginal_error(knn, queries, neighbors[:, 0])
    return Evaluation(knn.classes_[predicted], metrics, knn.classes_, average_precisions=precisions)


def _average_precisions(is_relevant: np.ndarray) -> np.ndarray:
    """Each ranked row's mean precision at its relevant entries, or 0 where it has none."""
    rows, ranks = np.nonzero(is_relevant)
    counts = np.bincount(rows, minlength=len(is_relevant))
    hits = np.arange(1, len(rows) + 1) - (np.cumsum(counts) - counts)[rows]
    return np.bincount(rows, hits / (ranks + 1), len(is_relevant)) / np.maximum(counts, 1)


def _class_map(truth: np.ndarray, scores: np.ndarray) -> float:
    """The mean, over the test classes, of the average precision of ranking by that class's score."""
    precisions = [
        average_precision_score(truth == code, scores[:, code]) if code < scores.shape[1] else 0.0
        for code in np.unique(truth)
    ]
    return float(np.mean(precisions))


def _label_metrics(
    truth: np.ndarray, predicted: np.ndarray, mean_average_precision: float
) -> dict[str, float]:
    precision, recall, f1, support = precision_recall_fscore_support(truth, predicted, zero_division=0.0)
    return {
        "accuracy": float(np.mean(truth == predicted)),
        "balanced_accuracy": float(recall[support > 0].mean()),
        "map": mean_average_precision,
        "precision": float(precision.mean()),
        "recall": float(recall.mean()),
        "f1": float(f1.mean()),
    }


def _predicted_codes(classifier: Any, X: Any) -> np.ndarray:
    name, predictions = type(classifier).__name__, np.asarray(classifier.predict(X))
    if not hasattr(classifier, "classes_"):
        raise ValueError(f"{name} has no classes_. A classifier's fit must set it to the sorted labels.")
    codes = {label: code for code, label in enumerate(np.asarray(classifier.classes_).tolist())}
    if predictions.shape != (len(X),) or not codes.keys() >= set(predictions.tolist()):
        raise ValueError(f"{name}.predict must return one of classes_ for each sequence.")
    return np.array([codes[label] for label in predictions.tolist()])


def _class_scores(classifier: Any, X: Any, predicted: np.ndarray) -> np.ndarray:
    """`(sequences, classes)` scores, higher for a better match; for want of any, 1 for the prediction."""
    n_classes = len(classifier.classes_)
    method = next(
        (name for name in ("decision_function", "predict_proba") if hasattr(classifier, name)), None
    )
    if method is None:
        return np.eye(n_classes)[predicted]
    scores = np.asarray(getattr(classifier, method)(X), dtype=np.float64)
    if scores.ndim == 1:
        scores = np.column_stack([-scores, scores])
    source = f"{type(classifier).__name__}.{method}"
    if scores.shape != (expected := (len(predicted), n_classes)):
        raise ValueError(f"{source} gave the shape {scores.shape}; (sequences, classes) is {expected}.")
    if np.isnan(scores).any():
        raise ValueError(f"{source} gave NaN for sequence {np.argwhere(np.isnan(scores))[0, 0]}.")
    return np.nan_to_num(scores)  # the logarithm of a probability of 0 still ranks last


def _marginal_error(
    classifier: KNN | NearestMean, queries: Sequences, nearest: np.ndarray
) -> dict[str, float]:
    """The mean marginal error of the plans from evenly spaced queries to their nearest references."""
    if not isinstance(classifier.distance_, TransportDistance):
        return {}
    sample = np.linspace(0, len(queries) - 1, min(len(queries), MARGINAL_SAMPLE_SIZE)).astype(int)
    errors = [classifier._align(queries[index], nearest[index]).marginal_error for index in sample]
    return {"marginal_error": float(np.mean(np.array(errors)))}
