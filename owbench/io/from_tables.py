"""From a table to recordings. A row is a frame, or else a whole sequence."""

import re
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from owbench.io.cells import as_floats, is_list, read_features
from owbench.io.contents import check_row_ends, leading_rows
from owbench.io.joining import check_same_width, join_parts
from owbench.io.limits import TooLargeError
from owbench.io.options import Doubt, Hint, Log, MissingLabelsError, Options, leave_out
from owbench.io.recording import Origin, Recording, Source, as_fields, changed, whole
from owbench.io.roles import Roles, assign_roles, named_columns
from owbench.io.rows import (
    Rows,
    check_one_clock,
    cut_by_key,
    cut_continuous,
    find_breaks,
    read_rows,
    with_blocks,
)
from owbench.io.table import OWN_READER, Table
from owbench.io.text import natural_order
from owbench.sequences import without_padding
from owbench.words import count, listed

# This many numbered columns are more likely to be frames than features.
MANY_COLUMNS = 100
MAX_CLASSES = 100


def from_tables(tables: tuple[Table, ...], source: Source, options: Options, log: Log) -> list[Recording]:
    """Read a file whose channels come in several tables. An option's column may be in any of them."""
    wanted = [table for table in tables if _has_features(table, options, log)] or tables[:1]
    part = replace(source, fields=source.fields | {"part": ""})
    return join_parts([from_table(table, part, options, log) for table in wanted], options, log)


def _has_features(table: Table, options: Options, log: Log) -> bool:
    chosen, ignored = (named_columns(table, option, options, log) for option in ("features", "ignore"))
    if not (left := set(chosen if options.features else range(len(table.names))) - set(ignored)):
        log.name("not taken as features", table.names)
    return bool(left)


def from_table(table: Table, source: Source, options: Options, log: Log) -> list[Recording]:
    """Give the columns their roles, and make the recordings."""
    try:
        must_have_all = not ("part" in source.fields or options.labels or options.groups)
        table = replace(table, row=options.row or table.row)
        return with_roles(table, assign_roles(table, options, log, must_have_all), source, options, log)
    except ValueError as error:
        if not table.hints or isinstance(error, TooLargeError):
            raise
        doubt = error if isinstance(error, Doubt) else Doubt(str(error))
        raise type(doubt)(doubt.problem, [*table.hints, *doubt.hints], doubt.otherwise) from None


def with_roles(table: Table, roles: Roles, source: Source, options: Options, log: Log) -> list[Recording]:
    """Make the recordings of a table whose roles are known."""
    log.used.update(["row", "decimal", *["empty_line"] * bool(table.separator and table.row == "frame")])
    is_wide = table.row == "sequence" or _has_sequences_in_cells(table, roles, options)
    if "label" in source.fields or options.labels:
        roles = _without_labels(table, roles, source, log)
    elif is_wide and "part" not in source.fields and _starts_with_labels(table, roles):
        roles = Roles(roles.columns | {"label": [0]}, roles.features[1:], roles.left_out)
        log.note("no header: each row was read as a label and then a sequence")
    if needs_labels(source, options) and not roles.columns["label"]:
        raise _no_labels(table, roles, source)
    # Without a column to say when or what it was, a row of empty cells is a frame that was lost.
    if table.with_empty_rows and not (is_wide or options.empty_line or any(roles.columns.values())):
        table = table.with_empty_rows
    log.dropped["row", "without any value"] += table.n_empty_rows
    if is_wide:
        return _from_sequence_rows(table, roles, options, log)
    if len(roles.columns["time"]) < 2:
        return _from_frame_rows(table, roles, source, options, log)
    parts = [_from_frame_rows(*part, source, options, log) for part in _by_clock(table, roles)]
    return join_parts(parts, options, log)


def needs_labels(source: Source, options: Options) -> bool:
    """Return whether nothing but the file itself can give its labels."""
    return options.labelled and not options.labels and not source.fields.keys() & {"label", "part"}


def _without_labels(table: Table, roles: Roles, source: Source, log: Log) -> Roles:
    """Leave the table's own labels out, because the path or another file gives them."""
    for position in roles.columns["label"] if "label" in source.fields else ():
        if set(map(str, pc.unique(table.columns[position]).to_pylist())) - {source.fields["label"], ""}:
            name = table.names[position]
            problem = f"The labels were taken from the paths, but {table.path} has others in {name!r}."
            log.doubt(problem, "those are the labels", "put it in dataset.ignore", path=source.other_pattern)
    return Roles(roles.columns | {"label": []}, roles.features, [*roles.left_out, *roles.columns["label"]])


def _no_labels(table: Table, roles: Roles, source: Source) -> MissingLabelsError:
    ends = dict.fromkeys([*roles.features[:-4:-1], *roles.features[:2], *roles.columns["group"]])
    names = [table.names[position] for position in ends if _may_be_labels(table.columns[position])]
    hints: list[Hint] = [(f"column {name!r} holds the labels", {"label": name}) for name in names]
    remedy = f"Its columns: {listed(table.names, 30)}."
    if not table.has_header:
        remedy = "No row names its columns: list them in dataset.names, or count them from 0."
        when = "each row is a label and a sequence (with dataset.n_features values to a frame)"
        hints += [(when, {"row": "sequence"})] * (table.row == "frame" and len(table.names) > 4)
    others = "put {label} in dataset.path, " * bool(source.name)
    problem = (
        f"Found no labels in {table.path}. Name their column with dataset.label, {others}or their file with "
        f"dataset.labels. {remedy}"
    )
    return MissingLabelsError(problem, hints, OWN_READER)


def _may_be_labels(column: pa.ChunkedArray) -> bool:
    if pa.types.is_nested(column.type):
        return False
    n_changes = pc.sum(pc.not_equal(column[1:], column[:-1])).as_py() or 0
    is_text = as_floats(column) is None
    return pc.count_distinct(column).as_py() <= MAX_CLASSES and (is_text or n_changes < len(column) / 3)


def _by_clock(table: Table, roles: Roles) -> list[tuple[Table, Roles]]:
    """Make a table of each time column and the features on its right. Slower ones end in blanks or 0."""
    parts, clocks = [], sorted(roles.columns["time"])
    for clock, start, stop in zip(clocks, [0, *clocks[1:]], [*clocks[1:], len(table.names)], strict=True):
        if features := [position for position in roles.features if start <= position < stop]:
            cells = table.columns[clock].cast(pa.string()).fill_null("")
            n_rows = len(table) - pc.match_substring_regex(cells, "[1-9]").to_numpy()[::-1].argmax()
            own = table.take(np.arange(n_rows))
            parts.append((own, Roles(roles.columns | {"time": [clock]}, features, roles.left_out)))
    return parts


def _from_frame_rows(
    table: Table, roles: Roles, source: Source, options: Options, log: Log
) -> list[Recording]:
    """Make a recording of each sequence key, or else of each group's rows."""
    frames, names = read_features(table, roles.features, options)
    if empty := [names[k] for k in np.flatnonzero(np.isnan(frames[0])) if np.isnan(frames[:, k]).all()]:
        raise Doubt(f"{table.path}: column {empty[0]!r} has no values.", [leave_out(empty, options)])
    is_checked = not (table.is_signal or "frame" in source.fields or options.skip is not None)
    first, start_time, rate = leading_rows(frames, log) if is_checked else (0, None, None)
    rows = read_rows(table, roles, options, log, first)
    trials = np.flatnonzero(np.diff(rows.keys["trial"].codes)) + 1 if "trial" in rows.keys else list[int]()
    if (are_ends := options.empty_line == "end" and table.separator) or len(trials):
        rows = with_blocks(rows, sorted({*trials, *(table.after_empty_lines if are_ends else ())}))
    if rows.times is None and rate and start_time:
        rows = replace(rows, times=start_time + (np.arange(len(table)) - first) / rate)
    keys, is_stream = rows.keys, not rows.keys.keys() & {"sequence", "block"}
    # Windows and timelines follow the labels within a recording. A whole sequence can have only one.
    labels_may_change = bool(options.window or options.gap or options.drop_labels or not options.labelled)
    clock = [table.names[position] for position in roles.columns["time"]]
    untimed = "the file's order is right", leave_out(clock, options)[1]
    order, is_cut = (
        cut_by_key(rows, labels_may_change, untimed) if "sequence" in keys else cut_continuous(rows, untimed)
    )
    check_one_clock(rows, order, is_cut, untimed)
    is_new_run = is_cut | rows.changes(order, "label")
    log.budget.spend_on_sequences(int(is_new_run.sum()), table.path)
    if (rows.repeats(order) & ~is_new_run).any():
        log.note("rows with equal times were kept in the file's order")
    if is_stream and not (source.name or table.is_signal or options.labels):
        gaps = "" if rows.times is None else ", and at gaps in time"
        log.note(f"no sequence column: cut where the label or group changes{gaps}")
        _warn_if_wide(rows, names, int(is_new_run.sum()) + 1, options, log)
    if is_stream and not options.empty_line:
        _warn_of_empty_lines(table, order[1:][~is_new_run], log)

    columns = None if table.is_signal or len(names) != len(roles.features) else tuple(names)
    kind: Any = "stream" if is_stream else "sequence"
    has_dates = rows.times is not None and rows.times.dtype.kind in "mM"
    every = whole(
        frames if len(order) == len(frames) and not rows.jumps(order).any() else frames[order],
        Origin(table.where, order, columns, "".join(clock), kind),
        None if rows.times is None else rows.times[order],
        name=table.path.stem if isinstance(table.path, Path) else "",
        feature_names=tuple(names) if table.has_header else None,
        rate=rate or table.rate,
        written_times=table.columns[roles.columns["time"][0]].take(order) if has_dates else None,
    )
    return _divided(every, rows, order, is_cut, is_new_run)


def _divided(
    every: Recording, rows: Rows, order: np.ndarray, is_cut: np.ndarray, is_new_run: np.ndarray
) -> list[Recording]:
    """Divide the ordered rows into recordings. The flags are for each row but the first."""
    edges = [0, *(np.flatnonzero(is_cut) + 1).tolist(), len(order)]
    each = {role: key.at(order[edges[:-1]]) for role, key in rows.keys.items()}
    breaks = find_breaks(rows, order, is_cut)
    first_breaks = np.searchsorted(breaks, edges).tolist()
    n_changes = np.diff(np.searchsorted(np.flatnonzero(is_new_run & ~is_cut), edges)).tolist()
    recordings = []
    for index, (start, stop) in enumerate(pairwise(edges)):
        own = {role: values[index] for role, values in each.items()}
        fields = as_fields(own, stop - start)
        if n_changes[index]:
            fields |= rows.keys["label"].as_labels(rows.keys["label"].codes[order[start:stop]])
        one = changed(
            every,
            name=str(own.get("sequence", own.get("block", own.get("group", every.name)))),
            frames=every.frames[start:stop],
            times=every.times[start:stop] if every.has_clock else every.times[: stop - start],
            gaps=tuple(k - start for k in breaks[first_breaks[index] : first_breaks[index + 1]].tolist()),
            written_times=every.written_times and every.written_times[start:stop],
            origin=changed(every.origin, rows=order[start:stop]),
            **fields,
        )
        recordings.append(one)
    return recordings


def _warn_if_wide(rows: Rows, names: list[str], n_runs: int, options: Options, log: Log) -> None:
    is_numbered = all(re.search(r"\d", name) for name in names) and len(names) > 2
    has_few_rows = len(rows.used) / n_runs < len(names) or len(names) >= MANY_COLUMNS
    if is_numbered and has_few_rows and rows.times is None and not options.row:
        problem = f"Each row of {rows.table.path} was read as a frame, with the features {listed(names, 3)}."
        log.doubt(problem, "each row is a whole sequence", "set dataset.row=frame", row="sequence")


def _warn_of_empty_lines(table: Table, inner_rows: np.ndarray, log: Log) -> None:
    """Warn if an empty line lies inside a sequence, unless the whole file is double-spaced."""
    if len(table.after_empty_lines) in (0, len(table) - 1) or "empty lines end sequences" in log.warnings:
        return
    if len(inside := np.intersect1d(table.after_empty_lines, inner_rows)):
        problem = f"{table.where(inside[0])} follows an empty line, which was skipped."
        log.doubt(problem, "empty lines end sequences", "set dataset.empty_line=skip", empty_line="end")


def _has_sequences_in_cells(table: Table, roles: Roles, options: Options) -> bool:
    """Return whether the features are lists over time. Raise ValueError if they might be frames."""
    if options.row or not all(is_list(table.columns[position]) for position in roles.features):
        return False
    keys = zip(*(table.columns[position].to_pylist() for position in roles.columns["sequence"]), strict=True)
    has_repeats = 0 < len(set(map(str, keys))) < len(table)
    if has_repeats or not all(is_list(table.columns[position]) for position in roles.columns["time"]):
        raise ValueError(
            f"{table.path} has lists in its cells. Set dataset.row=frame if a list holds one frame's "
            "features, or dataset.row=sequence if it holds values over time."
        )
    return True


def _from_sequence_rows(table: Table, roles: Roles, options: Options, log: Log) -> list[Recording]:
    """Make a recording of each row. Missing values at a row's end are padding."""
    log.kind = "a table with a sequence in each row"
    log.budget.spend_on_sequences(len(table), table.path)
    clocks = [position for position in roles.columns["time"] if is_list(table.columns[position])][:1]
    if options.time is not None and not clocks and options.labelled:
        raise ValueError(f"dataset.time does not apply to {log.kind}.")
    left_out = [*roles.left_out, *(position for position in roles.columns["time"] if position not in clocks)]
    rows = read_rows(table, Roles(roles.columns | {"time": []}, roles.features, left_out), options, log)

    names = None
    if any(is_list(table.columns[position]) for position in roles.features):
        X = [_from_cells(table, [*clocks, *roles.features], row) for row in rows.used.tolist()]
        if X[0].shape[1] == len(clocks) + len(roles.features):
            names = tuple(table.names[position] for position in roles.features)
    else:
        log.used.update(["n_features", *["transpose"] * bool(options.n_features)])
        (values, columns), clocks = read_features(table, roles.features, options), []
        check_row_ends(values, columns, str(table.path), options)
        is_numbered = not options.features and len({name.rstrip("0123456789") for name in columns}) == 1
        if is_numbered and columns != sorted(columns, key=natural_order):
            log.warnings["order"] = (
                f"The columns of {table.path} were read as they stand ({listed(columns, 4)}), which is not "
                "the order of their numbers. Sort them, or list them in dataset.features."
            )
        X = [_from_values(values[row], options, table, row) for row in rows.used.tolist()]
        if not options.n_features:
            log.note("each value in a row is one frame; dataset.n_features sets more to a frame")

    recordings, each = [], [key.at(rows.used) for key in rows.keys.values()]
    for row, x, *cells in zip(rows.used.tolist(), X, *each, strict=True):
        own, times = dict(zip(rows.keys, cells, strict=True)), None
        if clocks:
            if not np.isfinite(x[:, 0]).all():
                raise ValueError(f"{table.where(row)}: a time is missing.")
            x = x[np.argsort(x[:, 0], kind="stable")]
            times, x = x[:, 0], np.ascontiguousarray(x[:, 1:])
        origin = Origin(table.where, np.broadcast_to(row, len(x)))
        fields = as_fields(own, len(x)) | {"name": str(own.get("sequence", "")), "feature_names": names}
        recordings.append(whole(x, origin, times, rate=table.rate, **fields))
        check_same_width(recordings[0], recordings[-1])
    return recordings


def _starts_with_labels(table: Table, roles: Roles) -> bool:
    """As in the UCR archive, a table without a header starts with labels: text or whole numbers."""
    if table.has_header or roles.columns["label"] or roles.features[0] != 0 or len(roles.features) == 1:
        return False
    numbers = as_floats(table.columns[0])
    return numbers is None or bool((numbers == numbers.round()).all())


def _from_values(values: np.ndarray, options: Options, table: Table, row: int) -> np.ndarray:
    width = options.n_features or 1
    # The padding may follow each feature's values, or the whole row.
    if len(values) % width:
        values = without_padding(values[:, None])[:, 0]
    if len(values) % width:
        raise ValueError(
            f"{table.where(row)} has {count(len(values), 'value')}, which dataset.n_features={width} does "
            "not divide."
        )
    if not options.transpose:
        return without_padding(values.reshape(-1, width))
    frames = without_padding(values.reshape(width, -1).T)
    if np.isnan(frames[-1, -1]):
        raise ValueError(
            f"{table.where(row)}: the last feature is shorter than the others. With dataset.transpose, every "
            "feature must fill the same number of columns."
        )
    return np.ascontiguousarray(frames)


def _from_cells(table: Table, positions: list[int], row: int) -> np.ndarray:
    """Each cell is one feature over time, or a list of frames."""
    features = []
    for position in positions:
        try:
            cell = table.columns[position][row]
            values = np.array(cell.as_py() if isinstance(cell, pa.ListScalar) else [], dtype=np.float64)
            features.append(values.reshape(len(values), -1))
        except (ValueError, TypeError):
            raise ValueError(
                f"{table.where(row)}: column {table.names[position]!r} does not hold a list of numbers. If "
                "it is not a feature, leave it out with dataset.ignore."
            ) from None
    if len(lengths := sorted({len(values) for values in features})) > 1:
        raise ValueError(f"{table.where(row)}: the lists differ in length ({listed(lengths)}).")
    return without_padding(np.hstack(features))
