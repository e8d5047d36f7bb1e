"""What a saved model remembers about its training data."""

import hashlib
from collections import defaultdict
from dataclasses import dataclass
from typing import Self

import numpy as np

from owbench.datasets import Dataset
from owbench.streaming.timeline import run_borders

# The default smoothing, and with it a stream's delay, is at most this many windows.
MAX_SMOOTHING_WINDOWS = 8


@dataclass(frozen=True, eq=False)
class TrainingRecord:
    """Enough to recognise the training data again, and to choose a timeline's defaults. It holds no frames.

    Parameters
    ----------
    spans : ndarray of shape (n_spans, 3)
        The fingerprint of a recording or sequence, and the start and stop of frames in it that were
        trained on.
    length : int
        The median number of frames in a training sequence.
    duration : int
        For how many frames a label lasts: the median in the class where that is lowest.
    """

    spans: np.ndarray
    length: int
    duration: int

    @classmethod
    def of(cls, train: Dataset) -> Self:
        """Describe a training set."""
        recordings, spans = train.to_recordings(), sequence_spans(train)
        rows = {(_fingerprint(x), 0, len(x)) for x in train.X}
        durations = defaultdict(list)
        for index in np.unique(spans[:, 0]):
            recording, own = recordings[index], spans[spans[:, 0] == index, 1:]
            fingerprint, labels = _fingerprint(recording.frames), np.asarray(recording.labels)
            rows |= {(fingerprint, start, stop) for start, stop in own.tolist()}
            borders = run_borders(labels, recording.gaps)
            for run in np.unique(np.searchsorted(borders, own[:, 0], side="right")):
                durations[labels[borders[run - 1]]].append(borders[run] - borders[run - 1])
        length = np.median([len(x) for x in train.X])
        return cls(
            np.array(sorted(rows), np.int64), int(length), int(min(map(np.median, durations.values())))
        )

    def smoothing(self, window: int) -> int:
        """Return the default smoothing. It keeps a clear event of a quarter of the usual duration."""
        return min(self.duration // 2, MAX_SMOOTHING_WINDOWS * window)

    def frames_in(self, data: Dataset, columns: list[int] | slice) -> list[np.ndarray]:
        """Mark, in each of the data's recordings, the frames that were trained on.

        `columns` selects the model's features. A recording or a sequence is recognised by its values alone.
        """
        known = defaultdict(list)
        for fingerprint, start, stop in self.spans.tolist():
            known[fingerprint].append(slice(start, stop))
        recordings = data.to_recordings()
        masks = [np.zeros(len(recording.frames), bool) for recording in recordings]
        whole = [(index, 0, len(mask)) for index, mask in enumerate(masks)]
        for index, start, stop in {*whole, *map(tuple, sequence_spans(data).tolist())}:
            for span in known.get(_fingerprint(recordings[index].frames[start:stop, columns]), ()):
                masks[index][start:stop][span] = True
        return masks


def sequence_spans(data: Dataset) -> np.ndarray:
    """Return each sequence's index in `data.to_recordings()`, and its start and stop there."""
    if data.spans is None:
        return np.array([(index, 0, len(x)) for index, x in enumerate(data.X)])
    return np.asarray(data.spans)


def _fingerprint(frames: np.ndarray) -> int:
    """Saved models hold these numbers, so the formula must never change."""
    # Adding zero turns -0.0 into 0.0, which it equals.
    digest = hashlib.sha256(np.ascontiguousarray(frames + 0.0, "<f8").data).digest()
    return int.from_bytes(digest[:8], "little", signed=True)
