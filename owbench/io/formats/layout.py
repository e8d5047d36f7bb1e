"""Find where the table starts in a text file, what separates its cells, and whether it has a header."""

import csv
import re
from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice, pairwise
from pathlib import Path
from statistics import mode

from owbench.io.options import Doubt, Hint, Options
from owbench.io.text import is_missing, is_number
from owbench.words import count

# Commas come late because they are also decimal marks. A space stands for any run of blanks.
SEPARATORS = ("\t", ";", ",", "|", " ")
SAMPLE_LINES = 200
# A comment may name the columns, perhaps after a key, as in "# Labels:= x y".
COMMENT = re.compile(r"\s*([#%]+[a-zA-Z ]+(:=|:|=)\s*|#+ *)(?=[^\s,;|])")

# A line's number, from 1, and its cells.
Row = tuple[int, list[str]]


@dataclass(frozen=True)
class Layout:
    """The separator, the lines above the table, the header's rows, and the first row of data.

    `start` is the number of lines above the data.
    """

    separator: str
    titles: list[str]
    header: list[list[str]]
    start: int
    first_row: list[str]
    ends_in_semicolons: bool
    hints: list[Hint]


def find_layout(text: str, known_names: Collection[str], options: Options, path: Path) -> Layout:
    """Follow the options, and work out from the first lines what they leave open.

    The header is the row with the most `known_names`, or else the one above the first row of numbers.
    """
    separator = options.separator
    numbered = enumerate((match[0] for match in re.finditer(r"^.*$", text, re.MULTILINE)), 1)
    filled = (row for row in islice(numbered, options.skip, None) if row[1].strip(' \t,;|"'))
    lines = list(islice(filled, SAMPLE_LINES + (options.header or 0)))
    if not lines:
        raise ValueError(f"{path} is empty{f' below line {options.skip}' if options.skip else ''}.")
    # Some exports end each row with a semicolon, whatever separates the cells.
    has_ends = mode(line.rstrip().endswith(";") for _, line in lines[::-1])
    trimmed = [(number, line.rstrip().removesuffix(";")) for number, line in lines] if has_ends else lines

    def split(mark: str) -> list[Row]:
        return [(number, _split_line(line, mark)) for number, line in (lines if mark == ";" else trimmed)]

    present = [mark for mark in SEPARATORS if any(mark in line.strip() for _, line in trimmed)]
    samples = {mark: split(mark) for mark in ([separator] if separator else present)}
    # A number such as label=0 is a column's position, and must not make a header of a row that has a 0.
    words = {name for name in known_names if not is_number(name)}
    named = [
        ((mark != " ", score), mark, position)
        for mark, rows in samples.items()
        for position in range(len(rows))
        if (score := _header_score(rows, position, words, mark))
        # Between tabs, a name such as "Time (s)" is one cell.
        and not (
            mark == " " and "\t" in lines[position][1].strip() and len(rows[position][1]) > len(rows[-1][1])
        )
    ]
    named_row = None
    if named:
        _, separator, named_row = max(named, key=lambda candidate: candidate[0])
    elif separator is None:
        wide = (mark for mark, rows in samples.items() if mode(len(row) for _, row in rows[::-1]) > 1)
        separator = next(wide, "\t")
    rows = split(separator)
    start, end = _header_span(rows, named_row, options, len(words) < len(known_names))
    if end >= len(rows):
        raise ValueError(f"{path} has no rows below its header (line {rows[-1][0]}).")
    shape = _usual_shape(rows[end:]) if start else ()
    for number, row in rows[:start]:
        if len(row) > 2 and any(shape) and tuple(map(is_number, row)) == shape:
            hint = ("the lines above the header are not data", {"skip": rows[start][0] - 1})
            raise Doubt(
                f"{path}, line {number} looks like data, but line {rows[start][0]} is the header.", [hint]
            )
    header = [cells for _, cells in rows[start:end]]
    if end - start == 1 and (comment := COMMENT.match(lines[start][1])):
        line = (lines if separator == ";" else trimmed)[start][1]
        header = [_split_line(line[comment.end() :], separator)]
        if len(header[0]) != len(rows[end][1]):  # It is a remark.
            header, start = [], end
    n_above = rows[end - 1][0] if end else options.skip or 0
    titles = [line.strip(" \t,;|") for _, line in lines[:start]]
    has_ends = has_ends and separator != ";"
    return Layout(separator, titles, header, n_above, rows[end][1], has_ends, _hints(rows, end, options))


def _split_line(line: str, separator: str) -> list[str]:
    """Return a line's cells, without quotes and surrounding spaces."""
    if separator == " " or '"' not in line:
        return [cell.strip() for cell in line.split(None if separator == " " else separator)]
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]
    except csv.Error:  # A cell is past the module's size limit, so this is not the separator.
        return [line]


def _header_span(
    rows: list[Row], named_row: int | None, options: Options, by_number: bool
) -> tuple[int, int]:
    """The positions of the header's first row and of the first row of data."""
    n_rows = 0 if options.header is None and options.names else options.header
    if n_rows is not None and options.skip is not None:
        return 0, n_rows
    if n_rows == 0:  # Only titles are skipped, which have one cell.
        wide = (position for position, (_, row) in enumerate(rows) if _filled(row) > 1)
        first = min(next(wide, len(rows)), _first_data_row(rows))
        return first, first
    if named_row is not None and n_rows in (None, 1):
        return named_row, named_row + 1
    first = _first_data_row(rows)
    if n_rows is not None:
        start = max(0, first + _is_numbered_header(rows, first, by_number) - n_rows)
        return start, start + n_rows
    if _is_numbered_header(rows, first, by_number):
        return first, first + 1
    is_title = first > 0 and _filled(rows[first - 1][1]) == 1 < _filled(rows[first][1])
    return (first, first) if first == 0 or is_title else (first - 1, first)


def _hints(rows: list[Row], end: int, options: Options) -> list[Hint]:
    """Suggest dataset.header if more rows above the numbers look like a header than were taken as one."""
    first = start = _first_data_row(rows)
    if not any(map(is_number, rows[first][1])):
        return []
    while start and len(rows[start - 1][1]) == len(rows[first][1]) and _filled(rows[start - 1][1]) > 1:
        start -= 1
    cells = [cell for cell in rows[end - 1][1] if cell]
    has_repeats = options.header is None and first - start > 1 and len(set(cells)) < len(cells)
    if first == start or not (has_repeats or end < first):
        return []
    return [(f"the header has {count(first - start, 'row')}", {"header": first - start})]


def _header_score(
    rows: list[Row], position: int, known_names: Collection[str], separator: str
) -> tuple[int, int] | None:
    cells = rows[position][1]
    known = {cell.lstrip("# ").casefold() for cell in cells}.intersection(known_names)
    if not known or len(cells) < 2:
        return None
    # A title, or a line such as "Subject,7", is not as wide as the rows below it.
    below = [row for _, row in rows[:position:-1]] or [cells]
    if not mode(map(_filled, below)) <= len(cells) or mode(map(len, below)) < 2:
        return None
    if (separator == " " or any(map(is_number, cells))) and not _names_columns(rows, position, known):
        return None
    return len(known), sum(not is_number(cell) for cell in cells if cell)


def _names_columns(rows: list[Row], position: int, known: set[str]) -> bool:
    """Tell a header such as "label,0,1,2" from a row of data whose class is called "label" or "activity"."""
    cells, shape = rows[position][1], _usual_shape(rows[position + 1 :] or rows)
    above_numbers = [
        cell for cell, wanted in zip(cells, shape, strict=False) if wanted and cell.casefold() not in known
    ]
    if len(known) > 1 or not all(is_number(cell) or is_missing(cell) for cell in above_numbers):
        return True
    numbers = list(filter(is_number, cells))
    others = {cell.casefold() for _, row in rows if row is not cells for cell in row}
    follows_data = position > 0 and tuple(map(is_number, rows[position - 1][1])) == shape
    values = [float(cell.replace(",", ".")) for cell in numbers if re.fullmatch(r"-?\d+([.,]\d+)?", cell)]
    counts_up = numbers in ([str(k + first) for k in range(len(numbers))] for first in (0, 1))
    counts_up |= len(values) > 4 and all(a < b for a, b in pairwise(values))  # Times or wavelengths, say.
    return bool(numbers) and counts_up and not follows_data and not known & others


def _usual_shape(rows: list[Row]) -> tuple[bool, ...]:
    """Which cells are numbers in most rows."""
    return mode(tuple(map(is_number, row)) for _, row in rows[::-1])


def _first_data_row(rows: list[Row]) -> int:
    """The first row with numbers where most rows have them.

    A short row or a faulty cell still counts as data, to be reported rather than skipped as a header.
    """
    numeric = _usual_shape(rows)
    for position, (_, row) in enumerate(rows):
        below = rows[position + 1][1] if position + 1 < len(rows) else row
        if _filled(row) == 1 < sum(numeric) and not any(map(is_number, below)):
            continue  # A lone number above the header, such as a sampling rate.
        cells = [cell for cell, wanted in zip(row, numeric, strict=False) if wanted]
        numbers = sum(map(is_number, cells))
        is_clean = numbers + sum(map(is_missing, cells)) == len(cells) and len(row) >= min(2, len(numeric))
        is_mostly = 2 * numbers >= len(cells) or 2 * numbers > len(cells) - sum(map(is_missing, cells))
        if numbers and (is_clean or (len(row) == len(numeric) and is_mostly)):
            return position
        # A frame may lack all its values. A title that is padded with empty cells does not recur.
        recurs = (row[0] == other[0] for _, other in rows[position + 1 :])
        if cells and is_clean and (any(cells) or any(recurs)):
            return position
    return 0


def _is_numbered_header(rows: list[Row], position: int, by_number: bool) -> bool:
    """pandas names columns 0, 1, 2. The row below, or an option with a number, tells that from data."""
    cells = rows[position][1]
    has_index = cells[0] == ""
    names = cells[has_index:]
    if names != [str(index) for index in range(len(names))] or position + 1 == len(rows):
        return False
    return has_index or (by_number and len(names) > 2) or all("." in cell for cell in rows[position + 1][1])


def _filled(cells: list[str]) -> int:
    return sum(map(bool, cells))
