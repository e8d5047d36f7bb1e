"""Hydra's Optuna sweeper. Each trial is a job, and its value is a validation score from the training part."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hydra._internal.callbacks import Callbacks
from hydra.core.plugins import Plugins
from hydra.types import HydraContext
from omegaconf import DictConfig, OmegaConf

from owbench.cli.config.compose import Combination
from owbench.cli.config.interpolation import escaped
from owbench.cli.config.request import Request
from owbench.cli.config.sources import hydra_errors, restoring_globals
from owbench.cli.console import shown
from owbench.cli.sweep.hydra_jobs import JobError
from owbench.cli.sweep.plan import PlannedJob
from owbench.cli.sweep.table import Row
from owbench.experiment.config.options import Config
from owbench.experiment.execution.scoring import is_lower_better
from owbench.words import count

RESULTS_FILE = "optimization_results.yaml"


@dataclass(frozen=True)
class Trial:
    """One trial that finished.

    Attributes
    ----------
    overrides : sequence of str
        The values that the sweeper chose.
    value : float
        Its validation score.
    row : Row
        Its run.
    """

    overrides: Sequence[str]
    value: float
    row: Row


@dataclass(frozen=True)
class TrialReturn:
    """What the sweeper reads of a launcher's answer. Hydra's own class would print a line for each failure.

    Attributes
    ----------
    value : float or JobError
        The validation score, or why there is none.
    """

    value: float | JobError

    @property
    def return_value(self) -> float:
        """The validation score. Reading it raises the error of a trial that has none."""
        if isinstance(self.value, JobError):
            raise self.value
        return self.value


class Search:
    """One Optuna study. It takes the place of the sweeper's launcher, so trials run as any jobs do.

    Parameters
    ----------
    request : Request
        The searched keys, and the sweeper's config.
    job : Combination
        The settings that all its trials share.
    numbers : iterator of int
        Gives each trial its ``hydra.job.num``.
    run_jobs : callable
        Runs combinations, and returns the row of each by its number.

    Attributes
    ----------
    trials : list of Trial
        The trials that finished.
    is_complete : bool
        Whether it ran to its end and found a best trial.
    """

    def __init__(
        self,
        request: Request,
        job: Combination,
        numbers: Iterator[int],
        run_jobs: Callable[[list[Combination]], dict[int, Row]],
    ) -> None:
        self._request, self._job, self._numbers, self._run_jobs = request, job, numbers, run_jobs
        self._metric: str = job.given["tuning"]["metric"]
        self._config = self._sweeper_config()
        self.is_complete = False
        self.trials: list[Trial] = []

    def run(self) -> None:
        """Run all the trials, or stop where more of a batch fail than ``max_failure_rate`` allows."""
        Path(self._config.hydra.sweep.dir).mkdir(parents=True, exist_ok=True)
        context = HydraContext(self._request.composer.loader, Callbacks())
        with restoring_globals(self._config), _quiet_optuna():
            with hydra_errors():
                sweeper: Any = Plugins.instance().instantiate_sweeper(
                    hydra_context=context, task_function=print, config=self._config
                )
            sweeper.sweeper.launcher = self
            try:
                sweeper.sweep([self._request.arguments[axis.key] for axis in self._request.searched])
                self.is_complete = True
            except JobError:
                pass  # the closing table gives each failure's cause
            except ValueError as error:
                if "No trials are completed" not in str(error):
                    raise

    def launch(self, job_overrides: Sequence[Sequence[str]], initial_job_idx: int) -> list[TrialReturn]:
        """Run a batch of trials, as a Hydra launcher would."""
        compose = self._request.composer.combination
        jobs = [compose([*self._job.overrides, *chosen], next(self._numbers)) for chosen in job_overrides]
        rows = self._run_jobs(jobs)
        return [
            TrialReturn(self._value(chosen, rows[job.number]))
            for chosen, job in zip(job_overrides, jobs, strict=True)
        ]

    def best(self) -> Trial | None:
        """Give the first of the trials with the best validation score."""
        choose = max if self._config.hydra.sweeper.direction == "maximize" else min
        return choose(self.trials, key=lambda trial: trial.value, default=None)

    def summary(self) -> str:
        """Say which values won."""
        if (best := self.best()) is None:
            return "No trial of the search finished."
        shared = [text for text in self._job.overrides if text not in self._shared_by_all()]
        file = Path(self._config.hydra.sweep.dir, RESULTS_FILE)
        return (
            f"Best of {count(len(self.trials), 'trial')} by validation {self._metric} ({best.value:.4f})"
            + (f", for {' '.join(shared)}" if shared else "")
            + f": {' '.join(best.overrides)}\n  "
            + (f"Saved in {shown(file)}" if self.is_complete else "The search stopped early.")
        )

    def _shared_by_all(self) -> set[str]:
        return set.intersection(*(set(job.overrides) for job in self._request.jobs))

    def _value(self, overrides: Sequence[str], row: Row) -> float | JobError:
        if row.scores is None:
            if row.outcome.reason.startswith("Unknown tuning.metric"):  # every other trial would fail too
                raise ValueError(row.outcome.reason)
            return JobError(row.outcome.reason)
        self.trials.append(Trial(overrides, row.scores.validation[self._metric], row))
        kinds = {"accuracy_k1" in trial.row.scores.metrics for trial in self.trials if trial.row.scores}
        if self._metric == "map" and len(kinds) > 1:
            raise ValueError("k-NN's MAP cannot be compared with another classifier's. Change tuning.metric.")
        return self.trials[-1].value

    def _sweeper_config(self) -> DictConfig:
        config = self._request.composer.hydra_config(self._job)
        sweeper, folder = config.hydra.sweeper, Path(config.hydra.sweep.dir)
        if len(self._request.jobs) > 1:
            config.hydra.sweep.dir = escaped(str(folder / f"search-{self._job.number}"))
        sweeper.params = None  # they are among the request's arguments
        sweeper.direction = _direction(sweeper.direction, self._job.given)
        if sweeper.sampler.get("seed", 0) is None:  # so that the same command reuses its trials
            sweeper.sampler.seed = self._job.given["seed"]
        Path(config.hydra.sweep.dir, RESULTS_FILE).unlink(missing_ok=True)
        return config


def check_search(request: Request, samples: list[PlannedJob]) -> None:
    """Raise ValueError for a search that would see test data, or that Optuna cannot run.

    Parameters
    ----------
    request : Request
        The sweeper's config.
    samples : list of PlannedJob
        Some of the jobs that the search may try.
    """
    for job in samples:
        if job.n_folds > 1:
            raise ValueError(
                f"The Optuna sweeper needs a split with one fold; split={job.config['split']['name']} has "
                f"{job.n_folds}. One choice for all folds would see their test sequences. Use tune=true, "
                "which chooses in each fold."
            )
    sweeper = request.base.config.hydra.sweeper
    if sweeper.storage is not None:
        raise ValueError(
            "hydra.sweeper.storage is not supported: Optuna 2 cannot use the SQLAlchemy that MLflow needs. "
            "To resume a search, repeat the command. It reuses the finished trials."
        )
    if sweeper.search_space is not None:
        raise ValueError("hydra.sweeper.search_space is not supported. Use hydra.sweeper.params.")
    for key in ("n_trials", "n_jobs"):
        if sweeper[key] < 1:
            raise ValueError(f"hydra.sweeper.{key} must be at least 1; got {sweeper[key]}.")
    if not 0 <= sweeper.max_failure_rate <= 1:
        raise ValueError(
            f"hydra.sweeper.max_failure_rate must be from 0 to 1; got {sweeper.max_failure_rate}."
        )


def _direction(given: Any, config: Config) -> str:
    """The metric's own direction, which a given one must agree with."""
    if OmegaConf.is_list(given):
        raise ValueError(
            "A list in hydra.sweeper.direction is not supported: a search has one tuning.metric."
        )
    name, given = config["tuning"]["metric"], getattr(given, "name", given)
    own = "minimize" if is_lower_better(name) else "maximize"
    if given not in (None, own):
        raise ValueError(
            f"hydra.sweeper.direction={given} does not fit tuning.metric={name}. Leave it out. "
            "A plugin's loss is declared with @needs(lower_is_better=True)."
        )
    return own


@contextmanager
def _quiet_optuna() -> Iterator[None]:
    """Optuna and the sweeper would repeat what the progress lines and the closing table say."""
    import optuna

    sweeper = logging.getLogger("hydra_plugins.hydra_optuna_sweeper")
    handler, level = logging.NullHandler(), optuna.logging.get_verbosity()
    sweeper.addHandler(handler)
    optuna.logging.set_verbosity(logging.WARNING)
    try:
        yield
    finally:
        sweeper.removeHandler(handler)
        optuna.logging.set_verbosity(level)
