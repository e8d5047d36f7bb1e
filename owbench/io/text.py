"""Bytes to text, and text to numbers, for the formats that are read line by line."""

import codecs
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import webencodings

from owbench.datasets.limits import Budget
from owbench.io.compression import read_bytes

# How programs write a missing number, in lower case. Labels are never compared with these.
MISSING = frozenset({"", "?", "na", "n/a", "nan", "null", "none", "#n/a", "<na>"})


def read_text(path: Path, encoding: str, budget: Budget | None = None) -> str:
    """Return the file's text, with every line ending in a line feed."""
    try:
        codec = webencodings.Encoding(encoding, codecs.lookup(str(encoding)))
        text, _ = webencodings.decode(read_bytes(path, budget or Budget()), codec, errors="strict")
    except LookupError:
        raise ValueError(f"Unknown dataset.encoding {encoding!r}; examples are utf-8 and cp1252.") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ValueError(
            f"{path}, line {line}: this is not {error.encoding} text. Save the file as UTF-8, "
            "or name its encoding, such as dataset.encoding=cp1252."
        ) from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def declared_format(text: str) -> str | None:
    """Return "ts" or "arff" if the text starts with that format's tags, after any comments."""
    tag = re.match(
        r"(?:\s*+[#%].*+)*+\s*+@(problemname|timestamps|univariate|classlabel|relation)\s", text, re.I
    )
    return tag and ("arff" if tag[1].lower() == "relation" else "ts")


def escape_formula(cell: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{cell}" if _needs_apostrophe(cell) else cell


def unescape_formula(cell: str) -> str:
    """Undo `escape_formula`."""
    return cell[1:] if cell.startswith("'") and _needs_apostrophe(cell[1:]) else cell


def _needs_apostrophe(cell: str) -> bool:
    # Text that already looks escaped is escaped again, so that it too reads back unchanged.
    if not cell.lstrip("'").startswith(("=", "+", "-", "@", "\t", "\r")):
        return False
    try:
        float(cell)
    except ValueError:
        return True
    return False


def is_missing(cell: str) -> bool:
    """Return whether the cell is empty, or has a word for a missing number."""
    return cell.strip().lower() in MISSING


def is_number(cell: str) -> bool:
    """Return whether the cell is a number under either decimal mark."""
    try:
        float(cell.replace(",", "").replace("−", "-"))
    except ValueError:
        return False
    return "_" not in cell


def parse_numbers(cells: Sequence[str], place: str) -> np.ndarray:
    """Convert cells to floats, with NaN for the missing. `place` names the line in an error."""
    try:
        return np.array(cells, dtype=np.float64)
    except ValueError:
        return np.array([_parse_number(cell, place) for cell in cells])


def _parse_number(cell: str, place: str) -> float:
    try:
        return np.nan if is_missing(cell) else float(cell.replace("−", "-"))
    except ValueError:
        raise ValueError(f"{place}: {cell.strip()[:40]!r} is not a number.") from None
