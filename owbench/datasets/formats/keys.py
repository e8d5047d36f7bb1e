"""Columns that name things (sequences, labels, groups, sides) as integer codes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from owbench.datasets.formats.table import Table
from owbench.datasets.recordings import natural_order

SIDES = {"train": False, "training": False, "test": True, "testing": True}


@dataclass(frozen=True)
class Key:
    """Row r holds `values[codes[r]]`, or nothing where its code is -1."""

    name: str
    codes: np.ndarray
    values: np.ndarray

    def text(self, row: int) -> str:
        return "" if self.codes[row] < 0 else str(self.values[self.codes[row]])


def read_key(table: Table, positions: list[int]) -> Key:
    """One column's values as written, or several columns' joined by slashes."""
    keys = [_read_column(table, position) for position in positions]
    key = keys[0]
    if len(keys) > 1:
        codes = key.codes
        for other in keys[1:]:
            codes = pd.factorize(codes * (len(other.values) + 1) + other.codes)[0]
        _, first_rows = np.unique(codes, return_index=True)
        values = np.array(["/".join(part.text(row) for part in keys) for row in first_rows])
        is_blank = np.any([part.codes < 0 for part in keys], axis=0)
        key = Key("/".join(part.name for part in keys), np.where(is_blank, -1, codes), values)
    return _in_natural_order(key) if _is_scattered(key.codes) else key


def read_sides(table: Table, position: int) -> Key:
    """The split column, whose values are True for test."""
    key = _read_column(table, position)
    words = [str(value).casefold() for value in key.values]
    for code, word in enumerate(words):
        if word not in SIDES:
            row = int(np.argmax(key.codes == code))
            raise ValueError(
                f"{table.where(row)}: column {key.name!r} must say train or test; it says {key.text(row)!r}. "
                "Mend it, or leave the column out with dataset.ignore."
            )
    return Key(key.name, np.array([*(SIDES[word] for word in words), -1])[key.codes], np.array([False, True]))


def _read_column(table: Table, position: int) -> Key:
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
    return Key(table.names[position], codes, np.array(values.tolist()))


def _is_scattered(codes: np.ndarray) -> bool:
    return bool((np.diff(codes[codes >= 0]) < 0).any())


def _in_natural_order(key: Key) -> Key:
    """Where rows are shuffled, first appearance is chance: sort by name, so that any shuffle reads alike."""
    order = np.array(sorted(range(len(key.values)), key=lambda code: natural_order(key.values[code])))
    return Key(key.name, np.append(np.argsort(order), -1)[key.codes], key.values[order])
