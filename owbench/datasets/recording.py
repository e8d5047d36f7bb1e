"""A recording as it was made, before it is cut into sequences."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from itertools import pairwise
from typing import Any

import numpy as np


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
        Frames per second.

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

    def __repr__(self) -> str:
        return f"<Recording {self.name!r} of shape {self.frames.shape}>"
