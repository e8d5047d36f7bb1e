"""A table with a row for each sequence: its values in many columns, or as lists in a few."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from owbench.datasets.options import Options
from owbench.datasets.takes import Reading, Take, check_same_width, natural_order
from owbench.io.columns import Roles
from owbench.io.context import Context
from owbench.io.numeric import as_floats, is_list, read_features
from owbench.io.rows import read_roles
from owbench.io.table import Table
from owbench.sequences import without_padding
from owbench.words import count, listed


def has_sequences_in_cells(table: Table, roles: Roles, options: Options) -> bool:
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


def read_wide_table(table: Table, roles: Roles, options: Options, context: Context) -> Reading:
    """Make a take of each row. Missing values at a row's end are padding."""
    reading = Reading([], "a table with a sequence in each row")
    options.budget.spend_on_sequences(len(table), table.path)
    if not roles.columns["label"] and context.label is None and _starts_with_labels(table, roles):
        roles = Roles(roles.columns | {"label": [0]}, roles.features[1:], roles.left_out)
        reading.notes.append("no header: each row was read as a label and then a sequence")
    clocks = [position for position in roles.columns["time"] if is_list(table.columns[position])]
    if options.time is not None and not clocks and options.labelled:
        raise ValueError("dataset.time does not apply to a table with a sequence in each row.")
    left_out = [*roles.left_out, *(position for position in roles.columns["time"] if position not in clocks)]
    roles = replace(roles, columns=roles.columns | {"time": []}, left_out=left_out)
    rows = read_roles(table, roles, options, context, reading)

    if any(is_list(table.columns[position]) for position in roles.features):
        X = [_from_cells(table, [*clocks, *roles.features], row) for row in rows.used.tolist()]
        if X[0].shape[1] == len(clocks) + len(roles.features):
            reading.feature_names = tuple(table.names[position] for position in roles.features)
    else:
        options.use("n_features", *["transpose"] * bool(options.n_features))
        values, names = read_features(table, roles.features, options)
        if not options.features and _are_out_of_order(names):
            reading.warnings["order"] = (
                f"The columns of {table.path} were read as they stand ({listed(names, 4)}), which is not the "
                "order of their numbers. Sort them, or list them in dataset.features."
            )
        X = [_from_values(values[row], options, table, row) for row in rows.used.tolist()]
        clocks = []
        if not options.n_features:
            reading.notes.append("each value in a row is one frame; dataset.n_features sets more to a frame")

    each = {role: key.at(rows.used) for role, key in rows.keys.items()}
    for index, (row, x) in enumerate(zip(rows.used.tolist(), X, strict=True)):
        take = Take(x, lambda frame, row=row: table.where(row))  # type: ignore[misc]
        if clocks:
            _take_times_from_first_feature(take)
        if "label" in each:
            take.set_label(each["label"][index])
        take.group, take.is_test = (
            each[role][index] if role in each else None for role in ("group", "split")
        )
        take.name = str(each["sequence"][index]) if "sequence" in each else None
        reading.takes.append(take)
        check_same_width(reading.takes[0], take)
    return reading


def _starts_with_labels(table: Table, roles: Roles) -> bool:
    """As in the UCR archive, a table without a header starts with labels: text or whole numbers."""
    if table.has_header or roles.features[0] != 0 or len(roles.features) == 1:
        return False
    numbers = as_floats(table.columns[0])
    return numbers is None or bool((numbers == numbers.round()).all())


def _are_out_of_order(names: list[str]) -> bool:
    stems = {name.rstrip("0123456789") for name in names}
    return len(stems) == 1 and names != sorted(names, key=natural_order)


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


def _take_times_from_first_feature(take: Take) -> None:
    if not np.isfinite(take.frames[:, 0]).all():
        raise ValueError(f"{take.where(0)}: a time is missing.")
    ordered = take.frames[np.argsort(take.frames[:, 0], kind="stable")]
    take.times, take.frames = ordered[:, 0], np.ascontiguousarray(ordered[:, 1:])
