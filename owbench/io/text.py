"""Bytes to text, and text to numbers, for the formats that are read line by line."""

import codecs
import lzma
import re
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np
import webencodings

from owbench.io.limits import TEXT_FACTOR, Budget
from owbench.words import count, listed

# How programs write a missing number, in lower case. Labels are never compared with these.
MISSING = frozenset({"", "?", "na", "n/a", "nan", "null", "none", "#n/a", "<na>"})
CHUNK_BYTES = 2**22
COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd", ".xz": "xz", ".zip": "zip"}


def _open_compressed(path: Path) -> IO[bytes]:
    import pyarrow as pa

    if (ending := path.suffix.lower()) != ".zip":
        return lzma.open(path) if ending == ".xz" else pa.input_stream(path, COMPRESSIONS[ending])
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]
        if len(names) != 1:
            raise ValueError(f"{path} holds {count(len(names), 'file')} ({listed(names, 3)}), not one table.")
        return archive.open(names[0])


def plain_name(path: Path) -> Path:
    """Return the path without an ending such as .gz."""
    return path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path


def read_bytes(path: Path, budget: Budget) -> bytes:
    """Return the content of a text file, unpacked if its ending says that it is compressed."""
    if plain_name(path) == path:
        budget.spend(path.stat().st_size * TEXT_FACTOR, path)
        return path.read_bytes()
    try:
        # A compressed file may not state its true size, so a first pass measures it and keeps nothing.
        with _open_compressed(path) as file:
            while chunk := file.read(CHUNK_BYTES):
                budget.spend(len(chunk) * TEXT_FACTOR, path)
        with _open_compressed(path) as file:
            return file.read()
    except (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise ValueError(f"Cannot unpack {path}: {error}.") from None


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
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def natural_order(name: Any) -> list[Any]:
    """A sort key under which "s2" comes before "s10". It orders the sequences, so digests depend on it."""
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", str(name)))]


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
        cells = ["nan" if is_missing(cell) else cell.replace("−", "-") for cell in cells]
    if faulty := [cell for cell in cells if "," in cell or not is_number(cell)]:
        raise ValueError(f"{place}: {faulty[0].strip()[:40]!r} is not a number.")
    return np.array(cells, dtype=np.float64)
