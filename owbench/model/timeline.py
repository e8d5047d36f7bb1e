"""A label for each frame, and the segments that these labels form."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

# The answer for input that is unlike anything in training.
UNKNOWN = "unknown"


class Segment(NamedTuple):
    """Consecutive frames with one label.

    Parameters
    ----------
    start, stop : int
        The index of the first frame, and the index after the last.
    label : object
        The predicted class, or "unknown".
    probability : float
        The mean probability of the label over these frames. It is NaN for "unknown".

    Examples
    --------
    >>> segment = Segment(start=10, stop=25, label="wave", probability=0.9)
    >>> segment.stop - segment.start
    15
    """

    start: int
    stop: int
    label: Any
    probability: float


@dataclass(frozen=True, eq=False)
class Timeline:
    """The predictions for consecutive frames.

    Parameters
    ----------
    labels : ndarray of shape (n_frames,)
        The label of each frame.
    probabilities : ndarray of shape (n_frames,)
        The probability of that label in the window around the frame. It is NaN for "unknown".
    is_novel : ndarray of bool, of shape (n_frames,)
        Whether that window is unlike anything in training.
    gaps : tuple of int, default=()
        The index of each frame that follows a gap in time. A segment ends at a gap.
    class_probabilities : ndarray of shape (n_frames, n_classes), optional
        The probability of every class in the window around the frame, in the order of the model's
        `classes_`. Streams and timelines of a model always give them.

    Examples
    --------
    >>> Timeline(np.array(["sit", "sit", "run"]), np.array([1, 0.5, 0.9]), np.zeros(3, bool)).segments()[0]
    Segment(start=0, stop=2, label='sit', probability=0.75)
    """

    labels: np.ndarray
    probabilities: np.ndarray
    is_novel: np.ndarray
    gaps: tuple[int, ...] = ()
    class_probabilities: np.ndarray | None = None

    @classmethod
    def join(cls, parts: Sequence["Timeline"], gaps: Iterable[int] = ()) -> "Timeline":
        """Put timelines end to end.

        Parameters
        ----------
        parts : list of Timeline
            Such as the results of `Stream.feed` and `Stream.flush`, in order.
        gaps : iterable of int, default=()
            The gaps of the joined timeline.

        Returns
        -------
        Timeline
            All their frames.
        """
        columns = zip(*((part.labels, part.probabilities, part.is_novel) for part in parts), strict=True)
        labels, probabilities, is_novel = map(np.concatenate, columns)
        tables = [part.class_probabilities for part in parts if part.class_probabilities is not None]
        table = np.concatenate(tables) if len(tables) == len(parts) else None
        return cls(labels, probabilities, is_novel, tuple(gaps), table)

    def segments(self) -> list[Segment]:
        """Merge consecutive frames that have the same label.

        Returns
        -------
        list of Segment
            The segments, in order. Together they cover every frame.
        """
        return [
            Segment(start, stop, self.labels.item(start), float(self.probabilities[start:stop].mean()))
            for start, stop in pairwise(run_borders(self.labels, self.gaps).tolist())
        ]

    def __len__(self) -> int:
        return len(self.labels)


def run_borders(labels: np.ndarray, gaps: Iterable[int] = ()) -> np.ndarray:
    """Return the index at which each run of one label starts, and then the number of labels."""
    return np.union1d([0, *gaps, len(labels)], np.flatnonzero(labels[1:] != labels[:-1]) + 1)


def check_unknown_is_free(classes: np.ndarray) -> None:
    """Raise a ValueError if the answer for novel input could not be told from a class."""
    if UNKNOWN in classes.tolist():
        raise ValueError(
            f"This model has a class named {UNKNOWN!r}, so it cannot give that answer for novel input. "
            "Leave out unknown=true, or rename the class and train again."
        )
