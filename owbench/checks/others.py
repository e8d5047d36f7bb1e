"""Checks of the components that are not estimators: data sets, splits and metrics."""

import inspect
from numbers import Real

import numpy as np

from owbench.checks.subject import Subject, require, sequences
from owbench.checks.suite import check, kinds
from owbench.classifiers import Classification
from owbench.datasets import Dataset
from owbench.metrics import measure
from owbench.registry import get
from owbench.sequences import check_labels


def _is_plugin_data_set(subject: Subject) -> bool:
    """One that can be loaded as it is. The built-in ones are not: some would start a download."""
    is_built_in = subject.component.factory.__module__.startswith("owbench.")
    needs_options = any(value is inspect.Parameter.empty for value in subject.component.defaults.values())
    return subject.kind == "dataset" and not is_built_in and not needs_options


@check(_is_plugin_data_set)
def data_set(subject: Subject) -> None:
    """Return an `owbench.datasets.Dataset` with labels, the same every time: seed it, and sort file names."""
    data = subject.build()
    require(isinstance(data, Dataset), f"It returns a {type(data).__name__}.")
    check_labels(data.y, len(data.X))
    for name, _ in data.recipe:
        get("features", name)
    require(subject.build().digest == data.digest, "Loading it twice gives different data.")


@check(kinds("split"))
def folds(subject: Subject) -> None:
    """Let `split(data)` return a list of (train, test) index arrays, the same every time. Keep sequences
    with one number in `data.bundles` on one side: they share frames."""
    index = np.arange(72)
    bundles, groups = index // 2, index // 12
    data = Dataset(sequences([4] * len(index)), bundles % 3, groups, groups >= 4, bundles=bundles)
    first, second = list(subject.build().split(data)), list(subject.build().split(data))
    require(first, "The split returns no folds.")
    for (train, test), again in zip(first, second, strict=True):
        for side in map(np.asarray, (train, test)):
            are_indices = side.dtype.kind in "iu" and side.size and np.isin(side, index).all()
            require(are_indices, "A side is empty, or is not an array of indices.")
        require(not np.intersect1d(train, test).size, "A sequence is on both sides.")
        require(
            not np.intersect1d(bundles[train], bundles[test]).size,
            "Windows of one recording are on both sides.",
        )
        require(all(map(np.array_equal, (train, test), again)), "Splitting twice gives different folds.")


@check(kinds("metric"))
def metric_value(subject: Subject) -> None:
    """Return one finite number from `(y_true, y_pred)`, for labels of any type, also where a class is never
    predicted."""
    truth = np.array([0, 0, 1, 1, 2, 2])
    for names in (np.array([-3, 10, 200]), np.array(["a b", "b", "run"])):
        for predicted in (truth, np.roll(truth, 1), np.zeros_like(truth)):
            probabilities = np.eye(3)[predicted]
            record = Classification(names, names[predicted], probabilities, probabilities)
            value = measure(subject.component.factory, names[truth], record, **subject.component.variant)
            require(isinstance(value, Real) and np.isfinite(float(value)), f"It returns {value!r}.")
