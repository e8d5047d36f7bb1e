"""The sequences that the benchmarks compare."""

from functools import cache

import numpy as np

import owbench.features  # noqa: F401  (registers the steps)
from owbench import registry
from owbench.datasets import Dataset, load

Arrays = list[np.ndarray]


@cache
def dataset(name: str) -> Dataset:
    """A built-in data set, or a problem of the UEA archive, whose names start with a capital."""
    return load("uea", problem=name) if name[0].isupper() else load(name)


def _sample(sequences: Arrays, count: int) -> Arrays:
    chosen = np.random.default_rng(0).choice(len(sequences), min(count, len(sequences)), replace=False)
    return [sequences[index] for index in chosen]


def with_recipe(name: str) -> tuple[Arrays, np.ndarray, Arrays]:
    """The training sequences, their labels and the test sequences, with the data set's default features."""
    data = dataset(name)
    train, test = data.X_train, data.X_test
    for step_name, parameters in data.recipe:
        step = registry.get("features", step_name).build(**parameters).fit(train)
        train, test = step.transform(train), step.transform(test)
    return train, np.asarray(data.y_train), test


def digits(n_queries: int, n_references: int) -> tuple[Arrays, Arrays]:
    data = dataset("spoken_arabic_digits")
    return _sample(data.X_test, n_queries), _sample(data.X_train, n_references)


def archive(problem: str, n_queries: int, n_references: int) -> tuple[Arrays, Arrays]:
    data = dataset(problem)
    return _sample(data.X_test, n_queries), _sample(data.X_train, n_references)


def many_digits(count: int) -> Arrays:
    """Training utterances, each stretched in time by up to 20% and given noise, so that no two are alike."""
    rng, originals = np.random.default_rng(0), dataset("spoken_arabic_digits").X_train
    noise, copies = 0.2 * np.vstack(originals).std(axis=0), []
    for index in rng.integers(len(originals), size=count):
        x = originals[index]
        frames = np.linspace(0, len(x) - 1, round(len(x) * rng.uniform(0.8, 1.2))).round().astype(int)
        copies.append(x[frames] + noise * rng.normal(size=(len(frames), x.shape[1])))
    return copies


def wide(n_queries: int, n_references: int) -> tuple[Arrays, Arrays]:
    train, _, test = with_recipe("msr_action3d")
    return _sample(test, n_queries), _sample(train, n_references)


def joined(length: int, start: int) -> np.ndarray:
    """Utterances end to end."""
    return np.vstack(dataset("spoken_arabic_digits").X_train)[start : start + length]


def ragged(n_queries: int, n_references: int) -> tuple[Arrays, Arrays]:
    """Pieces of speech from 10 frames up, no two of the same length."""
    lengths = np.random.default_rng(0).permutation(n_queries + n_references) + 10
    pieces = np.split(joined(int(lengths.sum()), 0), np.cumsum(lengths)[:-1])
    return pieces[:n_queries], pieces[n_queries:]
