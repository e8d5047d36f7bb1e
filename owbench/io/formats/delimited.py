"""Text with a separator between its cells, as a `Table`."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import reduce
from itertools import accumulate, islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from owbench.io.formats.layout import Layout, find_layout
from owbench.io.limits import CELL_BYTES
from owbench.io.options import Doubt, Log, Options
from owbench.io.roles import known_names, usual_role
from owbench.io.table import OWN_READER, Table
from owbench.words import count

BLOCK_BYTES = 2**23
STATED_RATE = re.compile(
    r"(?i)(?:sampl\w*[ _]?(?:rate|freq\w*)|(?:\b|output)(?:rate|frequency|fs)(?=[^a-z]*k?hz))"
    r"(?:\W*hz)?\W+(\d+\.?\d*(?:e[+-]?\d+)?)\s*(k)?"
)


def read_delimited(
    path: Path, text: str, read_again: Callable[[], str], options: Options, log: Log, bare_row: str = "frame"
) -> Table:
    """Parse the rows below the header. `bare_row` is what a row holds if there is no header.

    Only messages need line numbers, so the text is not kept: `read_again` returns it when they do.
    """
    log.used.update(["header", "skip", "names"])
    layout = find_layout(text, known_names(options), options, path)
    separator = "\t" if layout.separator == " " else layout.separator
    row = options.row or ("frame" if layout.header else bare_row)
    body, width = _body(text, layout), len(layout.first_row)
    if row == "sequence":
        width = max(*_widths(body, separator), *map(len, layout.header))
    names, header_cells = _column_names(layout, width, options, path)
    log.budget.spend((body.count("\n") + 1) * len(names) * CELL_BYTES, path)
    log.budget.spend_on_sequences(len(names), path)
    log.name("lines above the table", (repr(title[:60]) for title in layout.titles), limit=12)
    if options.skip:
        log.note(f"skipped {count(options.skip, 'line')} above the table, as asked")

    def records() -> Iterator[tuple[int, list[str]]]:
        """The number and the cells of each line that the parser takes for a row."""
        reader = csv.reader(io.StringIO(_body(read_again(), layout)), delimiter=separator)
        line = layout.start + 1
        try:
            for cells in reader:
                if any(map(str.strip, cells)) or (len(cells) == len(names) and cells != [" "]):
                    yield line, cells
                line = layout.start + 1 + reader.line_num
        except csv.Error:
            raise ValueError(f"{path}, line {line}: a quotation mark opens here and never closes.") from None

    short_row = None
    try:
        body = _padded(body, separator, len(names)) if row == "sequence" else body
        columns, blanks = _parse(body, separator, len(names))
    except pa.ArrowInvalid as error:
        faulty = {len(cells): line for line, cells in reversed(list(records())) if len(cells) != len(names)}
        if not faulty:
            raise ValueError(f"Cannot read {path} as a table: {error}") from None
        size = max(faulty) if max(faulty) > len(names) else min(faulty)
        problem = (
            f"{path}, line {faulty[size]}: expected {len(names)} cells, found {size}. Is the line cut off, "
            f"or is there a stray {separator!r} or quotation mark in it? {OWN_READER}"
        )
        short_row = size, problem
        try:  # Some programs leave out a row's last cells. That is fine if their columns are not needed.
            columns, blanks = _parse(_padded(body, separator, len(names)), separator, len(names))
        except pa.ArrowInvalid:
            raise Doubt(problem, layout.hints) from None
    rates = {float(rate) * (1000 if k else 1) for rate, k in STATED_RATE.findall("\n".join(layout.titles))}
    table = Table(
        path,
        names,
        columns,
        lambda row: f"line {next(islice(records(), int(row), None))[0]}",
        has_header=bool(layout.header or options.names),
        separator=separator,
        rate=(len(rates) == 1 and rates.pop()) or None,
        row=row,
        header_cells=header_cells,
        short_row=short_row,
        hints=layout.hints,
    )
    return _without_empty_rows(table, blanks, options)


def _parse(body: str, separator: str, width: int) -> tuple[list[pa.ChunkedArray], list[int]]:
    """Return the columns, and for each empty line the number of rows above it."""
    blanks: list[int] = []

    def skip_if_blank(row: pyarrow.csv.InvalidRow) -> str:
        blanks.append(row.number - 1 - len(blanks))
        return "error" if row.text.strip(f' \t"{separator}') else "skip"

    # To the parser an empty line is a row of empty cells, unless it has the wrong number of them.
    body = body.strip("\n")
    if width == 1 or "\n\n" in body:
        body = re.sub(r"\n(?: *\n)+", f"\n{separator if width == 1 else ' '}\n", body)
    keys = [str(position) for position in range(width)]
    table = pyarrow.csv.read_csv(
        pa.BufferReader(body.encode()),
        pyarrow.csv.ReadOptions(column_names=keys, use_threads=False, block_size=BLOCK_BYTES),
        pyarrow.csv.ParseOptions(
            delimiter=separator, newlines_in_values='"' in body, invalid_row_handler=skip_if_blank
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(keys, pa.string())),
    )
    has_blanks = not body.isascii() or any(mark in body for mark in {" ", "\t", '"'} - {separator})
    return [pc.utf8_trim_whitespace(column) if has_blanks else column for column in table.columns], blanks


def _without_empty_rows(table: Table, blanks: list[int], options: Options) -> Table:
    """Set the rows of empty cells aside: only the columns' roles tell whether they are frames."""
    if pc.all(pc.not_equal(table.columns[0], "")).as_py():
        return replace(table, after_empty_lines=sorted({*blanks} - {0, len(table)}))
    is_filled = reduce(pc.or_, (pc.not_equal(column, "") for column in table.columns)).to_numpy()
    n_before, filled = np.append(0, np.cumsum(is_filled)), np.flatnonzero(is_filled)

    def take(rows: np.ndarray, empty_lines: np.ndarray) -> Table:
        following = sorted({*empty_lines.tolist()} - {0, len(rows)})
        return replace(table.take(rows), after_empty_lines=following, n_empty_rows=len(table) - len(rows))

    # Spreadsheets also save the empty rows around a table.
    first, stop = (0, len(table)) if options.missing == "interpolate" else (filled[0], filled[-1] + 1)
    frames = take(np.arange(first, stop), np.clip(np.array(blanks, int), first, stop) - first)
    rows = take(filled, n_before[[*np.flatnonzero(~is_filled), *blanks]])
    return replace(rows, with_empty_rows=frames)


def _body(text: str, layout: Layout) -> str:
    body = text.split("\n", layout.start)[-1]
    if layout.ends_in_semicolons:
        body = re.sub(r";[ \t]*$", "", body, flags=re.MULTILINE)
    if layout.separator == " ":
        return re.sub(r"[ \t]+", "\t", re.sub(r"^[ \t]+|[ \t]+$", "", body, flags=re.MULTILINE))
    return body


def _widths(body: str, separator: str) -> list[int]:
    return [re.sub(r'"[^"]*"', "", line).count(separator) + 1 for line in body.split("\n")]


def _padded(body: str, separator: str, width: int) -> str:
    """Fill short rows up with empty cells."""
    lines = zip(body.split("\n"), _widths(body, separator), strict=True)
    return "\n".join(
        line + separator * (width - own) if line.strip(f" {separator}") else line for line, own in lines
    )


def _column_names(
    layout: Layout, width: int, options: Options, path: Path
) -> tuple[list[str], list[tuple[str, ...]]]:
    """Return the names, and each column's header cells if the header has several rows."""
    # A separator at the end of each row makes one more cell, which is empty.
    n_filled = width - (len(layout.first_row) == width and not layout.first_row[-1])
    if names := options.as_text("names"):
        for role in () if options.labelled else ("label", "split", "group"):
            if len(names) > width:  # New data may lack the columns that only training needs.
                own = [name.casefold() for name in options.as_text(role)]
                names = [n for n in names if not (n.casefold() in own if own else usual_role(n) == role)]
        if len(names) not in (width, n_filled):
            raise ValueError(
                f"dataset.names has {count(len(options.as_text('names')), 'name')}, but the first row of "
                f"{path} has {count(n_filled, 'cell')}."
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
