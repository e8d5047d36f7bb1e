"""Writes files so that a kill or a full disk never leaves half of one."""

import errno
import os
import re
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

PARTIAL = ".partial"
PARTIAL_NAME = re.compile(r"\.[0-9a-f]{32}\.partial")
PROBE_BYTES = 4096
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
    with drafted(path.parent, chunks, durable) as draft:
        draft.replace(path)


@contextmanager
def drafted(folder: Path, chunks: Iterable[bytes], durable: bool = True) -> Iterator[Path]:
    """Yield a whole file under a hidden name. It is removed unless the block renames it."""
    draft = folder / f".{uuid.uuid4().hex}{PARTIAL}"
    try:
        with draft.open("wb") as file:
            file.writelines(chunks)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        yield draft
    except OSError as error:
        error.filename = error.filename or str(draft)
        raise
    finally:
        draft.unlink(missing_ok=True)


def check_writable(folder: Path, key: str) -> None:
    """Create a folder, and raise unless a small file can be written in it. `key` would choose another."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except (FileExistsError, NotADirectoryError):
        raise ValueError(
            f"Cannot make the folder {folder}: a file is in its place. Give another {key}."
        ) from None
    with drafted(folder, [bytes(PROBE_BYTES)], durable=False):
        pass
