"""The output folder: a subfolder for each finished run and for each failed job, written safely."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

from filelock import BaseFileLock, FileLock

from owbench.files import PARTIAL_NAME, drafted, write_whole
from owbench.results.result import REUSED, Failure, Result

RUNS, FAILURES = "runs", "failures"
MODEL_FILE, TRACEBACK_FILE = "model.skops", "traceback.txt"
RECORD_FILES = {RUNS: "result.json", FAILURES: "failure.json"}
# Followed by a store's key. The first says that the store has had the record in all of its experiments.
# The second lists the experiments in which the store has had it, or the record that it replaced.
RECEIPT, PARTIAL_RECEIPT = ".logged-", ".partly-logged-"


class Records:
    """A folder counts once it holds its record, which is written last and removed first.

    Hold `lock(key)` to change a key's folders.
    """

    def __init__(self, output_dir: str | Path) -> None:
        self.root = Path(output_dir).expanduser().resolve()
        self.cache = self.root / "cache"

    def lock(self, key: str) -> BaseFileLock:
        return FileLock(self.root / ".locks" / key)

    def folder(self, key: str) -> Path:
        return self.root / RUNS / key

    def failure_folder(self, key: str) -> Path:
        return self.root / FAILURES / key

    def has_result(self, key: str) -> bool:
        return _record_file(self.folder(key)).exists()

    def read(self, folder: Path) -> Result | Failure | None:
        """Return a folder's record, or None if it has none or a damaged one."""
        kind = Result if folder.parent.name == RUNS else Failure
        with suppress(OSError, ValueError):
            return kind.read(_record_file(folder))
        return None

    def save(self, key: str, record: Result | Failure, files: dict[str, bytes]) -> Result | Failure:
        """Replace a key's record and these files, and return the record as it is stored.

        Nothing is replaced until all of it is written. Other files stay, such as an earlier model. A result
        removes its failure, and a failure leaves an older result.
        """
        folder = self.folder(key) if isinstance(record, Result) else self.failure_folder(key)
        earlier = self.read(folder)
        if earlier:
            # The new record replaces the earlier one in its other experiments, wherever that is still shown.
            for store, names in self._receipts(folder, earlier).items():
                files = files | {f"{PARTIAL_RECEIPT}{store}": _as_json(names - set(record.experiments))}
            record = replace(record, experiments=sorted({*earlier.experiments, *record.experiments}))
        folder.mkdir(parents=True, exist_ok=True)
        stale = _own_hidden_files(folder)
        files = files | {_record_file(folder).name: record.to_json().encode()}
        with ExitStack() as stack:
            drafts = {
                name: stack.enter_context(drafted(folder, [content])) for name, content in files.items()
            }
            for file in stale:
                file.unlink(missing_ok=True)
            for name, draft in drafts.items():
                draft.replace(folder / name)
        if not isinstance(record, Result):
            return record
        failure = self.failure_folder(key)
        if failure.is_dir():
            for file in [_record_file(failure), failure / TRACEBACK_FILE, *_own_hidden_files(failure)]:
                file.unlink(missing_ok=True)
            with suppress(OSError):  # it holds a file of the user's
                failure.rmdir()
        return replace(record, folder=folder)

    def reuse(self, key: str, result: Result, experiment: str) -> Result:
        """Note that a finished run was asked for again, perhaps for another MLflow experiment."""
        write_whole(self.folder(key) / REUSED, repr(time.time()).encode(), durable=False)
        if experiment not in result.experiments:
            for store, names in self._receipts(self.folder(key), result).items():
                self.mark_logged(self.folder(key), store, names, is_complete=False)
            result = replace(result, experiments=[*result.experiments, experiment])
            write_whole(_record_file(self.folder(key)), result.to_json().encode())
        return result

    def folders(self, unlogged_in: str | None = None) -> Iterator[Path]:
        """Yield the folders of all records, or of those without a receipt from the store with that key."""
        for side in (FAILURES, RUNS):
            with suppress(FileNotFoundError):
                for entry in sorted(entry.path for entry in os.scandir(self.root / side)):
                    if not (unlogged_in and os.access(f"{entry}/{RECEIPT}{unlogged_in}", os.F_OK)):
                        yield Path(entry)

    def logged_in(self, folder: Path, store: str, record: Result | Failure) -> set[str]:
        """Return the experiments in which the store with that key has had this record."""
        if (folder / f"{RECEIPT}{store}").exists():
            return set(record.experiments)
        with suppress(OSError, ValueError):
            return set(json.loads((folder / f"{PARTIAL_RECEIPT}{store}").read_bytes()))
        return set()

    def mark_logged(self, folder: Path, store: str, experiments: set[str], is_complete: bool) -> None:
        """Note the experiments in which the store with that key has had a record."""
        complete, partial = folder / f"{RECEIPT}{store}", folder / f"{PARTIAL_RECEIPT}{store}"
        if is_complete:
            complete.touch()
        else:
            write_whole(partial, _as_json(experiments), durable=False)
        (partial if is_complete else complete).unlink(missing_ok=True)

    def _receipts(self, folder: Path, record: Result | Failure) -> dict[str, set[str]]:
        files = [*folder.glob(f"{RECEIPT}*"), *folder.glob(f"{PARTIAL_RECEIPT}*")]
        stores = {file.name.rpartition("-")[2] for file in files}
        return {store: self.logged_in(folder, store, record) for store in stores}

    def artifacts(self, folder: Path) -> list[Path]:
        files = [
            file for file in sorted(folder.iterdir()) if file.is_file() and not file.name.startswith(".")
        ]
        return [file for file in files if file != _record_file(folder)]


def _own_hidden_files(folder: Path) -> list[Path]:
    """Find a record's receipts, and the drafts that a killed command left."""
    marks = (RECEIPT, PARTIAL_RECEIPT, REUSED)
    return [
        file for file in folder.iterdir() if file.name.startswith(marks) or PARTIAL_NAME.fullmatch(file.name)
    ]


def _as_json(names: set[str]) -> bytes:
    return json.dumps(sorted(names)).encode()


def _record_file(folder: Path) -> Path:
    return folder / RECORD_FILES[folder.parent.name]
