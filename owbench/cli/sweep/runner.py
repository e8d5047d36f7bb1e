"""The runner of one process, whose jobs may differ in their data set and their output folder."""

import json
from contextlib import suppress
from types import TracebackType

from owbench.datasets import Dataset
from owbench.experiment.config.options import Config
from owbench.experiment.execution.runner import Outcome, Runner
from owbench.experiment.storage.cache import StageCache
from owbench.results.records import Records

SHARED_KEYS = ("dataset", "output_dir", "force", "cache_gb")


class SweepRunner(Runner):
    """A runner that keeps one data set in memory, and only the stages that were fitted on it.

    Call `switch_to` before preparing or executing a job.

    Parameters
    ----------
    command : str
        An id that all of a command's processes share.
    config : dict
        The whole config of any job.
    origin : dict
        Who started the command, and how.
    """

    def __init__(self, command: str, config: Config, origin: dict[str, str]) -> None:
        super().__init__(command, config, origin)
        self._command_id = command
        self._shared: str | None = None
        self._has_executed = False
        self._read_errors: dict[int, tuple[BaseException, TracebackType | None]] = {}

    def switch_to(self, config: Config) -> None:
        """Use this job's output folder and read its data. An error is raised later, by `data`."""
        shared = json.dumps([config[key] for key in SHARED_KEYS], default=str)
        if shared != self._shared:
            self._shared, self._read_errors = shared, {}
            if self._has_executed:  # the new cache will not know how much this one wrote
                self.stages.trim()
            self._has_executed = False
            self.records = Records(config["output_dir"])
            cap_bytes = config["cache_gb"] * 1e9
            self.stages = StageCache(self.records.cache, cap_bytes, self._command_id, config["force"])
        with suppress(Exception, SystemExit):
            self.data(config)

    def data(self, config: Config) -> Dataset:
        """Give the config's data set. One that cannot be read or downloaded is not tried for each job."""
        if failure := self._read_errors.get(config["seed"]):
            raise failure[0].with_traceback(failure[1])
        try:
            return super().data(config)
        except (Exception, SystemExit) as error:
            self._read_errors[config["seed"]] = error, error.__traceback__
            raise

    def execute(self, config: Config, dim_lowered: bool = False) -> Outcome:
        """Run a job, or reuse its earlier run."""
        self._has_executed = True
        return super().execute(config, dim_lowered)

    def release(self) -> None:
        """Free the data set's memory."""
        self._data.clear()
