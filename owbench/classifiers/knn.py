"""The k nearest neighbours under any distance."""

from collections.abc import Collection
from typing import Any, ClassVar, Literal, Self
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from owbench.classifiers.base import ClassWeight, ScoringClassifier
from owbench.classifiers.by_distance import DistanceClassifier, DistanceLike
from owbench.classifiers.memory import notes
from owbench.classifiers.ranking import (
    KEPT_NEIGHBORS,
    Ranking,
    is_sharing,
    neighbourhood_size,
    shared_ranking,
)
from owbench.distances.search import Search, check_shortlist
from owbench.parameters import Count, check_count
from owbench.registry import register
from owbench.sequences import Sequences, SequencesLike

# A run also reports the accuracy with these numbers of neighbours, as far as it has found them.
REPORTED_NEIGHBORS = (1, 3, 5, 15)
# A distance may be this far below 0 through rounding, as a share of the farthest neighbour's or of 1.
NEGATIVE_TOLERANCE = 1e-6

# Each classifier's index of its training sequences. It is kept here so that it is never saved or copied.
_searches: WeakKeyDictionary["KNN", Search] = WeakKeyDictionary()


@register("classifier", "knn", takes="sequences", uses="distance")
class KNN(ScoringClassifier, DistanceClassifier):
    """The majority among the nearest training sequences.

    Of equally near sequences the earlier comes first, and a tied vote goes to the lowest class.
    The neighbours are those of `Distance.nearest`, which skips most of the work for distant sequences.
    The scores and probabilities are the shares of the votes, which are not calibrated; see `Calibrated`.

    Parameters
    ----------
    distance : Distance, str, callable or None, default=None
        A distance, its name such as "dtw", or a function of two `(frames, features)` arrays. It is called
        as `distance(new, training)`. None is `OPW()`.
    n_neighbors : int, default=1
        The number of neighbours that vote.
    weights : {"uniform", "distance"}, default="uniform"
        With "distance", a vote counts as 1 / distance. If some neighbours are at distance 0, only they vote.
    shortlist : int or None, default=None
        If given, a new sequence is compared with only this many training sequences: those whose coarse shape
        is most similar. That is much faster, but it can miss a neighbour. None is exact.
    class_weight : "balanced", dict or None, default=None
        "balanced" favours rare classes, so that each class counts equally; see `Balanced`.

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
    >>> KNN("dtw").fit([[0, 1, 2], [2, 1, 0]], ["up", "down"]).predict([[0, 0, 1, 3]]).tolist()
    ['up']
    """

    tuning_grid: ClassVar[dict[str, list[Any]]] = {"n_neighbors": [1, 3, 5]}
    ranks_training: ClassVar[bool] = True

    def __init__(
        self,
        distance: DistanceLike = None,
        *,
        n_neighbors: Count = 1,
        weights: Literal["uniform", "distance"] = "uniform",
        shortlist: Count | None = None,
        class_weight: ClassWeight = None,
    ) -> None:
        self.distance = distance
        self.n_neighbors = n_neighbors
        self.weights = weights
        self.shortlist = shortlist
        self.class_weight = class_weight

    def fit(self, X: SequencesLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit the distance, and store the training sequences.

        Parameters
        ----------
        X : list of array-like of shape (n_frames, n_features), or a 3-D array
            The training sequences.
        y : array-like of shape (n_sequences,)
            Their labels.
        groups : array-like of shape (n_sequences,), optional
            The subject or recording of each sequence. `class_weight` holds out whole groups.

        Returns
        -------
        self
        """
        self.check_parameters()
        sequences, self.codes_ = self._fit_distance(X, y)
        self.frames_, self.offsets_ = sequences.frames, sequences.offsets
        self._check_neighbors(self.n_neighbors)
        if self.shortlist is not None and self.shortlist < len(sequences):
            self._search().build()
        return self._weigh_classes(sequences, y, groups)

    def kneighbors(
        self, X: SequencesLike | None = None, n_neighbors: int | None = None, return_distance: bool = True
    ) -> Any:
        """Find each sequence's nearest training sequences, nearest first.

        Parameters
        ----------
        X : list of array-like of shape (n_frames, n_features), or a 3-D array, optional
            The new sequences. The default is the training sequences, and none is then its own neighbour.
        n_neighbors : int, optional
            How many to find. The default is the classifier's own number.
        return_distance : bool, default=True
            Whether to return the distances as well as the indices.

        Returns
        -------
        distances : ndarray of shape (n_sequences, n_neighbors)
            The distances to them, if `return_distance` is true.
        indices : ndarray of shape (n_sequences, n_neighbors)
            Their positions in the training set.
        """
        check_is_fitted(self)
        count = self._check_neighbors(self.n_neighbors if n_neighbors is None else n_neighbors, X is None)
        if X is None:
            found = self._search().nearest(
                self._references(), count + 1, self.shortlist and self.shortlist + 1
            )
            # A sequence need not be nearest to itself, as under OPW. Its furthest neighbour is then dropped.
            others = np.argsort(found[1] == np.arange(len(self.codes_))[:, None], axis=1, kind="stable")
            found = np.take_along_axis(found[0], others, 1), np.take_along_axis(found[1], others, 1)
        else:
            known = notes(self, X)
            if "neighbors" not in known or known["neighbors"][0].shape[1] < count:
                known["neighbors"] = self._nearest(self._check_new(X), count)
            found = known["neighbors"]
        distances, indices = (values[:, :count].copy() for values in found)
        return (distances, indices) if return_distance else indices

    def predict(self, X: SequencesLike) -> np.ndarray:
        """Predict the class with the highest probability, which is the one with the most votes.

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

    def class_scores(self, X: SequencesLike) -> np.ndarray:
        """Give each class's share of the votes.

        Parameters
        ----------
        X : list of array-like of shape (n_frames, n_features), or a 3-D array
            The new sequences.

        Returns
        -------
        ndarray of shape (n_sequences, n_classes)
            The shares, in the order of `classes_`.
        """
        return self._vote_shares(self.rank(X), self.n_neighbors)

    def rank(self, X: SequencesLike, parts: Collection[str] = ()) -> Ranking:
        """Order the training sequences by their distance from each new sequence.

        Parameters
        ----------
        X : list of array-like of shape (n_frames, n_features), or a 3-D array
            The new sequences.
        parts : collection of str, default=()
            Without any, only the neighbours that vote are found. "neighbors" asks for at least ten, and
            "ranking" also for the average precisions, which need all the distances.

        Returns
        -------
        Ranking
            The neighbours of `kneighbors`.
        """
        check_is_fitted(self)
        wanted, whole, exact = neighbourhood_size(self.codes_) if "neighbors" in parts else 1, None, None
        if "ranking" in parts:
            whole = self._rank_all(self._check_new(X), self.n_neighbors)
            wanted = max(REPORTED_NEIGHBORS)
            if self.shortlist is None and self._search().follows_pairwise:
                wanted, exact = KEPT_NEIGHBORS, whole.indices
                notes(self, X)["neighbors"] = whole.distances, whole.indices
        count = max(self.n_neighbors, min(wanted, len(self.codes_), self.shortlist or wanted))
        distances, indices = self.kneighbors(X, count)
        # A subclass may choose its neighbours otherwise, and the matrix then does not describe it.
        is_described = exact is None or np.array_equal(indices, exact)
        return Ranking(
            distances, indices, self.codes_[indices], whole.precisions if whole and is_described else None
        )

    def predict_by_k(self, ranking: Ranking) -> dict[int, np.ndarray]:
        """Count the votes of 1, 3, 5 and 15 neighbours, as far as a ranking holds them.

        Parameters
        ----------
        ranking : Ranking
            A result of `rank`.

        Returns
        -------
        dict of int to ndarray
            The predictions for each number of neighbours, without class weights.
        """
        counts = [k for k in REPORTED_NEIGHBORS if k <= ranking.indices.shape[1]]
        return {k: self.classes_[self._vote_shares(ranking, k).argmax(axis=1)] for k in counts}

    def _probabilities(self, scores: np.ndarray) -> np.ndarray:
        return scores

    def _search(self) -> Search:
        search, references = _searches.get(self), self._references()
        if search is None or not search.serves(self.distance_, references):
            search = _searches[self] = self.distance_.search(references)
        return search

    def _nearest(self, queries: Sequences, count: int) -> tuple[np.ndarray, np.ndarray]:
        search = self._search()
        if search.is_exhaustive and self.shortlist is None and is_sharing():
            # This search would compute every distance, so the MAP and the sweep's other runs can have them.
            whole = self._rank_all(queries, count)
            return whole.distances, whole.indices
        return search.nearest(queries, count, self.shortlist)

    def _rank_all(self, queries: Sequences, count: int) -> Ranking:
        references, n_kept = self._references(), max(count, KEPT_NEIGHBORS)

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

    def _check_neighbors(self, n_neighbors: int, without_self: bool = False) -> int:
        self.check_parameters()
        if check_count("n_neighbors", n_neighbors) > (available := len(self.codes_) - without_self):
            others = "other " * without_self
            raise ValueError(
                f"n_neighbors={n_neighbors} is more than the {available} {others}training sequences."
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
