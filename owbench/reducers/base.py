"""What all reducers share: the output size, its limit, and truncating a fit to fewer directions."""

import copy
from typing import Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from owbench.base import SequenceTransformer
from owbench.parameters import check_count


class DimensionError(ValueError):
    """More dimensions were asked for than the reducer can give.

    Parameters
    ----------
    message : str
        The error's text.
    limit : int
        The largest number of dimensions that works. It is kept as the attribute `limit`.

    Examples
    --------
    >>> from owbench.reducers import PCA
    >>> try:
    ...     PCA(n_components=5).fit([[[0, 0], [1, 0], [0, 1]]])
    ... except DimensionError as error:
    ...     print(error.limit)
    2
    """

    def __init__(self, message: str, limit: int) -> None:
        super().__init__(message)
        self.limit = limit

    def __reduce__(self) -> tuple[type, tuple[str, int]]:
        return type(self), (str(self), self.limit)


def no_direction(reducer: str) -> DimensionError:
    """The error for training frames that do not vary."""
    return DimensionError(f"{reducer} finds no direction: the training frames are all equal.", 0)


class Reducer(SequenceTransformer):
    """The base of reducers, which map each frame to `n_components_` values.

    A subclass writes `learn` and `transform_one`. If it has a parameter `n_components`, a run sets that from
    `dim`, and None asks for every direction there is.

    Attributes
    ----------
    n_components_ : int
        The output size.
    n_features_in_ : int
        The number of features in a frame.

    Examples
    --------
    >>> class FirstFeatures(Reducer):
    ...     def __init__(self, n_components=None):
    ...         self.n_components = n_components
    ...     def learn(self, X, y):
    ...         self.n_components_ = self.output_size(X.n_features, "the number of features")
    ...     def transform_one(self, x):
    ...         return x[:, : self.n_components_]
    >>> FirstFeatures(1).fit_transform([[[1, 2], [3, 4]]])[0].tolist()
    [[1.0], [3.0]]
    """

    n_components: int | None
    n_components_: int

    @property
    def is_nested(self) -> bool:
        """Whether the first n directions of a larger fit equal a fit at n, so that `truncated` works."""
        return False

    def truncated(self, n_components: int) -> Self:
        """Keep only the leading directions of a fit, without fitting again. This needs `is_nested`.

        Parameters
        ----------
        n_components : int
            The new output size.

        Returns
        -------
        Reducer
            A fitted copy, which equals a fit at that size.
        """
        check_is_fitted(self)
        if not self.is_nested:
            raise ValueError(f"{type(self).__name__}'s directions depend on their number: fit it again.")
        smaller = copy.copy(self)
        smaller.n_components = check_count("n_components", n_components)
        reason = "every direction that it finds" if self.n_components is None else "the size of this fit"
        smaller._keep_leading(smaller.output_size(self.n_components_, reason))
        return smaller

    def check_parameters(self) -> None:
        """Raise ValueError if a parameter is not valid."""
        super().check_parameters()
        if getattr(self, "n_components", None) is not None:
            check_count("n_components", self.n_components)

    def output_size(self, limit: int, reason: str) -> int:
        """Check `n_components` against the most that the data allow.

        Parameters
        ----------
        limit : int
            The largest possible output size.
        reason : str
            Why there can be no more, for the error message.

        Returns
        -------
        int
            `n_components`, or `limit` if that is None.

        Raises
        ------
        DimensionError
            If `n_components` is above the limit, or if the limit is 0.
        """
        name = type(self).__name__
        if limit == 0:
            raise no_direction(name)
        if self.n_components is not None and self.n_components > limit:
            raise DimensionError(
                f"n_components={self.n_components} is too many: {name} gives at most {limit} here "
                f"({reason}). Ask for {limit} or fewer.",
                limit,
            )
        return limit if self.n_components is None else int(self.n_components)

    def _keep_leading(self, n_components: int) -> None:
        raise NotImplementedError


class LinearReducer(Reducer):
    """The base of reducers that map a frame x to `components_ @ (x - mean_)`.

    A subclass writes only `learn`, which ends by calling `set_projection`.

    Attributes
    ----------
    mean_ : ndarray of shape (n_features,)
        The mean training frame.
    components_ : ndarray of shape (n_components, n_features)
        The directions, best first.
    eigenvalues_ : ndarray of shape (n_components,)
        The merit of each direction.
    n_components_ : int
        The output size.
    n_features_in_ : int
        The number of features in a frame.

    Examples
    --------
    >>> class MostVariable(LinearReducer):
    ...     def __init__(self, n_components=None):
    ...         self.n_components = n_components
    ...     def learn(self, X, y):
    ...         variances = X.frames.var(axis=0)
    ...         order = np.argsort(-variances)
    ...         self.set_projection(X.frames.mean(axis=0), np.eye(X.n_features)[order], variances[order])
    >>> MostVariable(1).fit_transform([[[1, 0], [2, 8]]])[0].tolist()
    [[-4.0], [4.0]]
    """

    @property
    def is_nested(self) -> bool:
        """Whether `truncated` works. Override this if the directions depend on `n_components`."""
        return True

    def set_projection(
        self,
        mean: np.ndarray,
        directions: np.ndarray,
        eigenvalues: np.ndarray,
        reason: str = "the rank of the frames",
    ) -> None:
        """Store the projection, keeping its leading `n_components` directions.

        Parameters
        ----------
        mean : ndarray of shape (n_features,)
            It is subtracted from each frame.
        directions : ndarray of shape (n_directions, n_features)
            All the directions, best first.
        eigenvalues : ndarray of shape (n_directions,)
            The merit of each.
        reason : str, default="the rank of the frames"
            Why there are no more directions, for the error message.

        Raises
        ------
        DimensionError
            If there are fewer directions than `n_components`.
        """
        n_components = self.output_size(len(directions), reason)
        self.mean_, self.components_, self.eigenvalues_ = mean, directions, eigenvalues
        self._keep_leading(n_components)

    def transform_one(self, x: np.ndarray) -> np.ndarray:
        """Project the frames of one sequence.

        Parameters
        ----------
        x : ndarray of shape (n_frames, n_features)
            A checked sequence.

        Returns
        -------
        ndarray of shape (n_frames, n_components)
            The same frames in the reduced space.
        """
        return (x - self.mean_) @ self.components_.T

    def _keep_leading(self, n_components: int) -> None:
        self.n_components_ = n_components
        self.components_ = self.components_[:n_components].copy(order="C")
        self.eigenvalues_ = self.eigenvalues_[:n_components].copy()
