"""Lets a scikit-learn transformer work on sequences."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.base import clone

from owbench.base import SequenceTransformer
from owbench.reducers.base import DimensionError
from owbench.sequences import Sequences


class FrameWise(SequenceTransformer):
    """A transformer of rows, fitted on all frames, each with its sequence's label."""

    def __init__(self, transformer: Any) -> None:
        self.transformer = transformer

    def learn(self, X: Sequences, y: ArrayLike | None) -> None:
        labels = None if y is None else np.repeat(np.asarray(y), X.lengths)
        try:
            self.transformer_ = clone(self.transformer).fit(X.frames.copy(), labels)
        except ValueError as error:
            wanted = getattr(self.transformer, "n_components", None)
            if isinstance(wanted, int) and wanted > X.n_features and "n_components" in str(error):
                raise DimensionError(str(error), X.n_features) from error
            raise

    def transform_all(self, X: Sequences) -> list[np.ndarray]:
        frames = self.transformer_.transform(X.frames.copy())  # `copy=False` transformers work in place
        return list(X.with_frames(frames.toarray() if issparse(frames) else frames))
