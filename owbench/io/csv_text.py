"""CSV in which users' text stays text."""

import csv
import io
from collections.abc import Iterable
from typing import Any

from owbench.io.text import escape_formula


def csv_bytes(rows: Iterable[Iterable[Any]]) -> bytes:
    """Write CSV. Text that a spreadsheet would run as a formula gets an apostrophe, which `load` removes."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_as_text, row) for row in rows)
    return text.getvalue().encode()


def _as_text(cell: Any) -> Any:
    return escape_formula(cell) if isinstance(cell, str) else cell
