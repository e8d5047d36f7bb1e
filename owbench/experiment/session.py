"""Takes each job to its outcome: it is reused, or else run and saved, and then logged."""

import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal, cast

from owbench.experiment.cache import StageCache
from owbench.experiment.fault import Fault
from owbench.experiment.job import Job
from owbench.experiment.naming import run_name
from owbench.experiment.workspace import Workspace
from owbench.files import check_writable
from owbench.reducers.base import DimensionError
from owbench.results.mistakes import MISTAKES_FILE
from owbench.results.records import MODEL_FILE, TRACEBACK_FILE
from owbench.results.result import Failure, Predictions, Result

if TYPE_CHECKING:
    from owbench.tracking.sync import Tracker


@dataclass(frozen=True)
class Outcome:
    """How a job ended. `folder` holds its record, and `reason` says why it has no result."""

    job: Job
    status: Literal["finished", "reused", "skipped", "failed"]
    result: Result | None = None
    folder: Path | None = None
    reason: str = ""

    def summary(self) -> "Outcome":
        """Leave out the predictions, since those of thousands of runs would fill the memory."""
        return replace(
            self, result=self.result and replace(self.result, predictions=Predictions([], [], [], [], []))
        )

    def describe(self) -> str:
        """Say why there is no result."""
        job = self.job
        return f"{self.status.capitalize()}: {job.method.label} on {job.problem.dataset}: {self.reason}"


class Session:
    """Executes the jobs of one command or call, and logs them. A launcher's workers only execute.

    Parameters
    ----------
    origin : dict
        Who started the jobs, how and in which folder. It goes into each record.
    tell : callable
        Receives a sentence if MLflow cannot be reached, or refuses a run.
    command : str, optional
        The id of the command, if this is one of its workers.
    """

    def __init__(
        self, origin: dict[str, str], tell: Callable[[str], None], command: str | None = None
    ) -> None:
        self.origin, self._tell = origin, tell
        self.workspace = Workspace(command or uuid.uuid4().hex, Path(origin["folder"]))
        self.trackers: dict[Path, Tracker] = {}
        self._cache_gb: dict[Path, float] = {}
        self.divert: Callable[[Path], None] | None = None  # takes the records in the trackers' place

    def open(self, job: Job) -> "Tracker":
        """Check that a job's output folder can be written, and log the runs that its store has not had."""
        from owbench.tracking.sync import Tracker

        records = self.workspace.records(job.config)
        self._cache_gb[records.cache] = max(job.config.cache_gb, self._cache_gb.get(records.cache, 0))
        if records.root not in self.trackers:
            check_writable(records.root, "output_dir")
            self.trackers[records.root] = Tracker(records, self._tell)
            self.trackers[records.root].sync()
        return self.trackers[records.root]

    def reuse(self, job: Job) -> Outcome | None:
        """Give the outcome of a job whose run is already finished."""
        records = self.workspace.records(job.config)
        if job.fault or job.config.force or not records.has_result(job.key):
            return None
        with records.lock(job.key):
            earlier = self._earlier(job)
            return self._reused(job, earlier) if earlier and not self._lacks(job) else None

    def execute(self, job: Job, raises: bool = False) -> Outcome:
        """Reuse a job's run, or run it and save it.

        The job's own error becomes its outcome, unless `raises` is true. An error in saving is always raised,
        since no later job could be saved either.
        """
        config, records, started = job.config, self.workspace.records(job.config), time.time()
        if job.fault:
            return self._failed(job, job.fault, started)
        with records.lock(job.key):
            earlier = self._earlier(job)
            if earlier and not config.force and not self._lacks(job):
                return self._reused(job, earlier)
            try:
                result, files = self._run(job, earlier)
            except (Exception, SystemExit) as caught:
                error = caught
            else:
                result = cast(Result, records.save(job.key, result, files))
                return Outcome(job, "finished", result, result.folder)
        limit = error.limit if isinstance(error, DimensionError) else 0
        if config.dim is None and 0 < limit < (config.size or 0):
            lowered = Job.of(config.changed({"dim": limit}), job.problem, self.workspace.code)
            return replace(self.execute(replace(lowered, dim_lowered=True), raises), job=job)
        reason = f"dim={config.size} is above the limit of {limit} for this data"
        outcome = (
            Outcome(job, "skipped", reason=reason) if limit else self._failed(job, Fault.of(error), started)
        )
        if raises:
            self.log(outcome)
            raise error
        return outcome

    def log(self, outcome: Outcome) -> None:
        """Bring MLflow up to date with an outcome's record."""
        if outcome.folder and self.divert:
            self.divert(outcome.folder)
        elif outcome.folder:
            self.open(outcome.job).sync([outcome.folder])

    def close(self) -> None:
        """Trim the cache, and try once more to log what is waiting."""
        self.workspace.code.ignore_changes()
        for folder, cap in self._cache_gb.items():
            StageCache(folder, cap * 1e9, self.workspace.command).trim()
        for tracker in self.trackers.values():
            tracker.sync(insist=True)

    def _run(self, job: Job, earlier: Result | None) -> tuple[Result, dict[str, bytes]]:
        from owbench.experiment.running import run_job  # a sweep with nothing to do need not import it

        # A saved model stays as it is, unless it is missing or the whole run is forced.
        has_model = (self.workspace.records(job.config).folder(job.key) / MODEL_FILE).exists()
        with_model = (has_model and job.config.force) or self._lacks_model(job)
        result, files = run_job(job, self.workspace, with_model)
        trained_on = (
            earlier.trained_on if earlier and has_model and MODEL_FILE not in files else result.trained_on
        )
        return replace(result, origin=self.origin, trained_on=trained_on), files

    def _earlier(self, job: Job) -> Result | None:
        records = self.workspace.records(job.config)
        result = records.read(records.folder(job.key))
        return result if isinstance(result, Result) and result.identity == job.identity else None

    def _lacks(self, job: Job) -> bool:
        """Tell whether a finished run lacks files that this job asks for."""
        folder = self.workspace.records(job.config).folder(job.key)
        return (job.config.pictures and not (folder / MISTAKES_FILE).exists()) or self._lacks_model(job)

    def _lacks_model(self, job: Job) -> bool:
        if not job.config.save_model:
            return False
        from owbench.model.model import reads_as

        path = self.workspace.records(job.config).folder(job.key) / MODEL_FILE
        return not reads_as(path, job.config.as_dict(), self.workspace.data(job.config))

    def _reused(self, job: Job, earlier: Result) -> Outcome:
        result = self.workspace.records(job.config).reuse(job.key, earlier, job.config.name)
        return Outcome(job, "reused", result, result.folder)

    def _failed(self, job: Job, fault: Fault, started: float) -> Outcome:
        config, records = job.config, self.workspace.records(job.config)
        name = run_name(job.problem.dataset, job.method, config)
        facts = (started, time.time(), config.as_dict(), fault.cause, fault.traceback, self.origin)
        with records.lock(job.key):
            files = {TRACEBACK_FILE: fault.traceback.encode(errors="replace")}
            records.save(job.key, Failure(job.identity, name, [config.name], *facts), files)
        return Outcome(job, "failed", None, records.failure_folder(job.key), fault.cause)
