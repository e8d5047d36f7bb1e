"""Scores recomputed with one unit of the test data left out at a time.

A unit is whatever was sampled independently: a group, a recording or a sequence. It is removed from every
fold at once, so testing it again in another resample does not count as new evidence.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

# Class-ranked MAP costs units × sequences, so beyond this number the units are left out in random blocks.
MAX_BLOCKS = 200
CLASS_METRICS = ("balanced_accuracy", "precision", "recall", "f1")

# Takes a fold's rows and their units, numbered from 0. Returns its score, and its score without each unit.
FoldScore = Callable[[np.ndarray, np.ndarray], tuple[float, np.ndarray]]


@dataclass(frozen=True, eq=False)
class Jackknife:
    """A score, that score without each unit in turn, and the score of each fold."""

    value: float
    replicates: np.ndarray
    by_fold: np.ndarray = field(default_factory=lambda: np.zeros(1))

    @property
    def degrees_of_freedom(self) -> int:
        """One less than the number of units."""
        return len(self.replicates) - 1

    @property
    def variance(self) -> float:
        """The jackknife's estimate of the score's variance."""
        return self.degrees_of_freedom * float(np.var(self.replicates))

    def __sub__(self, other: "Jackknife") -> "Jackknife":
        return Jackknife(
            self.value - other.value, self.replicates - other.replicates, self.by_fold - other.by_fold
        )


def mean_score(values: np.ndarray, folds: np.ndarray, units: np.ndarray) -> Jackknife:
    """Jackknife a mean over test sequences, such as accuracy or k-NN's MAP."""

    def score(rows: np.ndarray, unit: np.ndarray) -> tuple[float, np.ndarray]:
        sums, counts = np.bincount(unit, values[rows]), np.bincount(unit)
        return float(sums.sum() / len(rows)), np.nan_to_num(_ratio(sums.sum() - sums, len(rows) - counts))

    return _over_folds(score, folds, _codes(units))


def class_score(
    metric: str, labels: np.ndarray, predictions: np.ndarray, repeats: np.ndarray, units: np.ndarray
) -> Jackknife:
    """Jackknife one of `CLASS_METRICS`, over all the predictions of each repeat. Classes are numbers.

    Balanced accuracy averages over the classes that were tested, and the others also over those predicted.
    """

    def score(rows: np.ndarray, unit: np.ndarray) -> tuple[float, np.ndarray]:
        true, answer = labels[rows], predictions[rows]
        shape = (unit.max() + 2, max(true.max(), answer.max()) + 1)  # The last row leaves nothing out.
        columns = (true, true == answer), (true, None), (answer, None)
        tallies = [_tally(unit, classes, weights, shape) for classes, weights in columns]
        hits, tested, predicted = (each.sum(axis=0) - each for each in tallies)
        total = {"precision": predicted, "f1": (tested + predicted) / 2}.get(metric, tested)
        counts = tested if metric == "balanced_accuracy" else tested + predicted
        means = _mean_of_known(np.where(counts > 0, np.nan_to_num(_ratio(hits, total)), np.nan))
        return float(means[-1]), means[:-1]

    return _over_folds(score, repeats, _codes(units))


def class_ranked_map(
    scores: np.ndarray, is_member: np.ndarray, folds: np.ndarray, units: np.ndarray
) -> Jackknife:
    """Jackknife the mean over classes of the average precision with which each ranks the test sequences.

    Both matrices are (sequences, classes). A class without test sequences does not count; one whose scores
    are NaN, because training lacked it, counts 0.
    """

    def score(rows: np.ndarray, unit: np.ndarray) -> tuple[float, np.ndarray]:
        columns = np.flatnonzero(is_member[rows].any(axis=0))
        precisions = [_average_precisions(scores[rows, c], is_member[rows, c], unit) for c in columns]
        means = _mean_of_known(np.reshape(precisions, (-1, unit.max() + 2)).T)
        return float(means[-1]), means[:-1]

    codes = _codes(units)
    blocks = np.random.default_rng(0).permutation(codes.max() + 1) % MAX_BLOCKS
    return _over_folds(score, folds, blocks[codes])


def _over_folds(score: FoldScore, folds: np.ndarray, units: np.ndarray) -> Jackknife:
    """Average over folds. When a unit is left out, a fold's weight falls by that unit's share of it."""
    totals, weights = np.zeros((2, units.max() + 1))
    values = []
    for fold in np.unique(folds):
        rows = np.flatnonzero(folds == fold)
        present, unit, sizes = np.unique(units[rows], return_inverse=True, return_counts=True)
        value, without = score(rows, unit)
        share = 1 - sizes / len(rows)
        totals[present] += share * without - value
        weights[present] += share - 1
        values.append(value)
    return Jackknife(
        float(np.mean(values)), _ratio(totals + sum(values), weights + len(values)), np.array(values)
    )


def _average_precisions(scores: np.ndarray, is_member: np.ndarray, unit: np.ndarray) -> np.ndarray:
    """Return one class's average precision without each unit, then with all. Ties share a threshold."""
    is_known = not np.isnan(scores).any()
    thresholds = np.unique(-scores[is_member])
    # The first threshold that each sequence passes. One more level holds those that pass none.
    level = np.searchsorted(thresholds, -scores)
    shape = (unit.max() + 2, len(thresholds) + 1)
    found, hits = (_tally(unit[rows], level[rows], None, shape) for rows in (slice(None), is_member))
    found, hits = found.sum(axis=0) - found, hits.sum(axis=0) - hits
    precision = hits.cumsum(axis=1) / np.maximum(found.cumsum(axis=1), 1)
    return is_known * _ratio((hits * precision).sum(axis=1), hits.sum(axis=1))


def _tally(
    rows: np.ndarray, columns: np.ndarray, weights: np.ndarray | None, shape: tuple[int, int]
) -> np.ndarray:
    height, width = shape
    return np.bincount(rows * width + columns, weights, minlength=height * width).reshape(height, width)


def _codes(values: np.ndarray) -> np.ndarray:
    return np.unique(values, return_inverse=True)[1]


def _ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return np.divide(top, bottom, out=np.full(top.shape, np.nan), where=bottom > 0)


def _mean_of_known(values: np.ndarray) -> np.ndarray:
    """Return each row's mean without its NaNs, or 0 where nothing is left."""
    return np.nansum(values, axis=1) / np.maximum(np.isfinite(values).sum(axis=1), 1)
