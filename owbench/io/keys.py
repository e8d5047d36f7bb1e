"""Columns that name things (sequences, labels, groups, sides) as integer codes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from owbench.datasets.limits import Budget
from owbench.datasets.takes import natural_order
from owbench.io.table import Table
from owbench.io.text import unescape_formula

SIDES = {"train": False, "training": False, "test": True, "testing": True}


@dataclass(frozen=True)
class Key:
    """Row r holds `values[codes[r]]`, or nothing where its code is -1."""

    name: str
    codes: np.ndarray
    values: np.ndarray

    def text(self, row: int) -> str:
        """Return a row's value as text, which is empty if it has none."""
        return "" if self.codes[row] < 0 else str(self.values[self.codes[row]])

    def at(self, rows: np.ndarray) -> list[Any]:
        """Return these rows' values, with None where there is none."""
        values = [*self.values.tolist(), None]
        return [values[code] for code in self.codes[rows].tolist()]


def read_key(table: Table, positions: list[int], budget: Budget) -> Key:
    """Read one column's values as written, or several columns' values joined by slashes."""
    key = combine([_read_column(table, position, budget) for position in positions])
    return _in_natural_order(key) if _is_scattered(key.codes) else key


def combine(keys: list[Key]) -> Key:
    """Make one key of several. It is empty where any of them is."""
    if len(keys) == 1:
        return keys[0]
    codes = keys[0].codes
    for other in keys[1:]:
        codes = pd.factorize(codes * (len(other.values) + 1) + other.codes)[0]
    _, first_rows = np.unique(codes, return_index=True)
    values = np.array(["/".join(key.text(row) for key in keys) for row in first_rows], dtype=object)
    is_blank = np.any([key.codes < 0 for key in keys], axis=0)
    return Key("/".join(key.name for key in keys), np.where(is_blank, -1, codes), values)


def read_sides(table: Table, position: int, budget: Budget) -> Key:
    """Read the split column. Its values become True for test."""
    key = _read_column(table, position, budget)
    words = [str(value).casefold() for value in key.values]
    for code, word in enumerate(words):
        if word not in SIDES:
            row = int(np.argmax(key.codes == code))
            raise ValueError(
                f"{table.where(row)}: column {key.name!r} must say train or test; it says {key.text(row)!r}. "
                "Fix it, or leave the column out with dataset.ignore."
            )
    return Key(key.name, np.array([*(SIDES[word] for word in words), -1])[key.codes], np.array([False, True]))


def _read_column(table: Table, position: int, budget: Budget) -> Key:
    column = table.columns[position]
    if pa.types.is_nested(column.type):
        raise ValueError(
            f"{table.path}: column {table.names[position]!r} must hold text or numbers, not lists."
        )
    if pa.types.is_temporal(column.type):
        column = column.cast(pa.string())
    if column.type == pa.string():
        # An accent may be stored apart from its letter, and look just the same.
        column = pc.if_else(pc.equal(column, ""), None, pc.utf8_normalize(column, "NFC"))
    codes, values = pd.factorize(column.to_pandas())
    budget.spend_on_sequences(len(values), table.path)
    values = [unescape_formula(value) for value in values.tolist()] if table.separator else values.tolist()
    return Key(table.names[position], codes, np.array(values, dtype=object))


def _is_scattered(codes: np.ndarray) -> bool:
    return bool((np.diff(codes[codes >= 0]) < 0).any())


def _in_natural_order(key: Key) -> Key:
    """Where rows are shuffled, first appearance is chance: sort by name, so that any shuffle reads alike."""
    order = np.array(sorted(range(len(key.values)), key=lambda code: natural_order(key.values[code])))
    return Key(key.name, np.append(np.argsort(order), -1)[key.codes], key.values[order])
