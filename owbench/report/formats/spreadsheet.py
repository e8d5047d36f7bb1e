"""CSV: every column, with scores as unrounded fractions."""

import csv
import io
from pathlib import Path
from typing import Any

from owbench.report.statistics.inference import Estimate
from owbench.report.table import Column, Spread, Table

# A spreadsheet would run text that starts with one of these as a formula.
FORMULA_STARTS = ("=", "+", "-", "@")
ENDINGS = {"score": ["", "_low", "_high"], "difference": ["", "_low", "_high"], "spread": ["", "_std"]}


def to_csv(table: Table) -> str:
    """Write a table. An interval's bounds and a standard deviation get columns of their own."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(_as_text(name) for column in table.columns for name in _names(column))
    for row in table.rows:
        writer.writerow(field for column in table.columns for field in _fields(column, row.get(column.key)))
    return text.getvalue()


def _names(column: Column) -> list[str]:
    return [column.key + ending for ending in ENDINGS.get(column.kind, [""])]


def _fields(column: Column, value: Any) -> list[Any]:
    if value is None:
        return [None] * len(_names(column))
    if isinstance(value, Estimate):
        return [value.value, value.low, value.high]
    if isinstance(value, Spread):
        return list(value)
    return [_as_text(str(value)) if isinstance(value, str | Path) else value]


def _as_text(text: str) -> str:
    return f"'{text}" if text.lstrip().startswith(FORMULA_STARTS) else text
