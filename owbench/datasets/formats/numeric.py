"""A table's feature columns as numbers, under either decimal mark."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from owbench.datasets.formats.table import Table
from owbench.datasets.formats.text import MISSING

NUMBER = r"(?i)^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity|nan)$"
WITH_COMMA = r"^[+−-]?[\d.]*,[\d,.]+([eE][+-]?\d+)?$"
WITH_POINT = r"^[+−-]?[\d,]*\.[\d,.]+([eE][+-]?\d+)?$"
MAYBE_THOUSANDS = r"^[+−-]?[1-9]\d{0,2}(,\d{3})+$"
SPACES = r"\x{A0}\x{202F} '"


def read_features(table: Table, positions: list[int], decimal: str | None) -> np.ndarray:
    """A (rows, features) array, with NaN where a value is missing."""
    frames = np.empty((len(table), len(positions)))
    unusual = {}
    for feature, position in enumerate(positions):
        values = None if decimal == "comma" and _is_text(table, position) else _cast(table.columns[position])
        if values is None:
            unusual[feature] = position
        else:
            frames[:, feature] = values
    if unusual:
        mark = decimal or _decimal_mark(table, [p for p in positions if _is_text(table, p)])
        for feature, position in unusual.items():
            frames[:, feature] = _parse(table, position, mark, grouped=decimal is not None)
    if len(empty := np.flatnonzero(np.isnan(frames).all(axis=0))):
        name = table.names[positions[empty[0]]]
        raise ValueError(f"{table.path}: column {name!r} has no values. Leave it out with dataset.ignore.")
    return frames


def _first_match(column: pa.ChunkedArray, pattern: str) -> int | None:
    row = pc.index(pc.match_substring_regex(column, pattern), True).as_py()
    return None if row < 0 else row


def _is_text(table: Table, position: int) -> bool:
    return bool(table.columns[position].type == pa.string())


def _cast(column: pa.ChunkedArray) -> np.ndarray | None:
    try:
        return column.cast(pa.float64(), safe=False).to_numpy()
    except pa.ArrowException:
        return None


def _decimal_mark(table: Table, positions: list[int]) -> str:
    def example(pattern: str) -> tuple[int, str] | None:
        rows = ((_first_match(table.columns[position], pattern), position) for position in positions)
        return next(((row, table.columns[p][row].as_py()) for row, p in rows if row is not None), None)

    comma = example(WITH_COMMA)
    if comma is None:
        return "point"
    remedy = "Name the decimal mark with dataset.decimal=comma or dataset.decimal=point."
    if point := example(WITH_POINT):
        both = (
            f"{comma[1]!r}" if point == comma else f"{comma[1]!r}, and {point[1]!r} in {table.line(point[0])}"
        )
        raise ValueError(
            f"{table.where(comma[0])}: the numbers have both commas and points ({both}). {remedy}"
        )
    is_sure = table.separator == ";" or any(
        _first_match(column.filter(pc.invert(pc.match_substring_regex(column, MAYBE_THOUSANDS))), WITH_COMMA)
        is not None
        for column in (table.columns[position] for position in positions)
    )
    if not is_sure:
        raise ValueError(
            f"{table.where(comma[0])}: the comma in {comma[1]!r} may mark decimals or thousands. {remedy}"
        )
    return "comma"


def _parse(table: Table, position: int, mark: str, grouped: bool) -> np.ndarray:
    """`grouped` allows the other mark between thousands; spaces there are never in doubt."""
    cells, name = table.columns[position], table.names[position]
    if not _is_text(table, position):
        raise _unplaced(table, name, f"{cells.type} values")
    text = pc.replace_substring(cells, "−", "-")
    own, other = (",", ".") if mark == "comma" else (".", ",")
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
    if pc.all(pc.or_(is_bad, is_missing)).as_py() and _first_match(cells, WITH_POINT) is None:
        raise _unplaced(table, name, f"text ({cells[row].as_py()[:40]!r} in {table.line(row)})")
    raise ValueError(
        f"{table.where(row)}: {cells[row].as_py()[:40]!r} in column {name!r} is not a number"
        f"{f' with a decimal {mark}' if has_other_mark[row].as_py() else ''}. Mend it, or empty the cell."
    )


def _unplaced(table: Table, name: str, content: str) -> ValueError:
    return ValueError(
        f"{table.path}: column {name!r} holds {content}, so it is no feature. Leave it out with "
        "dataset.ignore, or give it a part with dataset.sequence, .label, .time, .group or .split."
    )
