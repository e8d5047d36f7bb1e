"""A table with a row for each frame: named sequences, or continuous recordings."""

import re
from itertools import pairwise
from pathlib import Path

import numpy as np

from owbench.datasets.options import Options
from owbench.datasets.takes import Reading, Take
from owbench.io.columns import Roles
from owbench.io.context import Context
from owbench.io.cutting import cut_by_key, cut_continuous, find_breaks
from owbench.io.numeric import read_features
from owbench.io.rows import Rows, read_roles, with_blocks
from owbench.io.table import Table
from owbench.words import listed

# This many numbered columns are more likely to be frames than features.
MANY_COLUMNS = 100


def read_long_table(table: Table, roles: Roles, options: Options, context: Context) -> Reading:
    """Make a take of each sequence key, or else of each group's rows."""
    reading = Reading([], "a table")
    rows = read_roles(table, roles, options, context, reading)
    if table.separator:
        options.use("empty_line")
        rows = with_blocks(rows) if options.empty_line == "end" else rows
    frames, names = read_features(table, roles.features, options)
    if len(empty := np.flatnonzero(np.isnan(frames).all(axis=0))):
        raise ValueError(
            f"{table.path}: column {names[empty[0]]!r} has no values. Leave it out with dataset.ignore."
        )
    is_keyed = "sequence" in rows.keys
    # Windows and timelines follow the labels within a recording. A whole sequence can have only one.
    labels_may_change = bool(options.window or options.gap or options.drop_labels or not options.labelled)
    order, is_cut = cut_by_key(rows, labels_may_change) if is_keyed else cut_continuous(rows)
    is_new_run = is_cut | rows.changes(order, "label")
    options.budget.spend_on_sequences(int(is_new_run.sum()), table.path)

    reading.takes = _takes(rows, roles, frames[order], order, is_cut, is_new_run)
    reading.feature_names = tuple(names) if table.has_header else None
    if (rows.repeats(order) & ~is_new_run).any():
        reading.notes.append("rows with equal times were kept in the file's order")
    if not is_keyed and "block" not in rows.keys:
        if not context.is_one_of_many:
            gaps = "" if rows.times is None else ", and at gaps in time"
            reading.notes.append(f"no sequence column: cut where the label or group changes{gaps}")
            reading.warnings |= _warn_if_wide(rows, names, int(is_new_run.sum()) + 1, options)
        reading.warnings |= _warn_of_empty_lines(table, order[1:][~is_new_run], options)
    return reading


def _takes(
    rows: Rows,
    roles: Roles,
    frames: np.ndarray,
    order: np.ndarray,
    is_cut: np.ndarray,
    is_new_run: np.ndarray,
) -> list[Take]:
    """Cut the ordered frames into takes. The flags are for each row but the first."""
    table, keys = rows.table, rows.keys
    is_stream = not keys.keys() & {"sequence", "block"}
    starts, runs = (np.append(0, np.flatnonzero(flags) + 1) for flags in (is_cut, is_new_run))
    first_runs = np.searchsorted(runs, [*starts, len(order)]).tolist()
    labels = keys["label"].at(order[runs]) if "label" in keys else []
    each = {role: key.at(order[starts]) for role, key in keys.items()}
    names = each.get("sequence") or each.get("block") or each.get("group")
    groups, sides = (each.get(role, [None] * len(starts)) for role in ("group", "split"))

    times = written = None
    if rows.times is not None:
        times = rows.times[order]
        if is_stream or times.dtype.kind in "mM":
            written = table.columns[roles.columns["time"][0]].take(order)
    breaks = find_breaks(rows, order, is_cut)
    first_breaks = np.searchsorted(breaks, [*starts, len(order)]).tolist()
    return [
        Take(
            frames[start:stop],
            lambda frame, start=start: table.where(order[start + frame]),  # type: ignore[misc]
            labels[first_runs[index] : first_runs[index + 1]],
            (runs[first_runs[index] : first_runs[index + 1]] - start).tolist(),
            group=groups[index],
            is_test=sides[index],
            name=str(names[index]) if names else table.path.stem if isinstance(table.path, Path) else None,
            times=None if times is None else times[start:stop],
            written_times=None if written is None else written[start:stop],
            breaks=(breaks[first_breaks[index] : first_breaks[index + 1]] - start).tolist(),
            is_continuous=is_stream,
            is_stream=is_stream,
        )
        for index, (start, stop) in enumerate(pairwise([*starts.tolist(), len(order)]))
    ]


def _warn_if_wide(rows: Rows, names: list[str], n_runs: int, options: Options) -> dict[str, str]:
    is_numbered = all(re.search(r"\d", name) for name in names) and len(names) > 2
    has_few_rows = len(rows.used) / n_runs < len(names) or len(names) >= MANY_COLUMNS
    if options.row or rows.times is not None or not (is_numbered and has_few_rows):
        return {}
    return {
        "row": f"Each row of {rows.table.path} was read as a frame, with the features {listed(names, 3)}. "
        "If each row is a whole sequence, set dataset.row=sequence. Otherwise, set dataset.row=frame."
    }


def _warn_of_empty_lines(table: Table, inner_rows: np.ndarray, options: Options) -> dict[str, str]:
    """Warn if an empty line lies inside a sequence, unless the whole file is double-spaced."""
    if options.empty_line or len(table.after_empty_lines) in (0, len(table) - 1):
        return {}
    if not len(inside := np.intersect1d(table.after_empty_lines, inner_rows)):
        return {}
    return {
        "empty lines": f"{table.where(inside[0])} follows an empty line, which was skipped. If empty lines "
        "end sequences, set dataset.empty_line=end. Otherwise, set dataset.empty_line=skip."
    }
