"""What each option beyond the papers gains: `python -m benchmarks.remedies`. No test split is read."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

from benchmarks import workloads
from owbench.classifiers import KNN
from owbench.datasets import Dataset, load
from owbench.metrics import evaluate
from owbench.model_selection.splits import validation_folds
from owbench.reducers import LTLDA, OWDA, PCA, RVSML

DIMS = {"japanese_vowels": 8, "spoken_arabic_digits": 8, "msr_action3d": 10, "msr_daily_activity3d": 25}
SHAPES = "noisy shapes"
MAX_GROUPS = 20
REDUCERS = {
    "OWDA as published": OWDA(),
    "`n_barycenters=2`": OWDA(n_barycenters=2),
    "`pair_focus=1`": OWDA(pair_focus=1),
    "`n_realignments=1`": OWDA(n_realignments=1),
    "`whiten=true`": OWDA(whiten=True),
    "PCA": PCA(),
    "LT-LDA": LTLDA(),
    "RVSML, at its own size": RVSML(),
}


def noisy_shapes() -> Dataset:
    """As in the tutorial: two features trace a curve at an uneven pace, and two are loud noise."""
    rng, X = np.random.default_rng(0), []
    for across, up in [(1, 1), (1, 2), (0.5, 3)] * 48:
        angle = 2 * np.pi * np.linspace(0, 1, rng.integers(20, 40)) ** rng.uniform(0.6, 1.6)
        curve = np.column_stack([np.cos(across * angle), np.sin(up * angle), 0 * angle, 0 * angle])
        X.append(curve + rng.normal(0, [0.3, 0.3, 1.5, 1.5], curve.shape))
    return Dataset(X, np.arange(len(X)) % 3, np.arange(len(X)) // 24)


def training_part(name: str) -> Dataset:
    data, (X, y, _) = load(name), workloads.with_recipe(name)
    if data.groups is None:
        return Dataset(X, y)
    groups = data.groups[~np.asarray(data.is_test)]
    spread = np.unique(groups)[:: max(1, len(np.unique(groups)) // MAX_GROUPS)]
    kept = np.flatnonzero(np.isin(groups, spread))
    return replace(Dataset([X[index] for index in kept], y[kept]), groups=groups[kept])


def cross_validate(data: Dataset, dim: int, reducer: Any) -> str:
    size = {"n_components": dim} if "n_components" in reducer.get_params() else {}
    model = make_pipeline(clone(reducer).set_params(**size), KNN())
    labels, scores = np.asarray(data.y), []
    for train, test in validation_folds(data, n_folds=5, seed=0):
        fitted = clone(model).fit([data.X[index] for index in train], labels[train])
        metrics = evaluate(fitted, [data.X[index] for index in test], labels[test]).metrics
        scores.append([metrics["accuracy"], metrics["map"]])
    accuracy, mean_precision = 100 * np.mean(scores, axis=0)
    return f"{accuracy:.1f} / {mean_precision:.1f}"


if __name__ == "__main__":
    parts = {name: training_part(name) for name in DIMS} | {SHAPES: noisy_shapes()}
    print(
        "| Method",
        *(f"{name}, {len(part.X)} sequences" for name, part in parts.items()),
        sep=" | ",
        end=" |\n",
    )
    for title, reducer in REDUCERS.items():
        cells = [cross_validate(parts[name], dim, reducer) for name, dim in (DIMS | {SHAPES: 2}).items()]
        print(f"| {title}", *cells, sep=" | ", end=" |\n", flush=True)
