"""CSV: every column, with scores as unrounded fractions."""

from pathlib import Path
from typing import Any

from owbench.io.csv_text import csv_bytes
from owbench.report.statistics.inference import Estimate
from owbench.report.table import Column, ReportTable, Spread

ENDINGS = {"score": ["", "_low", "_high"], "difference": ["", "_low", "_high"], "spread": ["", "_std"]}


def to_csv(table: ReportTable) -> bytes:
    """Write a table. An interval's bounds, a standard deviation and a warning get columns of their own."""
    header = [column.key + ending for column in table.columns for ending in ENDINGS.get(column.kind, [""])]
    rows = [
        [field for each in table.columns for field in _fields(each, row.get(each.key))] for row in table.rows
    ]
    if table.warning:
        header, rows = [*header, "warning"], [[*row, table.warning] for row in rows]
    return csv_bytes([header, *rows])


def _fields(column: Column, value: Any) -> list[Any]:
    if isinstance(value, Estimate):
        return [value.value, value.low, value.high]
    if isinstance(value, Spread):
        return list(value) if column.kind == "spread" else [value.mean]
    return [str(value) if isinstance(value, Path) else value] * len(ENDINGS.get(column.kind, [""]))
