"""Hands jobs to a Hydra launcher. Workers only write records, and this process alone talks to MLflow.

The launcher carries only a job's number. Its config and its outcome go through files, which outlive a
worker that is killed.
"""

import copy
import json
import os
import pickle
import shutil
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import cloudpickle
from hydra._internal.callbacks import Callbacks
from hydra.conf import HydraConf
from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins
from hydra.types import HydraContext
from omegaconf import DictConfig, OmegaConf

from owbench.cli.config.interpolation import escaped
from owbench.cli.config.request import Request
from owbench.cli.config.sources import allow_imports_from, hydra_errors, restoring_globals
from owbench.cli.sweep.hydra_jobs import HydraJobs
from owbench.cli.sweep.plan import PlannedJob
from owbench.cli.sweep.runner import SweepRunner
from owbench.discovery import discover
from owbench.experiment.execution.runner import Outcome
from owbench.files import write_whole

POLL_SECONDS = 0.5


@dataclass(frozen=True)
class Task:
    """What a worker runs.

    Attributes
    ----------
    command : str
        The command's id.
    working_folder : Path
        Where the command was started.
    mailbox : Path
        The folder of the files that go to and from the workers.
    """

    command: str
    working_folder: Path
    mailbox: Path

    def __call__(self, carrier: DictConfig) -> None:
        """Execute the job whose number the carrier holds."""
        self.file(carrier.number, "started").touch()
        runner, hydra_jobs = _worker_state(self)
        job: PlannedJob = pickle.loads(self.file(carrier.number, "job").read_bytes())
        runner.switch_to(job.config)
        if hydra_jobs:
            job_id = HydraConfig.get().job.id
            outcome = hydra_jobs.run(job.combinations[0], lambda: runner.execute(job.config), job_id)
        else:
            outcome = runner.execute(job.config)
        write_whole(self.file(carrier.number, "outcome"), json.dumps(asdict(outcome)).encode(), durable=False)

    def file(self, name: int | str, what: str) -> Path:
        """Give the path of one file in the mailbox."""
        return self.mailbox / f"{name}.{what}"


@lru_cache(maxsize=1)
def _worker_state(task: Task) -> tuple[SweepRunner, HydraJobs | None]:
    os.chdir(task.working_folder)
    allow_imports_from(task.working_folder)
    discover(task.working_folder / "plugins")  # a worker starts without the modules from plugins/
    config, origin, hydra_jobs = pickle.loads(task.file("command", "shared").read_bytes())
    return SweepRunner(task.command, config, origin), hydra_jobs


class CarrierConfigs:
    """Stands in for the launcher's config loader, so that a worker does not compose the YAML files again.

    Parameters
    ----------
    mailbox : Path
        The folder that Hydra takes as each carrier's own.
    """

    def __init__(self, mailbox: Path) -> None:
        self._mailbox = mailbox

    def load_sweep_config(self, master_config: DictConfig, overrides: list[str]) -> DictConfig:
        """Give a config that holds only a job's number, and that turns off Hydra's features."""
        node = OmegaConf.structured(HydraConf)
        node.job.name, node.job.chdir, node.output_subdir = master_config.hydra.job.name, False, None
        node.sweep.dir, node.sweep.subdir = escaped(str(self._mailbox)), "."
        node.job_logging = {"root": None}
        return OmegaConf.create({"number": int(overrides[0].partition("=")[2]), "hydra": node})


class Launch:
    """Runs a command's jobs with a launcher, in one batch or in several.

    Parameters
    ----------
    request : Request
        Names and configures the launcher.
    command : str
        The command's id.
    origin : dict
        Who started the command, and how.
    hydra_jobs : HydraJobs or None
        Runs each job inside Hydra, if any of Hydra's features for jobs is used.
    """

    def __init__(
        self, request: Request, command: str, origin: dict[str, str], hydra_jobs: HydraJobs | None
    ) -> None:
        self._name, self._origin, self._hydra_jobs = request.launcher, origin, hydra_jobs
        self._config = request.composer.hydra_config(request.jobs[0])
        if not request.is_sweep:
            self._config.hydra.sweep.dir = escaped(self._config.hydra.run.dir)
        self._batch_size = max(self._config.hydra.sweeper.get("max_batch_size") or 0, 0)
        self._task = Task(command, Path.cwd(), Path(self._config.hydra.sweep.dir) / f".{command}")

    def run(self, jobs: dict[int, PlannedJob], on_outcome: Callable[[int, Outcome], None]) -> None:
        """Run jobs, and wait for them.

        Parameters
        ----------
        jobs : dict
            The jobs, by their numbers.
        on_outcome : callable
            Is called once for each job as it ends, by one thread at a time.
        """
        task, numbers, waiting, stop = self._task, list(jobs), set(jobs), threading.Event()
        is_new_folder = not task.mailbox.parent.exists()
        task.mailbox.mkdir(parents=True)
        shared = (jobs[numbers[0]].config, self._origin, self._hydra_jobs)
        task.file("command", "shared").write_bytes(cloudpickle.dumps(shared))
        for number, job in jobs.items():
            task.file(number, "job").write_bytes(pickle.dumps(job))

        def collect() -> None:
            for number in sorted(waiting & {int(file.stem) for file in task.mailbox.glob("*.outcome")}):
                waiting.remove(number)
                on_outcome(number, Outcome(**json.loads(task.file(number, "outcome").read_bytes())))

        def watch() -> None:
            with suppress(OSError):  # a full disk, which the last `collect` meets and reports
                while not stop.wait(POLL_SECONDS):
                    collect()

        lost: dict[int, str] = {}
        watcher, size = threading.Thread(target=watch, daemon=True), self._batch_size or len(jobs)
        watcher.start()
        try:
            for start in range(0, len(numbers), size):
                lost |= self._launch_surviving(numbers[start : start + size])
        finally:
            stop.set()
            watcher.join()
            collect()
        shutil.rmtree(task.mailbox, ignore_errors=True)
        if is_new_folder:
            with suppress(OSError):  # it stays if it holds anything, such as Slurm's logs
                task.mailbox.parent.rmdir()
        for number in sorted(waiting):
            on_outcome(
                number, Outcome("failed", reason=lost.get(number, "The job ended without an outcome."))
            )

    def _launch_surviving(self, numbers: list[int]) -> dict[int, str]:
        """Launch jobs, and return the reason for each one that the launcher lost."""
        try:
            self._launch(numbers)
        except ValueError:
            raise
        except Exception as error:
            left = [number for number in numbers if not self._task.file(number, "outcome").exists()]
            suspects = [number for number in left if self._task.file(number, "started").exists()]
            if self._name != "joblib" or len(numbers) == 1 or not suspects:
                cause = str(error).strip().partition("\n")[0]
                return dict.fromkeys(left, f"The launcher {self._name} gave up on this job: {cause}")
            # One dead worker ends joblib's whole pool. Find which job it was, and go on with the rest.
            batches = [[number] for number in suspects] + [[n for n in left if n not in suspects]]
            return {n: why for batch in batches if batch for n, why in self._launch_surviving(batch).items()}
        return {}

    def _launch(self, numbers: list[int]) -> None:
        loader: Any = CarrierConfigs(self._task.mailbox)
        config = copy.deepcopy(self._config)
        with restoring_globals(config):
            with hydra_errors():
                context = HydraContext(loader, Callbacks())
                launcher = Plugins.instance().instantiate_launcher(context, self._task, config)
            for ended in launcher.launch([[f"+job={number}"] for number in numbers], numbers[0]):
                if isinstance(ended._return_value, Exception):
                    raise ended._return_value
