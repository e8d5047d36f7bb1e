"""A table with a row per frame: named sequences, or a continuous recording."""

import math
from collections import Counter

import numpy as np

from owbench.datasets.formats.columns import Roles, assign_roles
from owbench.datasets.formats.cutting import Rows, cut_by_key, cut_continuous
from owbench.datasets.formats.keys import read_key, read_sides
from owbench.datasets.formats.numeric import read_features
from owbench.datasets.formats.table import Table
from owbench.datasets.formats.times import read_times
from owbench.datasets.options import Options
from owbench.datasets.recordings import Recordings
from owbench.words import count, listed


def read_long_table(table: Table, options: Options, in_class_folder: bool = False) -> Recordings:
    """A file `in_class_folder` needs no label, and its gaps part it only if `options.gap` says so."""
    if options.transpose and options.labelled:
        raise ValueError("dataset.transpose does not apply to a table, whose rows are always frames.")
    roles = assign_roles(table, options)
    if options.labelled and not in_class_folder and not roles.parts["label"]:
        found = f"Its columns: {listed(table.names, 30)}" if table.has_header else "No row names its columns"
        raise ValueError(f"{table.path} has no column named label; name another with dataset.label. {found}.")
    if options.gap is not None and not roles.parts["time"]:
        raise ValueError(f"dataset.gap needs a time column, and {table.path} has none.")
    frames = read_features(table, roles.features, options.decimal)
    rows = _read_rows(table, roles, options, in_class_folder)
    if "sequence" in rows.keys:
        order, is_cut = cut_by_key(rows, options.gap)
    else:
        order, is_cut = cut_continuous(rows, options.gap or (math.inf if in_class_folder else None))

    starts = np.append(0, np.flatnonzero(is_cut) + 1)
    first_rows = order[starts]
    each = {part: key.values[key.codes[first_rows]] for part, key in rows.keys.items()}
    recordings = Recordings(
        np.split(frames[order], starts[1:]),
        lambda sequence, frame: table.where(order[starts[sequence] + frame]),
        y=each.get("label"),
        groups=each.get("group"),
        is_test=each.get("split"),
        ids=_ids(rows, roles, first_rows),
        feature_names=tuple(table.names[position] for position in roles.features)
        if table.has_header
        else None,
        notes=_notes(rows, roles, (rows.repeats(order) & ~is_cut).sum(), in_class_folder),
    )
    # Unlabelled stretches are dropped only now, so that they have parted their neighbours.
    if "label" in rows.keys and (unlabelled := rows.keys["label"].codes[order] < 0).any():
        recordings = recordings.take(np.flatnonzero(~unlabelled[starts]))
        recordings.notes.append(f"dropped {count(unlabelled.sum(), 'row')} without a label")
    return recordings


def _read_rows(table: Table, roles: Roles, options: Options, in_class_folder: bool) -> Rows:
    parts = roles.parts
    keys = {part: read_key(table, parts[part]) for part in ("sequence", "label", "group") if parts[part]}
    if parts["split"]:
        keys["split"] = read_sides(table, parts["split"][0])
    if in_class_folder:
        keys.pop("label", None)
    if not options.labelled:
        keys = {part: key for part, key in keys.items() if part == "sequence" or (key.codes >= 0).all()}
    times = read_times(table, parts["time"][0], options.time_format) if parts["time"] else None

    blanks = {part: key.codes < 0 for part, key in keys.items()}
    if times is not None:
        blanks["time"] = ~np.isfinite(times)
    is_used = np.ones(len(table), bool)
    for part, is_blank in blanks.items():
        name = "/".join(table.names[position] for position in parts[part])
        if is_blank.all():
            raise ValueError(f"{table.path}: column {name!r} has no values.")
        if is_blank.any() and options.missing in (None, "error"):
            raise ValueError(
                f"{table.where(int(np.argmax(is_blank)))}: column {name!r} has no value. "
                "Fill it in, or drop such rows with dataset.missing=drop."
            )
        if part != "label":
            is_used &= ~is_blank
    if not (is_used & ~blanks.get("label", ~is_used)).any():
        raise ValueError(f"{table.path}: every row lacks its sequence, label, time, group or split.")
    return Rows(table, np.flatnonzero(is_used), keys, times)


def _ids(rows: Rows, roles: Roles, first_rows: np.ndarray) -> np.ndarray:
    """A sequence's key, or a recording's group and starting time; numbered where that is not unique."""
    if "sequence" in rows.keys:
        names = [rows.keys["sequence"].text(row) for row in first_rows]
    else:
        columns = [rows.table.columns[position] for position in roles.parts["group"] + roles.parts["time"]]
        cells = [column.take(first_rows).to_pylist() for column in columns]
        names = ["/".join(map(str, row)) for row in zip(*cells, strict=True)] or ["recording"] * len(
            first_rows
        )
    totals, seen = Counter(names), Counter[str]()
    for index, name in enumerate(names):
        seen[name] += 1
        if totals[name] > 1:
            names[index] = f"{name}#{seen[name]}"
    return np.array(names)


def _notes(rows: Rows, roles: Roles, repeated_times: int, in_class_folder: bool) -> list[str]:
    table = rows.table
    played = [
        f"{part} = {'/'.join(table.names[position] for position in positions)}"
        for part, positions in roles.parts.items()
        if positions and (part == "time" or part in rows.keys)
    ]
    notes = [f"columns: {', '.join(played)}"] if played else []
    if roles.left_out:
        names = (table.names[position] or "the unnamed index" for position in roles.left_out)
        notes.append(f"not taken as features: {listed(names)}")
    if "sequence" not in rows.keys and not in_class_folder:
        gaps = "" if rows.times is None else ", and at gaps in time"
        notes.append(f"no sequence column: cut where the label or group changes{gaps}")
    if len(rows.used) < len(table):
        notes.append(
            f"dropped {count(len(table) - len(rows.used), 'row')} without a sequence, time, group or split"
        )
    if repeated_times:
        notes.append("rows with equal times were kept in the file's order")
    return notes
