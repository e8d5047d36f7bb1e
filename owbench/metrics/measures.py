"""The metrics. Each is a function of the true labels and of the parts of a record that it asks for."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.metrics import (
    adjusted_rand_score,
    average_precision_score,
    normalized_mutual_info_score,
    precision_recall_fscore_support,
    roc_auc_score,
)

from owbench.classifiers.classification import PARTS, Classification
from owbench.parameters import check_choice
from owbench.registry import register

Metric = TypeVar("Metric", bound=Callable[..., Any])

# A probability of 0 for the true class costs as much as this one does, as in scikit-learn.
MIN_PROBABILITY = np.finfo(float).eps


class UndefinedMetricError(ValueError):
    """A metric has no value on these test sequences."""


def needs(*parts: str, lower_is_better: bool = False) -> Callable[[Metric], Metric]:
    """Declare what a metric reads. It is then called as ``metric(y_true, classification)``.

    A metric without this declaration is called as ``metric(y_true, y_pred)``.

    Parameters
    ----------
    *parts : str
        The parts of the `Classification` that it needs beside the labels; see `classify`.
    lower_is_better : bool, default=False
        Whether tuning should minimise it.

    Returns
    -------
    callable
        A decorator that marks the function and returns it.

    Examples
    --------
    >>> @needs("probabilities", lower_is_better=True)
    ... def brier(y_true, classification):
    ...     errors = classification.probabilities - classification.one_hot(y_true)
    ...     return (errors**2).sum(axis=1).mean()
    >>> brier.needs
    frozenset({'probabilities'})
    """
    for part in parts:
        check_choice("A part", part, PARTS)

    def declare(metric: Metric) -> Metric:
        vars(metric).update(needs=frozenset(parts), lower_is_better=lower_is_better)
        return metric

    return declare


def needed_parts(metrics: Iterable[Callable[..., Any]]) -> set[str]:
    """Collect the parts that some metrics need."""
    return {part for metric in metrics for part in getattr(metric, "needs", ())}


def measure(
    metric: Callable[..., Any], y_true: ArrayLike, classification: Classification, /, **options: Any
) -> Any:
    """Call a metric with what it takes: the record if it is marked by `needs`, or else the predictions.

    Parameters
    ----------
    metric : callable
        The metric.
    y_true : array-like of shape (n_sequences,)
        The true labels.
    classification : Classification
        A record with the parts that the metric needs.
    **options
        Further arguments for the metric.

    Returns
    -------
    float
        What the metric returns.
    """
    given = classification if hasattr(metric, "needs") else classification.labels.copy()
    return metric(np.array(y_true), given, **options)


@needs()
def label_metrics(y_true: np.ndarray, classification: Classification) -> dict[str, float]:
    """Compute the metrics that follow from the predictions alone."""
    truth, predicted = classification.codes(y_true), classification.codes(classification.labels)
    precision, recall, f1, support = precision_recall_fscore_support(
        truth, predicted, average=None, zero_division=0.0
    )
    metrics = {
        "accuracy": np.mean(truth == predicted),
        "balanced_accuracy": recall[support > 0].mean(),
        "precision": precision.mean(),
        "recall": recall.mean(),
        "f1": f1.mean(),
    }
    for k, labels in classification.labels_by_k.items():
        metrics[f"accuracy_k{k}"] = np.mean(truth == classification.codes(labels))
    return {name: float(value) for name, value in metrics.items()}


@needs("ranking")
def mean_average_precision(y_true: np.ndarray, classification: Classification) -> float:
    """Average over the queries if the classifier ranks its training sequences, or else over the classes."""
    if (precisions := query_precisions(y_true, classification)) is not None:
        return float(precisions.mean())
    return _mean_over_classes(average_precision_score, y_true, classification, classification.scores, 0.0)


def query_precisions(y_true: ArrayLike, classification: Classification) -> np.ndarray | None:
    """Return each query's average precision for its true class, or None without a whole ranking."""
    if classification.ranking is None or classification.ranking.precisions is None:
        return None
    return np.sum(classification.ranking.precisions * classification.one_hot(y_true), axis=1)


@register("metric", "log_loss")
@needs("probabilities", lower_is_better=True)
def log_loss(y_true: np.ndarray, classification: Classification) -> float:
    """Log loss: the mean of minus the logarithm of the true class's probability. Lower is better.

    A probability of 0, as for a label that training never saw, counts as 2.2e-16.

    Parameters
    ----------
    y_true : ndarray of shape (n_sequences,)
        The true labels.
    classification : Classification
        A record with probabilities.

    Returns
    -------
    float
        The loss in nats.
    """
    of_truth = np.sum(classification.one_hot(y_true) * np.asarray(classification.probabilities), axis=1)
    return float(np.mean(np.log(1 / np.maximum(of_truth, MIN_PROBABILITY))))


@register("metric", "roc_auc")
@needs("probabilities")
def roc_auc(y_true: np.ndarray, classification: Classification) -> float:
    """ROC AUC: the area under the ROC curve of each class against the rest, averaged over the test classes.

    A class that training never saw counts as 0.5, which is chance.

    Parameters
    ----------
    y_true : ndarray of shape (n_sequences,)
        The true labels, of at least two classes.
    classification : Classification
        A record with probabilities.

    Returns
    -------
    float
        The mean area.
    """
    if len(np.unique(y_true)) < 2:
        raise UndefinedMetricError(
            f"ROC AUC needs two classes among the test sequences, but all {len(y_true)} have the label "
            f"{y_true[0]}. Use a split that tests several classes, such as split=kfold."
        )
    return _mean_over_classes(roc_auc_score, y_true, classification, classification.probabilities, 0.5)


@register("metric", "ari")
@needs("clusters")
def ari(y_true: np.ndarray, classification: Classification) -> float:
    """Adjusted Rand index: how well the test sequences' clusters agree with their classes.

    A classifier without clusters is scored by its predictions.

    Parameters
    ----------
    y_true : ndarray of shape (n_sequences,)
        The true labels.
    classification : Classification
        A record with clusters.

    Returns
    -------
    float
        1 for full agreement, and about 0 for random clusters.
    """
    return float(adjusted_rand_score(classification.codes(y_true), _clusters(classification)))


@register("metric", "nmi")
@needs("clusters")
def nmi(y_true: np.ndarray, classification: Classification) -> float:
    """Normalised mutual information between the test sequences' clusters and their classes.

    A classifier without clusters is scored by its predictions.

    Parameters
    ----------
    y_true : ndarray of shape (n_sequences,)
        The true labels.
    classification : Classification
        A record with clusters.

    Returns
    -------
    float
        From 0 to 1: the mutual information over the mean of the two entropies.
    """
    return float(normalized_mutual_info_score(classification.codes(y_true), _clusters(classification)))


def _clusters(record: Classification) -> np.ndarray:
    return record.codes(record.labels) if record.clusters is None else record.clusters


def _mean_over_classes(
    binary_metric: Callable[..., float],
    y_true: np.ndarray,
    classification: Classification,
    columns: Any,
    if_unseen: float,
) -> float:
    truth = classification.codes(y_true)
    values = [
        binary_metric(truth == code, columns[:, code]) if code < columns.shape[1] else if_unseen
        for code in np.unique(truth)
    ]
    return float(np.mean(values))
