"""Short messages for a full disk and for a folder that cannot be written."""

import errno
import os
from pathlib import Path

from owbench.cli.console import shown
from owbench.files import PARTIAL, REMEDIES

# These can also come from reading.
DENIALS = (errno.EACCES, errno.EPERM)


def describe_os_error(error: OSError, key: str | None) -> str:
    """Describe an error, with the remedy if it came from writing. `key` would choose another place."""
    path = Path(error.filename).absolute() if isinstance(error.filename, str | os.PathLike) else None
    if error.errno not in REMEDIES or (error.errno in DENIALS and not (path and _is_readable(path))):
        return str(error)
    place = f" to {shown(path.parent if path.suffix == PARTIAL else path)}" if path else ""
    remedy = REMEDIES[error.errno].replace(
        ", or give another output_dir", f", or give another {key}" if key else ""
    )
    return "\n".join([f"Cannot write{place}. {remedy}", *getattr(error, "__notes__", [])])


def _is_readable(path: Path) -> bool:
    """Whether the path, or else the nearest folder above it that exists, can be read."""
    nearest = next(place for place in (path, *path.parents) if os.path.exists(place))  # noqa: PTH110 (never raises)
    return os.access(nearest, os.R_OK)
