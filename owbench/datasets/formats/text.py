"""Bytes to text, and text to numbers, for the formats that are read line by line."""

import codecs
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import webencodings

# How programs write a missing number, in lower case. Labels are never compared with these.
MISSING = frozenset({"", "?", "na", "n/a", "nan", "null", "none", "#n/a", "<na>"})


def read_text(path: Path, encoding: str) -> str:
    """The file's text, with every line ending in a line feed."""
    try:
        codec = webencodings.Encoding(encoding, codecs.lookup(str(encoding)))
        text, _ = webencodings.decode(path.read_bytes(), codec, errors="strict")
    except LookupError:
        raise ValueError(f"Unknown dataset.encoding {encoding!r}; examples are utf-8 and cp1252.") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ValueError(
            f"{path}, line {line}: this is not {error.encoding} text. Save the file as UTF-8, "
            "or name its encoding, such as dataset.encoding=cp1252."
        ) from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def is_missing(cell: str) -> bool:
    return cell.strip().lower() in MISSING


def is_number(cell: str) -> bool:
    """True under either decimal mark."""
    try:
        float(cell.replace(",", "").replace("−", "-"))
    except ValueError:
        return False
    return "_" not in cell


def parse_numbers(cells: Sequence[str], place: str) -> np.ndarray:
    """The cells as floats, NaN for the missing."""
    try:
        return np.array(cells, dtype=np.float64)
    except ValueError:
        return np.array([_parse_number(cell, place) for cell in cells])


def _parse_number(cell: str, place: str) -> float:
    try:
        return np.nan if is_missing(cell) else float(cell.replace("−", "-"))
    except ValueError:
        raise ValueError(f"{place}: {cell.strip()[:40]!r} is not a number.") from None
