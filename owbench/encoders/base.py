"""The base of encoders."""

import numpy as np

from owbench.base import SequenceTransformer
from owbench.progress import progress
from owbench.sequences import Sequences


class Encoder(SequenceTransformer):
    """Maps sequences to one 2-D array. A subclass's `transform_one` returns a vector of a fixed size."""

    def transform_all(self, X: Sequences) -> np.ndarray:
        vectors = np.empty(0)
        with progress(len(X), "Encoding", "sequences") as advance:
            for index, x in enumerate(X):
                vector = np.ravel(self.transform_one(x))
                if index == 0:
                    vectors = np.empty((len(X), len(vector)))
                if len(vector) != len(vectors[0]):
                    raise ValueError(
                        f"{type(self).__name__} gave {len(vector)} values for sequence {index} and "
                        f"{len(vectors[0])} for sequence 0. An encoder's size must not depend on the length."
                    )
                vectors[index] = vector
                advance(1)
        return vectors
