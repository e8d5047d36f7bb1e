"""The one place where users' sequences and labels are checked and packed."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike

from owbench.words import listed

__all__ = ["Sequences", "check_labels", "check_sequence", "check_sequences"]

# Anything that `check_sequences` accepts: a list of (frames, features) arrays or one 3-D array.
SequencesLike = Iterable[Any]
Names = tuple[str, ...]

# Beyond this, sums of squared differences overflow float64.
LARGEST_VALUE = 1e150


@dataclass(frozen=True, eq=False)
class Sequences(Sequence[np.ndarray]):
    """Checked sequences, stored end to end. It behaves as a list of arrays.

    Parameters
    ----------
    frames : ndarray of shape (n_frames_in_all, n_features)
        The frames of all sequences.
    offsets : ndarray of shape (n_sequences + 1,)
        Sequence k is ``frames[offsets[k]:offsets[k + 1]]``.
    names : tuple of str, optional
        The column names, if the sequences came from DataFrames.

    Examples
    --------
    >>> X = check_sequences([np.zeros((3, 2)), np.ones((5, 2))])
    >>> len(X), X.lengths, X[1].shape
    (2, array([3, 5]), (5, 2))
    """

    frames: np.ndarray
    offsets: np.ndarray
    names: Names | None = None

    @classmethod
    def pack(cls, arrays: Sequence[np.ndarray], names: Names | None = None) -> "Sequences":
        """Join arrays without checking them.

        Parameters
        ----------
        arrays : list of ndarray of shape (n_frames, n_features)
            Valid float64 sequences.
        names : tuple of str, optional
            Their column names.

        Returns
        -------
        Sequences
            A copy of the arrays.
        """
        offsets = np.cumsum([0, *map(len, arrays)], dtype=np.int64)
        return cls(np.ascontiguousarray(np.concatenate(arrays)), offsets, names)

    @property
    def lengths(self) -> np.ndarray:
        """The number of frames in each sequence."""
        return np.diff(self.offsets)

    @property
    def n_features(self) -> int:
        """The number of values in a frame."""
        return self.frames.shape[1]

    def take(self, indices: Iterable[int]) -> "Sequences":
        """Select some of the sequences.

        Parameters
        ----------
        indices : iterable of int
            Their positions, in the order wanted.

        Returns
        -------
        Sequences
            A copy of those sequences.
        """
        return Sequences.pack([self[index] for index in indices], self.names)

    def with_frames(self, frames: np.ndarray) -> "Sequences":
        """Cut other frames into sequences of the same lengths.

        Parameters
        ----------
        frames : ndarray of shape (n_frames_in_all, n_new_features)
            A row for each row of `self.frames`.

        Returns
        -------
        Sequences
            The new sequences, without column names.
        """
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


def check_sequences(
    X: SequencesLike,
    *,
    n_features: int | None = None,
    name: str = "sequence",
    feature_names: Iterable[str] | None = None,
    allow_padding: bool = True,
) -> Sequences:
    """Check sequences, and pack them as float64.

    Parameters
    ----------
    X : list of array-like of shape (n_frames, n_features), or a 3-D array
        The sequences. A 1-D array is a sequence with one feature. `Sequences` are not checked again.
    n_features : int, optional
        The number of features that they must have.
    name : str, default="sequence"
        What errors call one sequence.
    feature_names : iterable of str, optional
        The columns that DataFrames must have. They are put in this order. The default is the columns
        of the first DataFrame. Arrays have no names, and are taken by position.
    allow_padding : bool, default=True
        Whether frames at the end of a sequence that are all NaN are dropped. If not, they are an error.

    Returns
    -------
    Sequences
        A copy of `X`, or `X` itself if it is already packed and in order.

    Raises
    ------
    ValueError
        If the input is invalid. The message names the sequence and the frame.

    Examples
    --------
    >>> import pandas as pd
    >>> table = pd.DataFrame({"y": [1, 2], "x": [3, 4]})
    >>> check_sequences([table], feature_names=["x", "y"])[0]
    array([[3., 1.],
           [4., 2.]])
    """
    names = None if feature_names is None else tuple(map(str, feature_names))
    if not isinstance(X, Sequences):
        X = _packed(_unstack(X), names, name, allow_padding)
    elif X.names is not None and names is not None and X.names != names:
        X = Sequences(
            np.ascontiguousarray(_in_order(X.frames, X.names, names, f"{name} 0")), X.offsets, names
        )
    if n_features is not None:
        check_feature_count(X[0], n_features, f"{name} 0")
    return X


def check_sequence(
    x: ArrayLike, *, name: str = "the sequence", feature_names: Iterable[str] | None = None
) -> np.ndarray:
    """Check one sequence. Frames at its end that are all NaN are padding, and are dropped.

    Parameters
    ----------
    x : array-like of shape (n_frames, n_features) or (n_frames,)
        The sequence.
    name : str, default="the sequence"
        What errors call it.
    feature_names : iterable of str, optional
        The columns that a DataFrame must have. They are put in this order.

    Returns
    -------
    ndarray of shape (n_frames, n_features)
        A C-ordered float64 copy.
    """
    names = None if feature_names is None else tuple(map(str, feature_names))
    frames = np.array(without_padding(_as_frames(x, name, names)), order="C")
    _check_values(frames, name)
    return frames


def check_pair(
    x: ArrayLike, y: ArrayLike, feature_names: Iterable[str] | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Check a query and a reference, and match DataFrames to `feature_names`, or else to each other."""
    names = _column_names(y) if feature_names is None else tuple(feature_names)
    return (
        check_sequence(x, name="the query sequence", feature_names=names),
        check_sequence(y, name="the reference sequence", feature_names=names),
    )


def check_feature_count(
    x: np.ndarray, expected: int, name: str, other: str = "expected", other_length: int | None = None
) -> None:
    """Raise ValueError unless `x` has `expected` features, with a hint if its axes look swapped."""
    if x.shape[1] != expected:
        looks_swapped = len(x) in (expected, other_length) or x.shape[1] == other_length
        hint = " The axes may be swapped: a sequence is (frames, features)." if looks_swapped else ""
        raise ValueError(f"Feature counts differ: {name} has {x.shape[1]}, {other} {expected}.{hint}")


def check_labels(y: ArrayLike | None, n_sequences: int) -> tuple[np.ndarray, np.ndarray]:
    """Check class labels, and number them.

    Parameters
    ----------
    y : array-like of shape (n_sequences,)
        Labels of any one sortable type.
    n_sequences : int
        The number of labels expected.

    Returns
    -------
    classes : ndarray of shape (n_classes,)
        The sorted classes.
    codes : ndarray of shape (n_sequences,)
        Each label's index in `classes`.

    Raises
    ------
    ValueError
        If a label is missing, if there is only one class, or if `y` is continuous: it has fractional
        values, and more than half as many different values as sequences (and more than two).

    Examples
    --------
    >>> check_labels(["walk", "run", "walk"], 3)
    (array(['run', 'walk'], dtype='<U4'), array([1, 0, 1]))
    """
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None. Give it labels.")
    labels = np.asarray(y)
    if labels.shape != (n_sequences,):
        raise ValueError(
            f"Expected one label for each of {n_sequences} sequences; y has shape {labels.shape}."
        )
    # As objects, so that NumPy does not turn a NaN or a number among strings into a string.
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
    has_fractions = any(isinstance(label, float) and not label.is_integer() for label in classes.tolist())
    if has_fractions and len(classes) > max(2, n_sequences / 2):
        raise ValueError(
            f"The labels look continuous: {n_sequences:,} sequences have {len(classes):,} different values "
            f"({listed(classes.tolist(), 3)}). owbench classifies, and does no regression. Group the values "
            "into classes, or give them as text if each one is a class."
        )
    return classes, codes


def without_padding(x: np.ndarray) -> np.ndarray:
    """Drop the trailing frames that are all NaN. A sequence of only NaN is kept, so an error can name it."""
    filled = np.flatnonzero(~np.isnan(x).all(axis=1))
    return x[: filled[-1] + 1] if len(filled) else x


def _unstack(X: Any) -> list[Any]:
    if isinstance(X, str | bytes | Mapping) or not hasattr(X, "__iter__") or getattr(X, "ndim", 1) == 0:
        raise ValueError(f"Expected a list of (frames, features) arrays; got {type(X).__name__}.")
    dimensions = getattr(X, "ndim", None)
    if dimensions == 2:
        raise ValueError(
            f"A 2-D array of shape {X.shape} is ambiguous. For one (frames, features) sequence pass [X]; "
            "for a one-feature sequence in each row pass np.asarray(X)[:, :, None]."
        )
    if dimensions == 3:
        return [without_padding(x) for x in _as_numbers(X, "the array")]
    return list(X)


def _packed(given: list[Any], names: Names | None, name: str, allow_padding: bool) -> Sequences:
    if not given:
        raise ValueError(f"Got no sequences; at least one {name} is needed.")
    names = names or next(filter(None, map(_column_names, given)), None)
    arrays = [_as_frames(x, f"{name} {index}", names) for index, x in enumerate(given)]
    for index, x in enumerate(arrays):
        check_feature_count(x, arrays[0].shape[1], f"{name} {index}", f"{name} 0 has", len(arrays[0]))
    X = Sequences.pack(arrays, names)
    if _in_range(X.frames):
        return X
    arrays = [without_padding(x) for x in arrays] if allow_padding else arrays
    for index, x in enumerate(arrays):
        _check_values(x, f"{name} {index}")
    return Sequences.pack(arrays, names)


def _column_names(x: Any) -> Names | None:
    """Return the columns of an Arrow table, or of a pandas or Polars DataFrame."""
    attribute = next((name for name in ("column_names", "columns") if hasattr(type(x), name)), None)
    return None if attribute is None else tuple(map(str, getattr(x, attribute)))


def _in_order(frames: np.ndarray, names: Names, wanted: Names, name: str) -> np.ndarray:
    """Reorder the columns of `frames`, which are called `names`, to be those called `wanted`."""
    if names == wanted:
        return frames
    if sorted(names) == sorted(set(wanted)) and len(names) == len(wanted):
        position = {column: index for index, column in enumerate(names)}
        return frames[:, [position[column] for column in wanted]]
    # pandas numbers the columns that were given no names.
    if any(columns == tuple(map(str, range(len(columns)))) for columns in (names, wanted)):
        return frames
    missing = [column for column in wanted if column not in names]
    extra = [column for column in names if column not in wanted]
    faults = [f"{verb} {listed(some)}" for verb, some in [("lacks", missing), ("also has", extra)] if some]
    raise ValueError(
        f"Columns are matched by name. Expected {len(wanted)} ({listed(wanted)}), but {name} has "
        f"{len(names)}: it {' and '.join(faults) or 'repeats a name'}. Select or rename the columns, or "
        "pass arrays to match them by position."
    )


def _as_numbers(x: Any, name: str) -> np.ndarray:
    try:
        array = np.asarray(x)
        if array.dtype.kind not in "biufO":
            raise TypeError(f"its type is {array.dtype}")
        array = array.astype(np.float64, copy=False)
    except (TypeError, ValueError) as error:
        raise ValueError(f"Cannot read {name} as an array of real numbers: {error}") from None
    return np.where(np.ma.getmask(x), np.nan, array) if np.ma.isMaskedArray(x) else array


def _as_frames(x: Any, name: str, wanted: Names | None) -> np.ndarray:
    frames = _as_numbers(x, name)
    if frames.ndim not in (1, 2):
        hint = " Flatten the frames of each sequence x with x.reshape(len(x), -1)." if frames.ndim > 2 else ""
        raise ValueError(f"Expected the shape (frames, features); {name} has shape {frames.shape}.{hint}")
    if frames.size == 0:
        raise ValueError(f"Found an empty sequence: {name} has shape {frames.shape}.")
    frames = frames.reshape(len(frames), -1)
    if wanted is not None and (names := _column_names(x)) is not None:
        return _in_order(frames, names, wanted, name)
    return frames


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
