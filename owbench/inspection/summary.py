"""Measure a data set: its lengths, its channels' scales, and its duplicates and dead channels."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from owbench.datasets import Dataset
from owbench.io.clocks import as_numbers
from owbench.model_selection.folds import is_uneven
from owbench.model_selection.grouping import copies_of, shared
from owbench.words import count, listed, natural_key

# Quantiles come from at most this many values, of evenly spaced frames.
MAX_SAMPLE_VALUES = 5_000_000
# A channel that is constant in a shorter sequence may just not have changed yet.
MIN_FLAT_FRAMES = 10
MIN_CLASS_SIZE = 5


class Summary:
    """Figures about a data set's sequences, before any feature step.

    Parameters
    ----------
    data : Dataset
        The data, with or without labels.

    Attributes
    ----------
    channels : list of str
        The features' names, or their numbers from 0.
    classes : list
        The labels, with 2 before 10.
    lengths : ndarray of shape (n_sequences,)
        The number of frames in each sequence.
    mean, std, low, high : ndarray of shape (n_features,)
        Each channel's mean, standard deviation, minimum and maximum over all frames.
    quantiles : ndarray of shape (5, n_features)
        The 1st, 25th, 50th, 75th and 99th percentiles. For large data, they come from a sample.
    is_flat : ndarray of bool, of shape (n_sequences, n_features)
        Whether the channel is constant within the sequence. It is False for sequences under 10 frames.
    movement : ndarray of shape (n_features,)
        The share of its whole range that a channel covers in an average sequence.
    duplicates : list of list of int
        Each set of sequences whose frames are equal, or differ only by rounding.
    shared : dict
        How many test sequences of a given split have their group or a copy in training.
    pause : object
        The label that seems to mark pauses, or None.

    Examples
    --------
    >>> data = Dataset([[[1, 5], [2, 5]], [[1, 5], [2, 5]]], ["wave", "clap"], feature_names=("x", "y"))
    >>> summary = Summary(data)
    >>> summary.duplicates, summary.std.tolist()
    ([[0, 1]], [0.5, 0.0])
    """

    def __init__(self, data: Dataset) -> None:
        self.data = data
        self.channels = list(data.feature_names or map(str, range(data.n_features)))
        self.classes = sorted(data.classes, key=natural_key)
        self.lengths = np.array([len(x) for x in data.X])
        # Working by sequence avoids a copy of all frames, which overlapping windows would make large.
        lows, highs = (np.array([extreme(x, axis=0) for x in data.X]) for extreme in (np.min, np.max))
        self.low, self.high = lows.min(axis=0), highs.max(axis=0)
        self.is_flat = (lows == highs) & (self.lengths[:, None] >= MIN_FLAT_FRAMES)
        self.movement = (highs - lows).mean(axis=0) / np.where(self.high > self.low, self.high - self.low, 1)
        n_frames = self.lengths.sum()
        self.mean = self.low + sum((x - self.low).sum(axis=0) for x in data.X) / n_frames
        self.std = np.sqrt(sum(np.square(x - self.mean).sum(axis=0) for x in data.X) / n_frames)
        step = -(-n_frames * data.n_features // MAX_SAMPLE_VALUES)
        starts = np.cumsum(self.lengths) - self.lengths
        sample = np.concatenate([x[-start % step :: step] for x, start in zip(data.X, starts, strict=True)])
        self.quantiles = np.percentile(sample, [1, 25, 50, 75, 99], axis=0)

        equal = defaultdict(list)
        for index, number in enumerate(copies_of(data).tolist()):
            equal[number].append(index)
        self.duplicates = [members for members in equal.values() if len(members) > 1]
        sides = () if data.is_test is None else (np.flatnonzero(~data.is_test), np.flatnonzero(data.is_test))
        self.shared = shared(data, *sides) if sides else {}
        self.pause = _pause_label(data, self.lengths)

    def findings(self) -> list[str]:
        """List what may spoil a comparison.

        Returns
        -------
        list of str
            The data's own warnings, and then sentences on duplicates, dead channels and small classes.
        """
        found = [self._of_duplicates(), *self._of_channels(), *self._of_classes()]
        return [*self.data.warnings, *(text.replace("....", "...") for text in found if text)]

    def clock(self) -> str | None:
        """Describe the steps in time between frames.

        Returns
        -------
        str or None
            The median step and the range of steps between gaps, or None if the data has no times.
        """
        timed = [recording for recording in self.data.recordings or () if recording.has_clock]
        steps = [as_numbers(np.diff(one.times[stretch])) for one in timed for stretch in one.stretches()]
        if not timed or not len(every := np.concatenate(steps)):
            return None
        unit = "seconds" if timed[0].times.dtype.kind in "mM" else "in the time column's unit"
        n_gaps = sum(len(recording.gaps) for recording in timed)
        return (
            f"time between frames: median {np.median(every):.4g}, from {every.min():.4g} to "
            f"{every.max():.4g} ({unit}), with {count(n_gaps, 'gap')}"
        )

    def _of_duplicates(self) -> str | None:
        if not self.duplicates:
            return None

        def spans(values: np.ndarray | None) -> bool:
            return values is not None and any(len(set(values[members])) > 1 for members in self.duplicates)

        sentences = {
            f"Found {count(len(self.duplicates), 'set')} of duplicate sequences.": True,
            "Some copies have different labels.": spans(self.data.y),
            "Some copies are in different groups.": spans(self.data.groups),
            "Some test sequences are also in the training set.": spans(self.data.is_test),
        }
        return " ".join(sentence for sentence, holds in sentences.items() if holds)

    def _of_channels(self) -> Iterable[str]:
        names, is_dead = np.array(self.channels), self.low == self.high
        if is_dead.any():
            yield f"These channels are dead, with one value throughout: {listed(names[is_dead])}."
        # A channel that is constant in every sequence is a property of the sequence, not a failed sensor.
        n_flat, n_long = self.is_flat.sum(axis=0), np.count_nonzero(self.lengths >= MIN_FLAT_FRAMES)
        if (is_static := (n_flat == n_long) & (n_flat > 0) & ~is_dead).any():
            yield f"These channels change only between sequences: {listed(names[is_static])}."
        if len(partly := np.flatnonzero((n_flat > 0) & (n_flat < n_long) & ~is_dead)):
            places = (f"{names[channel]} ({self._where_flat(channel)})" for channel in partly.tolist())
            yield f"These channels are dead (constant) in some sequences: {listed(places, 5)}."
        if copies := self._equal_channels(np.flatnonzero(~is_dead)):
            pairs = listed(" = ".join(names[own]) for own in copies)
            yield f"These channels are copies of each other: {pairs}."

    def _where_flat(self, channel: int) -> str:
        is_flat, groups = self.is_flat[:, channel], self.data.groups
        where = count(int(is_flat.sum()), "sequence")
        if groups is not None and len(own := np.unique(groups[is_flat])) <= 3 < len(np.unique(groups)):
            return f"{where}, of {'group' if len(own) == 1 else 'groups'} {listed(own)}"
        return where

    def _equal_channels(self, channels: np.ndarray) -> list[list[int]]:
        candidates = defaultdict(list)
        for channel in channels.tolist():
            candidates[self.low[channel], self.high[channel], *self.quantiles[:, channel]].append(channel)
        equal = defaultdict(list)
        for channel in (channel for own in candidates.values() if len(own) > 1 for channel in own):
            values = np.concatenate([x[:, channel] for x in self.data.X])
            equal[hashlib.sha256((values + 0.0).tobytes()).digest()].append(channel)
        return [own for own in equal.values() if len(own) > 1]

    def _of_classes(self) -> Iterable[str]:
        data = self.data
        if data.y is None:
            return
        classes = np.array(self.classes)
        sizes = np.array([np.count_nonzero(data.y == label) for label in classes])
        if len(classes) == 1:
            yield "There is only one class, and a run needs at least two."
        if (sizes < MIN_CLASS_SIZE).any():
            small = listed(classes[sizes < MIN_CLASS_SIZE])
            yield f"These classes have fewer than {MIN_CLASS_SIZE} sequences: {small}."
        if is_uneven(data.y):
            yield (
                f"The classes are uneven: {classes[sizes.argmax()]} has {sizes.max():,} sequences, and "
                f"{classes[sizes.argmin()]} has {sizes.min():,}. Compare methods by balanced accuracy."
            )
        if data.is_test is not None and len(new := classes[~np.isin(classes, data.y[~data.is_test])]):
            yield f"These classes have no training sequence: {listed(new)}."
        if data.groups is not None and len(np.unique(data.groups)) > 1:
            groups = data.groups
            if lone := [label for label in classes if len(np.unique(groups[data.y == label])) == 1]:
                yield f"These classes are in only one group, so a split by group misses them: {listed(lone)}."
        if n_shared := self.shared.get("groups"):
            yield f"The given split has {count(n_shared, 'test sequence')} from groups that it trains on."
        if self.pause is not None:
            share = self.lengths[data.y == self.pause].sum() / self.lengths.sum()
            yield (
                f"The label {self.pause} covers {share:.0%} of the frames, and lies between the other "
                f"labels. If it marks pauses, set dataset.drop_labels=[{self.pause}]."
            )


def _pause_label(data: Dataset, lengths: np.ndarray) -> object:
    """The label of most frames, if nearly every change of label in the recordings is from or to it."""
    frames = {label: lengths[data.y == label].sum() for label in data.classes}
    if len(frames) < 3 or frames[label := max(frames, key=frames.__getitem__)] <= lengths.sum() / 2:
        return None
    pairs = [
        (recording.labels[index], recording.labels[index + 1])
        for recording in data.recordings or ()
        if recording.labels is not None
        for index in np.flatnonzero(recording.labels[1:] != recording.labels[:-1])
    ]
    return label if sum(label in pair for pair in pairs) > 0.9 * len(pairs) else None
