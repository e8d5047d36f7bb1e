"""Fit copies of a classifier on parts of its training set."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing
from sklearn.utils.validation import has_fit_parameter

from owbench.classifiers.balancing import Balance
from owbench.classifiers.calibration import CALIBRATION_PARTS
from owbench.classifiers.classification import Classification, classify
from owbench.model_selection.folds import even_sample
from owbench.model_selection.grouping import hold_out_units
from owbench.parameters import check_number
from owbench.words import listed


class Refit:
    """An unfitted classifier or Pipeline, with the training data of its copies."""

    def __init__(self, estimator: Any, X: Any, y: ArrayLike, groups: ArrayLike | None) -> None:
        self.estimator, self.X, self.y = estimator, X if hasattr(X, "shape") else list(X), np.asarray(y)
        self.groups = None if groups is None else np.asarray(groups)

    def fit(self, rows: np.ndarray | None = None) -> Any:
        """Fit a copy on these rows, or on all."""
        estimator, rows = clone(self.estimator), np.arange(len(self.y)) if rows is None else rows
        grouping = {} if self.groups is None else _grouping(estimator, self.groups[rows])
        estimator.fit(_safe_indexing(self.X, rows), self.y[rows], **grouping)
        return estimator

    def classify(self, train: np.ndarray, held_out: np.ndarray) -> Classification:
        """Fit a copy on some rows, and classify others with the parts that calibration reads."""
        return classify(self.fit(train), _safe_indexing(self.X, held_out), CALIBRATION_PARTS)

    def balance(self, class_weight: Any, seed: int, is_calibrated: bool) -> tuple[Balance | None, Any]:
        """Return the decision rule for `class_weight`, or else a copy fitted on a balanced sample."""
        classes, codes, sizes = np.unique(self.y, return_inverse=True, return_counts=True)
        offsets = None if class_weight == "balanced" else np.log(sizes * _weights(class_weight, classes))
        if is_calibrated:
            return Balance(sizes / len(codes), None, offsets), None
        if offsets is None and sizes.min() == sizes.max():
            return None, None
        units = hold_out_units(self.X, self.y, self.groups, every_class=True)
        if balance := Balance.learn(self.classify, self.y, units, seed):
            return replace(balance, offsets=offsets), None
        if offsets is not None:
            raise ValueError(
                "A dictionary of class weights needs a classifier that gives scores, and two classes with "
                'several sequences. Use class_weight="balanced".'
            )
        # One tiny class among many must not cost all the others most of their sequences.
        size = int(max(sizes.min(), np.sqrt(np.median(sizes))))
        return None, self.fit(even_sample(codes, size, np.random.default_rng(seed)))


def _weights(given: Mapping[Any, float], classes: np.ndarray) -> np.ndarray:
    """Return each class's weight. As in scikit-learn, a class that is not named has the weight 1."""
    labels = classes.tolist()
    if (unknown := given.keys() - set(labels)) and not given.keys() >= set(labels):
        raise ValueError(
            f"class_weight names {listed(map(repr, unknown))}; the classes are {listed(map(repr, labels))}."
        )
    return np.array([check_number("A class's weight", given.get(label, 1), above=True) for label in labels])


def _grouping(estimator: Any, groups: np.ndarray) -> dict[str, np.ndarray]:
    """Return the argument that passes groups to a classifier with a cross-validation of its own."""
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        return {f"{name}__{key}": value for key, value in _grouping(last, groups).items()}
    return {"groups": groups} if has_fit_parameter(estimator, "groups") else {}
