"""Test a fitted classifier."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from owbench.classifiers.base import check_test_labels
from owbench.classifiers.classification import Classification, classify, is_graded
from owbench.metrics.measures import (
    UndefinedMetricError,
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
    record : Classification
        What the classifier said.
    y : ndarray of shape (n_sequences,)
        The true labels.
    metrics : dict of str to float
        The metrics by name.
    functions : dict of str to callable
        The further metrics that were asked for.
    undefined : dict of str to str
        Those that have no value on these sequences, each with the reason.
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

    record: Classification
    y: np.ndarray
    metrics: dict[str, float]
    functions: dict[str, Callable[..., float]] = field(default_factory=dict)
    undefined: dict[str, str] = field(default_factory=dict)
    average_precisions: np.ndarray | None = None
    class_scores: np.ndarray | None = None
    probabilities: np.ndarray | None = None

    @property
    def predictions(self) -> np.ndarray:
        """The predicted labels."""
        return self.record.labels

    @property
    def classes(self) -> np.ndarray:
        """The classes seen in training."""
        return self.record.classes


def evaluate(
    classifier: Any,
    X: Any,
    y: ArrayLike,
    metrics: Iterable[Callable[..., float]] = (),
    *,
    with_map: bool = True,
) -> Evaluation:
    """Test a fitted classifier. Only what the metrics need is computed.

    The standard metrics are `accuracy`, `balanced_accuracy` (the mean recall of the test classes), and
    `precision`, `recall` and `f1`: means over the classes in the labels or the predictions, where an
    undefined value counts as 0. k-NN adds `accuracy_k1`, `_k3`, `_k5` and `_k15`, and a transport distance
    its `marginal_error`.

    `map` follows the papers, so k-NN's cannot be compared with another classifier's. For k-NN, each test
    sequence ranks the training sequences. Otherwise each class ranks the test sequences by
    `decision_function`, or else by `predict_proba`. Equal values are retrieved together. A classifier
    that gives only labels, only 0 and 1, or constant scores has no `map`.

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
    evaluation = evaluate_record(classify(classifier, X, parts), y, named, with_map)
    check_defined(evaluation, named)
    return evaluation


def check_defined(evaluation: Evaluation, names: Iterable[str]) -> None:
    """Raise ValueError if one of these metrics was asked for, and has no value."""
    for name in evaluation.undefined.keys() & names:
        raise ValueError(evaluation.undefined[name])


def parts_to_evaluate(metrics: Iterable[Callable[..., float]], with_map: bool) -> set[str]:
    """Collect the parts of a record that the standard metrics and these further ones need."""
    return {"marginal_error"} | needed_parts([*metrics, mean_average_precision] if with_map else metrics)


def evaluate_record(
    record: Classification,
    y: ArrayLike,
    metrics: dict[str, Callable[..., float]],
    with_map: bool,
    *,
    warn: bool = True,
) -> Evaluation:
    """Compute the standard metrics and some further ones from a record that has the parts they need.

    A metric that is undefined here is left out, as it may have a value over several folds.
    """
    if warn:
        check_test_labels(y, record.classes, len(record.labels))
    values, undefined = measure(label_metrics, y, record), {}
    precisions = query_precisions(y, record) if with_map else None
    scores = record.scores if with_map and precisions is None and is_graded(record.scores) else None
    if precisions is not None or scores is not None:
        first = {name: values[name] for name in ("accuracy", "balanced_accuracy")}
        values = first | {"map": measure(mean_average_precision, y, record)} | values
    if record.marginal_error is not None:
        values["marginal_error"] = record.marginal_error
    for name, metric in metrics.items():
        if name in values or name == "map" or name.endswith("_std"):
            raise ValueError(f"The metric name {name} is taken by a built-in figure. Rename it.")
        try:
            if not math.isfinite(value := float(measure(metric, y, record))):
                raise UndefinedMetricError(f"The metric {name} came out as {value}.")
            values[name] = value
        except UndefinedMetricError as error:
            undefined[name] = str(error)
    probabilities = record.probabilities if "probabilities" in needed_parts(metrics.values()) else None
    return Evaluation(record, np.asarray(y), values, metrics, undefined, precisions, scores, probabilities)
