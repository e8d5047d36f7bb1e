"""Checks of data sets, readers, splits, metrics and perturbations."""

import inspect
from numbers import Real
from pathlib import Path

import numpy as np

from owbench.checks.subject import N_FEATURES, Subject, new, require, sequences, training
from owbench.checks.suite import check, kinds
from owbench.classifiers import Classification
from owbench.datasets import Dataset
from owbench.metrics import measure
from owbench.model_selection.splits import make_folds
from owbench.registry import get
from owbench.sequences import check_labels, check_sequences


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
    first, second = make_folds(subject.build(), data), make_folds(subject.build(), data)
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


@check(kinds("reader"))
def reader_arguments(subject: Subject) -> None:
    """A reader takes the file's path, and every other parameter needs a default."""
    inspect.signature(subject.component.factory).bind(Path("file"), **subject.component.variant)


def _perturbed(subject: Subject, X: list[np.ndarray], **parameters: float) -> list[np.ndarray]:
    perturbation = subject.build(**parameters)
    perturbation.fit(training())
    output = list(check_sequences(perturbation.transform(X), n_features=N_FEATURES, name="output sequence"))
    require(len(output) == len(X), f"It gives {len(output)} sequences for {len(X)}.")
    return output


def _are_equal(X: list[np.ndarray], others: list[np.ndarray]) -> bool:
    return all(map(np.array_equal, X, others))


@check(kinds("perturbation"))
def levels(subject: Subject) -> None:
    """Take a parameter `level`. Level 0 changes nothing, and higher levels do."""
    require(subject.has("level"), "It has no parameter `level`.")
    require(_are_equal(_perturbed(subject, new(), level=0), new()), "Level 0 changes the sequences.")
    require(not _are_equal(_perturbed(subject, new(), level=0.5), new()), "Level 0.5 changes nothing.")


@check(kinds("perturbation"))
def perturbed_copies(subject: Subject) -> None:
    """Return a finite sequence with the same features for each one, however short. Leave the input as it
    is, and draw random numbers only from a `random_state` parameter."""
    X, original = ([*new(), *sequences([1, 2])] for _ in range(2))
    first = _perturbed(subject, X, level=0.5)
    require(_are_equal(X, original), "The sequences were changed in place.")
    require(_are_equal(_perturbed(subject, X, level=0.5), first), "Two equal runs differ.")
