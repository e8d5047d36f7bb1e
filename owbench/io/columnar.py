"""Parquet files and DataFrames as a `Table`."""

from json import JSONDecodeError
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from owbench.datasets.limits import CELL_BYTES, Budget
from owbench.io.table import Table


def parquet_table(path: Path, budget: Budget) -> Table:
    """Read a Parquet file, after checking the sizes that its footer states."""
    try:
        metadata = pyarrow.parquet.read_metadata(path)
        for group in map(metadata.row_group, range(metadata.num_row_groups)):
            for chunk in map(group.column, range(group.num_columns)):
                budget.spend(chunk.num_values * CELL_BYTES + chunk.total_uncompressed_size, path)
        # Text that is stored once may fill every row, so it stays encoded until its size is known.
        text = [column.path for column in metadata.schema if column.physical_type == "BYTE_ARRAY"]
        with pyarrow.parquet.ParquetFile(path, read_dictionary=text) as file:
            table = file.read()
        for column in table.columns:
            budget.spend(sum(map(_decoded_bytes, column.chunks)), path)
        index = (table.schema.pandas_metadata or {}).get("index_columns", [])
    except (pa.ArrowException, OSError, JSONDecodeError, UnicodeError) as error:
        raise ValueError(f"Cannot read {path} as Parquet: {error}") from None
    index_names = tuple(name for name in index if isinstance(name, str))
    return arrow_table(path, table.column_names, table.columns, index_names=index_names)


def dataframe_table(frame: pd.DataFrame) -> Table:
    """Convert a DataFrame. The named levels of its index become columns."""
    if not isinstance(frame, pd.DataFrame):
        raise ValueError(f"Expected a pandas DataFrame; got {type(frame).__name__}.")
    if isinstance(frame.index, pd.DatetimeIndex | pd.TimedeltaIndex) and frame.index.name is None:
        frame = frame.rename_axis("datetime")
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    items = [*((name, frame.index.get_level_values(name)) for name in levels), *frame.items()]
    names = [" ".join(map(str, name)).strip() if isinstance(name, tuple) else str(name) for name, _ in items]
    columns = [_as_arrow(name, values) for name, (_, values) in zip(names, items, strict=True)]
    return arrow_table("The DataFrame", names, columns, index_names=tuple(names[: len(levels)]))


def arrow_table(
    path: Path | str, names: list[str], columns: list[pa.ChunkedArray], index_names: tuple[str, ...] = ()
) -> Table:
    """Make a table of Arrow columns, whose rows are counted from 1."""
    if not columns or not len(columns[0]):
        raise ValueError(f"{path} has no rows.")
    return Table(
        path,
        [name.strip() for name in names],
        [_plain(column) for column in columns],
        lambda row: f"row {row + 1}",
        index_names=index_names,
    )


def _as_arrow(name: str, values: pd.Series | pd.Index) -> pa.ChunkedArray:
    if values.dtype == object:  # A cell may hold a whole sequence.
        values = [np.asarray(cell).tolist() if np.ndim(cell) else cell for cell in values]
    try:
        return pa.chunked_array(pa.table({name: pa.array(values, from_pandas=True)}).column(0))
    except pa.ArrowException:
        if any(isinstance(cell, list) for cell in values):
            raise ValueError(f"The DataFrame: column {name!r} mixes lists with other values.") from None
        return pa.chunked_array([[None if pd.isna(cell) else str(cell) for cell in values]], pa.string())


def _decoded_bytes(chunk: pa.Array) -> int:
    if not pa.types.is_dictionary(chunk.type) or not _is_text_or_bytes(chunk.type.value_type):
        return 0
    return pc.sum(pc.binary_length(chunk.dictionary).take(chunk.indices)).as_py() or 0


def _is_text_or_bytes(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())


def _plain(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if column.type in (pa.string(), pa.large_string(), pa.string_view(), pa.null()):
        return pc.utf8_trim_whitespace(column.cast(pa.string()).fill_null(""))
    return column
