"""Runs jobs inside Hydra's ``run_job``, which sets up their folders, callbacks, logging and environment."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from hydra._internal.callbacks import Callbacks
from hydra.core.utils import JobReturn, configure_log, run_job
from hydra.types import HydraContext
from omegaconf import DictConfig, OmegaConf

from owbench.cli.config.compose import Combination, Composer
from owbench.cli.config.sources import hydra_errors, restoring_globals
from owbench.cli.sweep.folders import copy_run
from owbench.experiment.execution.runner import Outcome
from owbench.results.records import Records
from owbench.results.result import Result

log = logging.getLogger("owbench")


class JobError(Exception):
    """What a callback or a sweeper gets as the return value of a job that failed or was skipped."""


class HydraJobs:
    """Hydra's side of a command's jobs. A copy goes to each of a launcher's workers.

    Parameters
    ----------
    composer : Composer
        Gives each job's config.
    first : Combination
        The job whose config stands for the whole command.
    copies_files : bool
        Whether each job's folder gets copies of its run's files.
    """

    def __init__(self, composer: Composer, first: Combination, copies_files: bool) -> None:
        self._composer, self._first, self._copies_files = composer, first, copies_files
        self._last: JobReturn | None = None
        config = composer.hydra_config(first)
        with hydra_errors(), restoring_globals(config):
            self._callbacks = Callbacks(config)

    @contextmanager
    def command(self) -> Iterator[None]:
        """Set up Hydra's logging, and call the callbacks before and after all the jobs."""
        config, name = self._composer.hydra_config(self._first), self._composer.loader.config_name
        with restoring_globals(config):
            _start_logging(config, config.hydra.hydra_logging)
            if self._composer.is_sweep:
                self._callbacks.on_multirun_start(config=config, config_name=name)
                Path(config.hydra.sweep.dir).mkdir(parents=True, exist_ok=True)
                OmegaConf.save(config, Path(config.hydra.sweep.dir, "multirun.yaml"))
                yield
                self._callbacks.on_multirun_end(config=config, config_name=name)
            else:
                self._callbacks.on_run_start(config=config, config_name=name)
                yield
                self._callbacks.on_run_end(config=config, config_name=name, job_return=self._last)

    def run(self, job: Combination, execute: Callable[[], Outcome], job_id: str | None = None) -> Outcome:
        """Execute one job inside Hydra.

        Parameters
        ----------
        job : Combination
            Its settings.
        execute : callable
            Does the work.
        job_id : str, optional
            The launcher's id for the job. The default is its number.

        Returns
        -------
        Outcome
            What `execute` returned.
        """
        config, outcomes = self._composer.hydra_config(job), []
        config.hydra.job.id = job_id or str(job.number)

        def task(_: DictConfig) -> dict[str, float]:
            outcomes.append(outcome := execute())
            log.info("Job %d %s: %s", job.number, outcome.status, outcome.reason or outcome.folder)
            if self._copies_files:
                copy_run(
                    Path(outcome.folder) if outcome.folder else None, Path(config.hydra.runtime.output_dir)
                )
            if (result := read_result(outcome)) is None:
                raise JobError(outcome.reason)
            return result.metrics

        is_sweep, context = self._composer.is_sweep, HydraContext(self._composer.loader, self._callbacks)
        folder_key, subfolder_key = (
            ("hydra.sweep.dir", "hydra.sweep.subdir") if is_sweep else ("hydra.run.dir", None)
        )
        with hydra_errors(), restoring_globals():
            _start_logging(config, None)
            self._last = run_job(task, config, folder_key, subfolder_key, context)
        error = self._last._return_value
        if isinstance(error, Exception) and not isinstance(error, JobError):
            raise error
        return outcomes[0]


def read_result(outcome: Outcome) -> Result | None:
    """Read the result of a job that finished or was reused."""
    if outcome.status not in ("finished", "reused"):
        return None
    folder = Path(str(outcome.folder))
    records = Records(folder.parents[1])
    with records.lock(folder.name):
        record = records.read(folder)
    return record if isinstance(record, Result) else None


def _start_logging(config: DictConfig, node: DictConfig | None) -> None:
    if config.hydra.verbose and not logging.getLogger().handlers:
        logging.basicConfig()  # owbench configures no handler, so the messages would go nowhere
    if node is not None:
        with hydra_errors():
            configure_log(node, config.hydra.verbose)
