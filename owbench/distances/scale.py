"""The cost scale: the cost between frames that counts as 1 against a regulariser."""

import re
from typing import Any, Self

from numpy.typing import ArrayLike
from sklearn.exceptions import NotFittedError

from owbench.distances.blocks import BlockDistance
from owbench.distances.frame_costs import FRAME_COSTS, auto_scale
from owbench.parameters import check_choice, check_number
from owbench.sequences import Sequences, SequencesLike, check_sequences

_AUTO = re.compile(r"auto(?:([*/])(\d*\.?\d+))?")


class ScaledDistance(BlockDistance):
    """A distance with a `cost_scale`: a number, "auto", or a multiple such as "auto*4" or "auto/4"."""

    cost_scale: float | str
    frame_cost: str = "sqeuclidean"

    def check_parameters(self) -> None:
        """Raise ValueError for a bad parameter."""
        super().check_parameters()
        check_choice("frame_cost", self.frame_cost, FRAME_COSTS)
        if isinstance(self.cost_scale, str):
            _auto_factor(self.cost_scale)
        else:
            check_number("cost_scale", self.cost_scale, above=True)

    def fit(self, X: SequencesLike, y: ArrayLike | None = None) -> Self:
        """Fix the cost scale.

        Parameters
        ----------
        X : list of array-like of shape (n_frames, n_features), or a 3-D array
            The training sequences.
        y : ignored

        Returns
        -------
        self
        """
        sequences = check_sequences(X)
        super().fit(sequences, y)
        if isinstance(self.cost_scale, str):
            self.cost_scale_ = _auto_factor(self.cost_scale) * self._auto_scale(sequences)
        else:
            self.cost_scale_ = float(self.cost_scale)
        return self

    def _auto_scale(self, sequences: Sequences) -> float:
        return auto_scale(sequences, self.frame_cost)

    def _resolved(self, name: str) -> float:
        """Return a parameter's number, which `fit` has fixed if the parameter is "auto"."""
        value: Any = getattr(self, name)
        if not isinstance(value, str):
            return float(value)
        if not hasattr(self, f"{name}_"):
            raise NotFittedError(
                f"{type(self).__name__} with {name}={value!r} learns it from data: call fit(X) on the "
                f"training sequences first, or give {name} a number."
            )
        return getattr(self, f"{name}_")


def _auto_factor(text: str) -> float:
    match = _AUTO.fullmatch(text)
    number = float(match[2] or 1) if match else 0.0
    if not match or number == 0:
        raise ValueError(
            f"cost_scale must be a number above 0, 'auto', or a multiple such as 'auto*4' or 'auto/4'; "
            f"got {text!r}."
        )
    return 1 / number if match[1] == "/" else number
