"""The cost scale: the squared distance between frames that counts as 1 against a regulariser."""

import re
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import NotFittedError

from owbench.distances.blocks import BlockDistance
from owbench.parameters import check_number
from owbench.sequences import SequencesLike, check_sequences

_AUTO = re.compile(r"auto(?:([*/])(\d*\.?\d+))?")


class ScaledDistance(BlockDistance):
    """A distance with a `cost_scale`: a number, "auto", or a multiple such as "auto*4" or "auto/4"."""

    cost_scale: float | str

    def check_parameters(self) -> None:
        super().check_parameters()
        if isinstance(self.cost_scale, str):
            _auto_factor(self.cost_scale)
        else:
            check_number("cost_scale", self.cost_scale, above=True)

    def fit(self, X: SequencesLike, y: ArrayLike | None = None) -> Self:
        sequences = check_sequences(X)
        super().fit(sequences, y)
        if isinstance(self.cost_scale, str):
            self.cost_scale_ = _auto_factor(self.cost_scale) * auto_scale(sequences.frames)
        else:
            self.cost_scale_ = float(self.cost_scale)
        return self

    def _resolved(self, name: str) -> float:
        """A parameter's number, which `fit` has fixed if the parameter is "auto"."""
        value: Any = getattr(self, name)
        if not isinstance(value, str):
            return float(value)
        if not hasattr(self, f"{name}_"):
            raise NotFittedError(
                f"{type(self).__name__} with {name}={value!r} learns it from data: call fit(X) on the "
                f"training sequences first, or give {name} a number."
            )
        return getattr(self, f"{name}_")


def auto_scale(frames: np.ndarray) -> float:
    """A quarter of the mean squared distance between two frames, or 1 if all are equal."""
    total, squares = np.zeros(frames.shape[1]), 0.0
    step = max(1, 2**15 // frames.shape[1])
    for start in range(0, len(frames), step):
        # About the first frame, a common offset cancels exactly. In pieces, nothing large is copied.
        piece = frames[start : start + step] - frames[0]
        total += piece.sum(axis=0)
        squares += np.einsum("ij,ij->", piece, piece) / len(frames)
    scale = float(squares - np.sum((total / len(frames)) ** 2)) / 2
    return scale if scale > 1e-290 else 1.0


def _auto_factor(text: str) -> float:
    match = _AUTO.fullmatch(text)
    number = float(match[2] or 1) if match else 0.0
    if not match or number == 0:
        raise ValueError(
            f"cost_scale must be a number above 0, 'auto', or a multiple such as 'auto*4' or 'auto/4'; "
            f"got {text!r}."
        )
    return 1 / number if match[1] == "/" else number
