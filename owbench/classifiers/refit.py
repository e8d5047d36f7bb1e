"""Fit copies of a classifier on parts of its training set."""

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
from owbench.model_selection.grouping import hold_out_units, numbered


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

    def balance(self, seed: int, is_calibrated: bool) -> tuple[Balance | None, Any]:
        """Return the rule that weighs the classes equally, or else a copy fitted on a balanced sample."""
        codes = numbered(self.y)
        sizes = np.bincount(codes)
        if is_calibrated:
            return Balance(sizes / len(codes)), None
        if sizes.min() == sizes.max():
            return None, None
        units = hold_out_units(self.X, self.y, self.groups, every_class=True)
        if balance := Balance.learn(self.classify, self.y, units, seed):
            return balance, None
        # One tiny class among many must not cost all the others most of their sequences.
        size = int(max(sizes.min(), np.sqrt(np.median(sizes))))
        return None, self.fit(even_sample(codes, size, np.random.default_rng(seed)))


def _grouping(estimator: Any, groups: np.ndarray) -> dict[str, np.ndarray]:
    """Return the argument that passes groups to a classifier with a cross-validation of its own."""
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        return {f"{name}__{key}": value for key, value in _grouping(last, groups).items()}
    return {"groups": groups} if has_fit_parameter(estimator, "groups") else {}
