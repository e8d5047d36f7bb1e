"""The base class of encoders."""

from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from owbench.base import SequenceTransformer
from owbench.encoders.limits import REDUCE_FIRST, check_values
from owbench.progress import progress
from owbench.sequences import Sequences


class Encoder(SequenceTransformer):
    """The base class of transformers that turn each sequence into one vector.

    A subclass defines `transform_one`, which returns a vector whose size does not depend on the sequence's
    length, and `learn` if it has state. `transform` returns the vectors as the rows of a 2-D array, and
    refuses to return more than 2 GiB at once.

    Attributes
    ----------
    n_features_in_ : int
        The number of features seen in `fit`.

    Examples
    --------
    >>> from owbench.encoders import Encoder
    >>> class Range(Encoder):
    ...     def transform_one(self, x):
    ...         return x.max(axis=0) - x.min(axis=0)
    >>> Range().transform([[1, 4, 2], [0, 5]]).tolist()
    [[3.0], [5.0]]
    """

    uses_labels = False
    # How to get shorter vectors.
    _remedy: ClassVar[str] = REDUCE_FIRST

    def transform_all(self, X: Sequences) -> np.ndarray:
        """Encode checked sequences.

        Parameters
        ----------
        X : Sequences
            The sequences, as `check_sequences` returns them.

        Returns
        -------
        ndarray of shape (n_sequences, n_values)
            A vector for each sequence.
        """
        self._check_features(X.n_features)
        vectors = np.empty((0, 0))
        with progress(len(X), "Encoding", "sequences") as advance:
            for index, x in enumerate(X):
                vector = np.ravel(self.transform_one(x))
                if index == 0:
                    vectors = self._allocate(len(X), len(vector))
                if len(vector) != vectors.shape[1]:
                    raise ValueError(
                        f"{type(self).__name__} gave {len(vector)} values for sequence {index} and "
                        f"{vectors.shape[1]} for sequence 0. An encoder's size must not depend on the length."
                    )
                vectors[index] = vector
                advance(1)
        return vectors

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> np.ndarray:
        """Name the output columns, as `set_output(transform="pandas")` needs.

        Parameters
        ----------
        input_features : array-like of str, optional
            The names of the input features. They are not used, because a value may depend on all of them.

        Returns
        -------
        ndarray of str
            The class's name in lower case, followed by each column's number.
        """
        check_is_fitted(self, "n_features_in_")
        example = np.random.default_rng(0).uniform(1, 2, (32, self.n_features_in_))
        size = self.transform_all(Sequences.pack([example])).shape[1]
        return np.array([f"{type(self).__name__.lower()}{index}" for index in range(size)], dtype=object)

    def _check_features(self, n_features: int) -> None:
        """Raise a ValueError if even one sequence with this many features is too large to encode."""

    def _allocate(self, n_sequences: int, size: int) -> np.ndarray:
        what = f"{type(self).__name__}'s {size:,} values for each of {n_sequences:,} sequences"
        check_values(n_sequences * size, what, self._remedy)
        return np.empty((n_sequences, size))
