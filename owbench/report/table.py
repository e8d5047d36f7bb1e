"""A table of values, and how its cells read. Each file format only escapes and lays out these cells."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from owbench.report.statistics.inference import Estimate

Kind = Literal["text", "count", "percent", "score", "difference", "p_value", "decimal"]


class Cell(NamedTuple):
    text: str
    interval: str = ""
    strong: bool = False


@dataclass(frozen=True)
class Column:
    """`key` finds the value in a row and heads the CSV column. Scores and differences are `Estimate`s."""

    key: str
    title: str
    kind: Kind = "text"
    # Details that would crowd a page.
    csv_only: bool = False

    @property
    def has_interval(self) -> bool:
        return self.kind in ("score", "difference")


@dataclass(frozen=True)
class Table:
    """A row's optional entry `strong` holds the keys of the cells to set in bold.

    `notes` are the cautions that must travel with the table when it leaves the page.
    """

    name: str
    title: str
    caption: str
    columns: Sequence[Column]
    rows: Sequence[Mapping[str, Any]]
    notes: Sequence[str] = ()

    @property
    def full_caption(self) -> str:
        return " ".join([self.caption, *self.notes])

    @property
    def shown_columns(self) -> list[Column]:
        return [
            column
            for column in self.columns
            if not column.csv_only and any(row.get(column.key) is not None for row in self.rows)
        ]

    @property
    def cells(self) -> list[list[Cell]]:
        columns = self.shown_columns
        return [
            [
                cell(row.get(column.key), column.kind)._replace(strong=column.key in row.get("strong", ()))
                for column in columns
            ]
            for row in self.rows
        ]


def cell(value: Any, kind: Kind) -> Cell:
    if value is None:
        return Cell("–")
    if isinstance(value, Estimate):
        number = points if kind == "difference" else percent
        if value.low is None or value.high is None:
            return Cell(number(value.value))
        return Cell(number(value.value), f"[{number(value.low, 1)}, {number(value.high, 1)}]")
    if kind == "percent":
        return Cell(percent(value))
    if kind == "p_value":
        return Cell("<0.001" if value < 0.001 else f"{value:.3f}")
    if kind == "decimal":
        return Cell(f"{value:.2f}")
    return Cell(" ".join(str(value).split()))


def percent(fraction: float, digits: int = 2) -> str:
    return f"{100 * fraction:.{digits}f}"


def points(difference: float, digits: int = 2) -> str:
    """Percentage points with their sign; zero has none."""
    size = percent(abs(difference), digits)
    return size if float(size) == 0 else f"{'+' if difference > 0 else '−'}{size}"
