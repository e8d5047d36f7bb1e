"""A recording as it was made, before it is cut into sequences, and where it came from."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal, TypeVar

import numpy as np

from owbench.io.limits import FLOAT_BYTES, max_bytes, too_large

Value = TypeVar("Value")

SIDES = {"train": False, "training": False, "test": True, "testing": True}
# Rates that differ by less than this share are the same rate, as measured by two clocks.
RATE_TOLERANCE = 0.05


@dataclass(frozen=True)
class Source:
    """A file, and what its path says: the text of a pattern's fields and stars.

    `name` is its path from the data's folder. A file that is read by itself has none. `other_pattern` is
    a path that takes the labels from inside the files.
    """

    path: Path
    name: str = ""
    fields: dict[str, str] = field(default_factory=dict)
    stars: tuple[str, ...] = ()
    other_pattern: str = ""
    cuts_at_gaps: bool = True


@dataclass(frozen=True)
class Origin:
    """What only reading needs to know about a recording.

    Attributes
    ----------
    place : callable
        Names the file and line of a row, for messages.
    rows : ndarray, optional
        Each frame's row in its table.
    columns : tuple of str, optional
        Each feature's column, if the recording is from a table whose contents need checking.
    clock : str
        The name of the time column.
    kind : {"sequence", "continuous", "stream"}
        Gaps in time do not cut a "sequence". A "stream" is all that a lone table has of a group: it does not
        say what was recorded together, so each run of a label counts as a recording in a split.
    """

    place: Callable[[int], str]
    rows: np.ndarray | None = None
    columns: tuple[str, ...] | None = None
    clock: str = ""
    kind: Literal["sequence", "continuous", "stream"] = "sequence"

    def where(self, frame: int = 0) -> str:
        """Name the file and line of a frame."""
        return self.place(frame if self.rows is None else self.rows[frame])


IN_MEMORY = Origin("frame {}".format)


@dataclass(frozen=True, eq=False, repr=False)
class Recording:
    """The frames of one file, sequence key or subject, with their times and a label for each frame.

    A data set's sequences and windows are views of its recordings.

    Parameters
    ----------
    name : str
        A name that is unique in the data set.
    frames : ndarray of shape (n_frames, n_features)
        All frames, including those whose label is dropped.
    times : ndarray of shape (n_frames,)
        The file's own times in ascending order, as numbers, `datetime64` or `timedelta64`. Without a time
        column, these are the frames' numbers from 0.
    labels : ndarray of shape (n_frames,), optional
        Each frame's label, as written.
    marked : ndarray of bool, of shape (n_frames,), optional
        False where the label is empty or in `drop_labels`. It is None where `labels` is.
    group : object, optional
        The subject, for example.
    is_test : bool, optional
        The recording's side in the given split.
    has_clock : bool
        Whether `times` come from the file.
    gaps : tuple of int
        The index of each frame that follows a gap in time.
    written_times : sequence, optional
        Dates and times of day as the file has them, with their time zone.
    feature_names : tuple of str, optional
        A name for each feature.
    rate : float, optional
        Frames per second, from the times, the file's header or the option `rate`.
    borders : tuple of int
        The index of each frame, other than the first, at which a sequence starts or a pause begins.
    origin : object, optional
        Used only while the data is read.

    Examples
    --------
    >>> recording = Recording("walk", np.zeros((4, 2)), np.array([0, 10, 500, 510]), gaps=(2,))
    >>> [recording.time_at(stretch.start) for stretch in recording.stretches()]
    [0, 500]
    """

    name: str
    frames: np.ndarray
    times: np.ndarray
    labels: np.ndarray | None = None
    marked: np.ndarray | None = None
    _: KW_ONLY
    group: Any = None
    is_test: bool | None = None
    has_clock: bool = False
    gaps: tuple[int, ...] = ()
    written_times: Sequence[Any] | None = None
    feature_names: tuple[str, ...] | None = None
    rate: float | None = None
    borders: tuple[int, ...] = ()
    origin: Origin = IN_MEMORY

    def stretches(self) -> list[slice]:
        """Divide the recording at its gaps in time.

        Returns
        -------
        list of slice
            The frames between one gap and the next.
        """
        return [slice(start, stop) for start, stop in pairwise((0, *self.gaps, len(self.frames)))]

    def time_at(self, index: int) -> int | float | str:
        """Give a frame's time as the file has it.

        Parameters
        ----------
        index : int
            The frame's position in the recording.

        Returns
        -------
        int, float or str
            A number, or text for a date or a time of day.
        """
        if self.written_times is not None:
            return str(self.written_times[int(index)])
        return str(self.times[index]) if self.times.dtype.kind in "mM" else self.times[index].item()

    def at_rate(self, rate: float) -> "Recording":
        """Resample the recording, with a filter against aliasing. Each stretch is resampled by itself.

        Parameters
        ----------
        rate : float
            The new number of frames per second.

        Returns
        -------
        Recording
            The recording itself if its rate is unknown, or within 5% of `rate`. Otherwise each new frame has
            the label of the last old frame that is not later.
        """
        from owbench.features.filters import MAX_RATIO_DENOMINATOR, resample  # It is slow to import.

        if self.rate is None or is_same_rate(self.rate, rate):
            return self
        if (size := self.frames.size * rate / self.rate * FLOAT_BYTES) > max(max_bytes(), self.frames.nbytes):
            raise too_large(f"At {rate:g} Hz, {self.name}", size, max_bytes(), "Lower dataset.rate")
        ratio = Fraction(rate / self.rate).limit_denominator(MAX_RATIO_DENOMINATOR) or Fraction(
            1, len(self.frames)
        )
        parts = {part.start: resample(self.frames[part], ratio) for part in self.stretches()}
        positions = np.concatenate(
            [start + np.arange(len(x)) * ratio.denominator / ratio.numerator for start, x in parts.items()]
        )
        before = positions.astype(int)
        steps = np.diff(self.times, append=self.times[-1:])
        steps[[*(gap - 1 for gap in self.gaps), -1]] = np.median(steps)
        offsets = steps[before] * (positions - before)
        is_exact = self.times.dtype.kind == "i" and (np.median(steps) > 1000 or not (offsets % 1).any())
        times = self.times[before] + (offsets.astype(int) if is_exact else offsets)
        return select(self, before, frames=np.concatenate(list(parts.values())), times=times, rate=rate)

    def __repr__(self) -> str:
        return f"<Recording {self.name!r} of shape {self.frames.shape}>"


def changed(value: Value, /, **fields: Any) -> Value:
    """Do as `dataclasses.replace`, but without the constructor, which takes far longer and checks again."""
    copy = object.__new__(type(value))
    vars(copy).update(vars(value), **fields)
    return copy


def side_meanings(name: str) -> dict[str, bool]:
    """Return whether each word means test. Numbers tell that only under a name such as is_test."""
    return SIDES | {"0": False, "false": False, "1": True, "true": True} if "test" in name.lower() else SIDES


def is_same_rate(one: float, other: float) -> bool:
    """Return whether two rates differ only as two clocks may."""
    return abs(one - other) <= RATE_TOLERANCE * max(one, other)


def whole(
    frames: np.ndarray, origin: Origin | str, times: np.ndarray | None = None, **fields: Any
) -> Recording:
    """Make a recording without a name. Text as its `origin` is where messages locate every frame."""
    own = origin if isinstance(origin, Origin) else Origin(lambda _: origin)
    one = Recording("", frames, np.arange(len(frames)) if times is None else times, origin=own)
    return changed(one, has_clock=times is not None, **fields)


def one_label(label: Any, n_frames: int) -> dict[str, Any]:
    """Return the fields that give every frame this label, or an empty one for None. They take no memory."""
    labels = _repeated("" if label is None else label)
    return {"labels": labels[:n_frames], "marked": _repeated(label is not None)[:n_frames]}


def as_fields(roles: dict[str, Any], n_frames: int) -> dict[str, Any]:
    """Return the fields for a recording's label, group and split, of which any may be absent."""
    labels = one_label(roles["label"], n_frames) if "label" in roles else {}
    return labels | {"group": roles.get("group"), "is_test": roles.get("split")}


@lru_cache(maxsize=1024, typed=True)
def _repeated(value: Any) -> np.ndarray:
    return np.broadcast_to(value, 2**31 - 1)


def label_changes(recording: Recording) -> list[int]:
    """Return the index of each frame whose label differs from that of the frame before."""
    labels, marked = recording.labels, recording.marked
    if labels is None or marked is None or labels.strides == marked.strides == (0,):
        return []
    return (np.flatnonzero((labels[1:] != labels[:-1]) | (marked[1:] != marked[:-1])) + 1).tolist()


def select(recording: Recording, kept: np.ndarray, **changes: Any) -> Recording:
    """Keep the frames with these ascending indices, and move everything that refers to frames."""
    for name in {"frames", "times", "labels", "marked", "written_times"} - changes.keys():
        if (values := getattr(recording, name)) is not None:
            changes[name] = values[kept] if isinstance(values, np.ndarray) else values.take(kept)
    for name in {"gaps", "borders"} - changes.keys():
        moved = np.searchsorted(kept, getattr(recording, name)).tolist()
        changes[name] = tuple(sorted({*moved} - {0, len(kept)}))
    rows = kept if recording.origin.rows is None else recording.origin.rows[kept]
    return replace(recording, origin=replace(recording.origin, rows=rows), **changes)


def made_unique(names: Iterable[str]) -> list[str]:
    """Add #1, #2 and so on to the names that occur more than once."""
    names = list(names)
    totals, seen = Counter(names), Counter[str]()
    for index, name in enumerate(names):
        if totals[name] > 1:
            seen[name] += 1
            names[index] = f"{name}#{seen[name]}"
    return names
