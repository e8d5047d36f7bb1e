"""A classifier of whole sequences: declare `takes="sequences"`. Try `owbench classifier=frame_gaussians`."""

from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from owbench import register
from owbench.base import SequenceEstimator
from owbench.classifiers import ScoringClassifier
from owbench.parameters import Count
from owbench.sequences import SequencesLike, check_labels, check_sequences


@register("classifier", "frame_gaussians", takes="sequences")
class FrameGaussians(ScoringClassifier, SequenceEstimator):
    """A diagonal Gaussian over the frames of each class, in each of a few equal stretches of time.

    Parameters
    ----------
    n_stretches : int
        The number of stretches. 1 ignores order.
    """

    tuning_grid: ClassVar = {"n_stretches": [1, 3, 6]}

    def __init__(self, *, n_stretches: Count = 3) -> None:
        self.n_stretches = n_stretches

    def fit(self, X: SequencesLike, y: ArrayLike) -> Self:
        self.check_parameters()
        sequences = check_sequences(X)
        self.classes_, codes = check_labels(y, len(sequences))
        self._record_input(sequences)
        shape = (len(self.classes_), self.n_stretches, sequences.n_features)
        cells = codes.repeat(sequences.lengths), np.concatenate([self._stretches(x) for x in sequences])
        # Each cell starts from one frame with the overall mean and variance, so that none is empty.
        centre, spread = sequences.frames.mean(axis=0), sequences.frames.var(axis=0)
        counts, sums, squares = np.ones(shape), np.zeros(shape), np.zeros(shape) + np.where(spread, spread, 1)
        np.add.at(counts, cells, 1)
        np.add.at(sums, cells, sequences.frames - centre)
        self.means_ = centre + sums / counts
        np.add.at(squares, cells, (sequences.frames - self.means_[cells]) ** 2)
        self.variances_ = squares / counts
        return self

    def class_scores(self, X: SequencesLike) -> np.ndarray:
        """Return each class's mean log-likelihood of a frame, for each sequence."""
        scores = []
        for x in self._check_new(X):
            means, variances = (values[:, self._stretches(x)] for values in (self.means_, self.variances_))
            scores.append(-0.5 * ((x - means) ** 2 / variances + np.log(variances)).sum(axis=2).mean(axis=1))
        return np.array(scores)

    def _stretches(self, x: np.ndarray) -> np.ndarray:
        return np.arange(len(x)) * self.n_stretches // len(x)
