"""Hands jobs to a Hydra launcher. Workers only write records, and this process alone talks to MLflow.

A worker gets its job, and gives back the outcome, through files that outlive it if it is killed.
"""

import itertools
import os
import pickle
import shutil
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins
from hydra.core.utils import JobStatus
from hydra.types import HydraContext
from omegaconf import DictConfig, OmegaConf

from owbench.cli.console import shown, warn
from owbench.config.compose import Combination, Composer
from owbench.config.sources import allow_imports_from
from owbench.discovery import discover
from owbench.experiment.job import Job
from owbench.experiment.session import Outcome, Session
from owbench.files import write_whole

Planned = tuple[Combination, Job]

POLL_SECONDS = 0.5
# In a job's folder. It lists the copies, so that the next job there replaces them and nothing else.
COPY_LIST = ".owbench-files"


class JobError(Exception):
    """What a callback or a sweeper gets as the return value of a job that failed or was skipped."""


class Launch:
    """Runs a command's jobs through Hydra's launcher, which numbers them from 0."""

    def __init__(
        self,
        context: HydraContext,
        config: DictConfig,
        composer: Composer,
        session: Session,
        copies_files: bool,
    ) -> None:
        self._context, self._config, self._composer = context, config, composer
        self._session, self._copies_files = session, copies_files
        self._numbers = itertools.count()

    def save_config(self) -> None:
        """Write ``multirun.yaml``, as Hydra's own sweepers do."""
        (folder := Path(self._config.hydra.sweep.dir)).mkdir(parents=True, exist_ok=True)
        OmegaConf.save(self._config, folder / "multirun.yaml")

    def run_here(self, planned: Sequence[Planned], execute: Callable[[Job], Outcome]) -> None:
        """Run jobs one after the other with the basic launcher."""
        ended: set[int] = set()
        for (combination, job), number in zip(planned, self._numbers, strict=False):

            def task(config: DictConfig, job: Job = job, number: int = number) -> dict[str, float]:
                outcome = execute(job)
                if outcome.result is None:
                    ended.add(number)
                return hydra_return(outcome, self._copies_files)

            self._launch(task, {number: combination}, ended.__contains__)

    def run_elsewhere(self, planned: Sequence[Planned], on_outcome: Callable[[Outcome], None]) -> None:
        """Run jobs in other processes, and call `on_outcome` as each ends, from one thread at a time."""
        session, numbered = (
            self._session,
            {number: each for each, number in zip(planned, self._numbers, strict=False)},
        )
        session.workspace.release()
        mailbox = Path(self._config.hydra.sweep.dir).absolute() / f".{session.workspace.command}"
        mailbox.mkdir(mode=0o700, parents=True)
        worker = Worker(session.workspace.command, tuple(session.origin.items()), mailbox, self._copies_files)
        for number, (_, job) in numbered.items():
            worker.file(number, "job").write_bytes(pickle.dumps(job))
        waiting, lost, stop = set(numbered), dict[int, str](), threading.Event()

        def collect() -> None:
            for number in sorted(waiting & {int(file.stem) for file in mailbox.glob("*.outcome")}):
                waiting.remove(number)
                on_outcome(
                    Outcome(numbered[number][1], **pickle.loads(worker.file(number, "outcome").read_bytes()))
                )

        def watch() -> None:
            with suppress(OSError):  # a full disk, which the last `collect` meets and reports
                while not stop.wait(POLL_SECONDS):
                    collect()

        (watcher := threading.Thread(target=watch, daemon=True)).start()
        numbers, size = (
            list(numbered),
            max(self._config.hydra.sweeper.get("max_batch_size") or 0, 0) or len(planned),
        )
        try:
            for start in range(0, len(numbers), size):
                lost |= self._launch_surviving(
                    worker, {n: numbered[n][0] for n in numbers[start : start + size]}
                )
        finally:
            stop.set()
            watcher.join()
            collect()
        shutil.rmtree(mailbox, ignore_errors=True)
        for number in sorted(waiting):
            on_outcome(Outcome(numbered[number][1], "failed", reason=lost.get(number, "It gave no outcome.")))

    def _launch_surviving(self, worker: "Worker", batch: dict[int, Combination]) -> dict[int, str]:
        """Launch jobs, and return the reason for each one that the launcher lost."""
        try:
            self._launch(worker, batch, lambda number: worker.file(number, "outcome").exists())
        except (ValueError, OSError):
            raise
        except Exception as error:
            name = self._config.hydra.runtime.choices["hydra/launcher"]
            left = [number for number in batch if not worker.file(number, "outcome").exists()]
            suspects = [number for number in left if worker.file(number, "started").exists()]
            if name != "joblib" or len(batch) == 1 or not suspects:
                cause = str(error).strip().partition("\n")[0]
                return dict.fromkeys(left, f"The launcher {name} gave up on this job: {cause}")
            # One dead worker ends joblib's whole pool. Find which job it was, and go on with the rest.
            last = max(number for number in batch if worker.file(number, "started").exists())
            parts = [[number] for number in left if number <= last] + [[n for n in left if n > last]]
            retried = (self._launch_surviving(worker, {n: batch[n] for n in part}) for part in parts if part)
            return {number: reason for reasons in retried for number, reason in reasons.items()}
        return {}

    def _launch(self, task: Any, batch: dict[int, Combination], has_ended: Callable[[int], bool]) -> None:
        """Launch jobs with consecutive numbers, and raise any error that is not a job's own."""
        launcher = Plugins.instance().instantiate_launcher(self._context, task, self._config)
        overrides = [self._composer.job_overrides(combination.axes) for combination in batch.values()]
        for number, returned in zip(batch, launcher.launch(overrides, min(batch)), strict=True):
            if returned.status != JobStatus.COMPLETED and not has_ended(number):
                _ = returned.return_value


@dataclass(frozen=True)
class Worker:
    """The task of a launcher's workers. `mailbox` holds the files that go to them and come back."""

    command: str
    origin: tuple[tuple[str, str], ...]
    mailbox: Path
    copies_files: bool

    def __call__(self, config: DictConfig) -> dict[str, float]:
        number = HydraConfig.get().job.num
        self.file(number, "started").touch()
        outcome = _session_of(self).execute(pickle.loads(self.file(number, "job").read_bytes())).summary()
        facts = {name: value for name, value in vars(outcome).items() if name != "job"}
        write_whole(self.file(number, "outcome"), pickle.dumps(facts), durable=False)
        return hydra_return(outcome, self.copies_files)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        _session_of(self)  # Hydra needs the plugins' names before it calls the task

    def file(self, number: int, what: str) -> Path:
        return self.mailbox / f"{number}.{what}"


@lru_cache(maxsize=1)
def _session_of(worker: Worker) -> Session:
    folder = Path(dict(worker.origin)["folder"])
    os.chdir(folder)
    allow_imports_from(folder)
    discover(folder / "plugins")  # a worker starts without the modules from plugins/
    return Session(dict(worker.origin), warn, worker.command)


def hydra_return(outcome: Outcome, copies_files: bool) -> dict[str, float]:
    """End a job inside Hydra: fill its folder if the user named it, and give its metrics."""
    if copies_files:
        _copy_run(outcome.folder, Path(HydraConfig.get().runtime.output_dir))
    if outcome.result is None:
        raise JobError(outcome.reason)
    return outcome.result.metrics


def _copy_run(run_folder: Path | None, job_folder: Path) -> None:
    """Replace the copies of an earlier run's files with this run's. The user's own files are kept."""
    if run_folder and run_folder.is_relative_to(job_folder.resolve()):
        return
    listing = job_folder / COPY_LIST
    earlier = set(listing.read_text("utf-8").splitlines()) if listing.exists() else set()
    copies = {file.name: file for file in run_folder.glob("[!.]*") if file.is_file()} if run_folder else {}
    for name in [name for name in copies.keys() - earlier if (job_folder / name).exists()]:
        original = shown(copies.pop(name))
        warn(f"{shown(job_folder / name)} is not owbench's, so it is kept. The run's is {original}.")
    write_whole(listing, "\n".join(sorted({*earlier, *copies})).encode())
    for name, file in copies.items():
        write_whole(job_folder / name, file.read_bytes())
    for file in job_folder.iterdir():
        if file.name in earlier - copies.keys():
            file.unlink()
    write_whole(listing, "\n".join(sorted(copies)).encode())
