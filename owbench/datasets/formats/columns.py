"""Decide which part each column of a table plays."""

import re
from dataclasses import dataclass
from fnmatch import fnmatchcase

import pyarrow as pa
import pyarrow.compute as pc

from owbench.datasets.formats.table import Table
from owbench.datasets.options import Options
from owbench.words import listed

# The first name present takes the part. The others are no features either: they would give answers away.
USUAL_NAMES = {
    "sequence": ("sequence", "sequence_id"),
    "label": ("label", "activity", "class"),
    "time": ("time", "timestamp", "datetime", "frame"),
    "split": ("split",),
    "group": ("group", "subject", "subject_id", "participant", "user"),
}


@dataclass(frozen=True)
class Roles:
    """Positions of columns. `parts` has a list for each key of `USUAL_NAMES`, empty where there is none."""

    parts: dict[str, list[int]]
    features: list[int]
    left_out: list[int]


def known_names(options: Options) -> set[str]:
    """The names, in lower case, by which a header is recognised."""
    usual = {name for names in USUAL_NAMES.values() for name in names}
    return usual | {
        name.casefold() for option in (*USUAL_NAMES, "features") for name in options.names(option)
    }


def assign_roles(table: Table, options: Options) -> Roles:
    # New data for a saved model may lack the columns that only training needs.
    optional = () if options.labelled else ("label", "split", "group", "ignore")
    given = {
        option: _find(table, option, options.names(option), required=option not in optional)
        for option in (*USUAL_NAMES, "features", "ignore")
    }
    # A sequence's key may well include its subject or label, which keep their own parts.
    taken = {position for option, found in given.items() if option != "sequence" for position in found}
    parts, usual = {}, set()
    for part, names in USUAL_NAMES.items():
        found = [
            position for position in _find(table, part, list(names), required=False) if position not in taken
        ]
        parts[part] = given[part] or found[:1]
        usual.update(found)
    placed = {position for found in parts.values() for position in found}

    if given["features"]:
        has_pattern = any("*" in name for name in options.names("features"))
        features = [
            p for p in given["features"] if p not in given["ignore"] and not (has_pattern and p in placed)
        ]
        left_out = []
    else:
        rest = [p for p in range(len(table.names)) if p not in placed and p not in taken]
        rest = [p for p in rest if table.names[p] or _has_values(table.columns[p])]
        left_out = [p for p in rest if p in usual or _is_saved_index(table, p)]
        features = [p for p in rest if p not in left_out]
    _check_features(table, features)
    return Roles(parts, features, left_out)


def _find(table: Table, option: str, names: list[str], required: bool) -> list[int]:
    positions: list[int] = []
    for name in names:
        found = [position for position, column in enumerate(table.names) if column == name] or [
            position for position, column in enumerate(table.names) if column.casefold() == name.casefold()
        ]
        if len(found) > 1:
            raise ValueError(f"{table.path} has {len(found)} columns named {name!r}. Rename all but one.")
        if not found and "*" in name and option in ("features", "ignore"):
            found = [
                p for p, column in enumerate(table.names) if fnmatchcase(column.casefold(), name.casefold())
            ]
        if required and not found:
            raise ValueError(
                f"{table.path} has no column {name!r} (dataset.{option}). It has: {listed(table.names, 30)}."
            )
        positions += found
    if option not in ("sequence", "features", "ignore") and required and len(positions) > 1:
        raise ValueError(f"dataset.{option} takes one column; got {listed(names)}.")
    return list(dict.fromkeys(positions))


def _is_saved_index(table: Table, position: int) -> bool:
    name, column = table.names[position].casefold(), table.columns[position]
    if table.names[position] in table.index_names or re.fullmatch(
        r"unnamed: [\d.]+|__index_level_\d+__", name
    ):
        return True
    if name == "" and position == 0:
        return True
    # "index" is also a finger, and "id" may name sequences: the values must look the part.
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
