"""Sequences with their labels, groups and split."""

import hashlib
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from owbench.datasets.missing import is_complete
from owbench.io.recording import Recording, made_unique
from owbench.io.text import natural_order
from owbench.sequences import check_sequences
from owbench.words import count, listed, natural_key

# Feature steps, each a registered name with its parameters.
Recipe = tuple[tuple[str, dict[str, Any]], ...]

PER_SEQUENCE = ("y", "groups", "is_test", "ids", "bundles")


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Checked sequences and what is known about each. A data set plugin returns one.

    Parameters
    ----------
    X : list of (frames, features) arrays or DataFrames, or one 3-D array
        The raw frames.
    y : array, optional
        A label for each sequence.
    groups : array, optional
        The group of each sequence, such as its subject.
    is_test : array of bool, optional
        The given split.
    name : str
        What runs and reports call the data.
    feature_names : tuple of str, optional
        A name for each feature; by default the columns of the DataFrames in `X`.
    ids : array of str, optional
        A name for each sequence.
    recipe : tuple of (name, parameters)
        The steps of `features=auto`; empty for none.
    bundles : array of int, optional
        A number for each sequence. Sequences with the same number, such as the windows of one recording,
        stay on one side of every split and count as one unit in the statistics.
    notes, warnings : tuple of str
        What reading dropped or filled in, and what may spoil the results.
    class_order : tuple
        The labels in the order in which the source lists them, if it does.
    recordings : tuple of Recording, optional
        The uncut recordings. They are kept only as long as `X` holds views of them.
    spans : array of int, of shape (n_sequences, 3), optional
        For each sequence, the index of its recording, its first frame, and the frame after its last.
    rate : float, optional
        Frames per second. A run gives it to the feature steps that take frequencies.
    files : tuple of Path
        The files that were read.
    hints : tuple of dict
        The reading options that the warnings offer.

    Examples
    --------
    >>> data = Dataset([[[0, 1], [2, 3]], [[4, 5]]], ["wave", "clap"], is_test=[False, True], name="toy")
    >>> print(data.describe())
    toy: 2 sequences of 1 to 2 frames, 2 features
      2 classes of 1 sequence (clap, wave)
      given split: 1 train, 1 test
    """

    X: list[np.ndarray]
    y: np.ndarray | None = None
    groups: np.ndarray | None = None
    is_test: np.ndarray | None = None
    _: KW_ONLY
    name: str = "data"
    feature_names: tuple[str, ...] | None = None
    ids: np.ndarray | None = None
    recipe: Recipe = ()
    bundles: np.ndarray | None = None
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    class_order: tuple[Any, ...] = ()
    recordings: tuple[Recording, ...] | None = None
    spans: np.ndarray | None = None
    rate: float | None = None
    files: tuple[Path, ...] = ()
    hints: tuple[dict[str, Any], ...] = ()

    def __post_init__(self) -> None:
        if hasattr(self.X, "columns"):
            raise ValueError(
                "X is one DataFrame. Use owbench.datasets.from_dataframe for a table of many sequences, or "
                "pass a list with a DataFrame for each sequence."
            )
        if not self._holds_views():
            checked = check_sequences(self.X)
            names = checked.names if self.feature_names is None else self.feature_names
            changes = {"X": list(checked), "feature_names": names, "recordings": None, "spans": None}
            for field, value in changes.items():
                object.__setattr__(self, field, value)
        for field in PER_SEQUENCE:
            if getattr(self, field) is not None:
                object.__setattr__(self, field, _one_each(field, getattr(self, field), len(self.X)))
        if self.is_test is not None:
            if not np.isin(self.is_test, (0, 1)).all():
                raise ValueError("is_test must hold only True and False.")
            object.__setattr__(self, "is_test", self.is_test.astype(bool))
        for sides in (self.groups, self.is_test):
            if self.bundles is not None and sides is not None:
                pairs = set(zip(self.bundles.tolist(), sides.tolist(), strict=True))
                if len(pairs) > len(np.unique(self.bundles)):
                    raise ValueError(
                        "Sequences with one number in `bundles` must share their group and side of the split."
                    )
        if self.feature_names is not None and len(self.feature_names) != self.n_features:
            raise ValueError(f"Got {len(self.feature_names)} feature names for {self.n_features} features.")

    @property
    def n_features(self) -> int:
        """The number of values in a frame."""
        return self.X[0].shape[1]

    @property
    def classes(self) -> list[Any]:
        """The distinct labels, in `class_order`. Without one they are sorted, with "2" before "10"."""
        labels = [] if self.y is None else np.unique(self.y).tolist()
        if labels and isinstance(labels[0], str):
            labels.sort(key=natural_order)
        places = {label: place for place, label in enumerate(self.class_order)}
        return sorted(labels, key=lambda label: places.get(label, len(places)))

    @property
    def X_train(self) -> list[np.ndarray]:
        """The training sequences: all of them where no split is given."""
        return [self.X[index] for index in self._side(test=False)]

    @property
    def X_test(self) -> list[np.ndarray]:
        """The test sequences: none where no split is given."""
        return [self.X[index] for index in self._side(test=True)]

    @property
    def y_train(self) -> np.ndarray | None:
        """The labels of `X_train`, or None for unlabelled data."""
        return None if self.y is None else self.y[self._side(test=False)]

    @property
    def y_test(self) -> np.ndarray | None:
        """The labels of `X_test`, or None for unlabelled data."""
        return None if self.y is None else self.y[self._side(test=True)]

    @cached_property
    def digest(self) -> str:
        """SHA-256 of the frames, labels, groups, split and bundles, whatever file they came from."""
        digest = hashlib.sha256()
        for x in self.X:  # Adding zero turns -0.0 into 0.0, which it equals.
            digest.update(hashlib.sha256(repr(x.shape).encode() + (x + 0.0).tobytes()).digest())
        for values in (self.y, self.groups, self.is_test, self.bundles):
            # The sorted order counts too: it breaks tied votes, and text sorts unlike numbers.
            both = () if values is None else (values, np.unique(values))
            digest.update(repr([one.astype(str).tolist() for one in both] or None).encode())
        return digest.hexdigest()

    def take(self, indices: ArrayLike) -> "Dataset":
        """Select some of the sequences.

        Parameters
        ----------
        indices : array of int or bool
            The sequences' positions, or a mask.

        Returns
        -------
        Dataset
            These sequences, with their labels, groups and other values.
        """
        positions = np.arange(len(self.X))[np.asarray(indices)]
        columns = {name: getattr(self, name) for name in (*PER_SEQUENCE, "spans")}
        taken = {name: values[positions] for name, values in columns.items() if values is not None}
        return replace(self, X=[self.X[position] for position in positions], **taken)

    def to_recordings(self) -> tuple[Recording, ...]:
        """Give the data as uncut recordings.

        Returns
        -------
        tuple of Recording
            `recordings`, or a recording for each sequence where the data has none.
        """
        if self.recordings is not None:
            return self.recordings
        names = made_unique(map(str, range(len(self.X)) if self.ids is None else self.ids))
        return tuple(
            Recording(
                name,
                x,
                np.arange(len(x)),
                None if self.y is None else np.broadcast_to(self.y[index], len(x)),
                None if self.y is None else np.broadcast_to(True, len(x)),
                group=None if self.groups is None else self.groups[index].item(),
                is_test=None if self.is_test is None else bool(self.is_test[index]),
                feature_names=self.feature_names,
                rate=self.rate,
            )
            for index, (name, x) in enumerate(zip(names, self.X, strict=True))
        )

    def describe(self) -> str:
        """Describe the data in a few lines.

        Returns
        -------
        str
            The sizes, classes, groups and split, and then the notes. The warnings are not included.
        """
        lengths = [len(x) for x in self.X]
        shortest, longest = min(lengths), max(lengths)
        span = count(longest, "frame") if shortest == longest else f"{shortest:,} to {longest:,} frames"
        features = count(self.n_features, "feature")
        if self.feature_names:
            features += f" ({listed(self.feature_names)})"
        lines = [f"{self.name}: {count(len(self.X), 'sequence')} of {span}, {features}"]
        lines.append("no labels" if self.y is None else _describe_values(self.y, "class", "classes"))
        if self.groups is not None:
            lines.append(_describe_values(self.groups, "group", "groups"))
        if self.is_test is None:
            lines.append("no given split")
        else:
            lines.append(f"given split: {(~self.is_test).sum():,} train, {self.is_test.sum():,} test")
        return "\n  ".join([*lines, *self.notes])

    def __repr__(self) -> str:
        return f"<Dataset {self.describe()}>"

    def _holds_views(self) -> bool:
        """Whether `X` is valid, and is exactly the spans of the recordings, so that it needs no copy."""
        if not self.recordings or self.spans is None or not 0 < len(self.spans) == len(self.X):
            return False
        frames = [recording.frames for recording in self.recordings]
        shape = frames[0].shape[-1:]
        if not all(x.dtype == float and x.shape[1:] == shape and is_complete(x) for x in frames):
            return False
        return all(
            isinstance(x, np.ndarray) and x.size and _memory(x) == _memory(frames[index][start:stop])
            for x, (index, start, stop) in zip(self.X, np.asarray(self.spans).tolist(), strict=True)
        )

    def _side(self, test: bool) -> np.ndarray:
        is_test = np.zeros(len(self.X), bool) if self.is_test is None else self.is_test
        return np.flatnonzero(is_test == test)


def _memory(x: np.ndarray) -> tuple[Any, ...]:
    return x.ctypes.data, x.shape, x.strides, x.dtype


def _describe_values(values: np.ndarray, noun: str, plural: str) -> str:
    names, sizes = np.unique(values, return_counts=True)
    shown = listed(sorted(names, key=natural_key), 10)
    span = "" if sizes.min() == sizes.max() else f"{sizes.min():,} to "
    return f"{count(len(names), noun, plural)} of {span}{count(sizes.max(), 'sequence')} ({shown})"


def _one_each(field: str, values: ArrayLike, n_sequences: int) -> np.ndarray:
    array = np.asarray(values)
    if array.shape != (n_sequences,):
        raise ValueError(f"{field} needs one value for each of {n_sequences} sequences; got {array.shape}.")
    # As objects, so that a NaN among strings is not taken for the text "nan".
    for index, value in enumerate(np.asarray(values, dtype=object)):
        if value is None or value != value:
            raise ValueError(f"{field} is missing for sequence {index} ({value!r}).")
    return np.array(array.tolist()) if array.dtype == object else array
