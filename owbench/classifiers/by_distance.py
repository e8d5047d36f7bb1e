"""The base class of classifiers that compare sequences with references of their own."""

from collections.abc import Callable
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from owbench.base import SequenceEstimator
from owbench.classifiers.base import Classifier
from owbench.classifiers.classification import Classification
from owbench.distances import Alignment, Distance
from owbench.distances.function import as_distance
from owbench.distances.search import BLOCK_ENTRIES, checked_matrix
from owbench.progress import progress
from owbench.sequences import Sequences, SequencesLike, check_labels, check_sequences

# Each plan is solved anew, so the marginal error is measured on a sample of the test sequences.
MARGINAL_SAMPLE_SIZE = 50

Outcome = TypeVar("Outcome")
DistanceLike = Distance | str | Callable[[np.ndarray, np.ndarray], float] | None


class DistanceClassifier(Classifier, SequenceEstimator):
    """A classifier that holds a fitted copy of its distance, and its references as packed frames."""

    distance: DistanceLike
    frames_: np.ndarray
    offsets_: np.ndarray

    def set_params(self, **params: Any) -> Self:
        """Set parameters, including those of the distance.

        Parameters
        ----------
        **params
            The new values. A name such as ``distance__sigma`` also works while `distance` is None or a name.

        Returns
        -------
        self
        """
        if any(key.startswith("distance__") for key in params):
            distance = params.get("distance", self.distance)
            params["distance"] = as_distance(distance) if isinstance(distance, str | None) else distance
        return super().set_params(**params)

    def _references(self) -> Sequences:
        return Sequences(self.frames_, self.offsets_)

    def _align(self, x: np.ndarray, reference: int) -> Alignment:
        return self.distance_.align(x, self._references()[reference])

    def _nearest_references(self, record: Classification) -> np.ndarray | None:
        """Return the reference that decided each prediction, or None if no single one did."""
        return None if record.ranking is None else record.ranking.indices[:, 0]

    def marginal_error(self, X: SequencesLike, record: Classification) -> float | None:
        """Measure how far a transport distance's plans are from their marginals.

        Parameters
        ----------
        X : list of array-like of shape (n_frames, n_features), or a 3-D array
            New sequences, of which up to 50 evenly spaced ones are used.
        record : Classification
            What this classifier said about them.

        Returns
        -------
        float or None
            The mean L1 error of the plans to their nearest references, or None for other distances.
        """
        nearest = self._nearest_references(record)
        if nearest is None or not self.distance_.has_marginals:
            return None
        queries = self._check_new(X)
        sample = np.linspace(0, len(queries) - 1, min(len(queries), MARGINAL_SAMPLE_SIZE)).astype(int)
        errors = [self._align(queries[row], nearest[row]).marginal_error for row in sample]
        return None if None in errors else float(np.mean(np.array(errors)))

    def _fit_distance(self, X: SequencesLike, y: ArrayLike) -> tuple[Sequences, np.ndarray]:
        """Fit the distance, and return the checked sequences and each one's index in `classes_`."""
        sequences = check_sequences(X)
        classes, codes = check_labels(y, len(sequences))
        distance = as_distance(self.distance)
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
