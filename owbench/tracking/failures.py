"""What went wrong with a store, in words, with the remedy."""

import errno
import shlex
import sqlite3
from collections.abc import Iterator

from owbench.files import REMEDIES
from owbench.tracking.store import Store, without_secrets

MAX_CAUSE_LENGTH = 300
SQLITE_REMEDIES = {
    sqlite3.SQLITE_FULL: REMEDIES[errno.ENOSPC],
    sqlite3.SQLITE_READONLY: REMEDIES[errno.EACCES],
    sqlite3.SQLITE_CANTOPEN: "The file cannot be opened. Check its permissions and the free disk space.",
    sqlite3.SQLITE_IOERR: "Reading or writing the file failed. Check the free space on its disk.",
    **dict.fromkeys(
        (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB),
        "The file is damaged. Restore a backup, or move the file away and run `owbench sync`. That builds a "
        "new one from the saved results, without anything that was added or changed in MLflow itself.",
    ),
}


def lasting_fault(error: BaseException, store: Store) -> str | None:
    """Return the cause and the remedy if waiting will not help: for the disk, the file or its schema."""
    if isinstance(error, NotImplementedError):
        return str(error)
    if "database schema" in str(error) and not store.is_server:
        address = shlex.quote(store.uri) if store.file else "$MLFLOW_TRACKING_URI"
        return (
            "Its schema is that of another version of MLflow. If that version is newer, upgrade MLflow. "
            f"Otherwise back the database up, and run: mlflow db upgrade {address}"
        )
    for cause in _chain(error):
        # The lowest byte of an extended code is its primary code.
        if (code := getattr(cause, "sqlite_errorcode", 0) & 0xFF) in SQLITE_REMEDIES:
            return SQLITE_REMEDIES[code]
        if isinstance(cause, OSError) and cause.errno in REMEDIES:
            return REMEDIES[cause.errno]
    return None


def is_unanswered(error: BaseException) -> bool:
    """Whether a request timed out, lost its connection, or stayed rate-limited after all retries."""
    return any(
        isinstance(cause, TimeoutError | ConnectionError) or "too many 429" in str(cause)
        for cause in _chain(error)
    )


def short_cause(error: BaseException, store: Store) -> str:
    """Return the first line of an error, without a password and without very long names."""
    deepest = [cause for cause in _chain(error) if isinstance(cause, OSError) and cause.strerror]
    text = str(deepest[-1].strerror) if deepest and store.is_server else str(error)
    text = without_secrets(text.partition("\n")[0])
    return shortened(text, MAX_CAUSE_LENGTH).rstrip(".") + "."


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length // 2]}...{text[-length // 2 :]}"


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__
