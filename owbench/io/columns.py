"""Decide the role of each column of a table."""

import re
from dataclasses import dataclass
from fnmatch import fnmatchcase

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from owbench.datasets.options import Options
from owbench.io.numeric import as_floats
from owbench.io.table import Table
from owbench.words import listed

# The first name present takes the role. The others are not features either, as they would reveal the answers.
USUAL_NAMES = {
    "sequence": ("sequence", "sequence_id"),
    "label": ("label", "activity", "class"),
    "time": ("time", "timestamp", "datetime", "frame"),
    "split": ("split",),
    "group": ("group", "subject", "subject_id", "participant", "user"),
}


@dataclass(frozen=True)
class Roles:
    """Positions of columns. `columns` has a list for each key of `USUAL_NAMES`, empty where there is none."""

    columns: dict[str, list[int]]
    features: list[int]
    left_out: list[int]


def known_names(options: Options) -> set[str]:
    """Return the names, in lower case, by which a header is recognised."""
    usual = {name for names in USUAL_NAMES.values() for name in names}
    return usual | {
        name.casefold() for option in (*USUAL_NAMES, "features") for name in options.as_text(option)
    }


def assign_roles(table: Table, options: Options) -> Roles:
    """Find the columns that the options name, and then those with a usual name. The rest are features."""
    given = {option: _given(table, option, options) for option in (*USUAL_NAMES, "features", "ignore")}
    # A sequence's key may well include its subject or label, which keep their own roles.
    taken = {position for option, found in given.items() if option != "sequence" for position in found}
    columns, usual = {}, set()
    for role, names in USUAL_NAMES.items():
        found = [position for name in names for position in _find(table, role, name) if position not in taken]
        columns[role] = given[role] or found[:1]
        usual.update(found)
    if not columns["label"] and table.usual_label is not None and table.usual_label not in taken:
        columns["label"] = [table.usual_label]
    placed = {position for found in columns.values() for position in found}

    if given["features"]:
        has_pattern = any("*" in name for name in options.as_text("features"))
        features = [
            p for p in given["features"] if p not in given["ignore"] and not (has_pattern and p in placed)
        ]
        left_out = []
    else:
        rest = [p for p in range(len(table.names)) if p not in placed and p not in taken]
        rest = [p for p in rest if table.names[p] or _has_values(table.columns[p])]
        # Without a header, only its empty cells show that a separator ends each row.
        if (
            not table.has_header
            and rest[-1:] == [len(table.names) - 1]
            and not _has_values(table.columns[-1])
        ):
            rest.pop()
        left_out = [p for p in rest if p in usual or _is_saved_index(table, p)]
        features = [p for p in rest if p not in left_out]
    _check_features(table, features)
    return Roles(columns, features, left_out)


def _given(table: Table, option: str, options: Options) -> list[int]:
    """The columns that an option names."""
    options.use(option)
    # New data for a saved model may lack the columns that only training needs.
    is_required = options.labelled or option not in ("label", "split", "group", "ignore")
    positions, names = [], options.as_text(option)
    if option in ("label", "time", "split") and len(names) > 1:
        raise ValueError(f"dataset.{option} takes one column; got {listed(names)}.")
    for name in names:
        found = _find(table, option, name)
        if options.found_columns is not None:
            options.found_columns.update([(option, name)] if found else [])
        elif is_required and not found:
            raise ValueError(
                f"{table.path} has no column {name!r} (dataset.{option}). It has: {listed(table.names, 30)}."
            )
        positions += found
    return list(dict.fromkeys(positions))


def _find(table: Table, option: str, name: str) -> list[int]:
    """Find a name as written, or in any case, or as a header cell, or as a pattern."""
    plain, takes_many = name.casefold(), option in ("features", "ignore")
    found = [position for position, column in enumerate(table.names) if column == name] or [
        position for position, column in enumerate(table.names) if column.casefold() == plain
    ]
    if len(found) > 1:
        raise ValueError(f"{table.path} has {len(found)} columns named {name!r}. Rename all but one.")
    if not found:
        found = [p for p, cells in enumerate(table.header_cells) if plain in map(str.casefold, cells)]
        found = found if takes_many or len(found) == 1 else []
    if not found and takes_many and "*" in name:
        found = [p for p, column in enumerate(table.names) if fnmatchcase(column.casefold(), plain)]
    return found


def _is_saved_index(table: Table, position: int) -> bool:
    name, column = table.names[position].casefold(), table.columns[position]
    if table.names[position] in table.index_names or re.fullmatch(
        r"unnamed: [\d.]+|__index_level_\d+__", name
    ):
        return True
    if (name == "" and position == 0) or name == "sub frame":  # Vicon counts samples within each frame.
        return True
    if table.header_cells and position == 0:  # pandas puts the names of the header rows above its index.
        numbers = as_floats(column)
        return numbers is not None and np.array_equal(numbers, np.arange(len(table)))
    # "index" is also a finger, and "id" may name sequences: the values must look like row numbers.
    if not re.fullmatch(r"|#|index|level_\d+|idx|id|row", name) or pa.types.is_nested(column.type):
        return False
    if not pc.all(pc.match_substring_regex(column.cast(pa.string()), r"^\d+$")).as_py():
        return False
    return (position == 0 and name != "id") or pc.count_distinct(column).as_py() == len(table)


def _has_values(column: pa.ChunkedArray) -> bool:
    return column.type != pa.string() or pc.any(pc.not_equal(column, "")).as_py()


def _check_features(table: Table, features: list[int]) -> None:
    if not features:
        raise ValueError(
            f"{table.path} has no column left for features. Its columns: {listed(table.names, 30)}."
        )
    seen = set()
    for position in features:
        name = table.names[position]
        if not name:
            raise ValueError(
                f"{table.path}: column {position + 1} has values but no name. Name it, or delete it."
            )
        if name in seen:
            raise ValueError(f"{table.path} has several columns named {name!r}. Rename all but one.")
        seen.add(name)
