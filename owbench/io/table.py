"""A table of any format as named columns, whose rows can be traced back to their lines."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

# The end of errors that a layout beyond the options may have caused.
OWN_READER = 'For a layout that no option reads, see "A reader of your own" in docs/guide/data.md.'


@dataclass(frozen=True)
class Table:
    """Named columns. The cells of a text file are trimmed text.

    Attributes
    ----------
    path : Path or str
        What messages call the table.
    line : callable
        Gives a row's place, such as "line 7".
    index_names : tuple of str
        The columns that pandas saved as its index.
    header_cells : sequence of tuple of str
        For a header of several rows, each column's cells. An option may name a column by any of them.
    after_empty_lines : sequence of int
        The rows that follow an empty line.
    usual_label : int, optional
        The column in which the format keeps its labels.
    hint : str
        A sentence for any error about the columns, if the header is in doubt.
    """

    path: Path | str
    names: list[str]
    columns: list[pa.ChunkedArray]
    line: Callable[[int], str]
    has_header: bool = True
    separator: str | None = None
    index_names: tuple[str, ...] = ()
    header_cells: Sequence[tuple[str, ...]] = ()
    after_empty_lines: Sequence[int] = ()
    usual_label: int | None = None
    hint: str = ""

    def where(self, row: int) -> str:
        """Name the file and the line of a row."""
        return f"{self.path}, {self.line(row)}"

    def __len__(self) -> int:
        return len(self.columns[0])
