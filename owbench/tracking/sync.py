"""The one way into MLflow: log the records that a store has not had, and say what could not be logged."""

import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from filelock import Timeout

from owbench.results.records import Records
from owbench.results.result import Failure, Result
from owbench.tracking.failures import is_unanswered, lasting_fault, short_cause, shortened
from owbench.tracking.store import Store
from owbench.words import count

RETRY_SECONDS = 60
MAX_NAMED_REFUSALS = 5
MAX_NAME_LENGTH = 60


class Tracker:
    """Logs a command's records as they come. No failure of the store stops the command.

    Attributes
    ----------
    refused : set of (Path, str)
        The records that the store refused, each with the experiment's name. Later commands try them again.
    """

    def __init__(self, records: Records, tell: Callable[[str], None], *, check: bool = False) -> None:
        """With `check`, MLflow opens the store even if there is nothing to log."""
        self.records, self.store, self._tell, self._check = records, Store(records.root), tell, check
        self.is_connected = False
        self.refused: set[tuple[Path, str]] = set()
        self._removed: set[tuple[Path, str]] = set()  # by the user, in MLflow
        self._asked: set[Path] = set()
        self._waiting: list[Path] = []
        self._failed_at: float | None = None
        self._fault: str | None = None

    def sync(self, folders: Iterable[Path] = (), insist: bool = False) -> bool:
        """Log these records and, on connecting, all that were never logged. Return whether the store works.

        After a failure of the store, records wait for `RETRY_SECONDS` unless `insist` is given.
        """
        self._waiting += folders
        self._asked.update(self._waiting)
        if self._failed_at is not None and not insist and time.monotonic() - self._failed_at < RETRY_SECONDS:
            return False
        try:
            if not self.is_connected:
                self.store.connect()
                if self._check:
                    self.store.check()
                for folder in self.records.folders(unlogged_in=self.store.key):
                    with suppress(Timeout):  # whoever holds the lock will log it
                        self._log(folder, timeout=0)
                self.is_connected = True
            while self._waiting:
                self._log(self._waiting[0], timeout=-1)
                del self._waiting[0]
        except Exception as error:  # from HTTP, SQL or the disk; the results are kept in any case
            self._fault = lasting_fault(error, self.store)
            if self._failed_at is None:
                self._tell(
                    f"Cannot log to MLflow at {self.store}: {self._fault or short_cause(error, self.store)}"
                )
            self.is_connected, self._failed_at = False, time.monotonic()
            return False
        self._failed_at = None
        return True

    def closing_lines(self, name: str, option: str) -> list[str]:
        """Say where this command's runs are in MLflow, or why they are not. `option` names the folder."""
        if not self._asked:
            return []
        if not self.is_connected:
            condition = "When that is fixed" if self._fault else "When it answers again"
            return [
                f"Not all runs are in MLflow (see above). {condition}, log them with: owbench sync{option}"
            ]
        refused, removed = (
            sum((folder, name) in pairs for folder in self._asked) for pairs in (self.refused, self._removed)
        )
        lines = []
        if refused + removed < len(self._asked):
            is_known = any(name == experiment for experiment, _, _ in self.store.shown)
            if found := name if is_known else getattr(self.store.find(name), "name", None):
                lines.append(f"Open them in MLflow (experiment {found}) with: owbench ui{option}")
        if refused:
            lines.append(f"MLflow refused {count(refused, 'run')} (see above).")
        if removed:
            lines.append(
                f"Not logged again, because of a deletion or a renamed experiment in MLflow: "
                f"{count(removed, 'run')}. To see all runs together, repeat the command with another name=..."
            )
        return lines

    def _log(self, folder: Path, timeout: float) -> None:
        with self.records.lock(folder.name).acquire(timeout):
            if (record := self.records.read(folder)) is None:
                return
            earlier = self.records.logged_in(folder, self.store.key, record)
            with self.store.lock():
                done = {
                    name for name in record.experiments if self._log_in(name, folder, record, name in earlier)
                }
            self.records.mark_logged(folder, self.store.key, done | earlier, done == set(record.experiments))

    def _log_in(self, name: str, folder: Path, record: Result | Failure, was_logged: bool) -> bool:
        """Return False if the store refuses this record, and raise if it takes no record at all."""
        if (name, record.identity, repr(record.finished)) in self.store.shown:
            return True
        if (folder, name) in self.refused:
            return False
        from owbench.tracking.runs import log_record  # only now, as it imports MLflow

        try:
            if log_record(self.store, name, record, self.records.artifacts(folder), was_logged):
                self._removed.discard((folder, name))
            else:
                self._removed.add((folder, name))
        except Exception as error:
            if (lasting_fault(error, self.store) and self.store.file) or is_unanswered(error):
                raise
            self.store.check()
            self.refused.add((folder, name))
            if len(self.refused) <= MAX_NAMED_REFUSALS:
                self._tell(
                    f"MLflow refused the run {folder.parent.name}/{folder.name} for the experiment "
                    f"{shortened(name, MAX_NAME_LENGTH)!r}: {short_cause(error, self.store)}"
                )
            elif len(self.refused) == MAX_NAMED_REFUSALS + 1:
                self._tell("MLflow refused more runs. `owbench sync` counts them.")
            return False
        return True
