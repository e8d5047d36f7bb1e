"""What a reader returns: takes that may still hold missing values, and where each came from."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from owbench.words import listed


class MissingLabelsError(ValueError):
    """Labels are needed, and the files have none that can be found."""


@dataclass
class Take:
    """A recording as it was read, before it is checked.

    Attributes
    ----------
    frames : ndarray of shape (n_frames, n_features)
        C-ordered float64 values, with NaN for the missing.
    where : callable
        Names the file and line of a frame, for messages.
    labels, label_starts : sequence
        Each run of one label, and the frame at which it starts. None is an empty label. A take from a file
        without labels has no runs.
    times, written_times : ndarray and Arrow array, optional
        The frames' times in ascending order, and the cells that they were read from.
    breaks : sequence of int
        Frames that are known to follow a gap, however short it is.
    is_continuous : bool
        Whether gaps in time cut it into sequences. Windows end at gaps in any case.
    is_stream : bool
        Whether it is all that a table has of a group. Each of its sequences then counts as a recording in
        a split, because the file does not say which of them were recorded together.
    """

    frames: np.ndarray
    where: Callable[[int], str]
    labels: Sequence[Any] = ()
    label_starts: Sequence[int] = (0,)
    group: Any = None
    is_test: bool | None = None
    name: str | None = None
    times: np.ndarray | None = None
    written_times: Any = None
    breaks: Sequence[int] = ()
    is_continuous: bool = False
    is_stream: bool = False

    def set_label(self, label: Any) -> None:
        """Give every frame this label."""
        self.labels, self.label_starts = [label], (0,)


@dataclass
class Reading:
    """The takes of one or more files, and what the user should know about them.

    Attributes
    ----------
    kind : str
        What was read, such as "a .ts file", for messages.
    dropped : Counter
        How many things were dropped, by their noun and the reason.
    warnings : dict
        Warnings by topic. Of several files' warnings on one topic, the first is kept.
    declares_missing : bool
        Whether a file's header announces missing values, which are then interpolated by default.
    """

    takes: list[Take]
    kind: str
    feature_names: tuple[str, ...] | None = None
    notes: list[str] = field(default_factory=list)
    dropped: Counter[tuple[str, str]] = field(default_factory=Counter)
    warnings: dict[str, str] = field(default_factory=dict)
    declares_missing: bool = False
    class_order: tuple[str, ...] = ()

    def on_side(self, test: bool) -> "Reading":
        """Put every take in the test set, or in the training set."""
        for take in self.takes:
            if take.is_test not in (None, test):
                raise ValueError(
                    f"{take.where(0)}: the file's own split contradicts its use as the "
                    f"{'test' if test else 'training'} set. Give the split in one way only."
                )
            take.is_test = test
        return self


def merge(readings: Sequence[Reading], takes: list[Take], names: tuple[str, ...] | None) -> Reading:
    """Make a reading of `takes` that keeps what the readings have to tell."""
    return Reading(
        takes,
        readings[0].kind,
        names,
        list(dict.fromkeys(note for reading in readings for note in reading.notes)),
        sum((reading.dropped for reading in readings), Counter()),
        {topic: text for reading in readings[::-1] for topic, text in reading.warnings.items()},
        any(reading.declares_missing for reading in readings),
        tuple(dict.fromkeys(label for reading in readings for label in reading.class_order)),
    )


def join(readings: Sequence[Reading]) -> Reading:
    """Put several files' takes one after the other. Features are matched by name where they have names."""
    first = readings[0]
    expected = _contents(first.takes[0])
    for reading in readings[1:]:
        for content, is_found in _contents(reading.takes[0]).items():
            if is_found != expected[content]:
                lacking, having = (first, reading) if is_found else (reading, first)
                raise ValueError(
                    f"Found {content} in {having.takes[0].where(0)}, but not in {lacking.takes[0].where(0)}."
                )
        _match_features(first, reading)
    return merge(readings, [take for reading in readings for take in reading.takes], first.feature_names)


def check_same_width(first: Take, other: Take) -> None:
    """Raise ValueError unless both have the same number of features."""
    (length, width), (other_length, other_width) = first.frames.shape, other.frames.shape
    if width != other_width:
        swapped = other_length in (length, width) or length == other_width
        hint = " The axes may be swapped: dataset.transpose=true reads (features, frames)." if swapped else ""
        raise ValueError(
            f"Feature counts differ: {first.where(0)} has {width}, {other.where(0)} has {other_width}.{hint}"
        )


def label_runs(labels: list[Any]) -> tuple[list[Any], list[int]]:
    """Return the label of each run of equal labels, and the position at which it starts."""
    starts = [index for index, label in enumerate(labels) if index == 0 or label != labels[index - 1]]
    return [labels[start] for start in starts], starts


def natural_order(name: Any) -> list[Any]:
    """A sort key under which "s2" comes before "s10"."""
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", str(name)))]


def made_unique(names: Iterable[str]) -> list[str]:
    """Add #1, #2 and so on to the names that occur more than once."""
    names = list(names)
    totals, seen = Counter(names), Counter[str]()
    for index, name in enumerate(names):
        if totals[name] > 1:
            seen[name] += 1
            names[index] = f"{name}#{seen[name]}"
    return names


def _contents(take: Take) -> dict[str, bool]:
    return {
        "labels": bool(take.labels),
        "groups": take.group is not None,
        "a split": take.is_test is not None,
    }


def _match_features(first: Reading, other: Reading) -> None:
    if not (first.feature_names and other.feature_names) or first.feature_names == other.feature_names:
        return check_same_width(first.takes[0], other.takes[0])
    wanted, found = ([name.casefold() for name in one.feature_names or ()] for one in (first, other))
    if sorted(wanted) != sorted(found):
        raise ValueError(
            f"Features differ: {first.takes[0].where(0)} has {len(wanted)} ({listed(first.feature_names)}), "
            f"but {other.takes[0].where(0)} has {len(found)} ({listed(other.feature_names)}). "
            "Select the common ones with dataset.features=[...]."
        )
    # Exact names come first, because two columns may differ only in case.
    exact = {name: position for position, name in enumerate(other.feature_names)}
    order = [exact.get(name, found.index(name.casefold())) for name in first.feature_names]
    for take in other.takes:
        take.frames = np.ascontiguousarray(take.frames[:, order])
