"""Markdown, with GitHub's tables."""

import re
from collections.abc import Iterable

from owbench.report.table import ReportTable, TableCell, cells

# An underscore inside a word is not markup, and names are full of them.
MARKUP = re.compile(r"[\\`*\[\]<>&|$~#]|(?<![^\W_])_|_(?![^\W_])")


def to_markdown(table: ReportTable) -> str:
    """Write a table with its title and caption."""
    columns = table.printed_columns
    lines = [
        f"**{escape(table.title)}**",
        "",
        _line(escape(column.title) for column in columns),
        _line(":--" if column.kind == "text" else "--:" for column in columns),
        *(_line(map(_cell, cells(row, columns))) for row in (*table.rows, *table.footer)),
        "",
        *([f"**{escape(table.warning)}**", ""] if table.warning else []),
        escape(table.full_caption),
    ]
    return "\n".join(lines) + "\n"


def escape(text: str) -> str:
    """Make text render as it is written."""
    return MARKUP.sub(r"\\\g<0>", " ".join(text.split()))


def _cell(cell: TableCell) -> str:
    text = f"**{escape(cell.text)}**" if cell.strong else escape(cell.text)
    return f"{text} {cell.interval}".strip()


def _line(texts: Iterable[str]) -> str:
    return f"| {' | '.join(texts)} |"
