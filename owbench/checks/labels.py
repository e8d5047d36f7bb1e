"""Checks with the kinds of label that users pass in."""

import warnings
from functools import partial

import numpy as np

from owbench.checks.subject import LABELS, Subject, new, require, require_error, require_same, training
from owbench.checks.suite import check, estimators, kinds
from owbench.metrics import evaluate


@check(estimators)
def label_types(subject: Subject) -> None:
    """Never index with labels: `owbench.sequences.check_labels` gives the classes and each label's index."""
    for names in (["a b", "b", "run"], [-3, 10, 200]):
        y = [names[label] for label in LABELS]
        model = subject.fit(training(), y)
        require_same(subject.apply(model, new()), subject.expected, f"The labels {names} change the result.")
        if subject.kind == "classifier":
            require(list(model.classes_) == names, "classes_ is not the sorted labels as they were given.")


@check(estimators)
def class_of_one_sequence(subject: Subject) -> None:
    """Expect a class of one sequence: it has no spread, and cannot be in every fold."""
    subject.run(training(), new(), [*LABELS[:-1], 3])


@check(estimators)
def one_class_only(subject: Subject) -> None:
    """If it uses labels, call `owbench.sequences.check_labels` in fit, which refuses a single class."""
    call = partial(subject.run, training(), new(), np.zeros_like(LABELS))
    shuffled = subject.run(training(), new(), np.sort(LABELS))
    if subject.kind == "classifier" or not np.array_equal(shuffled, subject.expected):
        require_error(call, "labels of one class", "class")


@check(kinds("classifier"))
def two_classes(subject: Subject) -> None:
    """Score two classes as scikit-learn does: the higher `decision_function`, the likelier the second."""
    keep = np.flatnonzero(LABELS < 2)
    X, y = [training()[index] for index in keep], LABELS[keep]
    scores = evaluate(model := subject.fit(X, y), subject.inputs(X), y).class_scores
    if scores is not None:
        agreement = np.mean(scores.argmax(axis=1) == model.predict(subject.inputs(X)))
        require(agreement >= 0.5, "The scores contradict the predictions.")


@check(kinds("classifier"))
def unseen_label(subject: Subject) -> None:
    """Give `decision_function` or `predict_proba` one column for each of `classes_`."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        metrics = evaluate(subject.model, subject.inputs(new()), [0, 1, 99]).metrics
    require(any("99" in str(warning.message) for warning in caught), "No warning names the unseen label.")
    require(metrics["accuracy"] < 1 and np.isfinite(metrics.get("map", 0)), f"The metrics are {metrics}.")


@check(lambda subject: subject.kind == "classifier" and subject.has("class_weight"))
def class_weights(subject: Subject) -> None:
    """Act on `class_weight="balanced"`, or leave the parameter out: a run then wraps it in `Balanced`."""
    y = np.array([0] * 9 + [1] * 3)
    plain, weighted = (subject.run(training(), new(), y, class_weight=value) for value in (None, "balanced"))
    require(not np.array_equal(plain, weighted), "The weights change nothing on uneven classes.")
