"""The nearest of one prototype per class."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from owbench.barycenters.order_preserving import barycenter
from owbench.classifiers.by_distance import DistanceClassifier
from owbench.distances import OPW, Alignment, Distance, TransportDistance
from owbench.parameters import check_choice, check_count
from owbench.progress import progress
from owbench.registry import register
from owbench.sequences import Sequences, SequencesLike


@register("classifier", "nearest_mean", takes="sequences", uses="distance")
class NearestMean(DistanceClassifier):
    """The class whose medoid, or barycenter, is nearest.

    Of equally near classes the lowest wins.

    Parameters
    ----------
    distance : Distance or None
        Called as `distance(new, prototype)`. None is OPW().
    prototype : "medoid" or "barycenter"
        The medoid is the member with the least summed distance from its classmates; of equals, the first.
        A transport distance finds its own barycenters and uses their weights. Any other distance is
        applied to the supports of OPW's.
    n_supports : int
        The frames of a barycenter.
    """

    def __init__(
        self, distance: Distance | None = None, prototype: str = "medoid", n_supports: int = 8
    ) -> None:
        self.distance = distance
        self.prototype = prototype
        self.n_supports = n_supports

    def fit(self, X: SequencesLike, y: ArrayLike) -> Self:
        check_choice("prototype", self.prototype, ("medoid", "barycenter"))
        check_count("n_supports", self.n_supports)
        sequences, codes = self._fit_distance(X, y)
        classes = [sequences.take(np.flatnonzero(codes == code)) for code in range(len(self.classes_))]
        self.weights_: np.ndarray | None = None
        if self.prototype == "medoid":
            with progress(sum(len(members) ** 2 for members in classes), "Medoids"):
                prototypes = [self._medoid(members) for members in classes]
        else:
            transport = (
                self.distance_ if isinstance(self.distance_, TransportDistance) else OPW().fit(sequences)
            )
            prototypes, weights = [], []
            for members in classes:
                mean = barycenter(members, transport, self.n_supports)
                prototypes.append(mean.supports)
                weights.append(mean.weights)
            self.weights_ = np.array(weights) if transport is self.distance_ else None
        packed = Sequences.pack(prototypes)
        self.frames_, self.offsets_ = packed.frames, packed.offsets
        return self

    @property
    def prototypes_(self) -> list[np.ndarray]:
        """Each class's medoid or barycenter, in the order of `classes_`."""
        return list(self._references())

    def class_distances(self, X: SequencesLike) -> np.ndarray:
        """The `(sequences, classes)` distances to the prototypes."""
        queries, prototypes = self._check_new(X), self._references()
        if self.weights_ is None:
            return np.concatenate(self._map_distances(lambda block, rows: block, queries, prototypes))
        distances = np.empty((len(queries), len(prototypes)))
        with progress(distances.size, "Distances") as advance:
            for row, x in zip(distances, queries, strict=True):
                row[:] = [self._align(x, code).value for code in range(len(prototypes))]
                advance(len(row))
        return distances

    def decision_function(self, X: SequencesLike) -> np.ndarray:
        """Negated distances; of two classes, how much nearer the second is, as in scikit-learn."""
        scores = -self.class_distances(X)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def predict(self, X: SequencesLike) -> np.ndarray:
        winners = self.class_distances(X).argmin(axis=1)
        return self.classes_[winners]

    def _align(self, x: np.ndarray, reference: int) -> Alignment:
        if self.weights_ is None:
            return super()._align(x, reference)
        assert isinstance(self.distance_, TransportDistance)
        return self.distance_.align(x, self._references()[reference], y_weights=self.weights_[reference])

    def _medoid(self, members: Sequences) -> np.ndarray:
        def sum_from_classmates(block: np.ndarray, rows: slice) -> np.ndarray:
            # A sequence's distance to itself need not be 0, and is left out.
            is_other = np.arange(len(members)) != np.arange(rows.start, rows.stop)[:, None]
            return np.sum(block * is_other, axis=0)

        return members[
            int(np.sum(self._map_distances(sum_from_classmates, members, members), axis=0).argmin())
        ]
