"""A run's metrics from those of its folds.

A fold may lack a rare class, and then says nothing about it. So a score that depends on the classes is
computed once over the predictions of all folds of a repeat. Only means over sequences, such as accuracy,
and scores of one fold's neighbours or clusters are averaged over the folds.
"""

from collections.abc import Callable, Sequence

import numpy as np
from sklearn.metrics import roc_auc_score

from owbench.classifiers.classification import Classification, label_codes
from owbench.metrics.evaluation import Evaluation, check_defined, evaluate_record
from owbench.metrics.measures import needed_parts

CLASS_METRICS = ("balanced_accuracy", "precision", "recall", "f1")
# The parts of a record that mean the same in every fold.
POOLED_PARTS = {"scores", "probabilities"}
# ROC AUC is rescaled if guessing within each fold would give less than this, and not about 0.5.
MIN_CHANCE_AUC = 0.45


def summarise(evaluations: Sequence[Evaluation], repeats: Sequence[int] | None = None) -> dict[str, float]:
    """Combine the folds' evaluations. `repeats` numbers each fold's repeat; by default there is one.

    Where a metric has several values, over the folds or over the repeats, `NAME_std` is their sample
    standard deviation. It raises ValueError for a requested metric that is undefined.
    """
    numbers = np.zeros(len(evaluations)) if repeats is None else np.asarray(repeats)
    pooled = [
        _pooled([evaluations[fold] for fold in np.flatnonzero(numbers == number).tolist()])
        for number in np.unique(numbers)
    ]
    first, columns = evaluations[0], {}
    by_repeat = {*CLASS_METRICS, *_poolable(first), *["map"] * (first.average_precisions is None)}
    for name in {**first.metrics, **pooled[0].metrics, **first.functions}:
        sources = pooled if name in by_repeat else evaluations
        for source in sources:
            check_defined(source, [name])
        if all(name in source.metrics for source in sources):
            columns[name] = [source.metrics[name] for source in sources]
    summary = {name: float(np.mean(values)) for name, values in columns.items()}
    return summary | {f"{name}_std": float(np.std(v, ddof=1)) for name, v in columns.items() if len(v) > 1}


def _poolable(fold: Evaluation) -> dict[str, Callable[..., float]]:
    return {name: metric for name, metric in fold.functions.items() if needed_parts([metric]) <= POOLED_PARTS}


def _pooled(folds: list[Evaluation]) -> Evaluation:
    if len(folds) == 1:
        return folds[0]
    records = [fold.record for fold in folds]
    classes = np.unique(np.concatenate([record.classes for record in records]))

    def stacked(part: str, if_unknown: float) -> np.ndarray | None:
        if any(getattr(record, part) is None for record in records):
            return None
        blocks = [np.full((len(record.labels), len(classes)), if_unknown) for record in records]
        for block, record in zip(blocks, records, strict=True):
            block[:, label_codes(record.classes, classes)] = getattr(record, part)
        return np.concatenate(blocks)

    labels = np.concatenate([record.labels for record in records])
    record = Classification(classes, labels, stacked("scores", -1e300), stacked("probabilities", 0.0))
    with_map = any(fold.class_scores is not None for fold in folds)
    y = np.concatenate([fold.y for fold in folds])
    pooled = evaluate_record(record, y, _poolable(folds[0]), with_map, warn=False)
    if "roc_auc" in pooled.metrics:
        fold_of = np.repeat(np.arange(len(folds)), [len(fold.y) for fold in folds])
        columns = zip(record.one_hot(y).T, np.asarray(record.probabilities).T, strict=True)
        areas = [_area(is_member, column, fold_of) for is_member, column in columns if is_member.any()]
        pooled.metrics["roc_auc"] = float(np.mean(areas + [0.5] * (len(np.unique(y)) - len(areas))))
    return pooled


def _area(is_member: np.ndarray, probabilities: np.ndarray, fold_of: np.ndarray) -> float:
    """Give one class's ROC AUC over all folds.

    A fold that tests much of a rare class trains on little of it, so its model gives the class lower
    probabilities throughout. Guessing then scores far below 0.5 (Parker, Günter and Bedo, "Stratification
    bias in low signal microarray studies", 2007). The area is rescaled so that it scores 0.5 again.
    """
    area = float(roc_auc_score(is_member, probabilities))
    # In a guess, each sequence is a member with the share that the class has in its fold.
    shares = (np.bincount(fold_of, is_member) / np.bincount(fold_of))[fold_of]
    sides, weights = np.repeat([1, 0], len(shares)), np.append(shares, 1 - shares)
    chance = roc_auc_score(sides, np.tile(probabilities, 2), sample_weight=weights)
    return area if chance >= MIN_CHANCE_AUC else float(np.interp(area, [0, chance, 1], [0, 0.5, 1]))
