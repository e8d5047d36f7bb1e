"""Hands jobs to a Hydra launcher. Workers only write records; this process alone talks to MLflow."""

import json
import shutil
import threading
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path

from hydra._internal.callbacks import Callbacks
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.core.plugins import Plugins
from hydra.types import HydraContext
from omegaconf import DictConfig

from owbench.cli.compose import Request, compose, config_loader
from owbench.discovery import discover
from owbench.experiment.config.options import Config
from owbench.experiment.execution.runner import Outcome, Runner
from owbench.experiment.storage.files import write_whole

POLL_SECONDS = 0.5


@dataclass(frozen=True)
class Task:
    """What a worker runs. Configs and outcomes go through files, which outlive a worker that is killed."""

    folder: Path  # its name is the command's id
    plugins: Path

    def __call__(self, config: DictConfig) -> None:
        self.file(config.job, "started").touch()
        job = json.loads(self.file(config.job, "config").read_bytes())
        outcome = _runner(self, job["output_dir"], job["force"], job["cache_gb"]).execute(job)
        write_whole(self.file(config.job, "outcome"), json.dumps(asdict(outcome)).encode())

    def file(self, number: int, what: str) -> Path:
        return self.folder / f"{number}.{what}"


@lru_cache(maxsize=1)
def _runner(task: Task, output_dir: str, force: bool, cache_gb: float) -> Runner:
    discover(task.plugins)  # a worker starts without the modules that were loaded from plugins/
    return Runner(task.folder.name, {"output_dir": output_dir, "force": force, "cache_gb": cache_gb})


def launch(
    request: Request, configs: dict[int, Config], folder: Path, on_outcome: Callable[[int, Outcome], None]
) -> None:
    """Run the configs. `on_outcome` is called once for each, as it ends, by one thread at a time."""
    task, waiting, stop = Task(folder, Path("plugins").resolve()), set(configs), threading.Event()
    folder.mkdir(parents=True)
    for number, config in configs.items():
        task.file(number, "config").write_text(json.dumps(config))

    def collect() -> None:
        for number in sorted(waiting & {int(file.stem) for file in folder.glob("*.outcome")}):
            waiting.remove(number)
            on_outcome(number, Outcome(**json.loads(task.file(number, "outcome").read_bytes())))

    def watch() -> None:
        while not stop.wait(POLL_SECONDS):
            collect()

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        lost = _launch_all(request, task, list(configs))
    finally:
        stop.set()
        watcher.join()
        collect()
    for number in sorted(waiting):
        on_outcome(number, Outcome("failed", reason=lost.get(number, "The job ended without an outcome.")))
    if request.launcher == "joblib":  # others keep their logs there
        shutil.rmtree(folder, ignore_errors=True)


def _launch_all(request: Request, task: Task, numbers: list[int]) -> dict[int, str]:
    """The reason for each job that the launcher lost."""
    try:
        _launch(request, task, numbers)
    except ValueError:
        raise
    except Exception as error:
        left = [number for number in numbers if not task.file(number, "outcome").exists()]
        suspects = [number for number in left if task.file(number, "started").exists()]
        if request.launcher != "joblib" or len(numbers) == 1 or not suspects:
            cause = str(error).strip().partition("\n")[0]
            return dict.fromkeys(left, f"The launcher {request.launcher} gave up on this job: {cause}")
        # One dead worker takes joblib's whole pool with it: find which job it was, and go on with the rest.
        batches = [[number] for number in suspects] + [[number for number in left if number not in suspects]]
        return {n: why for batch in batches if batch for n, why in _launch_all(request, task, batch).items()}
    return {}


def _launch(request: Request, task: Task, numbers: list[int]) -> None:
    folder = QuotedString(str(task.folder), Quote.single).with_quotes()
    config = compose([f"hydra.sweep.dir={folder}", *request.hydra_overrides, "hydra.mode=MULTIRUN"])
    context = HydraContext(config_loader(), Callbacks(config))
    launcher = Plugins.instance().instantiate_launcher(context, task, config)
    for ended in launcher.launch([[f"+job={number}"] for number in numbers], initial_job_idx=0):
        ended.return_value  # noqa: B018 (raises what the task raised)
