"""What all reducers share: the output size, its limit, and cutting a fit down to fewer directions."""

import copy
from typing import Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from owbench.base import SequenceTransformer
from owbench.parameters import check_count


class DimensionError(ValueError):
    """More dimensions were asked for than the reducer can give. `limit` is the most that it can."""

    def __init__(self, message: str, limit: int) -> None:
        super().__init__(message)
        self.limit = limit

    def __reduce__(self) -> tuple[type, tuple[str, int]]:
        return type(self), (str(self), self.limit)


def no_direction(reducer: str) -> DimensionError:
    return DimensionError(f"{reducer} finds no direction: the training frames are all equal.", 0)


class Reducer(SequenceTransformer):
    """Maps each frame to `n_components_` values. `n_components=None` asks for all that there are."""

    n_components: int | None
    n_components_: int

    @property
    def is_nested(self) -> bool:
        """Whether the first n directions of a larger fit equal a fit at n, so that `truncated` works."""
        return False

    def truncated(self, n_components: int) -> Self:
        """A fitted copy that keeps the leading directions. It equals a fit at that size."""
        check_is_fitted(self)
        if not self.is_nested:
            raise ValueError(f"{type(self).__name__}'s directions depend on their number: fit it again.")
        smaller = copy.copy(self)
        smaller.n_components = check_count("n_components", n_components)
        reason = "every direction that it finds" if self.n_components is None else "the size of this fit"
        smaller._keep_leading(smaller.output_size(self.n_components_, reason))
        return smaller

    def check_parameters(self) -> None:
        if getattr(self, "n_components", None) is not None:
            check_count("n_components", self.n_components)

    def output_size(self, limit: int, reason: str) -> int:
        """`n_components`, or `limit` if that is None. Above the limit it raises DimensionError."""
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
    """Maps a frame x to `components_ @ (x - mean_)`. A subclass's `learn` ends with `set_projection`."""

    @property
    def is_nested(self) -> bool:
        return True

    def set_projection(
        self,
        mean: np.ndarray,
        directions: np.ndarray,
        eigenvalues: np.ndarray,
        reason: str = "the rank of the frames",
    ) -> None:
        """Keep the leading `n_components` rows of `directions`. `reason` says why there are no more."""
        n_components = self.output_size(len(directions), reason)
        self.mean_, self.components_, self.eigenvalues_ = mean, directions, eigenvalues
        self._keep_leading(n_components)

    def transform_one(self, x: np.ndarray) -> np.ndarray:
        return (x - self.mean_) @ self.components_.T

    def _keep_leading(self, n_components: int) -> None:
        self.n_components_ = n_components
        self.components_ = self.components_[:n_components].copy(order="C")
        self.eigenvalues_ = self.eigenvalues_[:n_components].copy()
