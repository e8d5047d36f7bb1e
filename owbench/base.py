"""The base classes of estimators that take sequences. They check the input, so subclasses need not."""

from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from owbench.parameters import check_constraints
from owbench.sequences import Sequences, SequencesLike, check_sequences

__all__ = ["SequenceTransformer"]


class SequenceEstimator(BaseEstimator):
    """An estimator whose samples are sequences.

    Attributes
    ----------
    tuning_grid : dict
        The values that ``tune=true`` tries for each parameter.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of str
        The column names seen in `fit`. It exists only if the sequences were DataFrames. Later
        DataFrames are matched to it by name.

    Examples
    --------
    >>> from owbench.classifiers import KNN
    >>> KNN().set_params(distance__sigma=2)
    KNN(distance=OPW(sigma=2))
    """

    tuning_grid: ClassVar[dict[str, list[Any]]] = {}
    # For each parameter whose value None stands for an estimator, a function that makes that estimator.
    _default_parts: ClassVar[dict[str, Callable[[], Any]]] = {}

    def check_parameters(self) -> None:
        """Check the parameters against the constraints in the constructor's annotations.

        This runs before the estimator is fitted or used. Extend it for rules that relate two parameters.

        Raises
        ------
        ValueError
            If a parameter is invalid.
        """
        check_constraints(self)

    def set_params(self, **params: Any) -> Self:
        """Set parameters, including those of nested estimators.

        Parameters
        ----------
        **params
            The new values. A name such as ``distance__sigma`` also works while `distance` is None,
            and then changes the default distance.

        Returns
        -------
        self
        """
        for name, make in self._default_parts.items():
            is_addressed = any(key.startswith(f"{name}__") for key in params)
            if is_addressed and params.get(name, getattr(self, name, None)) is None:
                params[name] = make()
        return super().set_params(**params)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.three_d_array = True
        return tags

    def _record_input(self, sequences: Sequences) -> None:
        """Remember the number and the names of the features that `fit` was given."""
        self.n_features_in_ = sequences.n_features
        if sequences.names is None:
            self.__dict__.pop("feature_names_in_", None)
        else:
            self.feature_names_in_ = np.array(sequences.names, dtype=object)

    def _check_new(self, X: SequencesLike) -> Sequences:
        """Check `X` against what `fit` saw, and put named columns in that order."""
        check_is_fitted(self)
        return check_sequences(
            X,
            n_features=getattr(self, "n_features_in_", None),
            feature_names=getattr(self, "feature_names_in_", None),
        )


class SequenceTransformer(TransformerMixin, SequenceEstimator):
    """The base class of feature steps, reducers and encoders.

    A subclass defines `transform_one`, and also `learn` if it has something to learn. Both get checked
    float64 arrays, which they must not change. A step without `learn` works without `fit`.

    Attributes
    ----------
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of str
        The column names seen in `fit`, if the sequences were DataFrames.
    uses_labels : bool
        Whether `fit` may read the labels. A step that never does declares False, which saves a
        classifier that calibrates itself from being calibrated again.

    Examples
    --------
    >>> class Reverse(SequenceTransformer):
    ...     def transform_one(self, x):
    ...         return x[::-1]
    >>> Reverse().transform([[1, 2, 3]])[0].ravel()
    array([3., 2., 1.])
    """

    uses_labels: ClassVar[bool] = True

    def learn(self, X: Sequences, y: ArrayLike | None) -> None:
        """Set the fitted attributes, whose names end in an underscore. `fit` calls this.

        Parameters
        ----------
        X : Sequences
            The checked training sequences.
        y : array-like of shape (n_sequences,) or None
            Their labels.
        """

    def transform_one(self, x: np.ndarray) -> np.ndarray:
        """Transform one checked sequence. `transform` calls this.

        Parameters
        ----------
        x : ndarray of shape (n_frames, n_features)
            The sequence.

        Returns
        -------
        ndarray
            A sequence, or a vector if this is an encoder.
        """
        raise NotImplementedError(f"{type(self).__name__} must define transform_one(self, x).")

    def transform_all(self, X: Sequences) -> Any:
        """Transform checked sequences. Override this if it is faster to work on all of them at once.

        Parameters
        ----------
        X : Sequences
            The sequences.

        Returns
        -------
        list of ndarray, or ndarray
            The result of `transform_one` for each sequence.
        """
        return [self.transform_one(x) for x in X]

    def fit(self, X: SequencesLike, y: ArrayLike | None = None) -> Self:
        """Learn from training sequences.

        Parameters
        ----------
        X : list of array-like of shape (n_frames, n_features), or a 3-D array
            The training sequences. Their lengths may differ.
        y : array-like of shape (n_sequences,), optional
            A label for each sequence. Supervised steps, such as OWDA and LDA, need them.

        Returns
        -------
        self
            The fitted estimator. The class's docstring lists its fitted attributes.
        """
        self.check_parameters()
        sequences = check_sequences(X)
        self.learn(sequences, y)
        self._record_input(sequences)
        return self

    def transform(self, X: SequencesLike) -> Any:
        """Transform sequences.

        Parameters
        ----------
        X : list of array-like of shape (n_frames, n_features), or a 3-D array
            The sequences. DataFrames are matched by column name to those seen in `fit`.

        Returns
        -------
        list of ndarray, or ndarray of shape (n_sequences, n_outputs)
            Feature steps and reducers return a list of sequences. Encoders return a row for each sequence.
        """
        self.check_parameters()
        return self.transform_all(self._check_new(X))

    def fit_transform(self, X: SequencesLike, y: ArrayLike | None = None, **fit_params: Any) -> Any:
        """Learn from training sequences, and transform them.

        Parameters
        ----------
        X : list of array-like of shape (n_frames, n_features), or a 3-D array
            The training sequences.
        y : array-like of shape (n_sequences,), optional
            A label for each sequence.
        **fit_params
            Further arguments for `fit`.

        Returns
        -------
        list of ndarray, or ndarray of shape (n_sequences, n_outputs)
            The same as `transform`.
        """
        sequences = check_sequences(X)
        return self.fit(sequences, y, **fit_params).transform(sequences)

    def set_output(self, *, transform: str | None = None) -> Self:
        """Choose the container of an encoder's output.

        Sequences do not form one table, so feature steps and reducers always return a list of arrays.
        They accept this call because a Pipeline passes it to every step.

        Parameters
        ----------
        transform : {"default", "pandas", "polars"}, optional
            The container. None leaves the choice as it is.

        Returns
        -------
        self
        """
        return super().set_output(transform=transform) if hasattr(self, "get_feature_names_out") else self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        own, base = type(self), SequenceTransformer
        # Without this, a Pipeline that ends in a stateless step counts as unfitted.
        tags.requires_fit = own.learn is not base.learn or own.fit is not base.fit
        return tags
