"""Missing values: refuse them with their place, drop their frames, or interpolate."""

from collections import Counter
from itertools import pairwise

import numpy as np

from owbench.io.clocks import GAP_STEPS, find_gaps, gap_limit
from owbench.io.options import Log, Options
from owbench.io.recording import Recording, changed, select
from owbench.sequences import LARGEST_VALUE
from owbench.words import count


def is_complete(x: np.ndarray) -> bool:
    """Return whether every value is finite, and small enough to compute with."""
    return bool(x.min() >= -LARGEST_VALUE and x.max() <= LARGEST_VALUE)


def without_missing(
    recordings: list[Recording], by_label: bool, options: Options, log: Log
) -> list[Recording]:
    """Treat each sequence's missing values. They are an error, unless an option or the file says otherwise.

    With `by_label`, frames that are not marked are in no sequence, and may always lack values.
    """
    policy, counts = options.missing or ("interpolate" if log.declares_missing else "error"), Counter[str]()
    complete = []
    for number, one in enumerate(recordings):
        if is_complete(one.frames):
            complete.append(one)
            continue
        present = np.abs(one.frames) <= LARGEST_VALUE
        kept = present.all(axis=1)
        for start, stop in pairwise((0, *one.borders, len(kept))):
            own = slice(start, stop)
            is_outside = by_label and one.marked is not None and not one.marked[start]
            if kept[own].all():
                continue
            if policy == "error" and not is_outside:
                frame, feature = np.argwhere(~present[own])[0].tolist()
                raise _error(one, one.name or number, start + frame, feature)
            if policy == "interpolate" and present[own].any(axis=0).all():
                _interpolate(one.frames[own], present[own])
                kept[own] = True
            if is_outside:
                log.dropped["unlabelled frame", "with missing values"] += int((~kept[own]).sum())
            elif kept[own].any():
                counts.update(sequences=1, values=int((~present[own]).sum()), frames=int((~kept[own]).sum()))
            else:
                log.dropped["sequence", "without one complete frame"] += 1
        if kept.any():  # Dropped frames may leave new gaps.
            rest = select(one, np.flatnonzero(kept))
            gaps = find_gaps(rest.times, options.gap or gap_limit(one.times) if one.has_clock else GAP_STEPS)
            complete.append(changed(rest, gaps=tuple(sorted({*rest.gaps, *gaps}))))
    sequences = count(counts["sequences"], "sequence")
    if counts["frames"]:
        log.note(f"dropped {count(counts['frames'], 'frame')} with missing values from {sequences}")
    elif counts["values"]:
        log.note(f"interpolated {count(counts['values'], 'missing value')} in {sequences}")
    if not any(not by_label or one.marked is None or one.marked.any() for one in complete):
        raise ValueError(f"{recordings[0].origin.where()}: with dataset.missing={policy}, no frame is left.")
    return complete


def _error(one: Recording, name: str | int, frame: int, feature: int) -> ValueError:
    value = one.frames[frame, feature]
    column = repr(one.feature_names[feature]) if one.feature_names else feature
    return ValueError(
        f"{one.origin.where(frame)}: feature {column} is {'missing (NaN)' if np.isnan(value) else value} in "
        f"sequence {name!r}, frame {frame}. Set dataset.missing=drop to drop such frames, or "
        "dataset.missing=interpolate to fill them in."
    )


def _interpolate(x: np.ndarray, present: np.ndarray) -> None:
    """Fill missing values in linearly. Before the first value and after the last, repeat that value."""
    for feature in np.flatnonzero(~present.all(axis=0)):
        known = present[:, feature]
        x[~known, feature] = np.interp(np.flatnonzero(~known), np.flatnonzero(known), x[known, feature])
