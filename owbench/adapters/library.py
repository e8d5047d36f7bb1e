"""What the adapters need to know about a time-series library."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Comparison:
    """A library's distance, bound to its parameters.

    `matrix` takes two `(sequences, frames, features)` arrays, and gives the distance of each pair.
    """

    matrix: Callable[[np.ndarray, np.ndarray], Any]
    needs_equal_lengths: bool = False
    min_frames: int = 1


class Library(ABC):
    """One library's conventions. Its objects are recognised by name, so nothing is imported to ask."""

    name: str
    base: str  # the full name of the class from which all its estimators derive
    distance_package: str

    def owns(self, factory: Any) -> bool:
        """Whether a class or function follows this library's conventions. A user's subclass does too."""
        if is_class(factory):
            return derives_from(factory, self.base)
        return f"{getattr(factory, '__module__', '')}.".startswith(f"{self.distance_package}.")

    def extras(self, factory: Any) -> str | None:
        """The extras of owbench that one of its classes needs, as in `register`."""
        return None

    @abstractmethod
    def role(self, factory: Any) -> str | None:
        """One of "classifier", "transformer" and "distance"; None for anything that cannot be adapted."""

    @abstractmethod
    def collection(self, X: Sequence[np.ndarray]) -> Any:
        """A copy of `(frames, features)` sequences in the library's own form."""

    @abstractmethod
    def sequences(self, output: Any) -> list[np.ndarray]:
        """A collection in the library's own form as `(frames, features)` sequences."""

    @abstractmethod
    def takes_unequal_lengths(self, estimator: Any) -> bool:
        """Whether an estimator accepts sequences that differ in length."""

    @abstractmethod
    def gives_vectors(self, transformer: Any) -> bool:
        """Whether the size of a transformer's output is independent of a sequence's length."""

    def min_frames(self, estimator: Any, shortest: int) -> int:
        """The length below which an estimator silently fails, given the shortest length in training."""
        return 1

    def has_probabilities(self, classifier: Any) -> bool:
        """Whether a classifier's `predict_proba` works."""
        return hasattr(classifier, "predict_proba")

    def scorer(self, classifier: Any) -> Callable[[Any], Any] | None:
        """A fitted classifier's `decision_function`, if it has one with a column for each class."""
        return None

    @abstractmethod
    def comparison(self, distance: Any, parameters: Mapping[str, Any]) -> Comparison:
        """Bind one of the library's distances to its parameters."""


def is_class(factory: Any) -> bool:
    """Whether it is a class, as opposed to a function."""
    return isinstance(factory, type)


def derives_from(cls: type, base: str) -> bool:
    """Whether a class derives from `base`, given as a package's name and a class's, such as "aeon.Base"."""
    return any(f"{parent.__module__.partition('.')[0]}.{parent.__name__}" == base for parent in cls.__mro__)


def have_equal_lengths(X: Sequence[np.ndarray]) -> bool:
    """Whether all sequences have the same number of frames."""
    return len({len(x) for x in X}) == 1


def channels_first(X: Any) -> np.ndarray:
    """A C-ordered `(sequences, features, frames)` copy of sequences of equal length."""
    return np.array([x.T for x in X], order="C")


def each_pair(distance: Callable[[np.ndarray, np.ndarray], float], queries: Any, references: Any) -> Any:
    """The matrix of a function of two sequences."""
    references = list(references)
    return [[distance(x, y) for y in references] for x in queries]
