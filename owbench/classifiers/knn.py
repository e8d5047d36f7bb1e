"""The k nearest neighbours under any distance."""

from collections.abc import Collection
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from owbench.classifiers.by_distance import DistanceClassifier
from owbench.classifiers.classification import Classification
from owbench.classifiers.ranking import KEPT_NEIGHBORS, MIN_NEIGHBORS, Ranking, shared_ranking, stable_order
from owbench.distances import Distance
from owbench.parameters import check_count
from owbench.registry import register
from owbench.sequences import Sequences, SequencesLike

# A run also reports the accuracy with these numbers of neighbours, as far as it has found them.
REPORTED_NEIGHBORS = (1, 3, 5, 15)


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

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted labels.
    distance_ : Distance
        A copy of `distance`, fitted on the training sequences.
    codes_ : ndarray of shape (n_training,)
        Each training sequence's index in `classes_`.
    frames_, offsets_ : ndarray
        The training sequences, packed as in `Sequences`.

    References
    ----------
    Cover and Hart, "Nearest neighbor pattern classification", IEEE Trans. Information Theory, 1967.

    Examples
    --------
    >>> from owbench.distances import DTW
    >>> KNN(DTW()).fit([[0, 1, 2], [2, 1, 0]], ["up", "down"]).predict([[0, 0, 1, 3]]).tolist()
    ['up']
    """

    tuning_grid: ClassVar[dict[str, list[Any]]] = {"n_neighbors": [1, 3, 5]}

    def __init__(self, distance: Distance | None = None, n_neighbors: int = 1) -> None:
        self.distance = distance
        self.n_neighbors = n_neighbors

    def fit(self, X: SequencesLike, y: ArrayLike) -> Self:
        """Fit the distance, and store the training sequences.

        Parameters
        ----------
        X : list of array-like of shape (n_frames, n_features), or a 3-D array
            The training sequences.
        y : array-like of shape (n_sequences,)
            Their labels.

        Returns
        -------
        self
        """
        sequences, self.codes_ = self._fit_distance(X, y)
        self.frames_, self.offsets_ = sequences.frames, sequences.offsets
        self._check_neighbors(self.n_neighbors)
        return self

    def kneighbors(self, X: SequencesLike, n_neighbors: int | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Find each sequence's nearest training sequences, nearest first.

        Parameters
        ----------
        X : list of array-like of shape (n_frames, n_features), or a 3-D array
            The new sequences.
        n_neighbors : int, optional
            How many to find. The default is the classifier's own number.

        Returns
        -------
        distances : ndarray of shape (n_sequences, n_neighbors)
            The distances to them.
        indices : ndarray of shape (n_sequences, n_neighbors)
            Their positions in the training set.
        """
        queries = self._check_new(X)
        count = self._check_neighbors(self.n_neighbors if n_neighbors is None else n_neighbors)

        def nearest(block: np.ndarray, rows: slice) -> tuple[np.ndarray, np.ndarray]:
            order = stable_order(block)[:, :count].copy()
            return np.take_along_axis(block, order, axis=1), order

        distances, indices = zip(*self._map_distances(nearest, queries, self._references()), strict=True)
        return np.concatenate(distances), np.concatenate(indices)

    def predict_proba(self, X: SequencesLike) -> np.ndarray:
        """Give each class's share of the votes. These are not calibrated; see `Calibrated`.

        Parameters
        ----------
        X : list of array-like of shape (n_frames, n_features), or a 3-D array
            The new sequences.

        Returns
        -------
        ndarray of shape (n_sequences, n_classes)
            The shares, in the order of `classes_`.
        """
        distances, indices = self.kneighbors(X)
        return self._vote_shares(Ranking(distances, indices, self.codes_[indices]), self.n_neighbors)

    def predict(self, X: SequencesLike) -> np.ndarray:
        """Predict the class with the most votes.

        Parameters
        ----------
        X : list of array-like of shape (n_frames, n_features), or a 3-D array
            The new sequences.

        Returns
        -------
        ndarray of shape (n_sequences,)
            A label from `classes_` for each sequence.
        """
        winners = self.predict_proba(X).argmax(axis=1)
        return self.classes_[winners]

    def _classify(self, X: SequencesLike, parts: Collection[str]) -> Classification:
        queries, count = self._check_new(X), self._check_neighbors(self.n_neighbors)
        if "ranking" in parts:
            ranking = self._rank_all(queries, max(count, KEPT_NEIGHBORS))
        else:
            wanted = min(MIN_NEIGHBORS, len(self.codes_)) if "neighbors" in parts else 1
            distances, indices = self.kneighbors(queries, max(count, wanted))
            ranking = Ranking(distances, indices, self.codes_[indices])
        shares = self._vote_shares(ranking, count)
        labels_by_k = {
            k: self.classes_[self._vote_shares(ranking, k).argmax(axis=1)]
            for k in REPORTED_NEIGHBORS
            if k <= ranking.indices.shape[1]
        }
        labels = self.classes_[shares.argmax(axis=1)]
        return Classification(self.classes_, labels, None, shares, ranking, labels_by_k)

    def _rank_all(self, queries: Sequences, n_kept: int) -> Ranking:
        references = self._references()

        def rank_block(block: np.ndarray, rows: slice) -> Ranking:
            return Ranking.of_matrix(block, self.codes_, n_kept)

        return shared_ranking(
            (self.distance_, queries, references, self.codes_, n_kept),
            lambda: Ranking.stacked(self._map_distances(rank_block, queries, references)),
        )

    def _vote_shares(self, ranking: Ranking, count: int) -> np.ndarray:
        votes = np.zeros((len(ranking.codes), len(self.classes_)))
        np.add.at(votes, (np.arange(len(votes))[:, None], ranking.codes[:, :count]), 1)
        return votes / count

    def _check_neighbors(self, n_neighbors: int) -> int:
        if check_count("n_neighbors", n_neighbors) > len(self.codes_):
            raise ValueError(
                f"n_neighbors={n_neighbors} is more than the {len(self.codes_)} training sequences."
            )
        return int(n_neighbors)
