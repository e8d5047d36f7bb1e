"""The base of classifiers that compare sequences with references of their own."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from owbench.base import SequenceEstimator
from owbench.classifiers.base import Classifier
from owbench.distances import OPW, Alignment, Distance
from owbench.progress import progress
from owbench.sequences import Sequences, SequencesLike, check_labels, check_sequences

# Distances held at once: 32 MB, and a few times that while they are ranked.
BLOCK_ENTRIES = 2**22

Outcome = TypeVar("Outcome")


class DistanceClassifier(Classifier, SequenceEstimator):
    """Holds a fitted copy of its distance, and its references as packed frames."""

    distance: Distance | None
    frames_: np.ndarray
    offsets_: np.ndarray

    def _references(self) -> Sequences:
        return Sequences(self.frames_, self.offsets_)

    def _align(self, x: np.ndarray, reference: int) -> Alignment:
        return self.distance_.align(x, self._references()[reference])

    def _fit_distance(self, X: SequencesLike, y: ArrayLike) -> tuple[Sequences, np.ndarray]:
        """The checked sequences, and each one's index in `classes_`."""
        if not isinstance(self.distance, Distance | None):
            raise ValueError(f"distance must be a Distance, such as DTW(); got {self.distance!r}.")
        sequences = check_sequences(X)
        classes, codes = check_labels(y, len(sequences))
        distance = OPW() if self.distance is None else clone(self.distance)
        distance.fit(sequences, y)
        self.distance_, self.classes_, self.n_features_in_ = distance, classes, sequences.n_features
        return sequences, codes

    def _map_distances(
        self, work: Callable[[np.ndarray, slice], Outcome], queries: Sequences, references: Sequences
    ) -> list[Outcome]:
        """`work(distances, rows)` for each block of rows of the matrix, which is never held whole."""
        step = max(1, BLOCK_ENTRIES // len(references))
        outcomes = []
        with progress(len(queries) * len(references), "Distances"):
            for start in range(0, len(queries), step):
                rows = slice(start, min(start + step, len(queries)))
                block = np.asarray(self.distance_.pairwise(queries[rows], references), dtype=np.float64)
                _check_block(block, rows, len(references), type(self.distance_).__name__)
                outcomes.append(work(block, rows))
        return outcomes


def _check_block(block: np.ndarray, rows: slice, n_references: int, name: str) -> None:
    if block.shape != (expected := (rows.stop - rows.start, n_references)):
        raise ValueError(
            f"{name}.pairwise gave the shape {block.shape}; (queries, references) is {expected}."
        )
    if not np.isfinite(block).all():
        query, reference = np.argwhere(~np.isfinite(block))[0]
        value = block[query, reference]
        raise ValueError(
            f"{name} gave {'NaN' if np.isnan(value) else value} for query {rows.start + query} and "
            f"reference {reference}. Only finite distances are ranked."
        )
