"""Cut recordings into sequences or windows, which are views of them, and make the `Dataset`."""

import math
import unicodedata
from bisect import bisect_left, bisect_right
from collections import defaultdict
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from owbench.datasets.dataset import Dataset
from owbench.datasets.missing import without_missing
from owbench.io.clocks import as_numbers, at_one_rate
from owbench.io.limits import FLOAT_BYTES, SEQUENCE_BYTES, max_bytes, too_large
from owbench.io.options import Log, Options
from owbench.io.recording import IN_MEMORY, Recording, changed, label_changes, made_unique
from owbench.io.text import natural_order
from owbench.model_selection.bundles import bundle
from owbench.words import count, listed

# This many gaps, with fewer than this many frames between them, get a warning.
MANY_GAPS = 20


class Piece(NamedTuple):
    """The frames `start:stop` of a recording. Pieces with one `source` were recorded in one go."""

    recording: int
    start: int
    stop: int
    label: Any
    source: int
    name: str


def cut(recordings: list[Recording], name: str, options: Options, log: Log) -> Dataset:
    """Make a sequence of each run of one label between gaps, or cut these into windows."""
    # New data for a saved model may be labelled in part, or not at all. It is then not cut by label.
    is_full = options.labelled or options.labels or all(np.all(one.marked) for one in recordings)
    recordings, unwanted = _without_labels(recordings, options)
    by_label = bool(is_full) and any(np.any(one.marked) for one in recordings)
    if options.labelled and not by_label:
        raise ValueError(f"With dataset.drop_labels=[{listed(unwanted)}], no frame is left.")
    _describe_gaps(recordings, options, log)
    recordings = [_with_borders(one, by_label, options) for one in recordings]
    recordings, rate = at_one_rate(without_missing(recordings, by_label, options, log), options, log)
    pieces = _pieces(recordings, by_label, unwanted, log)
    if options.window:
        pieces = _windows(recordings, pieces, options.window, options, log)
    log.check_all_used(options)
    return changed(_dataset(recordings, pieces, options, log), name=name, rate=rate)


def _dataset(recordings: list[Recording], pieces: list[Piece], options: Options, log: Log) -> Dataset:
    """Ask which pieces must stay together, and collect what is known about each."""
    owners = [recordings[piece.recording] for piece in pieces]
    sides, groups = {one.is_test for one in owners}, {one.group for one in owners}
    shared: dict[str, Any] = {"origin": IN_MEMORY, "feature_names": recordings[0].feature_names}
    if options.labelled and sides in ({True}, {False}):
        log.note(f"every sequence is marked {'test' if True in sides else 'train'}, so the data has no split")
        shared["is_test"] = None
    pauses = np.array([_pause_before(one, piece.start) for one, piece in zip(owners, pieces, strict=True)])
    spans, y = np.array([piece[:3] for piece in pieces]), _column([piece.label for piece in pieces])
    must_split = options.labelled and len(groups) == len(sides) == 1
    sources = np.array([piece.source for piece in pieces])
    bundling = bundle(sources, spans, y, must_split=must_split, pauses=pauses)

    pieces = [pieces[index] for index in bundling.kept.tolist()]
    names = made_unique(one.name or str(index) for index, one in enumerate(recordings))
    recordings = [changed(one, name=own, **shared) for one, own in zip(recordings, names, strict=True)]
    X = [recordings[piece.recording].frames[piece.start : piece.stop] for piece in pieces]
    if options.window and options.step and options.step < options.window:
        for x in X:  # Writing to one window would change its neighbours.
            x.flags.writeable = False
    ids = [piece.name or names[piece.recording] for piece in pieces]
    look_alikes = [_look_alikes({piece.label for piece in pieces}, "classes"), _look_alikes(groups, "groups")]
    return Dataset(
        X,
        _column([piece.label for piece in pieces]),
        _column([recordings[piece.recording].group for piece in pieces]),
        _column([recordings[piece.recording].is_test for piece in pieces]),
        feature_names=recordings[0].feature_names,
        ids=np.array(ids) if any(piece.name for piece in pieces) else None,
        bundles=bundling.bundles if options.window or bundling.bundles.max() + 1 < len(pieces) else None,
        notes=(*log.notes(), *bundling.notes),
        warnings=(*filter(None, look_alikes), *bundling.warnings),
        class_order=tuple(log.class_order),
        recordings=tuple(recordings),
        spans=spans[bundling.kept],
        files=tuple(path.resolve() for path in log.budget.files),
    )


def _column(values: list[Any]) -> np.ndarray | None:
    return None if values[0] is None else np.array(values)


def _without_labels(recordings: list[Recording], options: Options) -> tuple[list[Recording], list[Any]]:
    """Unmark the frames whose label `drop_labels` names. The number 0 also names the label "0.0"."""
    if not (names := options.as_text("drop_labels")):
        return recordings, []
    labels = {
        one.labels[start].item()
        for one in recordings
        if one.labels is not None and one.marked is not None
        for start in (0, *label_changes(one))
        if one.marked[start]
    }
    unwanted = []
    for name in names:
        found = [label for label in labels if str(label) == name]
        unwanted += (found := found or [label for label in labels if _as_number(label) == _as_number(name)])
        if not found and options.labelled:
            raise ValueError(
                f"dataset.drop_labels names {name!r}, which is not a label here. "
                f"The labels are: {listed(sorted(labels, key=natural_order), 30)}."
            )
    if unwanted:
        recordings = [changed(one, marked=one.marked & ~np.isin(one.labels, unwanted)) for one in recordings]  # type: ignore[arg-type,operator]
    return recordings, unwanted


def _as_number(label: Any) -> float:
    try:
        return float(label)
    except ValueError:
        return math.nan


def _with_borders(one: Recording, by_label: bool, options: Options) -> Recording:
    gaps = one.gaps if one.origin.kind != "sequence" or options.gap else ()
    borders = {*gaps, *(label_changes(one) if by_label else ())}
    return changed(one, borders=tuple(sorted({*borders, *one.borders}))) if borders else one


def _describe_gaps(recordings: list[Recording], options: Options, log: Log) -> None:
    broken = [one for one in recordings if one.gaps]
    kept = [one for one in broken if one.origin.kind == "sequence" and not (options.gap or options.window)]
    if n_cut := sum(len(one.gaps) for one in broken) - sum(len(one.gaps) for one in kept):
        log.note(f"cut at {count(n_cut, 'gap')} in time; dataset.gap sets the longest step within a sequence")
        n_frames = sum(len(one.frames) for one in recordings)
        if options.gap is None and n_cut >= max(MANY_GAPS, n_frames / MANY_GAPS):
            log.warnings["gaps"] = (
                f"There is a gap in time about every {n_frames // n_cut} frames. If the device stamps its "
                "samples in bursts, these are not gaps: set dataset.gap to more than the time between bursts."
            )
    if kept:
        log.note(f"kept {count(len(kept), 'sequence')} whole despite gaps in time; dataset.gap cuts at gaps")


def _pieces(recordings: list[Recording], by_label: bool, unwanted: list[Any], log: Log) -> list[Piece]:
    """The frames between borders, named after their recording, or in a stream by their group and time."""
    pieces, source = list[Piece](), 0
    for index, one in enumerate(recordings):
        own, is_stream, name = list[Piece](), one.origin.kind == "stream", one.name
        for start, stop in pairwise((0, *one.borders, len(one.frames))):
            label = one.labels[start].item() if by_label and one.labels is not None else None
            if by_label and one.marked is not None and not one.marked[start]:
                kind = ("frame", f"labelled {label}") if label in unwanted else ("row", "without a label")
                log.dropped[kind] += stop - start
                continue
            # A gap is a fault of the device, and starts no new recording.
            resumes = own and own[-1].stop == start and own[-1].label == label and _pause_before(one, start)
            source += not own or (is_stream and not resumes)
            if is_stream:
                known = (one.group, one.time_at(start) if one.has_clock else None)
                name = "/".join(str(part) for part in known if part is not None) or "recording"
            own.append(Piece(index, start, stop, label, source, name))
        if len(own) > 1 and not is_stream:
            own = [piece._replace(name=f"{name or index}#{number}") for number, piece in enumerate(own, 1)]
        pieces += own
    if recordings[0].origin.kind != "stream":
        return pieces
    names = made_unique(piece.name for piece in pieces)
    return [piece._replace(name=name) for piece, name in zip(pieces, names, strict=True)]


def _pause_before(one: Recording, frame: int) -> float:
    """The duration of the gap that ends at this frame, or 0."""
    if not one.gaps or one.gaps[bisect_right(one.gaps, frame) - 1] != frame:
        return 0
    return float(as_numbers(np.diff(one.times[frame - 1 : frame + 1]))[0]) or 1


def _windows(
    recordings: list[Recording], pieces: list[Piece], window: int, options: Options, log: Log
) -> list[Piece]:
    """Cut each piece into windows that bridge no gap. They are named by their place in the piece."""
    step, stretches, centred, parents = options.step or window, list[Piece](), set[Piece](), []
    for number, piece in enumerate(pieces):
        one = recordings[piece.recording]
        edges = (0, *one.gaps, len(one.frames))
        for room in pairwise(
            edges[bisect_right(edges, piece.start) - 1 : bisect_left(edges, piece.stop) + 1]
        ):
            stretch = piece._replace(start=max(room[0], piece.start), stop=min(room[1], piece.stop))
            if options.short_events and (widened := _centred(stretch, one, room, window)):
                centred.add(stretch := widened)
            stretches.append(stretch)
            parents.append((piece.name or number, piece.start))
    stretches = _clear_of(centred, stretches, window)
    lengths = [stretch.stop - stretch.start for stretch in stretches]
    _check_size(lengths, window, step, recordings[0].frames.shape[1])
    windows = [
        Piece(index, k, k + window, label, source, f"{name}[{k - offset}:{k - offset + window}]")
        for (index, start, stop, label, source, _), (name, offset) in zip(stretches, parents, strict=True)
        for k in range(start, stop - window + 1, step)
    ]

    long = [length for length in lengths if length >= window]
    are_whole = len({piece.source for piece in pieces}) == len(stretches)
    noun = ("recording", "recordings") if are_whole else ("stretch", "stretches")
    log.note(f"cut {count(len(long), *noun)} into windows of {window} frames, one every {step}")
    if centred:
        log.note(f"centred a window on each of {count(len(centred), 'event')} shorter than that")
    log.dropped["frame", "after the last windows"] += sum((length - window) % step for length in long)
    if n_short := len(lengths) - len(long):
        lost = {piece.label for piece in pieces} - {piece.label for piece in windows}
        classes = f", and with them every sequence of: {listed(sorted(lost))}" if lost else ""
        log.note(f"dropped {count(n_short, *noun)} shorter than a window{classes}")
    return windows


def _centred(event: Piece, one: Recording, room: tuple[int, int], window: int) -> Piece | None:
    """Widen an event that is shorter than a window, as evenly as the `room` between two gaps allows."""
    if (
        event.label is None
        or one.labels is None
        or not event.stop - event.start < window <= room[1] - room[0]
    ):
        return None
    gaps = {event.start, event.stop} & {*room} - {0, len(one.frames)}
    if any(one.labels[gap - 1] == one.labels[gap] for gap in gaps):
        return None  # What a gap cuts off a longer run of its label is no event.
    start = min(max(room[0], (event.start + event.stop - window) // 2), room[1] - window)
    return event._replace(start=start, stop=start + window)


def _clear_of(centred: set[Piece], stretches: list[Piece], window: int) -> list[Piece]:
    """Shorten the neighbours of centred windows where they can afford it, so that they share no frame."""
    for index, stretch in enumerate(stretches if centred else ()):
        neighbours = centred.intersection(stretches[max(0, index - 1) : index + 2])
        near = [one for one in neighbours if one.recording == stretch.recording]
        start = max([stretch.start, *(one.stop for one in near if one.start < stretch.start)])
        stop = min([stretch.stop, *(one.start for one in near if one.stop > stretch.stop)])
        if stop - start >= window:
            stretches[index] = stretch._replace(start=start, stop=stop)
    return stretches


def _check_size(lengths: list[int], window: int, step: int, n_features: int) -> None:
    """The windows take no memory yet, but every estimator copies them."""
    n_windows = sum((length - window) // step + 1 for length in lengths if length >= window)
    if n_windows == 0:
        raise ValueError(
            f"dataset.window={window} is longer than every recording between its gaps; "
            f"the longest has {max(lengths)} frames."
        )
    size = n_windows * max(window * n_features * FLOAT_BYTES, SEQUENCE_BYTES)
    if size > max(max_bytes(), sum(lengths) * n_features * FLOAT_BYTES):
        what = f"dataset.window={window} with dataset.step={step} makes {n_windows:,} windows, which"
        raise too_large(what, size, max_bytes(), "Raise dataset.step")


def _look_alikes(values: set[Any], kind: str) -> str | None:
    spellings = defaultdict(list)
    for value in sorted(values - {None}, key=str):
        plain = unicodedata.normalize("NFKC", str(value)).casefold().removesuffix(".0").rstrip(".")
        spellings[plain].append(repr(value))
    alike = [" and ".join(written) for written in spellings.values() if len(written) > 1]
    return f"These look alike, but count as different {kind}: {listed(alike, 3)}." if alike else None
