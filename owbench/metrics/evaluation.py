"""Test a fitted classifier."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from owbench.classifiers.base import check_test_labels
from owbench.classifiers.classification import Classification, classify
from owbench.metrics.measures import (
    label_metrics,
    mean_average_precision,
    measure,
    needed_parts,
    query_precisions,
)


@dataclass(frozen=True, eq=False)
class Evaluation:
    """What `evaluate` found.

    Parameters
    ----------
    predictions : ndarray of shape (n_sequences,)
        The predicted labels.
    metrics : dict of str to float
        The metrics by name.
    classes : ndarray of shape (n_classes,)
        The classes seen in training.
    average_precisions : ndarray of shape (n_sequences,), optional
        What k-NN's MAP is the mean of.
    class_scores : ndarray of shape (n_sequences, n_classes), optional
        What any other classifier's MAP is computed from.
    probabilities : ndarray of shape (n_sequences, n_classes), optional
        The probabilities, if a metric needed them.

    Examples
    --------
    >>> from owbench.classifiers import KNN
    >>> knn = KNN().fit([[0, 1], [5, 6]], ["low", "high"])
    >>> evaluate(knn, [[1, 1], [2, 2]], ["low", "high"]).average_precisions
    array([1. , 0.5])
    """

    predictions: np.ndarray
    metrics: dict[str, float]
    classes: np.ndarray
    average_precisions: np.ndarray | None = None
    class_scores: np.ndarray | None = None
    probabilities: np.ndarray | None = None


def evaluate(
    classifier: Any,
    X: Any,
    y: ArrayLike,
    metrics: Iterable[Callable[..., float]] = (),
    with_map: bool = True,
) -> Evaluation:
    """Test a fitted classifier. Only what the metrics need is computed.

    Parameters
    ----------
    classifier : estimator or Pipeline
        A fitted classifier, or a Pipeline that ends in one.
    X : sequences or vectors
        The test data, in the form that its `predict` takes.
    y : array-like of shape (n_sequences,)
        The true labels. One that training never saw counts as wrong, with an average precision of 0
        and a warning.
    metrics : iterable of callable, default=()
        Further metrics, such as `log_loss` and `roc_auc`. Each is stored under its function's name.
    with_map : bool, default=True
        Whether to compute the mean average precision. Without it, k-NN searches only for the nearest
        neighbours, which is faster.

    Returns
    -------
    Evaluation
        The predictions and the metrics. Accuracies are fractions.

    Examples
    --------
    >>> from owbench.classifiers import KNN
    >>> from owbench.metrics import roc_auc
    >>> knn = KNN().fit([[0, 1], [5, 6]], ["low", "high"])
    >>> found = evaluate(knn, [[1, 1], [6, 6]], ["low", "high"], [roc_auc]).metrics
    >>> found["accuracy"], found["roc_auc"]
    (1.0, 1.0)
    """
    named = {metric.__name__: metric for metric in metrics}
    parts = parts_to_evaluate(named.values(), with_map)
    return evaluate_record(classify(classifier, X, parts), y, named, with_map)


def parts_to_evaluate(metrics: Iterable[Callable[..., float]], with_map: bool) -> set[str]:
    """Collect the parts of a record that the standard metrics and these further ones need."""
    return {"marginal_error"} | needed_parts([*metrics, mean_average_precision] if with_map else metrics)


def evaluate_record(
    record: Classification, y: ArrayLike, metrics: dict[str, Callable[..., float]], with_map: bool
) -> Evaluation:
    """Compute the standard metrics and some further ones from a record that has the parts they need."""
    check_test_labels(y, record.classes, len(record.labels))
    values = measure(label_metrics, y, record)
    precisions = scores = None
    if with_map:
        first = {name: values[name] for name in ("accuracy", "balanced_accuracy")}
        values = first | {"map": measure(mean_average_precision, y, record)} | values
        precisions = query_precisions(y, record)
        scores = record.scores if precisions is None else None
    if record.marginal_error is not None:
        values["marginal_error"] = record.marginal_error
    for name, metric in metrics.items():
        if name in values or name == "map" or name.endswith("_std"):
            raise ValueError(f"The metric name {name} is taken by a built-in figure. Rename it.")
        values[name] = float(measure(metric, y, record))
    probabilities = record.probabilities if "probabilities" in needed_parts(metrics.values()) else None
    return Evaluation(record.labels, values, record.classes, precisions, scores, probabilities)
