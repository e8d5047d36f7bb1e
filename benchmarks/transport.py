"""The accuracy of partial OPW and of `deep_owda`, with 1-NN. `deep_owda` needs the `torch` extra."""

import time
from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid

from owbench import registry
from owbench.classifiers import KNN
from owbench.datasets import load
from owbench.discovery import import_built_ins
from owbench.distances import DTW, OPW
from owbench.metrics import evaluate
from owbench.perturbations import Outliers
from owbench.reducers import OWDA, PCA, DeepOWDA, NoReduction

OUTLIER_SETS = [
    "Libras",
    "RacketSports",
    "BasicMotions",
    "Epilepsy",
    "Handwriting",
    "ArticularyWordRecognition",
]
# The data set, the output size, and the step between the sequences that are used.
REDUCER_SETS = [
    ("japanese_vowels", 5, 1),
    ("spoken_arabic_digits", 5, 4),
    ("msr_action3d", 10, 1),
    ("msr_daily_activity3d", 10, 1),
    ("RacketSports", 3, 1),
    ("ArticularyWordRecognition", 5, 1),
    ("LSST", 3, 3),
]
# Tuning leaves each training sequence out, or as many as have this many frames in all.
TUNING_FRAMES = 9000

Side = tuple[list[np.ndarray], np.ndarray]


def partial() -> Iterator[str]:
    yield from _under_outliers({"DTW": DTW(), "OPW": OPW(), "`mass=0.8`": OPW(mass=0.8)}, tune=False)


def partial_tuned() -> Iterator[str]:
    yield from _under_outliers({"DTW, tuned": DTW(), "`mass=0.8`, tuned": OPW(mass=0.8)}, tune=True)


def deep_owda() -> Iterator[str]:
    yield "| Data, dimensions | No reduction | PCA | OWDA | `deep_owda` | Its fit, s |\n" + "|---" * 6 + "|"
    rows: list[Any] = []
    for name, size, step in REDUCER_SETS:
        (train, labels), (test, truth) = _sides(name, step)
        rows.append([])
        for reducer in NoReduction(), PCA(size), OWDA(size), DeepOWDA(size):
            start = time.process_time()
            reduced, seconds = reducer.fit_transform(train, labels), time.process_time() - start
            metrics = evaluate(KNN().fit(reduced, labels), reducer.transform(test), truth).metrics
            rows[-1].append([metrics["accuracy"], metrics["map"]])
        yield f"| {name}, {size} | {_cells(rows[-1])} | {seconds:.0f} |"
    yield f"| Mean | {_cells(np.mean(rows, axis=0))} | |"


def _under_outliers(distances: dict[str, Any], tune: bool) -> Iterator[str]:
    yield f"| Clean / with outliers | {' | '.join(distances)} |\n|{'---|' * (1 + len(distances))}"
    rows: list[Any] = []
    for name in OUTLIER_SETS:
        (train, labels), (test, truth) = _sides(name)
        spoiled = Outliers(level=0.1, size=5).fit(train).transform(test)
        chosen = [_tuned(each, train, labels) if tune else each for each in distances.values()]
        models = [KNN(distance).fit(train, labels) for distance in chosen]
        rows.append([[model.score(side, truth) for side in (test, spoiled)] for model in models])
        yield f"| {name} | {_cells(rows[-1])} |"
    yield f"| Mean | {_cells(np.mean(rows, axis=0))} |"


def _tuned(distance: Any, train: list[np.ndarray], labels: np.ndarray) -> Any:
    """Choose from the distance's own grid, on the clean training sequences."""
    rows = np.random.default_rng(0).permutation(len(train))[: TUNING_FRAMES // len(train[0])]

    def hits(candidate: Any) -> int:
        found = candidate.fit(train).nearest([train[row] for row in rows], train, k=2)[1]
        others = np.where(found[:, 0] == rows, found[:, 1], found[:, 0])
        return int(np.sum(labels[others] == labels[rows]))

    return max((clone(distance).set_params(**each) for each in ParameterGrid(distance.tuning_grid)), key=hits)


def _sides(name: str, step: int = 1) -> tuple[Side, Side]:
    import_built_ins()
    data = load(name) if name.islower() else load("uea", problem=name)
    train, test = list(data.X_train)[::step], list(data.X_test)[::step]
    for feature, parameters in data.recipe:
        transformer = registry.get("features", feature).build(**parameters).fit(train)
        train, test = transformer.transform(train), transformer.transform(test)
    return (train, np.asarray(data.y_train)[::step]), (test, np.asarray(data.y_test)[::step])


def _cells(pairs: Any) -> str:
    return " | ".join(f"{100 * first:.1f} / {100 * second:.1f}" for first, second in pairs)
