"""Writing files so that a kill or a full disk never leaves half of one."""

import csv
import io
import os
import uuid
from collections.abc import Iterable
from pathlib import Path
from typing import Any

PARTIAL = ".partial"


def write_whole(path: Path, *chunks: bytes, durable: bool = True) -> None:
    """Write under another name, then rename. `durable` also guards against a power cut."""
    partial = path.with_name(f".{uuid.uuid4().hex}{PARTIAL}")
    try:
        with partial.open("wb") as file:
            file.writelines(chunks)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def csv_bytes(rows: Iterable[Iterable[Any]]) -> bytes:
    """CSV in which text that a spreadsheet would run as a formula has a leading apostrophe."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_as_text, row) for row in rows)
    return text.getvalue().encode()


def _as_text(cell: Any) -> Any:
    if isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r")):
        try:
            float(cell)
        except ValueError:
            return f"'{cell}"
    return cell
