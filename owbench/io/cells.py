"""A table's cells as values: numbers under either decimal mark, times, and keys that name things."""

import unicodedata
import warnings
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.tseries.api import guess_datetime_format

from owbench.io.csv_text import unescape_formula
from owbench.io.limits import Budget, max_bytes, too_large
from owbench.io.options import Doubt, Log, Options, leave_out
from owbench.io.recording import side_meanings
from owbench.io.table import OWN_READER, Table
from owbench.io.text import MISSING, is_missing, is_number, natural_order

NUMBER = r"(?i)^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity|nan)$"
WITH_COMMA = r"^[+−-]?[\d.]*,[\d,.]+([eE][+-]?\d+)?$"
WITH_POINT = r"^[+−-]?[\d,]*\.[\d,.]+([eE][+-]?\d+)?$"
WITH_BOTH = r"^[+−-]?\d{1,3}((,\d{3})+\.|(\.\d{3})+,)\d+$"
MAYBE_THOUSANDS = r"^[+−-]?[1-9]\d{0,2}(,\d{3})+$"
SPACES = r"\x{A0}\x{202F} '"
REMEDY = "Give a date's format, as in \"dataset.time_format='%d/%m/%Y %H:%M:%S'\"."
MAX_PLAIN_NAME = 200


def read_features(table: Table, positions: list[int], options: Options) -> tuple[np.ndarray, list[str]]:
    """Return a (rows, features) array with NaN where a value is missing, and the features' names."""
    lists = [position for position in positions if is_list(table.columns[position])]
    if not lists or options.row != "frame":
        return _read_numbers(table, positions, options), [table.names[p] for p in positions]
    blocks = [_read_lists(table, p) if p in lists else _read_numbers(table, [p], options) for p in positions]
    names = [
        f"{table.names[position]} {index}" if position in lists else table.names[position]
        for position, block in zip(positions, blocks, strict=True)
        for index in range(block.shape[1])
    ]
    return np.hstack(blocks), names


def is_list(column: pa.ChunkedArray) -> bool:
    """Return whether each cell of the column holds a list."""
    return isinstance(column.type, pa.ListType | pa.LargeListType | pa.FixedSizeListType)


def _read_lists(table: Table, position: int) -> np.ndarray:
    try:
        cells = table.columns[position].to_pylist()
        if pa.types.is_struct(table.columns[position].type.value_type):  # Landmarks with an x and a y, say.
            cells = [[list(point.values()) for point in cell] for cell in cells]
        return np.array(cells, dtype=np.float64).reshape(len(table), -1)
    except (ValueError, TypeError, AttributeError):
        raise ValueError(
            f"{table.path}: the lists in column {table.names[position]!r} must be numbers, and of one length."
        ) from None


def _read_numbers(table: Table, positions: list[int], options: Options) -> np.ndarray:
    frames, unusual = np.empty((len(table), len(positions))), []
    for feature, position in enumerate(positions):
        if (values := as_floats(table.columns[position])) is None:
            unusual.append(position)
        else:
            frames[:, feature] = values
    if words := [position for position in unusual if _has_no_numbers(table.columns[position])]:
        column, name = table.columns[words[0]], table.names[words[0]]
        row, cell = (column.type == pa.string() and _example([column], ".")) or (0, "")
        content = f"text ({cell[:40]!r} in {table.line(row)})" if cell else f"{column.type} values"
        hints = [(f"{name!r} names people or sessions", {"group": name})] * (not options.group)
        raise Doubt(
            f"{table.path}: column {name!r} holds {content}, so it is not a feature. Leave it out with "
            "dataset.ignore, or assign it a role with dataset.sequence, .label, .time, .group or .split.",
            [*hints, leave_out([table.names[position] for position in words], options)],
            OWN_READER,
        )
    if unusual or options.decimal == "comma":
        text = [position for position in positions if table.columns[position].type == pa.string()]
        mark, grouped = (options.decimal, True) if options.decimal else _decimal_mark(table, text)
        # Where points group thousands, even 1.234 is not a plain number.
        for position in text if mark == "comma" and grouped else unusual:
            frames[:, positions.index(position)] = _parse(table, position, mark, grouped)
    return frames


def _has_no_numbers(column: pa.ChunkedArray) -> bool:
    if column.type != pa.string():
        return True
    if is_number(column[0].as_py()) or _example([column], rf"^[+−-]?[\d.,{SPACES}]*\d([eE][+-]?\d+)?$"):
        return False
    return not all(map(is_missing, pc.unique(column).to_pylist()))


def _example(columns: Iterable[pa.ChunkedArray], pattern: str) -> tuple[int, str] | None:
    """A row and its cell that match."""
    for column in columns:
        if (row := pc.index(pc.match_substring_regex(column, pattern), True).as_py()) >= 0:
            return row, column[row].as_py()
    return None


def as_floats(column: pa.ChunkedArray) -> np.ndarray | None:
    """Return the column's values, if they are all plain numbers."""
    try:
        column[:100].cast(pa.float64(), safe=False)  # A failure costs as much as a success, so try a few.
        return column.cast(pa.float64(), safe=False).to_numpy()
    except pa.ArrowException:
        return None


def _decimal_mark(table: Table, positions: list[int]) -> tuple[str, bool]:
    """The mark, and whether the other one is seen to group thousands."""
    columns = [table.columns[position] for position in positions]
    comma = _example(columns, WITH_COMMA)
    if comma is None:
        return "point", False
    pointed = [column for column in columns if pc.any(pc.match_substring(column, ".")).as_py()]
    if both := _example(pointed, WITH_BOTH):
        return "comma" if both[1].rfind(",") > both[1].rfind(".") else "point", True
    row, cell = comma
    remedy = "Name the decimal mark with dataset.decimal=comma or dataset.decimal=point."
    if point := _example(pointed, WITH_POINT):
        other = f"{table.line(point[0])} has a point in {point[1]!r}"
        raise ValueError(f"{table.where(row)}: {cell!r} has a comma, but {other}. {remedy}")
    telling = (
        column.filter(pc.invert(pc.match_substring_regex(column, MAYBE_THOUSANDS))) for column in columns
    )
    if table.separator != ";" and not _example(telling, WITH_COMMA):
        raise ValueError(
            f"{table.where(row)}: the comma in {cell!r} may mark decimals or thousands. {remedy}"
        )
    return "comma", False


def _parse(table: Table, position: int, mark: str, grouped: bool) -> np.ndarray:
    """`grouped` allows the other mark between thousands; spaces there are never in doubt."""
    cells, name = table.columns[position], table.names[position]
    own, other = (",", ".") if mark == "comma" else (".", ",")
    if not grouped and (values := as_floats(pc.replace_substring(cells, own, "."))) is not None:
        return values
    text = pc.replace_substring(cells, "−", "-")
    between = f"[{SPACES}{other if grouped else ''}]"
    has_thousands = pc.match_substring_regex(text, rf"^[+-]?[1-9]\d{{0,2}}({between}\d{{3}})+([{own}]\d*)?$")
    if pc.any(has_thousands).as_py():
        text = pc.if_else(has_thousands, pc.replace_substring_regex(text, between, ""), text)
    has_other_mark = pc.match_substring(text, other)
    text = pc.if_else(
        pc.is_in(pc.utf8_lower(text), pa.array(MISSING)), "nan", pc.replace_substring(text, own, ".")
    )
    is_bad = pc.or_(has_other_mark, pc.invert(pc.match_substring_regex(text, NUMBER)))
    if (row := pc.index(is_bad, True).as_py()) < 0:
        return text.cast(pa.float64()).to_numpy()
    raise ValueError(
        f"{table.where(row)}: {cells[row].as_py()[:40]!r} in column {name!r} is not a number"
        f"{f' with a decimal {mark}' if has_other_mark[row].as_py() else ''}. Fix it, or empty the cell."
    )


def read_times(table: Table, position: int, options: Options, log: Log) -> np.ndarray:
    """Return the times, with NaN or NaT where one is missing. Date-times with a zone are given in UTC."""
    column, time_format = table.columns[position], options.time_format
    if pa.types.is_timestamp(column.type) or pa.types.is_duration(column.type):
        return column.to_numpy()
    log.used.add("time_format")
    if not time_format and (numbers := _time_numbers(table, position, options)) is not None:
        return numbers

    if pa.types.is_nested(column.type):
        raise ValueError(f"{table.path}: column {table.names[position]!r} must hold times, not lists.")
    column = column.cast(pa.string())
    if not time_format:
        with suppress(pa.ArrowException):  # Arrow is far quicker with plain ISO dates.
            return column.cast(pa.timestamp("ns")).to_numpy()
        # Fractions of a second may follow a decimal comma, and milliseconds a third colon.
        column = pc.replace_substring_regex(column, r"(:\d\d),(\d)|(:\d\d:\d\d):(\d{3})", r"\1\3.\2\4")
    column = pc.if_else(pc.is_in(pc.utf8_lower(column), pa.array([*MISSING, "nat"])), None, column)
    cells = column.to_pandas()
    present = cells.notna().to_numpy()
    if not present.any():
        return np.full(len(cells), np.nan)
    readings = _readings(cells, cells[present].iloc[0], time_format)
    valid = [times for times in readings if not np.isnan(times[present]).any()]
    if not valid:
        row = max(int(np.argmax(np.isnan(times) & present)) for times in readings)
        raise ValueError(
            f"{table.where(row)}: {cells[row]!r} in column {table.names[position]!r} is not a valid "
            f"timestamp. A number must be plain, without thousands marks. {REMEDY}"
        )
    # Day-first and month-first agree on all that matters while every row is on one day.
    differs = present & (valid[0] - valid[0][present].min() != valid[-1] - valid[-1][present].min())
    if differs.any():
        row = int(np.argmax(differs))
        raise ValueError(f"{table.where(row)}: {cells[row]!r} may have the day or the month first. {REMEDY}")
    return valid[0]


def _time_numbers(table: Table, position: int, options: Options) -> np.ndarray | None:
    """Whole numbers stay integers, because a float cannot hold nanoseconds since 1970."""
    column = table.columns[position]
    if column.type == pa.string() and is_number(column[0].as_py()):
        has_comma = pc.match_substring(column, ",")
        if pc.all(has_comma).as_py() and options.decimal != "point":
            column = pc.replace_substring(column, ",", ".")
        elif pc.any(has_comma).as_py() or (
            options.decimal == "comma" and pc.any(pc.match_substring(column, ".")).as_py()
        ):
            return read_features(table, [position], options)[0][:, 0]  # A mark may group thousands.
    numbers = as_floats(column)
    if numbers is not None and not pa.types.is_floating(column.type) and (numbers == numbers.round()).all():
        with suppress(pa.ArrowException):
            return column.cast(pa.int64()).to_numpy()
    return numbers


def _readings(cells: pd.Series, first: str, time_format: str | None) -> list[np.ndarray]:
    """The column under each format that its first cell allows, with NaN where that format fails."""

    def under(pattern: str) -> np.ndarray:
        times = pd.to_datetime(cells, format=pattern, errors="coerce", utc=True)
        return times.dt.tz_localize(None).to_numpy()

    if time_format:
        return [under(time_format)]
    if is_number(first):
        return [pd.to_numeric(cells.str.replace(",", "."), errors="coerce").to_numpy(np.float64)]
    if first[:4].isdigit():
        return [under("ISO8601")]
    with warnings.catch_warnings(action="ignore"):
        patterns = {guess_datetime_format(first, dayfirst=dayfirst) for dayfirst in (False, True)} - {None}
    if patterns:
        return [under(pattern) for pattern in sorted(patterns)]
    return [pd.to_timedelta(cells, errors="coerce").to_numpy()]


@dataclass(frozen=True)
class Key:
    """Row r holds `values[codes[r]]`, or nothing where its code is -1."""

    name: str
    codes: np.ndarray
    values: np.ndarray

    def text(self, row: int) -> str:
        """Return a row's value as text, which is empty if it has none."""
        return "" if self.codes[row] < 0 else str(self.values[self.codes[row]])

    def at(self, rows: np.ndarray) -> list[Any]:
        """Return these rows' values, with None where there is none."""
        values = [*self.values.tolist(), None]
        return [values[code] for code in self.codes[rows].tolist()]

    def as_labels(self, codes: np.ndarray) -> dict[str, Any]:
        """Return the fields of a `Recording` whose frames have these codes."""
        values = self.values.tolist()
        labels = np.array([*values, type(values[0])() if values else ""])
        return {"labels": labels[codes], "marked": codes >= 0}


def read_key(table: Table, positions: list[int], budget: Budget) -> Key:
    """Read one column's values as written, or several columns' values joined by slashes."""
    key = combine([_read_column(table, position, budget) for position in positions])
    if (np.diff(key.codes[key.codes >= 0]) >= 0).all():
        return key
    # Where rows are shuffled, first appearance is chance: sort by name, so that any shuffle reads alike.
    order = np.array(sorted(range(len(key.values)), key=lambda code: natural_order(key.values[code])))
    return Key(key.name, np.append(np.argsort(order), -1)[key.codes], key.values[order])


def combine(keys: list[Key]) -> Key:
    """Make one key of several. It is empty where any of them is."""
    if len(keys) == 1:
        return keys[0]
    codes = keys[0].codes
    for other in keys[1:]:
        codes = pd.factorize(codes * (len(other.values) + 1) + other.codes)[0]
    _, first_rows = np.unique(codes, return_index=True)
    values = np.array(["/".join(key.text(row) for key in keys) for row in first_rows], dtype=object)
    is_blank = np.any([key.codes < 0 for key in keys], axis=0)
    return Key("/".join(key.name for key in keys), np.where(is_blank, -1, codes), values)


def read_role(table: Table, role: str, positions: list[int], budget: Budget) -> Key:
    """Read a role's columns. The values of the split become True for test."""
    key = read_key(table, positions, budget)
    if role != "split":
        return key
    words, sides = [str(value).casefold() for value in key.values], side_meanings(key.name)
    for code, word in enumerate(words):
        if word not in sides:
            row = int(np.argmax(key.codes == code))
            raise ValueError(
                f"{table.where(row)}: column {key.name!r} must say train or test; it says {key.text(row)!r}. "
                "Fix it, or leave the column out with dataset.ignore."
            )
    return Key(key.name, np.array([*(sides[word] for word in words), -1])[key.codes], np.array([False, True]))


def _read_column(table: Table, position: int, budget: Budget) -> Key:
    column, name = table.columns[position], table.names[position]
    if pa.types.is_nested(column.type):
        raise ValueError(f"{table.path}: column {name!r} must hold text or numbers, not lists.")
    if pa.types.is_temporal(column.type):
        column = column.cast(pa.string())
    encoded = column.combine_chunks().dictionary_encode()
    budget.spend_on_sequences(len(encoded.dictionary), table.path)
    values = encoded.dictionary.to_pylist()
    if column.type == pa.string():
        # NumPy makes every text in an array as wide as the longest, so one long name can fill the memory.
        longest = max(values, key=len)
        if len(longest) > MAX_PLAIN_NAME and (size := 4 * len(longest) * len(table)) > max_bytes():
            what = f"{table.path}: a label or name of {len(longest):,} characters ({longest[:30]!r}...)"
            raise too_large(what, size, max_bytes(), "Shorten it")
        # An accent may be stored apart from its letter, and look just the same.
        values = [
            unicodedata.normalize("NFC", unescape_formula(v) if table.separator else v) or None
            for v in values
        ]
    distinct: dict[Any, int] = {}
    codes = [
        -1 if value is None or value != value else distinct.setdefault(value, len(distinct))
        for value in values
    ]
    each_row = np.array([*codes, -1])[encoded.indices.fill_null(-1).to_numpy()]
    return Key(name, each_row, np.array(list(distinct), dtype=object))
