"""Short messages for a full disk and for a folder that cannot be written."""

import errno
import os
import tempfile
from pathlib import Path

from owbench.cli.console import shown
from owbench.files import PARTIAL, REMEDIES, explain

PROBE_BYTES = 4096
# These can also come from reading.
DENIALS = (errno.EACCES, errno.EPERM)


def check_writable(folder: Path, key: str) -> None:
    """Create a folder, and raise ValueError unless a small file can be written in it.

    Parameters
    ----------
    folder : Path
        The folder.
    key : str
        The setting that would choose another one.
    """
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder) as file:
            file.write(bytes(PROBE_BYTES))
    except (FileExistsError, NotADirectoryError):
        raise ValueError(
            f"Cannot make the folder {shown(folder)}: a file is in its place. Give another {key}."
        ) from None
    except OSError as error:
        raise ValueError(cannot_write(folder, error, key)) from None


def describe_os_error(error: OSError, key: str | None) -> str:
    """Describe an error of the operating system, with the remedy if it came from writing.

    Parameters
    ----------
    error : OSError
        The error.
    key : str or None
        The setting that would make this command write elsewhere, if it has one.

    Returns
    -------
    str
        The message.
    """
    path = Path(error.filename).absolute() if isinstance(error.filename, str | os.PathLike) else None
    if error.errno not in REMEDIES or (error.errno in DENIALS and not (path and _is_readable(path))):
        return str(error)
    return cannot_write(path.parent if path and path.suffix == PARTIAL else path, error, key)


def cannot_write(place: Path | None, error: OSError, key: str | None) -> str:
    """Say where writing failed, why, and what to do."""
    remedy = explain(error).replace(", or give another output_dir", f", or give another {key}" if key else "")
    return f"Cannot write{f' to {shown(place)}' if place else ''}. {remedy}"


def write_error_in(reason: str, folder: Path) -> OSError | None:
    """Give the error behind a job's failure, if the job failed because it could not write to `folder`."""
    for code in REMEDIES:
        if f"[Errno {code}]" in reason and (code not in DENIALS or str(folder) in reason):
            return OSError(code, os.strerror(code))
    return None


def _is_readable(path: Path) -> bool:
    """Whether the path, or else the nearest folder above it that exists, can be read."""
    nearest = next(place for place in (path, *path.parents) if os.path.exists(place))  # noqa: PTH110 (never raises)
    return os.access(nearest, os.R_OK)
