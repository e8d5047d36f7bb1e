"""A table of values, and the text of its cells. Each file format only escapes and lays out these cells."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

from owbench.report.statistics.inference import Estimate

Kind = Literal["text", "count", "value", "score", "difference", "spread", "p_value", "decimal", "link"]
Row = Mapping[str, Any]

MARK = "†"


class TableCell(NamedTuple):
    """A cell's text, with its interval or standard deviation in smaller type, and a folder to link to."""

    text: str
    interval: str = ""
    strong: bool = False
    link: Path | None = None


class Spread(NamedTuple):
    """A mean with its standard deviation, which is None for a single value."""

    mean: float
    std: float | None


@dataclass(frozen=True)
class Column:
    """A column of a table.

    Attributes
    ----------
    key : str
        The value's key in a row, and the column's name in CSV.
    title : str
        Its heading in the other formats.
    kind : str
        How its values are written. Scores and differences are `Estimate`s, spreads are `Spread`s, and links
        are paths.
    csv_only : bool
        Whether it is a detail that would crowd a page.
    scale : int
        100 if a metric's values are shown in percent, and otherwise 1.
    """

    key: str
    title: str
    kind: Kind = "text"
    csv_only: bool = False
    scale: int = 100


@dataclass(frozen=True)
class ReportTable:
    """A table with its title and caption. `name` is the stem of its files.

    A row may hold `strong`, the keys of its bold cells, and `marked`, which puts a dagger after its method.
    `footer` rows summarise the others, and are left out of CSV. `notes` are the cautions that are repeated
    in Markdown and LaTeX. `warning` is printed with the table in every format.
    """

    name: str
    title: str
    caption: str
    columns: Sequence[Column]
    rows: Sequence[Row]
    notes: Sequence[str] = ()
    footer: Sequence[Row] = ()
    warning: str = ""

    @property
    def full_caption(self) -> str:
        """The caption, followed by the notes."""
        return " ".join([self.caption, *self.notes])

    @cached_property
    def page_columns(self) -> list[Column]:
        """The columns of the HTML page. One without any value is left out."""
        return [
            column
            for column in self.columns
            if not column.csv_only and any(row.get(column.key) is not None for row in self.rows)
        ]

    @property
    def printed_columns(self) -> list[Column]:
        """The columns of Markdown and LaTeX."""
        return [column for column in self.page_columns if column.kind != "link"]


def cells(row: Row, columns: Sequence[Column]) -> list[TableCell]:
    """Write a row's values as cells."""
    written = []
    for column in columns:
        each = cell(row.get(column.key), column.kind, column.scale)
        mark = f" {MARK}" if column.key == "method" and row.get("marked") else ""
        written.append(
            TableCell(each.text + mark, each.interval, column.key in row.get("strong", ()), each.link)
        )
    return written


def cell(value: Any, kind: Kind, scale: int = 100) -> TableCell:
    """Write one value. A value that is a cell already stays as it is."""
    if value is None:
        return TableCell("–")
    if isinstance(value, TableCell):
        return value
    if isinstance(value, Estimate):
        write = signed if kind == "difference" else number
        if value.low is None or value.high is None:
            return TableCell(write(value.value, scale))
        return TableCell(
            write(value.value, scale), f"[{write(value.low, scale, 1)}, {write(value.high, scale, 1)}]"
        )
    if isinstance(value, Spread):
        return TableCell(
            number(value.mean, scale), "" if value.std is None else f"± {number(value.std, scale)}"
        )
    if kind == "link":
        return TableCell("files", link=value)
    if kind == "value":
        return TableCell(number(value, scale))
    if kind == "p_value":
        return TableCell("<0.001" if value < 0.001 else f"{value:.3f}")
    if kind == "decimal":
        return TableCell(f"{value:.2f}")
    return TableCell(" ".join(str(value).split()))


def number(value: float, scale: int = 100, digits: int = 2) -> str:
    """Write a metric's value: a percentage without its sign, or a plain number with more digits."""
    return f"{scale * value:.{digits + 2 * (scale == 1)}f}"


def signed(difference: float, scale: int = 100, digits: int = 2) -> str:
    """Write a difference, with its sign unless it rounds to zero."""
    size = number(abs(difference), scale, digits)
    return size if float(size) == 0 else f"{'+' if difference > 0 else '−'}{size}"
