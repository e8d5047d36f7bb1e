"""Find where the table starts in a text file, what separates its cells, and whether it has a header."""

import csv
import re
from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from statistics import mode

from owbench.datasets.formats.text import is_missing, is_number

# Commas come late because they are also decimal marks. A space stands for any run of blanks.
SEPARATORS = ("\t", ";", ",", "|", " ")
SAMPLE_LINES = 200

# A line's number, from 1, and its cells.
Row = tuple[int, list[str]]


@dataclass(frozen=True)
class Layout:
    separator: str
    header: list[str] | None
    first_line: int
    first_row: list[str]


def find_layout(text: str, known_names: Collection[str], path: Path) -> Layout:
    """The header is the row with the most `known_names`, or else the one above the first row of numbers."""
    numbered = enumerate((match[0] for match in re.finditer(r"^.*$", text, re.MULTILINE)), 1)
    lines = list(islice(((number, line) for number, line in numbered if line.strip(' \t,;|"')), SAMPLE_LINES))
    if not lines:
        raise ValueError(f"{path} is empty.")
    samples = {
        separator: [(number, split_line(line, separator)) for number, line in lines]
        for separator in SEPARATORS
        if any(separator in line.strip() for _, line in lines)
    }
    named = [
        ((separator != " ", score), separator, position)
        for separator, rows in samples.items()
        for position in range(len(rows))
        if (score := _header_score(rows, position, known_names))
    ]
    if named:
        _, separator, position = max(named, key=lambda candidate: candidate[0])
        return _below_header(samples[separator], position, separator, path)

    separator = next(
        (mark for mark, rows in samples.items() if mode(len(row) for _, row in rows[::-1]) > 1), "\t"
    )
    rows = [(number, split_line(line, separator)) for number, line in lines]
    position = _first_data_row(rows)
    if _is_numbered_header(rows, position):
        return _below_header(rows, position, separator, path)
    is_title = position > 0 and _filled(rows[position - 1][1]) == 1 < _filled(rows[position][1])
    if position == 0 or is_title:
        return Layout(separator, None, *rows[position])
    return _below_header(rows, position - 1, separator, path)


def split_line(line: str, separator: str) -> list[str]:
    if separator == " " or '"' not in line:
        return [cell.strip() for cell in line.split(None if separator == " " else separator)]
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]
    except csv.Error:  # a cell past the module's size limit: this is not the separator
        return [line]


def _header_score(rows: list[Row], position: int, known_names: Collection[str]) -> tuple[int, int] | None:
    cells = rows[position][1]
    known = {cell.lstrip("# ").casefold() for cell in cells}.intersection(known_names)
    if not known or len(cells) < 2:
        return None
    # A title, or a line such as "Subject,7", is not as wide as the rows below it.
    below = [row for _, row in rows[:position:-1]] or [cells]
    if not mode(map(_filled, below)) <= len(cells) or mode(map(len, below)) < 2:
        return None
    return len(known), sum(not is_number(cell) for cell in cells if cell)


def _first_data_row(rows: list[Row]) -> int:
    """The first row with numbers where most rows have them.

    A short row or a faulty cell still counts as data, to be reported rather than skipped as a header.
    """
    numeric = mode(tuple(map(is_number, row)) for _, row in rows[::-1])
    for position, (_, row) in enumerate(rows):
        cells = [cell for cell, wanted in zip(row, numeric, strict=False) if wanted]
        numbers = sum(map(is_number, cells))
        is_clean = numbers + sum(map(is_missing, cells)) == len(cells) and len(row) >= min(2, len(numeric))
        if numbers and (is_clean or (len(row) == len(numeric) and 2 * numbers >= len(cells))):
            return position
    return min(1, len(rows) - 1)


def _is_numbered_header(rows: list[Row], position: int) -> bool:
    """pandas names columns 0, 1, 2; only the row below tells that from data."""
    cells = rows[position][1]
    has_index = cells[0] == ""
    names = cells[has_index:]
    if names != [str(index) for index in range(len(names))] or position + 1 == len(rows):
        return False
    return has_index or all("." in cell for cell in rows[position + 1][1])


def _below_header(rows: list[Row], position: int, separator: str, path: Path) -> Layout:
    number, header = rows[position]
    if position + 1 == len(rows):
        raise ValueError(f"{path} has no rows below its header (line {number}).")
    if header[0].startswith("#") and (separator == " " or header[0] != "#"):  # as numpy.savetxt writes it
        header = header[1:] if header[0] == "#" else [header[0].lstrip("# "), *header[1:]]
    return Layout(separator, header, *rows[position + 1])


def _filled(cells: list[str]) -> int:
    return sum(map(bool, cells))
