"""Name a table's columns: from one header row, from several, or from the option `names`."""

from itertools import accumulate
from pathlib import Path

from owbench.datasets.options import Options
from owbench.io.layout import Layout
from owbench.words import count


def column_names(
    layout: Layout, width: int, options: Options, path: Path
) -> tuple[list[str], list[tuple[str, ...]]]:
    """Return the names, and each column's header cells if the header has several rows."""
    # A separator at the end of each row makes one more cell, which is empty.
    n_filled = width - (len(layout.first_row) == width and not layout.first_row[-1])
    if names := options.as_text("names"):
        if len(names) not in (width, n_filled):
            raise ValueError(
                f"dataset.names has {count(len(names), 'name')}, but {path}, line {layout.first_line} has "
                f"{count(n_filled, 'cell')}."
            )
        return _resized(names, width), []
    if not layout.header:
        return [str(position) for position in range(width)], []
    if len(layout.header) > 1:
        return _joined([_resized(row, width) for row in layout.header])
    header = layout.header[0]
    if any(header[width:]) or any(layout.first_row[len(header) :]):
        return header, []  # The parser will name the first row that does not fit.
    return _resized(header, width), []


def _joined(rows: list[list[str]]) -> tuple[list[str], list[tuple[str, ...]]]:
    """Join each column's cells. In an upper row, a name also covers the empty cells to its right."""
    is_used = [any(cells) for cells in zip(*rows, strict=True)]
    rows[:-1] = [list(accumulate(row, _cell_or_left)) for row in rows[:-1]]
    rows = [[cell if used else "" for cell, used in zip(row, is_used, strict=True)] for row in rows]
    # A row that says the same of every column, such as one unit, only makes the names longer.
    telling = [row for row in rows if len(cells := list(filter(None, row[1:]))) < 2 or len(set(cells)) > 1]
    names = [" ".join(filter(None, cells)) for cells in zip(*(telling or rows), strict=True)]
    return names, list(zip(*rows, strict=True))


def _cell_or_left(left: str, cell: str) -> str:
    return cell or left


def _resized(cells: list[str], width: int) -> list[str]:
    return (cells + [""] * width)[:width]
