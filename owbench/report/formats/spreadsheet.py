"""CSV: every column, with scores as unrounded fractions."""

import csv
import io
from typing import Any

from owbench.report.table import Column, Table

# A spreadsheet would run text that starts with one of these as a formula.
FORMULA_STARTS = ("=", "+", "-", "@")


def to_csv(table: Table) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(_as_text(name) for column in table.columns for name in _names(column))
    for row in table.rows:
        writer.writerow(field for column in table.columns for field in _fields(column, row.get(column.key)))
    return text.getvalue()


def _names(column: Column) -> list[str]:
    return [column.key, f"{column.key}_low", f"{column.key}_high"] if column.has_interval else [column.key]


def _fields(column: Column, value: Any) -> list[Any]:
    if column.has_interval:
        return [None] * 3 if value is None else [value.value, value.low, value.high]
    return [_as_text(value) if isinstance(value, str) else value]


def _as_text(text: str) -> str:
    return f"'{text}" if text.lstrip().startswith(FORMULA_STARTS) else text
