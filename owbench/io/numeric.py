"""A table's feature columns as numbers, under either decimal mark."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from owbench.datasets.options import Options
from owbench.io.table import OWN_READER, Table
from owbench.io.text import MISSING

NUMBER = r"(?i)^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity|nan)$"
WITH_COMMA = r"^[+−-]?[\d.]*,[\d,.]+([eE][+-]?\d+)?$"
WITH_POINT = r"^[+−-]?[\d,]*\.[\d,.]+([eE][+-]?\d+)?$"
WITH_BOTH = r"^[+−-]?\d{1,3}((,\d{3})+\.|(\.\d{3})+,)\d+$"
MAYBE_THOUSANDS = r"^[+−-]?[1-9]\d{0,2}(,\d{3})+$"
SPACES = r"\x{A0}\x{202F} '"


def read_features(table: Table, positions: list[int], options: Options) -> tuple[np.ndarray, list[str]]:
    """Return a (rows, features) array with NaN where a value is missing, and the features' names."""
    options.use("decimal")
    lists = [position for position in positions if is_list(table.columns[position])]
    if not lists or options.row != "frame":
        return _read_numbers(table, positions, options.decimal), [table.names[p] for p in positions]
    blocks = [
        _read_lists(table, p) if p in lists else _read_numbers(table, [p], options.decimal) for p in positions
    ]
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
        return np.array(table.columns[position].to_pylist(), dtype=np.float64).reshape(len(table), -1)
    except (ValueError, TypeError):
        raise ValueError(
            f"{table.path}: the lists in column {table.names[position]!r} must be numbers, and of one length."
        ) from None


def _read_numbers(table: Table, positions: list[int], decimal: str | None) -> np.ndarray:
    frames = np.empty((len(table), len(positions)))
    unusual = {}
    for feature, position in enumerate(positions):
        values = as_floats(table.columns[position])
        if values is None:
            unusual[feature] = position
        else:
            frames[:, feature] = values
    if unusual or decimal == "comma":
        text = [position for position in positions if _is_text(table, position)]
        mark, grouped = (decimal, True) if decimal else _decimal_mark(table, text)
        if mark == "comma" and grouped:  # Even 1.234 is then not a plain number.
            unusual |= {
                feature: position for feature, position in enumerate(positions) if _is_text(table, position)
            }
        for feature, position in unusual.items():
            frames[:, feature] = _parse(table, position, mark, grouped)
    return frames


def _example(columns: list[pa.ChunkedArray], pattern: str) -> tuple[int, str] | None:
    """A row and its cell that match."""
    for column in columns:
        if (row := pc.index(pc.match_substring_regex(column, pattern), True).as_py()) >= 0:
            return row, column[row].as_py()
    return None


def _is_text(table: Table, position: int) -> bool:
    return bool(table.columns[position].type == pa.string())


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
    if both := _example(columns, WITH_BOTH):
        return "comma" if both[1].rfind(",") > both[1].rfind(".") else "point", True
    row, cell = comma
    remedy = "Name the decimal mark with dataset.decimal=comma or dataset.decimal=point."
    if point := _example(columns, WITH_POINT):
        other = f"{table.line(point[0])} has a point in {point[1]!r}"
        raise ValueError(f"{table.where(row)}: {cell!r} has a comma, but {other}. {remedy}")
    telling = [
        column.filter(pc.invert(pc.match_substring_regex(column, MAYBE_THOUSANDS))) for column in columns
    ]
    if table.separator != ";" and not _example(telling, WITH_COMMA):
        raise ValueError(
            f"{table.where(row)}: the comma in {cell!r} may mark decimals or thousands. {remedy}"
        )
    return "comma", False


def _parse(table: Table, position: int, mark: str, grouped: bool) -> np.ndarray:
    """`grouped` allows the other mark between thousands; spaces there are never in doubt."""
    cells, name = table.columns[position], table.names[position]
    if not _is_text(table, position):
        raise _unplaced(table, name, f"{cells.type} values")
    own, other = (",", ".") if mark == "comma" else (".", ",")
    if not grouped and (values := as_floats(pc.replace_substring(cells, own, "."))) is not None:
        return values
    text = pc.replace_substring(cells, "−", "-")
    between = f"[{SPACES}{other if grouped else ''}]"
    has_thousands = pc.match_substring_regex(text, rf"^[+-]?[1-9]\d{{0,2}}({between}\d{{3}})+([{own}]\d*)?$")
    if pc.any(has_thousands).as_py():
        text = pc.if_else(has_thousands, pc.replace_substring_regex(text, between, ""), text)
    is_missing = pc.is_in(pc.utf8_lower(text), pa.array(sorted(MISSING)))
    has_other_mark = pc.match_substring(text, other)
    text = pc.if_else(is_missing, "nan", pc.replace_substring(text, own, "."))
    is_bad = pc.or_(has_other_mark, pc.invert(pc.match_substring_regex(text, NUMBER)))
    row = pc.index(is_bad, True).as_py()
    if row < 0:
        return text.cast(pa.float64()).to_numpy()
    if pc.all(pc.or_(is_bad, is_missing)).as_py() and not _example([cells], WITH_POINT):
        raise _unplaced(table, name, f"text ({cells[row].as_py()[:40]!r} in {table.line(row)})")
    raise ValueError(
        f"{table.where(row)}: {cells[row].as_py()[:40]!r} in column {name!r} is not a number"
        f"{f' with a decimal {mark}' if has_other_mark[row].as_py() else ''}. Fix it, or empty the cell."
    )


def _unplaced(table: Table, name: str, content: str) -> ValueError:
    return ValueError(
        f"{table.path}: column {name!r} holds {content}, so it is not a feature. Leave it out with "
        "dataset.ignore, or assign it a role with dataset.sequence, .label, .time, .group or .split. "
        + OWN_READER
    )
