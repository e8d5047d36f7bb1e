"""The base class of the built-in feature steps."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from sklearn.exceptions import NotFittedError

from owbench.base import SequenceTransformer


class FeatureStep(SequenceTransformer):
    """A step that maps sequences to sequences, and can name the features that it gives.

    A subclass that does not keep each feature in its place defines ``_names_out(names)``. One that changes
    the number of frames per second defines ``_rate_out(rate)``.

    Examples
    --------
    >>> from owbench.features import Deltas
    >>> Deltas().get_feature_names_out(["x", "y"]).tolist()
    ['x', 'y', 'x_delta', 'y_delta']
    """

    uses_labels = False

    def __init_subclass__(cls, **kwargs: Any) -> None:
        # scikit-learn would otherwise put the output of a step that has names into one DataFrame.
        super().__init_subclass__(auto_wrap_output_keys=None, **kwargs)

    def set_output(self, *, transform: str | None = None) -> Self:
        """Do nothing, because sequences do not form one table. A Pipeline calls this on every step.

        Parameters
        ----------
        transform : str, optional
            The container that the Pipeline's tabular steps return.

        Returns
        -------
        self
        """
        return self

    def get_feature_names_out(self, input_features: Iterable[str] | None = None) -> np.ndarray:
        """Name the features of the transformed frames.

        Parameters
        ----------
        input_features : list of str, optional
            The names of the input features. The default is those seen in `fit`, or else x0, x1 and so on.

        Returns
        -------
        ndarray of str
            A name for each output feature.
        """
        self.check_parameters()
        n_features = getattr(self, "n_features_in_", None)
        if input_features is None:
            if n_features is None:
                raise NotFittedError(f"Call fit on this {type(self).__name__}, or pass input_features.")
            input_features = getattr(self, "feature_names_in_", [f"x{index}" for index in range(n_features)])
        names = list(map(str, input_features))
        if n_features not in (None, len(names)):
            raise ValueError(f"input_features must have {n_features} names, as in fit; got {len(names)}.")
        return np.array(self._names_out(names), dtype=object)

    def _names_out(self, names: list[str]) -> list[str]:
        return names

    def _rate_out(self, rate: float | None) -> float | None:
        return rate


def pass_rate(step: Any, rate: float | None) -> float | None:
    """Give a step the rate of its input, unless it has been given one. Return the rate of its output."""
    if hasattr(step, "rate"):
        rate = step.rate = rate if step.rate is None else step.rate
    return step._rate_out(rate) if isinstance(step, FeatureStep) else rate


def suffixed(names: list[str], *suffixes: str) -> list[str]:
    """Return all the names with the first suffix, then all with the second, and so on."""
    return [name + suffix for suffix in suffixes for name in names]
