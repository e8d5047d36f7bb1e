"""The base of feature steps, reducers and encoders: input is checked here, once."""

from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from owbench.sequences import Sequences, SequencesLike, check_sequences

__all__ = ["SequenceTransformer"]


class SequenceEstimator(BaseEstimator):
    """An estimator whose samples are sequences."""

    tuning_grid: ClassVar[dict[str, list[Any]]] = {}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.three_d_array = True
        return tags

    def _check_new(self, X: SequencesLike) -> Sequences:
        """`X`, checked against what `fit` saw."""
        check_is_fitted(self)
        return check_sequences(X, n_features=getattr(self, "n_features_in_", None))


class SequenceTransformer(TransformerMixin, SequenceEstimator):
    """Maps sequences to sequences. A subclass writes `transform_one`, and `learn` if it has state.

    Both get checked float64 arrays, which they must not change. A step without `learn` needs no `fit`.
    """

    def check_parameters(self) -> None:
        """Raise ValueError for a bad parameter. Runs before `learn` and before each `transform`."""

    def learn(self, X: Sequences, y: ArrayLike | None) -> None:
        """Set attributes ending in `_` from the training sequences and their labels."""

    def transform_one(self, x: np.ndarray) -> np.ndarray:
        """The result for one `(frames, features)` sequence."""
        raise NotImplementedError(f"{type(self).__name__} must define transform_one(self, x).")

    def transform_all(self, X: Sequences) -> Any:
        """The result for every sequence. Override it where working on all at once is faster."""
        return [self.transform_one(x) for x in X]

    def fit(self, X: SequencesLike, y: ArrayLike | None = None) -> Self:
        self.check_parameters()
        sequences = check_sequences(X)
        self.learn(sequences, y)
        self.n_features_in_ = sequences.n_features
        return self

    def transform(self, X: SequencesLike) -> Any:
        self.check_parameters()
        return self.transform_all(self._check_new(X))

    def fit_transform(self, X: SequencesLike, y: ArrayLike | None = None, **fit_params: Any) -> Any:
        sequences = check_sequences(X)
        return self.fit(sequences, y, **fit_params).transform(sequences)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        own, base = type(self), SequenceTransformer
        # Without this, a Pipeline that ends in a stateless step counts as unfitted.
        tags.requires_fit = own.learn is not base.learn or own.fit is not base.fit
        return tags
