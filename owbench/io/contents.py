"""Only signal becomes a feature: the check of what a table's columns hold, whatever their names."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from owbench.io.clocks import COUNTER, name_words, run_at_other_rates, unwrapped
from owbench.io.options import Doubt, Hint, Log, Options, leave_out
from owbench.io.recording import Recording, changed, label_changes, whole
from owbench.words import listed

# Fewer steps from frame to frame than this say nothing about a column, unless its name agrees.
MIN_STEPS, MIN_STEPS_IF_NAMED = 16, 4
# Among this many steps, chance does not make most of them rise.
MANY_STEPS = 100
# A label keeps its value for this many frames. It has few values, or more if they count from about 0.
MIN_RUN, FEW_VALUES, MAX_CLASSES = 5, 12, 64
# Among the first rows, one is not data if it lies this many ranges from the rest in one column, or in all.
N_LEADING, MIN_REST, FAR_IN_ONE, FAR_IN_ALL, NEAR = 3, 20, 100, 20, 5
SINCE_1970 = 1e9
# These match a name's words, in lower case and joined by spaces.
CLOCK_NAME = re.compile(
    r"^(t|ts|n|[mun]?s)$|\b(time|timestamp|clock|ticks?|secs?|seconds|millis|micros|epoch|elapsed"
    r"|counter|packet|frame|sample|seq|row)\b"
)
TAKE_NAME = re.compile(r"\b(trial|take|rep|repetition|attempt|segment)\b")
ID_NAME = re.compile(r"\b(id|session|recording|file|run|series)\b")
LABEL_NAME = re.compile(r"\b(labels?|class|activity|target|gesture|category|annotation|stimulus)\b")


class Finding(NamedTuple):
    """What a column holds in place of signal, and whether that is beyond doubt."""

    role: str
    reason: str
    is_clear: bool


def leading_rows(frames: np.ndarray, log: Log) -> tuple[int, float | None, float | None]:
    """Return the number of first rows that are not frames, and the start time and rate that they state."""
    rest, n_rows, start, rate = frames[N_LEADING:], 0, None, None
    is_date = len(rest) and frames[0, 0] >= SINCE_1970 and np.ptp(frames[0]) == 0
    if is_date and FAR_IN_ONE * np.abs(frames[1:]).max() < SINCE_1970:
        # Empatica's files start with a row of start times and a row of rates.
        is_rate = np.ptp(frames[1]) == 0 and frames[1, 0] > 0 and frames[1, 0] % 1 == 0
        n_rows, start, rate = 1 + int(is_rate), float(frames[0, 0]), float(frames[1, 0]) if is_rate else None
    elif len(rest) >= MIN_REST:
        for rows in (rest[:MIN_REST], rest):  # The first of these is a quick way to see that all is well.
            low, high = np.fmin.reduce(rows), np.fmax.reduce(rows)
            first, varies = frames[:N_LEADING], high > low
            ranges = np.maximum(low - first, first - high)[:, varies] / (high - low)[varies]
            ranges[np.isinf(ranges)] = 0  # That is a missing value.
            is_far = (ranges > FAR_IN_ONE).any(axis=1) | (
                (ranges > FAR_IN_ALL).all(axis=1) & (varies.sum() > 1)
            )
            if not (n_rows := int(np.cumprod(is_far).sum())) and varies.all():
                break
        # A signal that settles approaches the rest in several steps.
        if 0 < n_rows < N_LEADING and ranges[n_rows].max() > max(NEAR, ranges[n_rows - 1].max() / FAR_IN_ONE):
            n_rows = 0
    log.dropped["leading row", "far outside all others (dataset.skip=0 keeps them)"] += n_rows
    return n_rows, start, rate


def check_contents(recordings: list[Recording], options: Options, log: Log) -> list[Recording]:
    """Take clocks, ids and labels out of the features. Raise Doubt where a column's role is not clear."""
    first, like = recordings[0], options.like
    columns, names = first.origin.columns, first.feature_names
    if columns is None or options.features:
        return recordings
    own = None
    if like and names and like.feature_names and set(like.feature_names) <= set(names):
        own = [index for index, name in enumerate(names) if name in like.feature_names]
    if like and (len(own) if own else like.n_features) == len(columns):
        return recordings

    findings = {
        index: found for index, found in examine(recordings, columns).items() if index not in (own or ())
    }
    if like and not own:  # Leave out no more than the model did.
        likeliest = sorted(findings, key=lambda index: not findings[index].is_clear)
        findings = {index: findings[index] for index in likeliest[: max(0, len(columns) - like.n_features)]}
    if len(findings) == len(columns) and all(found.role == "time" for found in findings.values()):
        log.warnings["contents"] = (
            f"Every feature changes steadily in one direction, as a clock does: {listed(columns)}."
        )
        return recordings
    if not like:
        _check_one_clock(first, [index for index, found in findings.items() if found.role == "time"])
    unclear = {index: found for index, found in findings.items() if not found.is_clear}
    if not like and (unclear or len(findings) == len(columns)):
        raise _doubt(first, unclear or findings, findings, options)
    kept = (
        own or [index for index in range(len(columns)) if index not in findings] or list(range(len(columns)))
    )
    clocks = [index for index, found in findings.items() if found.role == "time" and not first.has_clock]
    clocks = [
        k for k in clocks if all((np.diff(unwrapped(one.frames[:, k])) >= 0).all() for one in recordings)
    ]
    clock = min(clocks, key=lambda index: bool(COUNTER.match(columns[index])), default=None)
    for index in sorted(set(range(len(columns))) - set(kept)):
        if index == clock:
            log.name("columns", [f"time = {columns[index]}"])
        else:
            reason = f" ({findings[index].reason})" if index in findings else ""
            log.name("not taken as features", [(names or columns)[index] + reason])
    if len(kept) == len(columns):
        return recordings

    kept_columns, kept_names = (each and tuple(each[k] for k in kept) for each in (columns, names))

    def cleaned(one: Recording) -> Recording:
        if clock is not None:
            times = unwrapped(one.frames[:, clock])
            times = times.copy() if (times % 1).any() else times.astype(np.int64)
            one = changed(one, times=times, has_clock=True, origin=changed(one.origin, clock=columns[clock]))
        origin = changed(one.origin, columns=kept_columns)
        return changed(one, frames=one.frames.take(kept, axis=1), feature_names=kept_names, origin=origin)

    return list(map(cleaned, recordings))


def _check_one_clock(one: Recording, clocks: list[int]) -> None:
    """Raise Doubt if a later clock runs at another rate, so that a row's channels are not simultaneous."""
    columns = one.origin.columns or ()
    times = {one.origin.clock: one.times} if one.has_clock else {}
    times |= {columns[k]: one.frames[:, k] for k in clocks if k + 1 not in (*clocks, len(columns))}
    if len(times) > 1 and run_at_other_rates(list(times.values())):
        hints: list[Hint] = [("each is the time of the channels on its right", {"time": list(times)})]
        problem = (
            f"{one.origin.where()}: the columns {listed(map(repr, times))} are clocks at different rates."
        )
        raise Doubt(problem, hints, "Otherwise, put all but one in dataset.ignore.")


def check_row_ends(values: np.ndarray, columns: list[str], place: str, options: Options) -> None:
    """Where each row is a sequence, raise Doubt if a column at either end counts or labels the rows."""
    if options.features or options.like or not options.row or len(columns) < 2 * N_LEADING:
        return
    *ends, middle = positions = [0, 1, len(columns) - 2, len(columns) - 1, len(columns) // 2]
    found = examine([whole(values[:, positions], place)], [columns[position] for position in positions])
    # Where the series themselves are in whole numbers, long runs are nothing unusual.
    is_coarse = not np.nansum(values[:, middle] % 1)
    faults = {
        columns[ends[k]]: one
        for k, one in found.items()
        if k < len(ends) and not (is_coarse and one.role == "id")
    }
    if faults and len(ends) not in found:
        first = next(iter(faults))
        hints: list[Hint] = [(f"{first!r} names people or sessions", {"group": first})] * (
            faults[first].role == "id"
        )
        hints += [leave_out(list(faults), options), ("all of it is signal", {"features": "*"})]
        raise Doubt(_problem(place, faults), hints)


def examine(recordings: Sequence[Recording], columns: Sequence[str]) -> dict[int, Finding]:
    """Find the features that are not signal. `columns` are their names."""
    first, frames = recordings[0], np.concatenate([one.frames for one in recordings])
    starts = np.cumsum([0, *(len(one.frames) for one in recordings)])
    # These flag each step from one frame to the next.
    in_recording = np.ones(len(frames) - 1, bool)
    in_recording[starts[1:-1] - 1] = False
    in_sequence = in_recording.copy()
    for start, one in zip(starts.tolist(), recordings, strict=False):
        if changes := label_changes(one):
            in_sequence[start + np.array(changes) - 1] = False
    findings = {}
    for index, column in enumerate(columns):
        values = np.ascontiguousarray(frames[:, index])
        name = name_words(column)
        with np.errstate(invalid="ignore", over="ignore"):
            steps = np.diff(values)
            inner = steps[in_sequence & np.isfinite(steps)]
            is_edge = name in ("", "y") and index in (0, frames.shape[1] - 1)
            found = None
            if len(inner) >= MIN_STEPS and np.mean(inner == 0) > 0.7:
                found = _as_id(values, inner, name, len(recordings), first)
                found = found or _as_label(values, in_recording, name, is_edge)
            if not found or (CLOCK_NAME.search(name) and inner.any()):
                found = (
                    _as_clock(values, inner, name, index == 0 and not first.has_clock, in_sequence) or found
                )
        if found:
            findings[index] = found
    return findings


def _as_id(
    values: np.ndarray, inner: np.ndarray, name: str, n_recordings: int, first: Recording
) -> Finding | None:
    if inner.any() or (n_values := len(np.unique(values[np.isfinite(values)]))) < 2:
        return None
    # Any other id may stand for a person, whose sequences would then have to stay together.
    is_harmless = (
        TAKE_NAME.search(name)
        or LABEL_NAME.search(name)
        or (ID_NAME.search(name) and n_values == n_recordings)
    )
    return Finding(
        "id", "is constant within each sequence", bool(is_harmless) and first.origin.kind != "stream"
    )


def _as_label(values: np.ndarray, in_recording: np.ndarray, name: str, is_edge: bool) -> Finding | None:
    is_known = np.isfinite(values)
    steps = np.diff(values)
    changes = steps[in_recording & (steps != 0) & np.isfinite(steps)]
    runs = np.diff(np.flatnonzero(np.r_[True, (steps != 0) | ~in_recording, True][np.r_[is_known, True]]))
    if (
        (values[is_known] % 1).any()
        or not len(changes)
        or np.median(runs) < MIN_RUN
        or np.mean(runs < 3) > 0.1
    ):
        return None
    distinct, sizes = np.unique(values[is_known], return_counts=True)
    is_named = any(pattern.search(name) for pattern in (LABEL_NAME, TAKE_NAME, ID_NAME))
    is_button = len(distinct) == 2 and not (is_edge and sizes.min() > sizes.sum() / 4)
    # A slow sensor, such as a thermometer, moves through neighbouring values.
    is_slow = distinct[0] > 1 and np.mean(abs(changes) == 1) > 0.8 and bool(name)
    is_few = len(distinct) <= (MAX_CLASSES if abs(distinct[0]) <= 1 else FEW_VALUES)
    if is_named or (is_few and not is_button and not is_slow):
        return Finding("id", "holds a few whole numbers in long runs", False)
    return None


def _as_clock(
    values: np.ndarray, inner: np.ndarray, name: str, is_first: bool, in_sequence: np.ndarray
) -> Finding | None:
    is_named = bool(CLOCK_NAME.search(name))
    if len(inner) < (MIN_STEPS_IF_NAMED if is_named else MIN_STEPS):
        return None
    n_up, n_down = np.count_nonzero(inner > 0), np.count_nonzero(inner < 0)
    is_long = len(inner) >= MANY_STEPS
    if min(n_up, n_down) > max(n_up, n_down) / (2.5 if is_long else 4) or max(n_up, n_down) < 3:
        return None
    steps = inner if n_up > n_down else -inner
    rises, falls = steps[steps > 0], -steps[steps < 0]
    sizes = np.round(rises / np.median(rises), 3)
    is_even = np.mean(sizes == 1) >= 0.5 or len(np.unique(sizes)) <= 3
    is_coarse = len(rises) < len(steps) / 2
    is_date = np.nanmin(values) >= SINCE_1970
    # A clock goes back only to start again. Times of arrival may also be a little out of order.
    is_time = is_long and (is_date or re.search(r"\btime(stamp)?\b", name))
    may_fall = 1 / 4 if is_time else 1 / 20 if is_named else 0
    restarts = (falls > 2 * np.median(rises)).all() and (is_even or len(falls) <= len(rises) / 20)
    if not (restarts or len(falls) <= may_fall * len(rises)):
        return None
    if is_named or is_date:
        return Finding("time", "is a counter or a clock", True)
    if n_up < n_down and np.mean(sizes == 1) < 0.9:  # Only a countdown falls evenly.
        return None
    if is_coarse:  # A rounded clock ticks at equal intervals, unless its frames arrive unevenly.
        if not is_even or np.ptp(values) <= MIN_RUN * np.median(rises):
            return None
        waits = np.diff(np.flatnonzero(steps > 0))
        if np.mean(abs(waits - np.median(waits)) <= 1) >= 0.8:
            return Finding("time", "counts up as a rounded clock does", is_first)
        is_clock = len(waits) >= MIN_STEPS and len(falls) <= len(rises) / 20 and not _is_smooth(waits)
        return Finding("time", "only ever counts up, as a rounded clock does", False) if is_clock else None
    if is_even:
        return Finding("time", "is a counter or a clock", bool(n_up > n_down))
    if np.mean(in_sequence) < 0.7 or _is_smooth(rises):
        return None
    return Finding("time", "only ever rises, as an uneven clock does", is_first and not (values % 1).any())


def _is_smooth(steps: np.ndarray) -> bool:
    """The steps of a smooth movement resemble their neighbours. Those of an uneven clock do not."""
    swings = np.clip(steps / np.median(steps), 0, 5)
    swings -= swings.mean()
    return bool(swings[1:] @ swings[:-1] > 0.3 * swings @ swings)


def _doubt(
    first: Recording, unclear: dict[int, Finding], findings: dict[int, Finding], options: Options
) -> Doubt:
    columns = first.origin.columns or ()
    suspects = list(dict.fromkeys(columns[index] for index in unclear))
    found, column = next(iter(unclear.values())), suspects[0]
    hints: list[Hint] = []
    if found.role == "time" or (column == "0" and "constant" not in found.reason):
        hints += [(f"{column!r} is the time", {"time": column})] * (not first.has_clock)
    if found.role == "id":
        path = str(options.path)
        if "{label}" in path:
            other = path.replace("{label}", "*" if "{group}" in path else "{group}")
            hints.append((f"{column!r} is the label", {"path": other, "label": column}))
        elif first.labels is None or (Path(path).is_dir() and not (options.label or options.labels)):
            hints.append((f"{column!r} is the label", {"label": column}))
        if first.group is None:
            hints.append((f"{column!r} names people or sessions", {"group": column}))
        if first.origin.kind != "sequence":
            hints.append((f"{column!r} tells sequences apart", {"sequence": column}))
    hints.append(leave_out(suspects, options))
    signal = list(dict.fromkeys(name for k, name in enumerate(columns) if k in unclear or k not in findings))
    hints.append(("all of it is signal", {"features": signal if len(signal) <= FEW_VALUES else "*"}))
    return Doubt(_problem(first.origin.where(), {columns[k]: one for k, one in unclear.items()}), hints)


def _problem(place: str, findings: dict[str, Finding]) -> str:
    faults = listed((f"column {column!r} {found.reason}" for column, found in findings.items()), 4)
    return f"{place}: {faults}. As a feature, such a column can give the class away."
