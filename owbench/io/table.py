"""A table of any format as named columns, whose rows can be traced back to their lines."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from owbench.io.options import Hint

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
    rate : float, optional
        The frames per second that the file's header states.
    row : str
        What a row holds in this format, unless the option says otherwise.
    is_signal : bool
        Whether the format can hold nothing but signal.
    index_names : tuple of str
        The columns that pandas saved as its index.
    header_cells : sequence of tuple of str
        For a header of several rows, each column's cells. An option may name a column by any of them.
    after_empty_lines : sequence of int
        The rows that follow an empty line.
    with_empty_rows, n_empty_rows : Table and int, optional
        The same table with its rows of empty cells, and the number of such rows that were left out.
    short_row : (int, str), optional
        The number of cells in the shortest row, and the error to raise if one that it lacks is needed.
    usual_label : int, optional
        The column in which the format keeps its labels.
    hints : sequence of Hint
        Other readings of the header, for any error about the columns.
    """

    path: Path | str
    names: list[str]
    columns: list[pa.ChunkedArray]
    line: Callable[[int], str] = lambda row: f"row {row + 1}"
    _: KW_ONLY
    has_header: bool = True
    separator: str | None = None
    rate: float | None = None
    row: str = "frame"
    is_signal: bool = False
    index_names: tuple[str, ...] = ()
    header_cells: Sequence[tuple[str, ...]] = ()
    after_empty_lines: Sequence[int] = ()
    with_empty_rows: "Table | None" = None
    n_empty_rows: int = 0
    short_row: tuple[int, str] | None = None
    usual_label: int | None = None
    hints: Sequence[Hint] = ()

    def where(self, row: int) -> str:
        """Name the file and the line of a row."""
        return f"{self.path}, {self.line(row)}"

    def take(self, rows: np.ndarray) -> "Table":
        """Keep these rows, which can still be traced to their lines."""
        columns = [column.take(rows) for column in self.columns]
        return replace(self, columns=columns, line=lambda row: self.line(rows[row]))

    def __len__(self) -> int:
        return len(self.columns[0])


def arrow_table(path: Path | str, names: list[str], columns: Sequence[Any], **fields: Any) -> Table:
    """Make a table of Arrow columns or vectors."""
    if not len(columns) or not len(columns[0]):
        raise ValueError(f"{path} has no rows.")
    return Table(path, [name.strip() for name in names], list(map(_plain, columns)), **fields)


def array_table(path: Path, values: np.ndarray, **fields: Any) -> Table:
    """Make a table without a header of an array whose first axis is time."""
    columns = list(values.reshape(len(values), -1).T) if values.size and values.ndim else []
    return arrow_table(path, list(map(str, range(len(columns)))), columns, has_header=False, **fields)


def dataframe_table(frame: pd.DataFrame, path: Path | str = "The DataFrame", **fields: Any) -> Table:
    """Convert a DataFrame. The named levels of its index become columns."""
    if not isinstance(frame, pd.DataFrame):
        raise ValueError(f"Expected a pandas DataFrame; got {type(frame).__name__}.")
    if isinstance(frame.index, pd.DatetimeIndex | pd.TimedeltaIndex) and frame.index.name is None:
        frame = frame.rename_axis("datetime")
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    items = [*((name, frame.index.get_level_values(name)) for name in levels), *frame.items()]
    names = [" ".join(map(str, name)).strip() if isinstance(name, tuple) else str(name) for name, _ in items]
    columns = [_as_arrow(f"{path}: column {name!r}", cells) for name, cells in items]
    return arrow_table(path, names, columns, index_names=tuple(names[: len(levels)]), **fields)


def _as_arrow(place: str, values: pd.Series | pd.Index) -> pa.ChunkedArray:
    if values.dtype == object:  # A cell may hold a whole sequence.
        values = [np.asarray(cell).tolist() if np.ndim(cell) else cell for cell in values]
    try:
        return pa.chunked_array(pa.table({place: pa.array(values, from_pandas=True)}).column(0))
    except pa.ArrowException:
        if any(isinstance(cell, list) for cell in values):
            raise ValueError(f"{place} mixes lists with other values.") from None
        return pa.chunked_array([[None if pd.isna(cell) else str(cell) for cell in values]], pa.string())


def _plain(column: Any) -> pa.ChunkedArray:
    column = column if isinstance(column, pa.ChunkedArray) else pa.chunked_array([column])
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if column.type in (pa.string(), pa.large_string(), pa.string_view(), pa.null()):
        return pc.utf8_trim_whitespace(column.cast(pa.string()).fill_null(""))
    return column
