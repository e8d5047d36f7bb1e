"""The one place where users' sequences and labels are checked and packed."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike

__all__ = ["Sequences", "check_labels", "check_sequence", "check_sequences"]

# Anything that `check_sequences` accepts: a list of (frames, features) arrays or one 3-D array.
SequencesLike = Iterable[Any]

# Beyond this, sums of squared differences overflow float64.
LARGEST_VALUE = 1e150


@dataclass(frozen=True, eq=False)
class Sequences(Sequence[np.ndarray]):
    """Checked sequences, end to end: sequence k is `frames[offsets[k]:offsets[k + 1]]`."""

    frames: np.ndarray
    offsets: np.ndarray

    @classmethod
    def pack(cls, arrays: Sequence[np.ndarray]) -> "Sequences":
        """Join 2-D float64 arrays that are known to be valid."""
        offsets = np.cumsum([0, *map(len, arrays)], dtype=np.int64)
        return cls(np.ascontiguousarray(np.concatenate(arrays)), offsets)

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    @property
    def n_features(self) -> int:
        return self.frames.shape[1]

    def take(self, indices: Iterable[int]) -> "Sequences":
        return Sequences.pack([self[index] for index in indices])

    def with_frames(self, frames: np.ndarray) -> "Sequences":
        """Other frames, cut at the same places."""
        return Sequences(np.ascontiguousarray(frames, dtype=np.float64), self.offsets)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __iter__(self) -> Iterator[np.ndarray]:
        return (self.frames[start:stop] for start, stop in pairwise(self.offsets.tolist()))

    @overload
    def __getitem__(self, index: int) -> np.ndarray: ...
    @overload
    def __getitem__(self, index: slice) -> "Sequences": ...
    def __getitem__(self, index: int | slice) -> "np.ndarray | Sequences":
        if isinstance(index, slice):
            return self.take(range(len(self))[index])
        index = range(len(self))[index]
        return self.frames[self.offsets[index] : self.offsets[index + 1]]


def check_sequences(X: SequencesLike, *, n_features: int | None = None, name: str = "sequence") -> Sequences:
    """A packed float64 copy of `X`, or a ValueError that names the sequence and frame at fault.

    `n_features` is the count that the caller needs; `name` is what errors call one sequence.
    `Sequences` pass through as they are.
    """
    if not isinstance(X, Sequences):
        arrays = [_as_frames(x, f"{name} {index}") for index, x in enumerate(_unstack(X))]
        if not arrays:
            raise ValueError(f"Got no sequences; at least one {name} is needed.")
        for index, x in enumerate(arrays):
            check_feature_count(x, arrays[0].shape[1], f"{name} {index}", f"{name} 0 has", len(arrays[0]))
        X = Sequences.pack(arrays)
        if not _in_range(X.frames):
            for index, x in enumerate(arrays):
                _check_values(x, f"{name} {index}")
    if n_features is not None:
        check_feature_count(X[0], n_features, f"{name} 0")
    return X


def check_sequence(x: ArrayLike, *, name: str = "the sequence") -> np.ndarray:
    """One sequence as a C-ordered float64 `(frames, features)` copy."""
    frames = np.array(_as_frames(x, name), order="C")
    _check_values(frames, name)
    return frames


def check_feature_count(
    x: np.ndarray, expected: int, name: str, other: str = "expected", other_length: int | None = None
) -> None:
    if x.shape[1] != expected:
        looks_swapped = len(x) in (expected, other_length) or x.shape[1] == other_length
        hint = " The axes may be swapped: a sequence is (frames, features)." if looks_swapped else ""
        raise ValueError(f"Feature counts differ: {name} has {x.shape[1]}, {other} {expected}.{hint}")


def check_labels(y: ArrayLike | None, n_sequences: int) -> tuple[np.ndarray, np.ndarray]:
    """The sorted classes (two or more), and each label's index among them."""
    if y is None:
        raise ValueError("This step learns from labels, but y is None.")
    labels = np.asarray(y)
    if labels.shape != (n_sequences,):
        raise ValueError(
            f"Expected one label for each of {n_sequences} sequences; y has shape {labels.shape}."
        )
    # As objects, so that NumPy doesn't turn a NaN or a number among strings into a string.
    as_given = np.asarray(y, dtype=object)
    try:
        for index, label in enumerate(as_given):
            if label is None or label != label:
                raise ValueError(f"The label of sequence {index} is missing ({label!r}).")
        sorted(set(as_given))
    except TypeError as error:
        raise ValueError(f"Labels must be of one sortable type: {error}.") from None
    classes, codes = np.unique(labels, return_inverse=True)
    if len(classes) < 2:
        raise ValueError(
            f"The labels hold only one class ({classes.tolist()[0]!r}); at least two are needed."
        )
    return classes, codes


def _unstack(X: Any) -> list[Any]:
    if isinstance(X, str | bytes | Mapping) or not hasattr(X, "__iter__") or getattr(X, "ndim", 1) == 0:
        raise ValueError(f"Expected a list of (frames, features) arrays; got {type(X).__name__}.")
    dimensions = getattr(X, "ndim", None)
    if dimensions == 2:
        raise ValueError(
            f"A 2-D array of shape {X.shape} is ambiguous. For one (frames, features) sequence pass [X]; "
            "for a one-feature sequence in each row pass X[:, :, None]."
        )
    if dimensions == 3:
        return [without_padding(x) for x in _as_numbers(X, "the array")]
    return list(X)


def without_padding(x: np.ndarray) -> np.ndarray:
    """Drop the trailing frames that are all NaN. A sequence of only NaN stays, for an error to name."""
    filled = np.flatnonzero(~np.isnan(x).all(axis=1))
    return x[: filled[-1] + 1] if len(filled) else x


def _as_numbers(x: Any, name: str) -> np.ndarray:
    try:
        array = np.asarray(x)
        if array.dtype.kind not in "biufO":
            raise TypeError(f"its type is {array.dtype}")
        array = array.astype(np.float64, copy=False)
    except (TypeError, ValueError) as error:
        raise ValueError(f"Cannot read {name} as an array of real numbers: {error}") from None
    return np.where(np.ma.getmask(x), np.nan, array) if np.ma.isMaskedArray(x) else array


def _as_frames(x: Any, name: str) -> np.ndarray:
    frames = _as_numbers(x, name)
    if frames.ndim not in (1, 2):
        hint = " Flatten each frame with x.reshape(len(x), -1)." if frames.ndim > 2 else ""
        raise ValueError(f"Expected the shape (frames, features); {name} has shape {frames.shape}.{hint}")
    if frames.size == 0:
        raise ValueError(f"Found an empty sequence: {name} has shape {frames.shape}.")
    return frames.reshape(len(frames), -1)


def _in_range(frames: np.ndarray) -> bool:
    return bool(frames.min() >= -LARGEST_VALUE and frames.max() <= LARGEST_VALUE)  # False for NaN too


def _check_values(frames: np.ndarray, name: str) -> None:
    if not _in_range(frames):
        frame, feature = np.argwhere(~(np.abs(frames) <= LARGEST_VALUE))[0]
        value = frames[frame, feature]
        raise ValueError(
            f"Found {'NaN' if np.isnan(value) else value} in {name}, frame {frame}, feature {feature}. "
            f"Values must be finite and within ±{LARGEST_VALUE:g}: drop or interpolate that frame."
        )
