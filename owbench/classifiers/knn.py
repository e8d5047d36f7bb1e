"""The k nearest neighbours under any distance."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any, ClassVar, Self
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike

from owbench.classifiers.by_distance import DistanceClassifier
from owbench.classifiers.classification import Classification
from owbench.classifiers.ranking import KEPT_NEIGHBORS, MIN_NEIGHBORS, Ranking, shared_ranking
from owbench.distances import Distance
from owbench.distances.search import Search, check_shortlist
from owbench.parameters import check_choice, check_count
from owbench.registry import register
from owbench.sequences import Sequences, SequencesLike

# A run also reports the accuracy with these numbers of neighbours, as far as it has found them.
REPORTED_NEIGHBORS = (1, 3, 5, 15)
# A distance may be this far below 0 through rounding, as a share of the farthest neighbour's or of 1.
NEGATIVE_TOLERANCE = 1e-6

# Each classifier's index of its training sequences. It is kept here so that it is never saved or copied.
_searches: WeakKeyDictionary["KNN", Search] = WeakKeyDictionary()


@register("classifier", "knn", takes="sequences", uses="distance")
class KNN(DistanceClassifier):
    """The majority among the nearest training sequences.

    Of equally near sequences the earlier comes first, and a tied vote goes to the lowest class.
    The neighbours are those of `Distance.nearest`, which skips most of the work for distant sequences.

    Parameters
    ----------
    distance : Distance or None, default=None
        Called as `distance(new, training)`. None is `OPW()`.
    n_neighbors : int, default=1
        The number of neighbours that vote.
    weights : {"uniform", "distance"}, default="uniform"
        With "distance", a vote counts as 1 / distance. If some neighbours are at distance 0, only they vote.
    shortlist : int or None, default=None
        If given, a new sequence is compared with only this many training sequences: those whose coarse shape
        is most similar. That is much faster, but it can miss a neighbour. None is exact.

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

    def __init__(
        self,
        distance: Distance | None = None,
        n_neighbors: int = 1,
        weights: str = "uniform",
        shortlist: int | None = None,
    ) -> None:
        self.distance = distance
        self.n_neighbors = n_neighbors
        self.weights = weights
        self.shortlist = shortlist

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
        if self.shortlist is not None and self.shortlist < len(sequences):
            self._search().build()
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
        if self._has_own_search():
            options = {} if self.shortlist is None else {"shortlist": self.shortlist}
            return self.distance_.nearest(queries, self._references(), count, **options)
        return self._search().nearest(queries, count, self.shortlist)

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
        return self._vote_shares(self._rank_nearest(X, self.n_neighbors), self.n_neighbors)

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
            if self.shortlist is not None or self._has_own_search():
                # The whole ranking serves only the precisions. The votes are those that `predict` counts.
                nearest = self._rank_nearest(queries, count, max(REPORTED_NEIGHBORS))
                ranking = replace(nearest, precisions=ranking.precisions)
        else:
            ranking = self._rank_nearest(queries, count, MIN_NEIGHBORS if "neighbors" in parts else 1)
        shares = self._vote_shares(ranking, count)
        labels_by_k = {
            k: self.classes_[self._vote_shares(ranking, k).argmax(axis=1)]
            for k in REPORTED_NEIGHBORS
            if k <= ranking.indices.shape[1]
        }
        labels = self.classes_[shares.argmax(axis=1)]
        return Classification(self.classes_, labels, None, shares, ranking, labels_by_k)

    def _has_own_search(self) -> bool:
        return type(self.distance_).nearest is not Distance.nearest

    def _search(self) -> Search:
        search, references = _searches.get(self), self._references()
        if search is None or not search.serves(self.distance_, references):
            self.distance_.check_parameters()
            search = _searches[self] = self.distance_._search(references)
        return search

    def _rank_nearest(self, X: SequencesLike, count: int, wanted: int = 0) -> Ranking:
        """Rank `count` neighbours, or up to `wanted` if there are as many candidates."""
        if wanted:
            count = max(count, min(wanted, len(self.codes_), self.shortlist or wanted))
        distances, indices = self.kneighbors(X, count)
        return Ranking(distances, indices, self.codes_[indices])

    def _rank_all(self, queries: Sequences, n_kept: int) -> Ranking:
        references = self._references()

        def rank_block(block: np.ndarray, rows: slice) -> Ranking:
            return Ranking.of_matrix(block, self.codes_, n_kept)

        return shared_ranking(
            (self.distance_, queries, references, self.codes_, n_kept),
            lambda: Ranking.stacked(self._map_distances(rank_block, queries, references)),
        )

    def _vote_shares(self, ranking: Ranking, count: int) -> np.ndarray:
        distances = ranking.distances[:, :count]
        weights = _inverse_weights(distances) if self.weights == "distance" else np.ones(distances.shape)
        votes = np.zeros((len(ranking.codes), len(self.classes_)))
        np.add.at(votes, (np.arange(len(votes))[:, None], ranking.codes[:, :count]), weights)
        return votes / weights.sum(axis=1, keepdims=True)

    def _check_neighbors(self, n_neighbors: int) -> int:
        check_choice("weights", self.weights, ("uniform", "distance"))
        if check_count("n_neighbors", n_neighbors) > len(self.codes_):
            raise ValueError(
                f"n_neighbors={n_neighbors} is more than the {len(self.codes_)} training sequences."
            )
        check_shortlist(self.shortlist, n_neighbors)
        return int(n_neighbors)


def _inverse_weights(distances: np.ndarray) -> np.ndarray:
    """Weigh sorted neighbours by 1 / distance, relative to the nearest so that nothing overflows."""
    nearest = distances[:, :1]
    if (nearest < -NEGATIVE_TOLERANCE * np.maximum(distances[:, -1:], 1)).any():
        raise ValueError(
            f"weights='distance' needs distances of at least 0; got {nearest.min():g}. Use weights='uniform'."
        )
    return np.divide(np.maximum(nearest, 0), distances, out=np.ones(distances.shape), where=distances > 0)
