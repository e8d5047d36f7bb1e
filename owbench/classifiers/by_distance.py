"""The base class of classifiers that compare sequences with references of their own."""

from collections.abc import Callable
from typing import Any, ClassVar, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from owbench.base import SequenceEstimator
from owbench.classifiers.base import Classifier
from owbench.classifiers.classification import Classification
from owbench.distances import OPW, Alignment, Distance, TransportDistance
from owbench.distances.search import BLOCK_ENTRIES, checked_matrix
from owbench.progress import progress
from owbench.sequences import Sequences, SequencesLike, check_labels, check_sequences

# Each plan is solved anew, so the marginal error is measured on a sample of the test sequences.
MARGINAL_SAMPLE_SIZE = 50

Outcome = TypeVar("Outcome")


class DistanceClassifier(Classifier, SequenceEstimator):
    """A classifier that holds a fitted copy of its distance, and its references as packed frames."""

    distance: Distance | None
    frames_: np.ndarray
    offsets_: np.ndarray
    _default_parts: ClassVar[dict[str, Callable[[], Any]]] = {"distance": OPW}

    def _references(self) -> Sequences:
        return Sequences(self.frames_, self.offsets_)

    def _align(self, x: np.ndarray, reference: int) -> Alignment:
        return self.distance_.align(x, self._references()[reference])

    def _nearest_references(self, record: Classification) -> np.ndarray | None:
        """Return the reference that decided each prediction, or None if no single one did."""
        return None if record.ranking is None else record.ranking.indices[:, 0]

    def _marginal_error(self, X: SequencesLike, record: Classification) -> float | None:
        """Average the marginal errors of the plans from evenly spaced queries to their nearest references."""
        nearest = self._nearest_references(record)
        if nearest is None or not isinstance(self.distance_, TransportDistance):
            return None
        queries = self._check_new(X)
        sample = np.linspace(0, len(queries) - 1, min(len(queries), MARGINAL_SAMPLE_SIZE)).astype(int)
        return float(np.mean(np.array([self._align(queries[i], nearest[i]).marginal_error for i in sample])))

    def _fit_distance(self, X: SequencesLike, y: ArrayLike) -> tuple[Sequences, np.ndarray]:
        """Fit the distance, and return the checked sequences and each one's index in `classes_`."""
        if not isinstance(self.distance, Distance | None):
            raise ValueError(f"distance must be a Distance, such as DTW(); got {self.distance!r}.")
        sequences = check_sequences(X)
        classes, codes = check_labels(y, len(sequences))
        distance = OPW() if self.distance is None else clone(self.distance)
        distance.fit(sequences, y)
        self.distance_, self.classes_ = distance, classes
        self._record_input(sequences)
        return sequences, codes

    def _map_distances(
        self, work: Callable[[np.ndarray, slice], Outcome], queries: Sequences, references: Sequences
    ) -> list[Outcome]:
        """Call `work(distances, rows)` on each block of rows of the matrix, which is never held whole."""
        step = max(1, BLOCK_ENTRIES // len(references))
        outcomes = []
        with progress(len(queries) * len(references), "Distances"):
            for start in range(0, len(queries), step):
                rows = slice(start, min(start + step, len(queries)))
                block = checked_matrix(self.distance_, queries[rows], references, start)
                outcomes.append(work(block, rows))
        return outcomes
