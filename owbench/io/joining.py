"""Make one recording of several files: a file for each frame, or parts that stand side by side."""

from dataclasses import replace

import numpy as np

from owbench.datasets.gaps import as_numbers, find_gaps
from owbench.datasets.options import Options
from owbench.datasets.takes import Reading, Take, join, label_runs, merge, natural_order


def join_frames(readings: dict[str, Reading]) -> Reading:
    """Stack files as frames, in the order of their {frame}. Whole numbers there become the times."""
    keys = sorted(readings, key=_frame_order)
    ordered = [readings[key] for key in keys]
    for reading in ordered:
        take = reading.takes[0]
        reading.warnings.pop("axes", None)  # A frame has no axis of time.
        if len(reading.takes) > 1 or len(take.labels) > 1:
            raise ValueError(f"{take.where(0)}: a file for one {{frame}} has several sequences or labels.")
        if len(take.frames) > 1:
            take.frames, reading.feature_names = take.frames.reshape(1, -1), None
    joined = join(ordered)
    takes = joined.takes
    is_numbered = all(key.isdecimal() and len(key) < 20 and int(key) < 2**63 for key in keys)
    take = Take(
        np.concatenate([take.frames for take in takes]),
        lambda frame: takes[frame].where(0),
        group=takes[0].group,
        is_test=takes[0].is_test,
        times=np.array(list(map(int, keys))) if is_numbered else None,
    )
    if takes[0].labels:
        take.labels, take.label_starts = label_runs([one.labels[0] for one in takes])
    return replace(joined, takes=[take])


def join_parts(parts: dict[str, Reading], options: Options) -> Reading:
    """Put the parts' features side by side, each named after its part."""
    readings = list(parts.values())
    for other in readings[1:]:
        if len(other.takes) > 1 or len(readings[0].takes) > 1:
            _match_takes(readings[0], other)
    names = tuple(
        f"{part} {name}"
        for part, reading in parts.items()
        for name in reading.feature_names or range(reading.takes[0].frames.shape[1])
    )
    joined = merge(readings, [], names)
    for takes in zip(*(reading.takes for reading in readings), strict=True):
        joined.takes.append(_side_by_side(takes, joined, options))
    return joined


def _frame_order(key: str) -> tuple[float, list[object]]:
    try:
        return float(key), natural_order(key)
    except ValueError:
        return np.inf, natural_order(key)


def _match_takes(first: Reading, other: Reading) -> None:
    """Put the takes of `other` in the order of those of `first`."""
    names, other_names = ([str(take.name) for take in reading.takes] for reading in (first, other))
    if names != other_names:
        if sorted(names) != sorted(set(other_names)):
            raise ValueError(
                f"The parts {first.takes[0].where(0)} and {other.takes[0].where(0)} hold different sequences."
            )
        by_name = dict(zip(other_names, other.takes, strict=True))
        other.takes = [by_name[name] for name in names]


def _side_by_side(takes: tuple[Take, ...], reading: Reading, options: Options) -> Take:
    """Join by position, or on the clock of the part with the most frames."""
    lead = max(takes, key=lambda take: len(take.frames) + (take.times is not None) / 2)
    by_time = all(take.times is not None for take in takes)
    if by_time and not all(np.array_equal(take.times, lead.times) for take in takes):  # type: ignore[arg-type]
        rows, frames, sources = _on_one_clock(takes, lead, reading, options)
    else:
        if short := next((take for take in takes if len(take.frames) != len(lead.frames)), None):
            raise ValueError(
                f"The parts differ in length: {lead.where(0)} has {len(lead.frames)} frames, and "
                f"{short.where(0)} has {len(short.frames)}. To join them by time, each needs a time column."
            )
        rows, frames = np.arange(len(lead.frames)), [take.frames for take in takes]
        sources = [rows] * len(takes)
    joined = replace(
        lead,
        frames=np.hstack(frames),
        where=lambda frame: f"{lead.where(rows[frame])} (or another part)",
        group=next((take.group for take in takes if take.group is not None), None),
        is_test=next((take.is_test for take in takes if take.is_test is not None), None),
        times=None if lead.times is None else lead.times[rows],
        written_times=None if lead.written_times is None else lead.written_times.take(rows),
        breaks=(np.flatnonzero((np.diff(rows) > 1) | np.isin(rows[1:], lead.breaks)) + 1).tolist(),
    )
    labelled = [(take, source) for take, source in zip(takes, sources, strict=True) if take.labels]
    if labelled:
        take, source = next((pair for pair in labelled if pair[0] is lead), labelled[0])
        runs = np.searchsorted(take.label_starts, source, side="right") - 1
        joined.labels, joined.label_starts = label_runs([take.labels[run] for run in runs.tolist()])
    return joined


def _on_one_clock(
    takes: tuple[Take, ...], lead: Take, reading: Reading, options: Options
) -> tuple[np.ndarray, list[np.ndarray], list[np.ndarray]]:
    """Return the lead's rows that every part covers, and each part's values and latest row at these."""
    times = [np.asarray(take.times) for take in takes]
    wanted = np.asarray(lead.times)
    if len({own.dtype.kind if own.dtype.kind in "mM" else "f" for own in times}) > 1:
        raise ValueError(f"{lead.where(0)}: some parts have numbers as their times, and others have dates.")
    latest = [np.searchsorted(own, wanted, side="right") - 1 for own in times]
    is_covered = np.ones(len(wanted), bool)
    for own, before in zip(times, latest, strict=True):
        has_no_next = np.isin(before + 1, [*find_gaps(own, options.gap), len(own)])
        is_covered &= (before >= 0) & (~has_no_next | (own[before] == wanted))
    if not len(rows := np.flatnonzero(is_covered)):
        raise ValueError(f"{lead.where(0)} shares no time with the other parts. They need one clock.")
    reading.dropped["frame", "at times that some part does not cover"] += len(wanted) - len(rows)
    reading.notes.append("joined the parts by time, interpolating linearly where their times differ")

    def interpolated(take: Take, own: np.ndarray) -> np.ndarray:
        at, known = as_numbers(wanted[rows] - wanted[0]), as_numbers(own - wanted[0])
        return np.column_stack([np.interp(at, known, feature) for feature in take.frames.T])

    frames = [
        take.frames[rows] if take is lead else interpolated(take, own)
        for take, own in zip(takes, times, strict=True)
    ]
    return (
        rows,
        frames,
        [rows if take is lead else row[rows] for take, row in zip(takes, latest, strict=True)],
    )
