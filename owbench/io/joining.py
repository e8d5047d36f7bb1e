"""Join several files: one after the other, as the frames of one recording, or as its parts side by side."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from owbench.io.clocks import as_numbers, find_gaps
from owbench.io.options import Log, Options
from owbench.io.recording import Origin, Recording, changed, select
from owbench.io.text import natural_order
from owbench.words import listed


def join(files: Sequence[list[Recording]]) -> list[Recording]:
    """Put several files' recordings in one list. Features are matched by name where they have names."""
    first, joined = files[0][0], list(files[0])
    for recordings in files[1:]:
        other = recordings[0]
        for content, field in {"labels": "labels", "groups": "group", "a split": "is_test"}.items():
            if (getattr(first, field) is None) != (getattr(other, field) is None):
                having, lacking = (other, first) if getattr(first, field) is None else (first, other)
                raise ValueError(
                    f"Found {content} in {having.origin.where()}, but not in {lacking.origin.where()}."
                )
        if first.feature_names and other.feature_names and first.feature_names != other.feature_names:
            order = _match_features(first, other)
            recordings = [changed(one, frames=one.frames.take(order, axis=1)) for one in recordings]
        check_same_width(first, other)
        joined += recordings
    return joined


def on_side(recordings: list[Recording], test: bool) -> list[Recording]:
    """Put the recordings in the test set, or in the training set."""
    if other := next((one for one in recordings if one.is_test not in (None, test)), None):
        raise ValueError(
            f"{other.origin.where()}: the file's own split contradicts its use as the "
            f"{'test' if test else 'training'} set. Give the split in one way only."
        )
    return [changed(one, is_test=test) for one in recordings]


def check_same_width(first: Recording, other: Recording) -> None:
    """Raise ValueError unless both have the same number of features."""
    (length, width), (other_length, other_width) = first.frames.shape, other.frames.shape
    if width != other_width:
        swapped = first.origin.rows is None and (other_length in (length, width) or length == other_width)
        hint = " The axes may be swapped: dataset.transpose=true reads (features, frames)." if swapped else ""
        raise ValueError(
            f"Feature counts differ: {first.origin.where()} has {width}, {other.origin.where()} has "
            f"{other_width}.{hint}"
        )


def _match_features(first: Recording, other: Recording) -> list[int]:
    wanted, found = (list(one.feature_names or ()) for one in (first, other))
    plain = [name.casefold() for name in found]
    if sorted(map(str.casefold, wanted)) != sorted(plain):
        raise ValueError(
            f"Features differ: {first.origin.where()} has {len(wanted)} ({listed(wanted)}), but "
            f"{other.origin.where()} has {len(found)} ({listed(found)}). "
            "Select the common ones with dataset.features=[...]."
        )
    # Exact names come first, because two columns may differ only in case.
    return [found.index(name) if name in found else plain.index(name.casefold()) for name in wanted]


def join_frames(files: dict[str, list[Recording]]) -> list[Recording]:
    """Stack files as frames, in the order of their {frame}. Whole numbers there become the times."""
    keys, flat = sorted(files, key=_frame_order), []
    for one, *others in map(files.__getitem__, keys):
        if others or (one.labels is not None and (one.labels != one.labels[0]).any()):
            raise ValueError(
                f"{one.origin.where()}: a file for one {{frame}} has several sequences or labels."
            )
        if len(one.frames) > 1:
            origin = changed(one.origin, columns=None)
            one = changed(one, frames=one.frames.reshape(1, -1), feature_names=None, origin=origin)
        flat.append([one])
    frames = join(flat)
    is_numbered = all(key.isdecimal() and len(key) < 20 and int(key) < 2**63 for key in keys)
    names = ("frames",) if frames[0].labels is None else ("frames", "labels", "marked")
    joined = changed(
        frames[0],
        **{name: np.array([getattr(one, name)[0] for one in frames]) for name in names},
        times=np.array(list(map(int, keys))) if is_numbered else np.arange(len(keys)),
        has_clock=is_numbered,
        written_times=None,
        origin=Origin(lambda frame: frames[frame].origin.where(), None, frames[0].origin.columns, "frame"),
    )
    return [joined]


def _frame_order(key: str) -> tuple[float, list[object]]:
    try:
        return float(key), natural_order(key)
    except ValueError:
        return np.inf, natural_order(key)


def join_parts(
    parts: Sequence[list[Recording]], options: Options, log: Log, titles: Sequence[str] = ()
) -> list[Recording]:
    """Put the parts' features side by side. Their names begin with `titles`, if these are given."""
    names = tuple(
        f"{title} {name}".strip()
        for title, (first, *_) in zip(titles or [""] * len(parts), parts, strict=True)
        for name in first.feature_names or range(first.frames.shape[1])
    )
    ordered = [_in_order_of(parts[0], other) for other in parts]
    return [_side_by_side(own, names, options, log) for own in zip(*ordered, strict=True)]


def _in_order_of(first: list[Recording], other: list[Recording]) -> list[Recording]:
    names, other_names = ([one.name for one in part] for part in (first, other))
    if names == other_names or len(first) == len(other) == 1:
        return other
    if sorted(names) != sorted(set(other_names)):
        raise ValueError(
            f"The parts {first[0].origin.where()} and {other[0].origin.where()} hold different sequences."
        )
    return list(map(dict(zip(other_names, other, strict=True)).__getitem__, names))


def _side_by_side(
    parts: tuple[Recording, ...], names: tuple[str, ...], options: Options, log: Log
) -> Recording:
    """Join by position, or on the clock of the part with the most frames."""
    lead = max(parts, key=lambda one: len(one.frames) + one.has_clock / 2)
    clocks = []
    if all(one.has_clock for one in parts):
        clocks = [one.times for one in parts]
    elif all(one.rate for one in parts):  # They are taken to start together.
        clocks = [np.arange(len(one.frames)) / (one.rate or 1) for one in parts]
    if not all(np.array_equal(times, clocks[0]) for times in clocks):
        rows, frames, sources = _on_one_clock(parts, clocks, parts.index(lead), options, log)
    elif short := next((one for one in parts if len(one.frames) != len(lead.frames)), None):
        raise ValueError(
            f"The parts differ in length: {lead.origin.where()} has {len(lead.frames)} frames, and "
            f"{short.origin.where()} has {len(short.frames)}. To join them by time, each needs a time column."
        )
    else:
        rows, frames = np.arange(len(lead.frames)), [one.frames for one in parts]
        sources = [rows] * len(parts)
    fields: dict[str, Any] = {
        name: next((value for one in parts if (value := getattr(one, name)) is not None), None)
        for name in ("group", "is_test")
    }
    for one, source in zip(parts, sources, strict=True):
        if lead.labels is None and one.labels is not None and one.marked is not None:
            fields = {"labels": one.labels[source], "marked": one.marked[source]} | fields
    gaps = np.flatnonzero((np.diff(rows) > 1) | np.isin(rows[1:], lead.gaps)) + 1
    fields |= {"frames": np.hstack(frames), "feature_names": names, "gaps": tuple(gaps.tolist())}
    joined = select(lead, rows, **fields)
    columns = [one.origin.columns for one in parts]
    origin = changed(
        joined.origin,
        place=lambda row: f"{lead.origin.place(row)} (or another part)",
        columns=sum(filter(None, columns), ()) if all(columns) else None,
    )
    return changed(joined, origin=origin)


def _on_one_clock(
    parts: tuple[Recording, ...], clocks: list[np.ndarray], lead: int, options: Options, log: Log
) -> tuple[np.ndarray, list[np.ndarray], list[np.ndarray]]:
    """Return the lead's rows that every part covers, and each part's values and latest row at these."""
    wanted, place = clocks[lead], parts[lead].origin.where
    if len({own.dtype.kind if own.dtype.kind in "mM" else "f" for own in clocks}) > 1:
        raise ValueError(f"{place()}: some parts have numbers as their times, and others have dates.")
    latest = [np.searchsorted(own, wanted, side="right") - 1 for own in clocks]
    is_covered = np.ones(len(wanted), bool)
    for one, own, before in zip(parts, clocks, latest, strict=True):
        has_no_next = np.isin(before + 1, [*find_gaps(own, options.gap), len(own)])
        # At a stated rate, the last sample lasts as long as the others.
        lasts = 0.999 * (own[-1] - own[-2]) if one.rate and len(own) > 1 else own[0] - own[0]
        is_covered &= (before >= 0) & (~has_no_next | (wanted - own[before] <= lasts))
    if not len(rows := np.flatnonzero(is_covered)):
        raise ValueError(f"{place()} shares no time with the other parts. They need one clock.")
    log.dropped["frame", "at times that some part does not cover"] += len(wanted) - len(rows)
    log.note("joined the parts by time, interpolating linearly where their times differ")
    at, frames = as_numbers(wanted[rows] - wanted[0]), []
    for one, own in zip(parts, clocks, strict=True):
        known = as_numbers(own - wanted[0])
        columns = (x[rows] if one is parts[lead] else np.interp(at, known, x) for x in one.frames.T)
        frames.append(np.column_stack(list(columns)))
    return rows, frames, [row[rows] for row in latest]
