"""Text with a separator between its cells, as a `Table`."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from functools import reduce
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from owbench.datasets.limits import CELL_BYTES
from owbench.datasets.options import Options
from owbench.io.headers import column_names
from owbench.io.layout import Layout
from owbench.io.table import OWN_READER, Table

BLOCK_BYTES = 2**23


def read_delimited(
    path: Path, text: str, layout: Layout, options: Options, read_again: Callable[[], str], ragged: bool
) -> Table:
    """Parse the rows below the header. With `ragged`, they may differ in length.

    Only messages need line numbers, so the text is not kept: `read_again` returns it when they do.
    """
    separator = "\t" if layout.separator == " " else layout.separator
    body, width = _body(text, layout), len(layout.first_row)
    if ragged:
        body, width = _padded(body, separator, max(map(len, layout.header), default=0), path, options)
    names, header_cells = column_names(layout, width, options, path)
    options.budget.spend((body.count(separator) + body.count("\n")) * CELL_BYTES, path)
    options.budget.spend_on_sequences(len(names), path)

    def records() -> Iterator[tuple[int, list[str]]]:
        reader = csv.reader(io.StringIO(_body(read_again(), layout)), delimiter=separator)
        line = layout.first_line
        try:
            for cells in reader:
                if any(cell.strip() for cell in cells):
                    yield line, cells
                line = layout.first_line + reader.line_num
        except csv.Error:
            raise ValueError(f"{path}, line {line}: a quotation mark opens here and never closes.") from None

    try:
        # The parser would make a cell in every column for each of many empty lines.
        body = re.sub(r"\n{3,}", "\n\n", body) if "\n\n\n" in body else body
        options.budget.spend(body.count("\n\n") * len(names) * CELL_BYTES, path)
        encoded = body.encode()
        del body  # A large file has enough copies in memory.
        columns, after_empty_lines = _parse(encoded, separator, len(names))
    except pa.ArrowInvalid as error:
        for line, cells in records():
            if len(cells) != len(names):
                raise ValueError(
                    f"{path}, line {line}: expected {len(names)} cells, found {len(cells)}. Is the line cut "
                    f"off, or is there a stray {separator!r} or quotation mark in it? {OWN_READER}"
                ) from None
        raise ValueError(f"Cannot read {path} as a table: {error}") from None
    return Table(
        path,
        names,
        columns,
        lambda row: f"line {next(islice(records(), int(row), None))[0]}",
        has_header=bool(layout.header or options.names),
        separator=separator,
        header_cells=header_cells,
        after_empty_lines=after_empty_lines,
        hint=layout.hint,
    )


def _parse(body: bytes, separator: str, width: int) -> tuple[list[pa.ChunkedArray], list[int]]:
    """Return the columns without empty rows, and the rows that follow an empty one."""
    skipped: list[int] = []

    def skip_if_blank(row: pyarrow.csv.InvalidRow) -> str:
        skipped.append(row.number - 1 - len(skipped))
        return "error" if row.text.strip(f" \t{separator}") else "skip"

    keys = [str(position) for position in range(width)]
    table = pyarrow.csv.read_csv(
        pa.BufferReader(body),
        pyarrow.csv.ReadOptions(column_names=keys, use_threads=False, block_size=BLOCK_BYTES),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=skip_if_blank,
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(keys, pa.string())),
    )
    columns = [pc.utf8_trim_whitespace(column) for column in table.columns]
    is_filled = reduce(pc.or_, (pc.not_equal(column, "") for column in columns))
    if pc.all(is_filled).as_py() and not skipped:
        return columns, []
    filled = is_filled.to_numpy()
    n_before = np.append(0, np.cumsum(filled))
    following = set(n_before[[*np.flatnonzero(~filled), *skipped]].tolist()) - {0, n_before[-1]}
    return [column.filter(is_filled) for column in columns], sorted(following)


def _body(text: str, layout: Layout) -> str:
    body = text.split("\n", layout.first_line - 1)[-1]
    if layout.ends_in_semicolons:
        body = re.sub(r";[ \t]*$", "", body, flags=re.MULTILINE)
    if layout.separator == " ":
        return re.sub(r"[ \t]+", "\t", re.sub(r"^[ \t]+|[ \t]+$", "", body, flags=re.MULTILINE))
    return body


def _padded(body: str, separator: str, header_width: int, path: Path, options: Options) -> tuple[str, int]:
    """Fill short rows up with empty cells. Return the text and its number of columns."""
    lines = body.split("\n")
    widths = [re.sub(r'"[^"]*"', "", line).count(separator) + 1 for line in lines]
    width = max(*widths, header_width)
    options.budget.spend((width * len(lines) - sum(widths)) * CELL_BYTES, path)
    return "\n".join(line + separator * (width - own) for line, own in zip(lines, widths, strict=True)), width
