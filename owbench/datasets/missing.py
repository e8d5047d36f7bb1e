"""Missing values: refuse them with their place, drop their frames, or interpolate."""

from collections import Counter

import numpy as np

from owbench.datasets.takes import Reading, Take
from owbench.sequences import LARGEST_VALUE
from owbench.words import count


def is_complete(x: np.ndarray) -> bool:
    """Return whether every value is finite, and small enough to compute with."""
    return bool(x.min() >= -LARGEST_VALUE and x.max() <= LARGEST_VALUE)


class MissingValues:
    """Applies one policy to the sequences of a reading, and counts what it did.

    Without a policy, a missing value is an error, unless the file declares that it has some.
    """

    def __init__(self, reading: Reading, policy: str | None) -> None:
        self.policy = policy or ("interpolate" if reading.declares_missing else "error")
        self._feature_names = reading.feature_names
        self._counts = Counter[str]()

    def resolve(self, take: Take, start: int, stop: int, name: str | int | None) -> np.ndarray:
        """Treat `take.frames[start:stop]` in place, and return which of these frames to keep.

        `name` is the sequence's name or number. It is None for frames outside every sequence, whose missing
        values are never an error.
        """
        x = take.frames[start:stop]
        present = np.abs(x) <= LARGEST_VALUE
        kept = present.all(axis=1)
        if kept.all():
            return kept
        if self.policy == "error" and name is not None:
            frame, feature = np.argwhere(~present)[0].tolist()
            fault = "is missing (NaN)" if np.isnan(x[frame, feature]) else f"is {x[frame, feature]}"
            column = repr(self._feature_names[feature]) if self._feature_names else feature
            raise ValueError(
                f"{take.where(start + frame)}: feature {column} {fault} in sequence {name!r}, frame {frame}. "
                "Set dataset.missing=drop to drop such frames, or dataset.missing=interpolate to fill "
                "them in."
            )
        if self.policy == "interpolate" and present.any(axis=0).all():
            _interpolate(x, present)
            kept[:] = True
        if name is None:
            self._counts.update(outside=int((~kept).sum()))
        elif kept.any():
            self._counts.update(sequences=1, values=int((~present).sum()), frames=int((~kept).sum()))
        else:
            self._counts.update(lost=1)
        return kept

    def notes(self) -> list[str]:
        """Describe what was dropped or filled in."""
        counts, notes = self._counts, []
        sequences = count(counts["sequences"], "sequence")
        if counts["frames"]:
            notes.append(f"dropped {count(counts['frames'], 'frame')} with missing values from {sequences}")
        elif counts["values"]:
            notes.append(f"interpolated {count(counts['values'], 'missing value')} in {sequences}")
        if counts["lost"]:
            notes.append(f"dropped {count(counts['lost'], 'sequence')} without one complete frame")
        if counts["outside"]:
            notes.append(f"dropped {count(counts['outside'], 'unlabelled frame')} with missing values")
        return notes


def _interpolate(x: np.ndarray, present: np.ndarray) -> None:
    """Fill missing values in linearly. Before the first value and after the last, repeat that value."""
    for feature in np.flatnonzero(~present.all(axis=0)):
        known = present[:, feature]
        x[~known, feature] = np.interp(np.flatnonzero(~known), np.flatnonzero(known), x[known, feature])
