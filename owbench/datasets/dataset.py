"""Sequences with their labels, groups and split."""

import hashlib
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from owbench.sequences import check_sequences
from owbench.words import count, listed

# Feature steps, each a registered name with its parameters.
Recipe = tuple[tuple[str, dict[str, Any]], ...]

PER_SEQUENCE = ("y", "groups", "is_test", "ids", "bundles")


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Checked sequences and what is known about each. A data set plugin returns one.

    Parameters
    ----------
    X : list of (frames, features) arrays, or one 3-D array
        The raw frames.
    y : array, optional
        A label for each sequence.
    groups : array, optional
        The subject, say, of each sequence.
    is_test : array of bool, optional
        The given split.
    name : str
        What runs and reports call the data.
    feature_names : tuple of str, optional
        A name for each feature.
    ids : array of str, optional
        A name for each sequence.
    recipe : tuple of (name, parameters)
        The steps of `features=auto`; empty for none.
    bundles : array of int, optional
        Sequences that share frames, such as overlapping windows, share a number. No split parts a bundle.
    notes, warnings : tuple of str
        What reading dropped or filled in, and what may spoil the results.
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

    def __post_init__(self) -> None:
        object.__setattr__(self, "X", list(check_sequences(self.X)))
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
                        "A bundle must lie within one group, and on one side of the given split."
                    )
        if self.feature_names is not None and len(self.feature_names) != self.n_features:
            raise ValueError(f"Got {len(self.feature_names)} feature names for {self.n_features} features.")

    @property
    def n_features(self) -> int:
        return self.X[0].shape[1]

    @property
    def classes(self) -> list[Any]:
        present = [] if self.y is None else np.unique(self.y).tolist()
        places = {label: place for place, label in enumerate(self.class_order)}
        return sorted(present, key=lambda label: places.get(label, len(places)))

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
        return None if self.y is None else self.y[self._side(test=False)]

    @property
    def y_test(self) -> np.ndarray | None:
        return None if self.y is None else self.y[self._side(test=True)]

    @cached_property
    def digest(self) -> str:
        """SHA-256 of the frames, labels, groups, split and bundles, whatever file they came from."""
        digest = hashlib.sha256(b"".join(self._fingerprints))
        for values in (self.y, self.groups, self.is_test, self.bundles):
            # The sorted order counts too: it breaks tied votes, and text sorts unlike numbers.
            content = (
                None if values is None else [v.astype(str).tolist() for v in (values, np.unique(values))]
            )
            digest.update(repr(content).encode())
        return digest.hexdigest()

    def twins(self, train: ArrayLike, test: ArrayLike) -> list[tuple[int, int]]:
        """For each `test` sequence that equals one of `train`, the two indices: (train, test)."""
        prints = self._fingerprints
        seen = {prints[index]: index for index in np.asarray(train).tolist()}
        return [(seen[prints[index]], index) for index in np.asarray(test).tolist() if prints[index] in seen]

    def describe(self) -> str:
        """A few lines on what was read, then the notes. The warnings are not among them."""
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

    def _side(self, test: bool) -> np.ndarray:
        is_test = np.zeros(len(self.X), bool) if self.is_test is None else self.is_test
        return np.flatnonzero(is_test == test)

    @cached_property
    def _fingerprints(self) -> list[bytes]:
        # Adding zero turns -0.0 into 0.0, which it equals.
        return [hashlib.sha256(repr(x.shape).encode() + (x + 0.0).tobytes()).digest() for x in self.X]


def _describe_values(values: np.ndarray, noun: str, plural: str) -> str:
    names, sizes = np.unique(values, return_counts=True)
    span = "" if sizes.min() == sizes.max() else f"{sizes.min():,} to "
    return (
        f"{count(len(names), noun, plural)} of {span}{count(sizes.max(), 'sequence')} ({listed(names, 10)})"
    )


def _one_each(field: str, values: ArrayLike, n_sequences: int) -> np.ndarray:
    array = np.asarray(values)
    if array.shape != (n_sequences,):
        raise ValueError(f"{field} needs one value for each of {n_sequences} sequences; got {array.shape}.")
    # As objects, so that a NaN among strings is not taken for the text "nan".
    for index, value in enumerate(np.asarray(values, dtype=object)):
        if value is None or value != value:
            raise ValueError(f"{field} is missing for sequence {index} ({value!r}).")
    return np.array(array.tolist()) if array.dtype == object else array
