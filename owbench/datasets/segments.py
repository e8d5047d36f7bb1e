"""Turn takes into recordings, and find the sequences in them: the runs of one label between gaps."""

import math
from bisect import bisect_right
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from owbench.datasets.gaps import GAP_STEPS, find_gaps, gap_limit
from owbench.datasets.limits import max_bytes, too_large
from owbench.datasets.missing import MissingValues, is_complete
from owbench.datasets.options import Options
from owbench.datasets.recording import Recording
from owbench.datasets.takes import Reading, Take, made_unique, natural_order
from owbench.words import count, listed

MAX_PLAIN_NAME = 200
# This many gaps, with fewer than this many frames between them, get a warning.
MANY_GAPS = 20


@dataclass
class Segment:
    """The frames `start:stop` of a recording. Segments with one `unit` were recorded together."""

    recording: int
    start: int
    stop: int
    label: Any
    unit: int = 0
    name: str | None = None


def find_segments(reading: Reading, options: Options) -> tuple[list[Recording], list[Segment]]:
    """Cut the takes at changes of label and at gaps, treat missing values, and add to the reading's notes."""
    takes = reading.takes
    _check_text_size(takes)
    unwanted = _unwanted_labels(reading, options)
    labels = {label for take in takes for label in take.labels}
    # New data for a saved model may be labelled in part, or not at all. It is then not cut by label.
    by_label = bool(labels) and (options.labelled or (None not in labels and bool(labels - unwanted)))
    gaps = [_gaps(take, options) for take in takes]
    pieces = [
        _cut(index, take, gaps[index] if take.is_continuous or options.gap else [], by_label)
        for index, take in enumerate(takes)
    ]
    wanted = [[piece for piece in own if not (by_label and piece.label in unwanted)] for own in pieces]
    segments = [segment for own in wanted for segment in own]
    if not segments:
        raise ValueError(
            f"With dataset.drop_labels=[{listed(options.as_text('drop_labels'))}], no frame is left."
        )
    _name(segments, wanted, takes)
    reading.notes += _describe(reading, pieces, gaps, unwanted if by_label else set(), options)

    missing, shared = MissingValues(reading, options.missing), _SharedArrays(takes)
    recordings: list[Recording] = []
    numbers = {id(segment): number for number, segment in enumerate(segments)}
    for take, name, own, own_gaps in zip(takes, _recording_names(takes), pieces, gaps, strict=True):
        fields = shared.frame_fields(take, unwanted)
        if not is_complete(take.frames):
            names = [piece.name or numbers.get(id(piece)) for piece in own]
            kept = [missing.resolve(take, p.start, p.stop, name) for p, name in zip(own, names, strict=True)]
            fields, own_gaps = _drop_frames(take, fields, np.concatenate(kept), own, own_gaps, options.gap)
        for piece in own:
            piece.recording = len(recordings)
        if len(fields["frames"]):
            about = {"group": take.group, "is_test": take.is_test, "has_clock": take.times is not None}
            recordings.append(
                Recording(name, **fields, **about, gaps=tuple(own_gaps), feature_names=reading.feature_names)
            )
    reading.notes += missing.notes()
    if not (segments := [segment for segment in segments if segment.stop > segment.start]):
        raise ValueError(f"{takes[0].where(0)}: with dataset.missing={missing.policy}, no frame is left.")
    return recordings, segments


class _SharedArrays:
    """Makes a recording's arrays. Frame numbers and constant labels are views, and take no memory."""

    def __init__(self, takes: list[Take]) -> None:
        self._numbers = np.arange(max((len(take.frames) for take in takes if take.times is None), default=0))
        self._numbers.flags.writeable = False
        self._constants: dict[tuple[type, Any], np.ndarray] = {}
        self._longest = max(len(take.frames) for take in takes)

    def frame_fields(self, take: Take, unwanted: set[Any]) -> dict[str, Any]:
        """Return the fields of a `Recording` that have a value for each frame."""
        length, times = len(take.frames), take.times
        fields = {"frames": take.frames, "times": self._numbers[:length] if times is None else times}
        if times is not None and times.dtype.kind in "mM" and take.written_times is not None:
            fields["written_times"] = take.written_times
        if take.labels:
            empty = next((type(label)() for label in take.labels if label is not None), "")
            labels = [empty if label is None else label for label in take.labels]
            fields["labels"] = self._repeat(labels, take)
            fields["marked"] = self._repeat([label not in unwanted for label in take.labels], take)
        return fields

    def _repeat(self, values: list[Any], take: Take) -> np.ndarray:
        if len(values) > 1:
            return np.repeat(values, np.diff([*take.label_starts, len(take.frames)]))
        if (key := (type(values[0]), values[0])) not in self._constants:
            self._constants[key] = np.broadcast_to(values[0], self._longest)
        return self._constants[key][: len(take.frames)]


def _check_text_size(takes: list[Take]) -> None:
    """NumPy makes every text in an array as wide as the longest, so one long name can fill the memory."""
    longest = max((str(text) for take in takes for text in (take.name, take.group, *take.labels)), key=len)
    n_texts = sum(len(take.frames) if len(take.labels) > 1 else 1 for take in takes)
    if len(longest) > MAX_PLAIN_NAME and (size := 4 * len(longest) * n_texts) > max_bytes():
        what = f"{takes[0].where(0)}: a label or name of {len(longest):,} characters ({longest[:30]!r}...)"
        raise too_large(what, size, max_bytes(), "Shorten it")


def _unwanted_labels(reading: Reading, options: Options) -> set[Any]:
    """The empty label, and those that `drop_labels` names. The number 0 also names the label "0.0"."""
    unwanted: set[Any] = {None}
    if not (names := options.as_text("drop_labels")):
        return unwanted
    labels = {label for take in reading.takes for label in take.labels} - unwanted
    for name in names:
        found = {label for label in labels if str(label) == name}
        found = found or {label for label in labels if _as_number(label) == _as_number(name)}
        if not found and options.labelled:
            raise ValueError(
                f"dataset.drop_labels names {name!r}, which is not a label here. "
                f"The labels are: {listed(sorted(labels, key=natural_order), 30)}."
            )
        unwanted |= found
    return unwanted


def _as_number(label: Any) -> float:
    try:
        return float(label)
    except ValueError:
        return math.nan


def _gaps(take: Take, options: Options) -> list[int]:
    if take.times is None:
        return []
    options.use("gap")
    gaps = find_gaps(take.times, options.gap)
    return sorted({*gaps, *take.breaks}) if take.breaks and options.gap is None else gaps


def _cut(index: int, take: Take, gaps: list[int], by_label: bool) -> list[Segment]:
    starts = take.label_starts if by_label else (0,)
    return [
        Segment(index, start, stop, take.labels[bisect_right(starts, start) - 1] if by_label else None)
        for start, stop in pairwise([*sorted({*starts, *gaps}), len(take.frames)])
    ]


def _name(segments: list[Segment], by_take: list[list[Segment]], takes: list[Take]) -> None:
    """Set each segment's unit and name: its take's name, or in a stream its group and starting time."""
    unit = 0
    for index, (take, own) in enumerate(zip(takes, by_take, strict=True)):
        for number, segment in enumerate(own, 1):
            unit += take.is_stream or number == 1
            segment.unit = unit
            if take.is_stream:
                time = None if take.written_times is None else take.written_times[segment.start]
                parts = [str(part) for part in (take.group, time) if part is not None]
                segment.name = "/".join(parts) or "recording"
            else:
                segment.name = take.name if len(own) == 1 else f"{take.name or index}#{number}"
    streamed = [segment for segment in segments if takes[segment.recording].is_stream]
    for segment, name in zip(streamed, made_unique(str(one.name) for one in streamed), strict=True):
        segment.name = name


def _recording_names(takes: list[Take]) -> list[str]:
    return made_unique(take.name or str(index) for index, take in enumerate(takes))


def _drop_frames(
    take: Take,
    fields: dict[str, Any],
    kept: np.ndarray,
    pieces: list[Segment],
    gaps: list[int],
    gap: float | None,
) -> tuple[dict[str, Any], list[int]]:
    """Return the fields and gaps without the dropped frames, which may leave new gaps. Move the pieces."""
    if kept.all():
        return fields, gaps
    before = np.append(0, np.cumsum(kept)).tolist()
    for piece in pieces:
        piece.start, piece.stop = before[piece.start], before[piece.stop]
    fields = {
        name: values.take(np.flatnonzero(kept)) if name == "written_times" else values[kept]
        for name, values in fields.items()
    }
    limit = GAP_STEPS if take.times is None else gap or gap_limit(take.times)
    moved = {before[index] for index in gaps} - {0, before[-1]}
    return fields, sorted(moved.union(find_gaps(fields["times"], limit)))


def _describe(
    reading: Reading, pieces: list[list[Segment]], gaps: list[list[int]], unwanted: set[Any], options: Options
) -> list[str]:
    notes = []
    for piece in (piece for own in pieces for piece in own if piece.label in unwanted):
        kind = ("row", "without a label") if piece.label is None else ("frame", f"labelled {piece.label}")
        reading.dropped[kind] += piece.stop - piece.start
    notes += [f"dropped {count(n, noun)} {reason}" for (noun, reason), n in reading.dropped.items() if n]
    is_cut = [take.is_continuous or options.gap or options.window for take in reading.takes]
    if n_cut := sum(len(own) for own, cut in zip(gaps, is_cut, strict=True) if cut):
        notes.append(
            f"cut at {count(n_cut, 'gap')} in time; dataset.gap sets the longest step within a sequence"
        )
        n_frames = sum(len(take.frames) for take in reading.takes)
        if options.gap is None and n_cut >= max(MANY_GAPS, n_frames / MANY_GAPS):
            reading.warnings["gaps"] = (
                f"There is a gap in time about every {n_frames // n_cut} frames. If the device stamps its "
                "samples in bursts, these are not gaps: set dataset.gap to more than the time between bursts."
            )
    if n_whole := sum(bool(own) for own, cut in zip(gaps, is_cut, strict=True) if not cut):
        notes.append(
            f"kept {count(n_whole, 'sequence')} whole despite gaps in time; dataset.gap cuts at gaps"
        )
    return notes
