"""Writes files so that a kill or a full disk never leaves half of one."""

import errno
import os
import uuid
from pathlib import Path

PARTIAL = ".partial"
_MAKE_ROOM = "Free some space (`owbench cache clear` may help), or give another output_dir."
_ALLOW_WRITING = "Make the folder writable, or give another output_dir."
REMEDIES = {
    errno.ENOSPC: f"The disk is full. {_MAKE_ROOM}",
    errno.EDQUOT: f"Your disk quota is used up. {_MAKE_ROOM}",
    errno.EFBIG: "A file is larger than this system allows. Raise the limit, or give another output_dir.",
    errno.EROFS: f"The file system is read-only. {_ALLOW_WRITING}",
    errno.EACCES: f"Permission to write is denied. {_ALLOW_WRITING}",
    errno.EPERM: f"Permission to write is denied. {_ALLOW_WRITING}",
}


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


def explain(error: OSError) -> str:
    """Say why writing to the output folder failed and, where there is one, what the remedy is."""
    return REMEDIES.get(error.errno or 0, f"{error}.")
