"""The k nearest neighbours under any distance."""

from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from owbench.classifiers.by_distance import DistanceClassifier, Outcome
from owbench.distances import Distance
from owbench.parameters import check_count
from owbench.registry import register
from owbench.sequences import SequencesLike


@register("classifier", "knn", takes="sequences", uses="distance")
class KNN(DistanceClassifier):
    """The majority among the nearest training sequences.

    Of equally near sequences the earlier comes first, and a tied vote goes to the lowest class.

    Parameters
    ----------
    distance : Distance or None
        Called as `distance(new, training)`. None is OPW().
    n_neighbors : int
        How many neighbours vote.
    """

    tuning_grid: ClassVar[dict[str, list[Any]]] = {"n_neighbors": [1, 3, 5]}

    def __init__(self, distance: Distance | None = None, n_neighbors: int = 1) -> None:
        self.distance = distance
        self.n_neighbors = n_neighbors

    def fit(self, X: SequencesLike, y: ArrayLike) -> Self:
        sequences, self.codes_ = self._fit_distance(X, y)
        self.frames_, self.offsets_ = sequences.frames, sequences.offsets
        self._check_neighbors(self.n_neighbors)
        return self

    def kneighbors(self, X: SequencesLike, n_neighbors: int | None = None) -> tuple[np.ndarray, np.ndarray]:
        """The distances to each sequence's nearest training sequences, nearest first, and their indices."""
        queries = self._check_new(X)
        count = self._check_neighbors(self.n_neighbors if n_neighbors is None else n_neighbors)

        def nearest(block: np.ndarray, order: np.ndarray, rows: slice) -> tuple[np.ndarray, np.ndarray]:
            return np.take_along_axis(block, order[:, :count], axis=1), order[:, :count].copy()

        distances, indices = zip(*self._map_rankings(nearest, queries), strict=True)
        return np.concatenate(distances), np.concatenate(indices)

    def predict_proba(self, X: SequencesLike) -> np.ndarray:
        """Each class's share of the votes, in the order of `classes_`."""
        return self._votes(self.kneighbors(X)[1]) / self.n_neighbors

    def predict(self, X: SequencesLike) -> np.ndarray:
        winners = self.predict_proba(X).argmax(axis=1)
        return self.classes_[winners]

    def _map_rankings(
        self, work: Callable[[np.ndarray, np.ndarray, slice], Outcome], X: SequencesLike
    ) -> list[Outcome]:
        """`work(distances, order, rows)` for each block of `X`; `order` ranks the training sequences."""
        return self._map_distances(
            lambda block, rows: work(block, stable_order(block), rows), self._check_new(X), self._references()
        )

    def _votes(self, neighbors: np.ndarray) -> np.ndarray:
        votes = np.zeros((len(neighbors), len(self.classes_)), dtype=int)
        np.add.at(votes, (np.arange(len(neighbors))[:, None], self.codes_[neighbors]), 1)
        return votes

    def _check_neighbors(self, n_neighbors: int) -> int:
        if check_count("n_neighbors", n_neighbors) > len(self.codes_):
            raise ValueError(
                f"n_neighbors={n_neighbors} is more than the {len(self.codes_)} training sequences."
            )
        return int(n_neighbors)


def stable_order(distances: np.ndarray) -> np.ndarray:
    """`argsort(kind="stable")` of each row, through NumPy's several times faster unstable sort."""
    order = np.argsort(distances, axis=1)
    ranked = np.take_along_axis(distances, order, axis=1)
    is_step = ranked[:, 1:] != ranked[:, :-1]
    n_columns = distances.shape[1]
    for row in np.flatnonzero(~is_step.all(axis=1)):
        runs = np.concatenate([[0], np.cumsum(is_step[row])]) * n_columns
        order[row] = np.sort(runs + order[row]) - runs
    return order
