"""CSV, TSV and Parquet files as named columns, whose rows can be traced back to their lines."""

import csv
import io
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import reduce
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from owbench.datasets.formats.layout import Layout, find_layout
from owbench.datasets.formats.text import read_text

PARQUET_SUFFIXES = (".parquet", ".pq")
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", *PARQUET_SUFFIXES)


@dataclass(frozen=True)
class Table:
    """A text file's cells are trimmed text. `line(row)` gives "line 7", or "row 7" for Parquet."""

    path: Path
    names: list[str]
    columns: list[pa.ChunkedArray]
    line: Callable[[int], str]
    has_header: bool = True
    separator: str | None = None
    index_names: tuple[str, ...] = ()

    def where(self, row: int) -> str:
        return f"{self.path}, {self.line(row)}"

    def __len__(self) -> int:
        return len(self.columns[0])


def read_table(path: Path, known_names: Collection[str], encoding: str) -> Table:
    if path.suffix.lower() in PARQUET_SUFFIXES:
        return _read_parquet(path)
    text = read_text(path, encoding)
    return read_delimited(path, text, find_layout(text, known_names, path), encoding)


def _read_parquet(path: Path) -> Table:
    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            table = file.read()
    except (pa.ArrowException, OSError) as error:
        raise ValueError(f"Cannot read {path} as Parquet: {error}") from None
    if not table.num_rows:
        raise ValueError(f"{path} has no rows.")
    index = (table.schema.pandas_metadata or {}).get("index_columns", [])
    return Table(
        path,
        [name.strip() for name in table.column_names],
        [_plain(column) for column in table.columns],
        lambda row: f"row {row + 1}",
        index_names=tuple(name for name in index if isinstance(name, str)),
    )


def read_delimited(path: Path, text: str, layout: Layout, encoding: str) -> Table:
    names = _column_names(layout)
    separator = "\t" if layout.separator == " " else layout.separator

    def records() -> Iterator[tuple[int, list[str]]]:
        # Only messages need line numbers, so the file is read again for them.
        reader = csv.reader(io.StringIO(_body(read_text(path, encoding), layout)), delimiter=separator)
        line = layout.first_line
        try:
            for cells in reader:
                if any(cell.strip() for cell in cells):
                    yield line, cells
                line = layout.first_line + reader.line_num
        except csv.Error:
            raise ValueError(f"{path}, line {line}: a quotation mark opens here and never closes.") from None

    keys = [str(position) for position in range(len(names))]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(_body(text, layout).encode()),
            pyarrow.csv.ReadOptions(column_names=keys, use_threads=False, block_size=2**23),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=True,
                invalid_row_handler=lambda row: "error" if row.text.strip(f" \t{separator}") else "skip",
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(keys, pa.string())),
        )
    except pa.ArrowInvalid as error:
        for line, cells in records():
            if len(cells) != len(names):
                raise ValueError(
                    f"{path}, line {line}: expected {len(names)} cells, found {len(cells)}. "
                    f"Is the line cut off, or is there a stray {separator!r} or quotation mark in it?"
                ) from None
        raise ValueError(f"Cannot read {path} as a table: {error}") from None

    columns = [pc.utf8_trim_whitespace(column) for column in table.columns]
    is_filled = reduce(pc.or_, (pc.not_equal(column, "") for column in columns))
    if not pc.all(is_filled).as_py():
        columns = [column.filter(is_filled) for column in columns]
    return Table(
        path,
        names,
        columns,
        lambda row: f"line {next(islice(records(), int(row), None))[0]}",
        has_header=layout.header is not None,
        separator=separator,
    )


def _body(text: str, layout: Layout) -> str:
    body = text.split("\n", layout.first_line - 1)[-1]
    if layout.separator == " ":
        return re.sub(r"[ \t]+", "\t", re.sub(r"^[ \t]+|[ \t]+$", "", body, flags=re.MULTILINE))
    return body


def _column_names(layout: Layout) -> list[str]:
    """The header's names, made as many as the cells where only a trailing separator differs."""
    width = len(layout.first_row)
    if layout.header is None:
        return [
            str(position) if cell or position < width - 1 else ""
            for position, cell in enumerate(layout.first_row)
        ]
    if any(layout.header[width:]) or any(layout.first_row[len(layout.header) :]):
        return layout.header
    return (layout.header + [""] * width)[:width]


def _plain(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if column.type in (pa.string(), pa.large_string(), pa.string_view()):
        return pc.utf8_trim_whitespace(column.cast(pa.string()).fill_null(""))
    return column
