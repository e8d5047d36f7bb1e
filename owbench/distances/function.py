"""A distance from a plain function or from a name."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import clone

from owbench import registry
from owbench.distances.base import Distance


class FunctionDistance(Distance):
    """A distance that a plain function computes.

    Parameters
    ----------
    function : callable
        Takes the query and the reference, as `(frames, features)` arrays, and returns a number.

    Attributes
    ----------
    n_features_in_ : int
        The number of features in a frame, if `fit` was called.

    Examples
    --------
    >>> FunctionDistance(lambda x, y: abs(x.max() - y.max()))([0, 1], [3])
    2.0
    """

    def __init__(self, function: Callable[[np.ndarray, np.ndarray], float]) -> None:
        self.function = function

    def between(self, x: np.ndarray, y: np.ndarray) -> float:
        return self.function(x, y)


def as_distance(distance: Any, default: str = "opw") -> Distance:
    """Make a new, unfitted distance from a `Distance`, a registered name, a plain function or None."""
    if isinstance(distance, Distance):
        return clone(distance)
    if distance is None or isinstance(distance, str):
        return registry.get("distance", default if distance is None else distance).build()
    if callable(distance) and not isinstance(distance, type):
        return FunctionDistance(distance)
    raise ValueError(
        "distance must be a Distance such as DTW(), a name such as 'dtw', or a function of two sequences; "
        f"got {distance!r}."
    )
