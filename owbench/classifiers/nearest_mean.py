"""The nearest of one prototype per class."""

from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax

from owbench.barycenters.mean import average, check_averaging
from owbench.classifiers.base import ClassWeight, ScoringClassifier
from owbench.classifiers.by_distance import DistanceClassifier, DistanceLike
from owbench.classifiers.classification import Classification
from owbench.distances import Alignment, TransportDistance
from owbench.parameters import Count
from owbench.progress import progress
from owbench.registry import register
from owbench.sequences import Sequences, SequencesLike


@register("classifier", "nearest_mean", takes="sequences", uses="distance")
class NearestMean(ScoringClassifier, DistanceClassifier):
    """The class whose medoid, or barycenter, is nearest.

    A class's score is minus its distance. Of equally near classes, the lowest wins.

    Parameters
    ----------
    distance : Distance, str, callable or None
        Called as `distance(new, prototype)`. None is OPW().
    prototype : "medoid" or "barycenter"
        The medoid is the first member with the smallest summed distance from the rest of its class.
        The barycenter is the distance's own average, as in `Barycenter`, and needs a distance that aligns.
    n_supports : int or None
        The number of frames in a barycenter. None is 8 under a transport distance, and otherwise the median
        length in the class.
    class_weight : "balanced" or None
        Whether to favour rare classes, as `Balanced` describes.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted labels.
    distance_ : Distance
        A copy of `distance`, fitted on the training sequences.
    prototypes_ : list of ndarray
        Each class's medoid or barycenter.
    weights_ : ndarray of shape (n_classes, n_supports) or None
        The weights of the barycenters' frames, if a transport distance found them.

    References
    ----------
    Su and Hua, "Order-preserving Optimal Transport for Distances between Sequences", TPAMI 2018.

    Examples
    --------
    >>> from owbench.distances import DTW
    >>> X, y = [[0, 1], [0, 2], [0, 4], [9, 9]], ["low", "low", "low", "high"]
    >>> model = NearestMean(DTW()).fit(X, y)
    >>> model.prototypes_[1].ravel(), model.predict([[1, 1, 2]]).tolist()
    (array([0., 2.]), ['low'])
    """

    # As in the OPW paper, each class ranks by its own distance, even where there are only two.
    has_separate_scores = True

    def __init__(
        self,
        distance: DistanceLike = None,
        *,
        prototype: Literal["medoid", "barycenter"] = "medoid",
        n_supports: Count | None = None,
        class_weight: ClassWeight = None,
    ) -> None:
        self.distance = distance
        self.prototype = prototype
        self.n_supports = n_supports
        self.class_weight = class_weight

    def fit(self, X: SequencesLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit the distance, and find each class's prototype.

        Parameters
        ----------
        X : list of array-like of shape (n_frames, n_features), or a 3-D array
            The training sequences.
        y : array-like of shape (n_sequences,)
            Their labels.
        groups : array-like of shape (n_sequences,), optional
            Sequences of one group are held out together while class weights are learned.

        Returns
        -------
        self
        """
        self.check_parameters()
        sequences, codes = self._fit_distance(X, y)
        classes = [sequences.take(np.flatnonzero(codes == code)) for code in range(len(self.classes_))]
        self.weights_: np.ndarray | None = None
        if self.prototype == "medoid":
            with progress(sum(len(members) ** 2 for members in classes), "Medoids"):
                prototypes = [self._medoid(members) for members in classes]
        else:
            check_averaging(self.distance_)
            means = [
                average(members, self.distance_, self.n_supports, np.full(len(members), 1 / len(members)))
                for members in classes
            ]
            prototypes = [supports for supports, _ in means]
            if self.distance_.has_log_kernel:
                self.weights_ = np.array([weights for _, weights in means])
        packed = Sequences.pack(prototypes)
        self.frames_, self.offsets_ = packed.frames, packed.offsets
        return self._weigh_classes(X, y, groups)

    @property
    def prototypes_(self) -> list[np.ndarray]:
        """Each class's medoid or barycenter, in the order of `classes_`."""
        return list(self._references())

    def class_distances(self, X: SequencesLike) -> np.ndarray:
        """Compute the distances to the prototypes.

        Parameters
        ----------
        X : list of array-like of shape (n_frames, n_features), or a 3-D array
            The new sequences.

        Returns
        -------
        ndarray of shape (n_sequences, n_classes)
            The distances, in the order of `classes_`.
        """
        queries, prototypes = self._check_new(X), self._references()
        if self.weights_ is None:
            return np.concatenate(self._map_distances(lambda block, rows: block, queries, prototypes))
        distances = np.empty((len(queries), len(prototypes)))
        with progress(distances.size, "Distances") as advance:
            for row, x in zip(distances, queries, strict=True):
                row[:] = [self._align(x, code).value for code in range(len(prototypes))]
                advance(len(row))
        return distances

    def class_scores(self, X: SequencesLike) -> np.ndarray:
        """Score each class by minus the distance to its prototype.

        Parameters
        ----------
        X : list of array-like of shape (n_frames, n_features), or a 3-D array
            The new sequences.

        Returns
        -------
        ndarray of shape (n_sequences, n_classes)
            The scores, in the order of `classes_`.
        """
        return -self.class_distances(X)

    def _probabilities(self, scores: np.ndarray) -> np.ndarray:
        return relative_softmax(scores)

    def _nearest_references(self, record: Classification) -> np.ndarray:
        return record.codes(record.labels)

    def _align(self, x: np.ndarray, reference: int) -> Alignment:
        if self.weights_ is None:
            return super()._align(x, reference)
        assert isinstance(self.distance_, TransportDistance)
        return self.distance_.align(x, self._references()[reference], y_weights=self.weights_[reference])

    def _medoid(self, members: Sequences) -> np.ndarray:
        def sum_from_others(block: np.ndarray, rows: slice) -> np.ndarray:
            # A sequence's distance to itself need not be 0, and is left out.
            is_other = np.arange(len(members)) != np.arange(rows.start, rows.stop)[:, None]
            return np.sum(block * is_other, axis=0)

        return members[int(np.sum(self._map_distances(sum_from_others, members, members), axis=0).argmin())]


def relative_softmax(scores: np.ndarray) -> np.ndarray:
    """Turn negated distances into shares. Gaps are measured against the nearest, in any units."""
    best = scores.max(axis=1, keepdims=True)
    with np.errstate(over="ignore"):
        return softmax((scores - best) / np.maximum(np.abs(best), np.finfo(float).tiny), axis=1)
