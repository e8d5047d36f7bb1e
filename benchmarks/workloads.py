"""The sequences that the benchmarks compare."""

from functools import cache

import numpy as np

import owbench.features  # noqa: F401  (registers the steps)
from owbench import registry
from owbench.datasets import Dataset, load

Arrays = list[np.ndarray]


@cache
def _load(name: str) -> Dataset:
    return load(name)


def _sample(sequences: Arrays, count: int) -> Arrays:
    chosen = np.random.default_rng(0).choice(len(sequences), min(count, len(sequences)), replace=False)
    return [sequences[index] for index in chosen]


def with_recipe(name: str) -> tuple[Arrays, np.ndarray, Arrays]:
    """The training sequences, their labels and the test sequences, with the data set's default features."""
    data = _load(name)
    train, test = data.X_train, data.X_test
    for step_name, parameters in data.recipe:
        step = registry.get("features", step_name).build(**parameters).fit(train)
        train, test = step.transform(train), step.transform(test)
    return train, np.asarray(data.y_train), test


def digits(n_queries: int, n_references: int) -> tuple[Arrays, Arrays]:
    data = _load("spoken_arabic_digits")
    return _sample(data.X_test, n_queries), _sample(data.X_train, n_references)


def wide(n_queries: int, n_references: int) -> tuple[Arrays, Arrays]:
    train, _, test = with_recipe("msr_action3d")
    return _sample(test, n_queries), _sample(train, n_references)


def joined(length: int, start: int) -> np.ndarray:
    """Utterances end to end."""
    return np.vstack(_load("spoken_arabic_digits").X_train)[start : start + length]


def ragged(n_queries: int, n_references: int) -> tuple[Arrays, Arrays]:
    """Pieces of speech from 10 frames up, no two of the same length."""
    lengths = np.random.default_rng(0).permutation(n_queries + n_references) + 10
    pieces = np.split(joined(int(lengths.sum()), 0), np.cumsum(lengths)[:-1])
    return pieces[:n_queries], pieces[n_queries:]
