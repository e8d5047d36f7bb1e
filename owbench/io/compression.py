"""Unpack compressed files, within the memory limit."""

import bz2
import gzip
import lzma
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

from owbench.datasets.limits import TEXT_FACTOR, Budget
from owbench.words import count, listed

CHUNK_BYTES = 2**22


def _open_zip(path: Path) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]
        if len(names) != 1:
            raise ValueError(
                f"{path} holds {count(len(names), 'file')} ({listed(names, 3)}), and one table is expected. "
                "Unpack it, and name the folder."
            )
        return archive.open(names[0])


def _open_zstandard(path: Path) -> IO[bytes]:
    import pyarrow as pa

    return pa.input_stream(path, "zstd")


OPENERS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": _open_zip,
    ".zst": _open_zstandard,
}


def plain_name(path: Path) -> Path:
    """Return the path without an ending such as .gz."""
    return path.with_suffix("") if path.suffix.lower() in OPENERS else path


def read_bytes(path: Path, budget: Budget) -> bytes:
    """Return the content of a text file, unpacked if its ending says that it is compressed."""
    opener = OPENERS.get(path.suffix.lower())
    if opener is None:
        budget.spend(path.stat().st_size * TEXT_FACTOR, path)
        return path.read_bytes()
    try:
        # A compressed file may not state its true size, so a first pass measures it and keeps nothing.
        with opener(path) as file:
            while chunk := file.read(CHUNK_BYTES):
                budget.spend(len(chunk) * TEXT_FACTOR, path)
        with opener(path) as file:
            return file.read()
    except (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise ValueError(f"Cannot unpack {path}: {error}.") from None
