"""A table of values, and the text of its cells. Each file format only escapes and lays out these cells."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

from owbench.report.statistics.inference import Estimate

Kind = Literal["text", "count", "percent", "score", "difference", "spread", "p_value", "decimal", "link"]
Row = Mapping[str, Any]

MARK = "†"


class Cell(NamedTuple):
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
    """

    key: str
    title: str
    kind: Kind = "text"
    csv_only: bool = False


@dataclass(frozen=True)
class Table:
    """A table with its title and caption. `name` is the stem of its files.

    A row may hold `strong`, the keys of its bold cells, and `marked`, which puts a dagger after its method.
    `footer` rows summarise the others, and are left out of CSV. `notes` are the cautions that are repeated
    in the exported files.
    """

    name: str
    title: str
    caption: str
    columns: Sequence[Column]
    rows: Sequence[Row]
    notes: Sequence[str] = ()
    footer: Sequence[Row] = ()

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


def cells(row: Row, columns: Sequence[Column]) -> list[Cell]:
    """Write a row's values as cells."""
    written = []
    for column in columns:
        each = cell(row.get(column.key), column.kind)
        mark = f" {MARK}" if column.key == "method" and row.get("marked") else ""
        written.append(Cell(each.text + mark, each.interval, column.key in row.get("strong", ()), each.link))
    return written


def cell(value: Any, kind: Kind) -> Cell:
    """Write one value. A value that is a cell already stays as it is."""
    if value is None:
        return Cell("–")
    if isinstance(value, Cell):
        return value
    if isinstance(value, Estimate):
        number = points if kind == "difference" else percent
        if value.low is None or value.high is None:
            return Cell(number(value.value))
        return Cell(number(value.value), f"[{number(value.low, 1)}, {number(value.high, 1)}]")
    if isinstance(value, Spread):
        return Cell(percent(value.mean), "" if value.std is None else f"({percent(value.std)})")
    if kind == "link":
        return Cell("files", link=value)
    if kind == "percent":
        return Cell(percent(value))
    if kind == "p_value":
        return Cell("<0.001" if value < 0.001 else f"{value:.3f}")
    if kind == "decimal":
        return Cell(f"{value:.2f}")
    return Cell(" ".join(str(value).split()))


def percent(fraction: float, digits: int = 2) -> str:
    """Write a fraction as a percentage, without the percent sign."""
    return f"{100 * fraction:.{digits}f}"


def points(difference: float, digits: int = 2) -> str:
    """Write a difference in percentage points, with its sign unless it rounds to zero."""
    size = percent(abs(difference), digits)
    return size if float(size) == 0 else f"{'+' if difference > 0 else '−'}{size}"
