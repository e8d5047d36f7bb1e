"""Takes a config to its outcome, whatever happens on the way: reused, finished, skipped or failed."""

import json
import time
import traceback
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from owbench import registry
from owbench.datasets import Dataset
from owbench.discovery import find, is_built_in
from owbench.experiment.config.assembly import arguments
from owbench.experiment.config.naming import describe_method, run_name
from owbench.experiment.config.options import Config
from owbench.experiment.config.settings import effective
from owbench.experiment.execution.job import Job, folder_name
from owbench.experiment.execution.run import run
from owbench.experiment.storage.cache import StageCache
from owbench.experiment.storage.identity import Code, digest
from owbench.model.model import MODEL_FILE, reads_as
from owbench.reducers.base import DimensionError
from owbench.results.mistakes import MISTAKES_FILE
from owbench.results.records import Records
from owbench.results.result import Failure, Result


@dataclass(frozen=True)
class Outcome:
    status: Literal["finished", "reused", "skipped", "failed"]
    folder: str | None = None  # of the record, if there is one
    reason: str = ""


class Runner:
    """Runs one command's jobs in this process, and keeps the data and stages that they share.

    `command` is an id that all of a command's processes have in common. `origin` goes into each record.
    """

    def __init__(self, command: str, config: Config, origin: dict[str, str] | None = None) -> None:
        self.origin = origin or {}
        self.records = Records(config["output_dir"])
        self.stages = StageCache(self.records.cache, config["cache_gb"] * 1e9, command, config["force"])
        self._code = Code()
        self._data: dict[str, Dataset] = {}

    def data(self, config: Config) -> Dataset:
        """The config's data set. Only the latest is kept, so jobs are best ordered by data set."""
        component = find("dataset", config["dataset"]["name"])
        options = arguments(component, config["dataset"], config["seed"])
        key = json.dumps([component.name, options], default=str)
        if key not in self._data:
            self._data.clear()
            data = component.build(**options)
            if not isinstance(data, Dataset):
                raise ValueError(
                    f"dataset={component.name} must give an owbench.datasets.Dataset; got {type(data)}."
                )
            if data.name == Dataset.name:
                object.__setattr__(data, "name", component.name)
            self._data[key] = data
        return self._data[key]

    def prepare(self, config: Config) -> Job:
        return Job.prepare(config, self.data(config), self._code)

    def is_done(self, job: Job) -> bool:
        """Whether executing the job would only reuse an earlier run."""
        return self._earlier(job) is not None

    def execute(self, config: Config, dim_lowered: bool = False) -> Outcome:
        started, job = time.time(), None
        try:
            job = self.prepare(config)
            with self.records.lock(job.key):
                if earlier := self._earlier(job):
                    self.records.reuse(job.key, earlier, config["name"])
                    return Outcome("reused", str(self.records.folder(job.key)))
                if (self.records.folder(job.key) / MODEL_FILE).exists():  # or saving the run would lose it
                    job = replace(job, config=job.config | {"save_model": True})
                result, files = run(job, self.stages, self._code)
                result = replace(result, dim_lowered=dim_lowered, origin=self.origin)
                return Outcome("finished", str(self.records.save(job.key, result, files)))
        except DimensionError as error:
            if error.limit == 0:
                return self._fail(config, job, error, started)
            asked = effective(config)["dim"]
            if config["dim"] is None and asked is not None and error.limit < asked:
                return self.execute(config | {"dim": error.limit}, dim_lowered=True)
            return Outcome("skipped", reason=f"dim={asked} is above the limit of {error.limit} for this data")
        except (Exception, SystemExit) as error:
            return self._fail(config, job, error, started)

    def _earlier(self, job: Job) -> Result | None:
        folder, config = self.records.folder(job.key), job.config
        if config["force"] or (config["save_model"] and not reads_as(folder / MODEL_FILE, config, job.data)):
            return None
        if config["pictures"] and not (folder / MISTAKES_FILE).exists():
            return None
        result = self.records.read(folder)
        return result if isinstance(result, Result) and result.identity == job.identity else None

    def _fail(self, config: Config, job: Job | None, error: BaseException, started: float) -> Outcome:
        method = job.method if job else describe_method(config, ())
        identity = job.identity if job else digest(config)
        name = run_name(job.data.name if job else config["dataset"]["name"], method, config)
        trace, cause = "".join(traceback.format_exception(error)), describe_error(error)
        failure = Failure(
            identity,
            name,
            [config["name"]],
            started,
            time.time(),
            effective(config),
            cause,
            trace,
            self.origin,
        )
        key = folder_name(method, identity)
        with suppress(OSError), self.records.lock(key):  # on a full disk, the closing table is all there is
            folder = self.records.save(key, failure, {"traceback.txt": trace.encode(errors="replace")})
            return Outcome("failed", str(folder), cause)
        return Outcome("failed", None, cause)


def describe_error(error: BaseException) -> str:
    """The error in a sentence, with the line of the plugin that it came from."""
    files = {component.file for component in registry.components() if not is_built_in(component.factory)}
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename in files]
    place = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else ""
    kind = "" if isinstance(error, ValueError) else f"{type(error).__name__}: "
    return f"{kind}{error}{place}"
