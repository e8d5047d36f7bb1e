"""Cuts isolated wild values down to the height that is usual in the training data."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from owbench.classifiers.auto.preparation import blocks
from owbench.kernels.spikes import running_medians
from owbench.sequences import Sequences

# A spike stands out MARGIN times as far as any value does in USUAL_SHARE of the sequences of every class.
# MARGIN is not a round number, so that whole-numbered data does not fall on the limit.
MARGIN, USUAL_SHARE = 2.01, 0.75


@dataclass(frozen=True, eq=False)
class SpikeFilter:
    """Moves a value that is more than `limit` units from the running median to `height` units from it.

    The unit is the channel's spread in the same sequence, or its entry in `floors` if that is larger.
    Erasing the value, as Hampel's filter does, would make a very hard fall look like no fall.
    """

    floors: np.ndarray
    limit: float
    height: float = 0.0

    @classmethod
    def learn(cls, X: Sequences, codes: np.ndarray) -> Self:
        """Set the limit above the spikes that are usual in any class, because those are signal."""
        peaks, spreads = np.concatenate([_peaks_and_spreads(block) for block in blocks(X)], axis=1)
        floors = np.ma.median(np.ma.masked_equal(np.maximum(peaks, spreads), 0), axis=0).filled(np.inf)
        heights = np.max(peaks / np.maximum(spreads, floors), axis=1)
        usual = [
            np.quantile(heights[codes == code], USUAL_SHARE, method="lower") for code in np.unique(codes)
        ]
        return cls(floors, MARGIN * float(max(1, *usual)), float(max(usual)))

    def apply(self, X: Sequences) -> Sequences:
        """Return the sequences with their spikes cut down."""
        return X.with_frames(np.concatenate([self._filtered(block) for block in blocks(X)]))

    def _filtered(self, X: Sequences) -> np.ndarray:
        medians, spreads = _medians_and_spreads(X)
        units, excess = np.repeat(np.maximum(spreads, self.floors), X.lengths, axis=0), X.frames - medians
        frames, is_wild = X.frames.copy(), np.abs(excess) > self.limit * units
        frames[is_wild] = medians[is_wild] + np.copysign(self.height * units[is_wild], excess[is_wild])
        return frames


def _medians_and_spreads(X: Sequences) -> tuple[np.ndarray, np.ndarray]:
    """The running medians, and a quarter of their range in each sequence, which is near their deviation."""
    medians, starts = np.empty(X.frames.shape), X.offsets[:-1]
    running_medians(X.frames, X.offsets, medians)
    return medians, (np.maximum.reduceat(medians, starts) - np.minimum.reduceat(medians, starts)) / 4


def _peaks_and_spreads(X: Sequences) -> tuple[np.ndarray, np.ndarray]:
    medians, spreads = _medians_and_spreads(X)
    return np.maximum.reduceat(np.abs(X.frames - medians), X.offsets[:-1]), spreads
