"""Writing files so that a kill or a full disk never leaves half of one."""

import os
import uuid
from pathlib import Path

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
