"""The one way into MLflow: make it show what the records say. Doing so twice changes nothing."""

import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from filelock import Timeout

from owbench.experiment.storage.records import Records
from owbench.experiment.storage.result import Failure, Result
from owbench.tracking.store import IDENTITY, Store

ATTEMPT, OUTCOME = "owbench.attempt", "owbench.outcome"
RETRY_SECONDS = 60


class Tracker:
    """Logs a command's records as they come. If the store fails it says so, and tries again later."""

    def __init__(self, records: Records, tell: Callable[[str], None]) -> None:
        self.records, self.store, self._tell = records, Store(records.root), tell
        self.is_connected = False
        self._failed_at: float | None = None
        self._waiting: list[Path] = []

    def sync(self, folders: Iterable[Path] = (), insist: bool = False) -> bool:
        """Log these records, and on connecting, all that were never logged. False if some must wait."""
        self._waiting += folders
        if self._failed_at is not None and not insist and time.monotonic() - self._failed_at < RETRY_SECONDS:
            return False
        try:
            if not self.is_connected:
                self.store.connect()
                for folder in self.records.folders(unlogged_in=self.store.key):
                    with suppress(Timeout):  # whoever holds the lock will log it
                        self._sync(folder, timeout=0)
                self.is_connected = True
            while self._waiting:
                self._sync(self._waiting[0], timeout=-1)
                del self._waiting[0]
        except Exception as error:  # from HTTP, SQL or the disk; none may cost the results
            if self._failed_at is None:
                cause = str(error).replace(self.store.uri, str(self.store)).partition("\n")[0][:300]
                self._tell(
                    f"Cannot log to MLflow at {self.store}: {cause}\n"
                    f"Results are still saved under {self.records.root}; a later command will log them."
                )
            self.is_connected, self._failed_at = False, time.monotonic()
            return False
        self._failed_at = None
        return True

    def _sync(self, folder: Path, timeout: float) -> None:
        with self.records.lock(folder.name).acquire(timeout):
            if record := self.records.read(folder):
                with self.store.lock():
                    for name in record.experiments:
                        _log(self.store, name, record, self.records.artifacts(folder))
                self.records.mark_logged(folder, self.store.key)


def _log(store: Store, experiment: str, record: Result | Failure, artifacts: list[Path]) -> None:
    """Leave one run for this record in the experiment: find it, finish a half-logged one, or create it."""
    from mlflow.entities import RunTag, ViewType

    from owbench.tracking import entries

    client, experiment_id = store.client, store.experiment_id(experiment)
    status = "FINISHED" if isinstance(record, Result) else "FAILED"
    marks = {IDENTITY: record.identity, ATTEMPT: repr(record.finished), OUTCOME: status}
    current = None
    for run in client.search_runs([experiment_id], f"tags.`{IDENTITY}` = '{record.identity}'", ViewType.ALL):
        if current is None and run.data.tags[ATTEMPT] == marks[ATTEMPT]:
            current = run.info
        elif run.info.lifecycle_stage == "active" and run.data.tags[OUTCOME] in (status, "FAILED"):
            if run.info.status == "RUNNING":
                client.set_terminated(run.info.run_id, "KILLED")
            client.delete_run(run.info.run_id)  # replaced; MLflow keeps it among the deleted runs

    if current is None:
        start = entries.milliseconds(record.started)
        current = client.create_run(experiment_id, start, marks, run_name=record.name[:250]).info
    elif current.lifecycle_stage == "deleted":
        client.restore_run(current.run_id)
    if current.status == status:
        return
    metrics = entries.metrics(record) if isinstance(record, Result) else []
    tags = [RunTag(key, value) for key, value in entries.tags(record).items()]
    client.log_batch(current.run_id, metrics, entries.params(record), tags)
    if isinstance(record, Result):
        client.log_inputs(current.run_id, [entries.dataset(record)])
    for file in artifacts:
        client.log_artifact(current.run_id, str(file))
    client.set_terminated(current.run_id, status, entries.milliseconds(record.finished))
