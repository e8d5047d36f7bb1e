"""What a saved model remembers about its training data."""

import hashlib
from collections import defaultdict
from dataclasses import dataclass
from typing import Self

import numpy as np

from owbench.datasets import Dataset
from owbench.model.timeline import run_borders
from owbench.model_selection.copies import matching_sketches, sketch
from owbench.words import count

# The default smoothing, and with it a stream's delay, is at most this many windows.
MAX_SMOOTHING_WINDOWS = 8
# The default smoothing never replaces a class by one that is this many times as common.
RARITY = 3


@dataclass(frozen=True, eq=False)
class TrainingRecord:
    """Enough to recognise the training data again, and to choose a timeline's defaults. It holds no frames.

    Parameters
    ----------
    spans : ndarray of shape (n_spans, 3)
        The key of a recording or sequence, and the start and stop of frames in it that were trained on.
        The key is a row of `sketches`. Format 2 has no sketches, and its key is a digest of the frames.
    length : int
        The median number of frames in a training sequence.
    duration : int
        For how many frames a label lasts: the median in the class where that is lowest.
    sketches : ndarray, optional
        A few numbers for each recording and sequence, by which its copies are known, even if rounded.
    class_sizes : ndarray of shape (n_classes,), optional
        The number of training sequences in each class.
    is_cut : bool
        Whether the sequences were windows: parts of recordings, all of one length.
    """

    spans: np.ndarray
    length: int
    duration: int
    sketches: np.ndarray | None = None
    class_sizes: np.ndarray | None = None
    is_cut: bool = False

    @classmethod
    def of(cls, train: Dataset) -> Self:
        """Describe a training set."""
        recordings, spans = train.to_recordings(), sequence_spans(train)
        sketches = list(map(sketch, train.X))
        rows = [(key, 0, len(x)) for key, x in enumerate(train.X)]
        durations = defaultdict(list)
        for index in np.unique(spans[:, 0]):
            recording, own = recordings[index], spans[spans[:, 0] == index, 1:]
            if own.tolist() != [[0, len(recording.frames)]]:
                rows += [(len(sketches), start, stop) for start, stop in own.tolist()]
                sketches.append(sketch(recording.frames))
            labels = np.asarray(recording.labels)
            borders = run_borders(labels, recording.gaps)
            for run in np.unique(np.searchsorted(borders, own.sum(axis=1) // 2, side="right")):
                durations[labels[borders[run - 1]]].append(borders[run] - borders[run - 1])
        length, duration = np.median([len(x) for x in train.X]), min(map(np.median, durations.values()))
        sizes = np.unique(np.asarray(train.y), return_counts=True)[1]
        is_cut = len(sketches) > len(train.X) and len({len(x) for x in train.X}) == 1
        return cls(np.array(rows, np.int64), int(length), int(duration), np.array(sketches), sizes, is_cut)

    def smoothing(self, window: int) -> int:
        """Return the default smoothing. It keeps a clear event of a quarter of the usual duration."""
        return min(self.duration // 2, MAX_SMOOTHING_WINDOWS * window)

    def may_replace(self, n_classes: int) -> np.ndarray:
        """Tell whether the default smoothing may replace each row's class by each column's."""
        sizes = np.ones(n_classes) if self.class_sizes is None else self.class_sizes
        return sizes < RARITY * sizes[:, None]

    def frames_in(self, data: Dataset, columns: list[int] | slice) -> list[np.ndarray]:
        """Mark, in each of the data's recordings, the frames that were trained on.

        `columns` selects the model's features. A recording or a sequence is recognised by its values alone.
        """
        known = defaultdict(list)
        for key, start, stop in self.spans.tolist():
            known[key].append(slice(start, stop))
        recordings = data.to_recordings()
        masks = [np.zeros(len(recording.frames), bool) for recording in recordings]
        whole = [(index, 0, len(mask)) for index, mask in enumerate(masks)]
        for index, start, stop in {*whole, *map(tuple, sequence_spans(data).tolist())}:
            for key in self._keys(recordings[index].frames[start:stop, columns]):
                for span in known.get(key, ()):
                    masks[index][start:stop][span] = True
        return masks

    def _keys(self, frames: np.ndarray) -> list[int]:
        if self.sketches is None:
            # Adding zero turns -0.0 into 0.0, which it equals.
            digest = hashlib.sha256(np.ascontiguousarray(frames + 0.0, "<f8").data).digest()
            return [int.from_bytes(digest[:8], "little", signed=True)]
        own = sketch(frames)
        near = np.flatnonzero(np.abs(self.sketches[:, -1] - own[-1]) < 0.2)  # only to save time
        return near[matching_sketches(self.sketches[near], own, frames)].tolist()


def describe_training(data: Dataset, train: Dataset) -> str:
    """Say which of a run's data a model was fitted on."""
    total = count(len(data.X), "sequence")
    parts = [f"all {total}" if len(train.X) == len(data.X) else f"{len(train.X):,} of the {total}"]
    parts.append(f"of {data.name}")
    if data.groups is not None and train.groups is not None:
        n_own, n_all = len(np.unique(train.groups)), len(np.unique(data.groups))
        parts.append(f"({count(n_all, 'group')})" if n_own == n_all else f"({n_own:,} of {n_all:,} groups)")
    if data.rate:
        parts.append(f"at {data.rate:.4g} Hz" if data.rate < 1000 else f"at {data.rate:,.0f} Hz")
    return " ".join(parts)


def sequence_spans(data: Dataset) -> np.ndarray:
    """Return each sequence's index in `data.to_recordings()`, and its start and stop there."""
    if data.spans is None:
        return np.array([(index, 0, len(x)) for index, x in enumerate(data.X)])
    return np.asarray(data.spans)
