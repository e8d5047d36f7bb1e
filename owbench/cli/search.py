"""Hydra's Optuna sweeper. Each trial is a job, and its value is a validation score from the training part."""

import copy
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.plugins import Plugins
from hydra.types import HydraContext
from omegaconf import DictConfig

from owbench.cli.console import shown
from owbench.cli.hydra_app import OPTUNA
from owbench.cli.launch import JobError
from owbench.config.compose import Combination, Composer
from owbench.config.config import METHOD_KEYS, escaped
from owbench.config.overrides import Axis, read_axis
from owbench.experiment.job import Job
from owbench.experiment.scoring import is_lower_better
from owbench.experiment.session import Outcome
from owbench.experiment.validation import is_map_comparable
from owbench.words import count

RunTrials = Callable[[list[Combination]], list[Outcome]]


@dataclass(frozen=True)
class Attempt:
    """The values that the sweeper chose for a trial, and how it ended. The sweeper reads `return_value`."""

    overrides: Sequence[str]
    outcome: Outcome

    @property
    def return_value(self) -> float:
        if self.outcome.result is None:
            raise JobError(self.outcome.reason)
        return self.outcome.result.validation[self.outcome.job.config.tuning.metric]


@dataclass
class Study:
    """One Optuna study. It takes the place of the sweeper's launcher, so trials run as any jobs do."""

    shared: Combination
    compose: Callable[[Sequence[Axis]], Combination]
    run_trials: RunTrials
    finished: list[Attempt] = field(default_factory=list)
    results_file: Path | None = None

    @property
    def metric(self) -> str:
        return str(self.shared.given["tuning"]["metric"])

    @property
    def best(self) -> Attempt | None:
        """The first of the trials with the best validation score."""
        choose = min if is_lower_better(self.metric) else max
        return choose(self.finished, key=lambda attempt: attempt.return_value, default=None)

    def launch(self, job_overrides: Sequence[Sequence[str]], initial_job_idx: int) -> list[Attempt]:
        """Run a batch of trials, as a Hydra launcher would."""
        chosen = [[read_axis(OverridesParser.create(), text) for text in texts] for texts in job_overrides]
        outcomes = self.run_trials([self.compose([*self.shared.axes, *axes]) for axes in chosen])
        for outcome in outcomes:
            if outcome.reason.startswith("Unknown tuning.metric"):  # every other trial would fail too
                raise ValueError(outcome.reason)
        attempts = [Attempt(*pair) for pair in zip(job_overrides, outcomes, strict=True)]
        self.finished += [attempt for attempt in attempts if attempt.outcome.result]
        if results := [each.outcome.result.metrics for each in self.finished if each.outcome.result]:
            is_map_comparable(results, self.metric)
        return attempts


class Searches:
    """A command's studies: one for each combination of the keys that are not part of the method."""

    def __init__(self, composer: Composer, run_trials: RunTrials) -> None:
        self._composer, self._n_trials = composer, 0
        axes = list({axis.key: axis for axis in [Axis("validate", [True]), *composer.axes]}.values())
        self._searched = [axis for axis in axes if axis.top in METHOD_KEYS and len(axis.values) > 1]
        others = [axis for axis in axes if axis not in self._searched]
        if intervals := [axis.key for axis in others if axis.is_interval]:
            raise ValueError(
                f"{intervals[0]} cannot be searched. A search chooses among: {', '.join(METHOD_KEYS)}."
            )
        if not self._searched and not composer.hydra["sweeper"].get("custom_search_space"):
            raise ValueError(
                "The Optuna sweeper has nothing to search. Add, say, 'distance.sigma=interval(0.5,4)'."
            )
        self._studies = [Study(shared, self._compose, run_trials) for shared in composer.combinations(others)]
        self._varied = {axis.key for axis in others if len(axis.values) > 1} | {"dataset.problem"}

    @property
    def succeeded(self) -> bool:
        """Whether every study ran to its end."""
        return all(study.results_file for study in self._studies)

    def samples(self) -> list[Combination]:
        """Give the jobs whose keys are checked: each searched name, with the first and the last numbers."""
        names = [axis for axis in self._searched if isinstance(axis.values[0], str)]
        ends = [[axis.split()[end] for axis in self._searched if axis not in names] for end in (0, -1)]
        samples = ([*study.shared.axes, *names, *numbers] for study in self._studies for numbers in ends)
        return [combination for axes in samples for combination in self._composer.combinations(axes)]

    def check(self, samples: Sequence[Job]) -> None:
        """Raise ValueError for a search that would see test data, or that Optuna cannot run."""
        sweeper = self._composer.hydra["sweeper"]
        for job in samples:
            if job.config.tune:
                raise ValueError("Use either tune or the Optuna sweeper: each searches on the training part.")
            if not job.config.validate:
                raise ValueError(
                    "The Optuna sweeper needs validation scores, so validate=false is not possible."
                )
            if len(job.problem.folds) > 1:
                raise ValueError(
                    f"The Optuna sweeper needs a split with one fold; split={job.config.split.name} has "
                    f"{len(job.problem.folds)}. One choice for all folds would see their test sequences. "
                    "Use tune=true, which chooses in each fold."
                )
            given, metric = (
                getattr(sweeper["direction"], "name", sweeper["direction"]),
                job.config.tuning.metric,
            )
            if given not in (None, _direction(metric)):
                raise ValueError(
                    f"hydra.sweeper.direction={given} does not fit tuning.metric={metric}. Leave it out. "
                    "A plugin's loss is declared with @needs(lower_is_better=True)."
                )
        if sweeper["storage"] is not None:
            raise ValueError(
                "hydra.sweeper.storage is not supported: Optuna 2 cannot use MLflow's SQLAlchemy. "
                "To resume a search, repeat the command. It reuses the finished trials."
            )
        if sweeper["search_space"] is not None:
            raise ValueError("hydra.sweeper.search_space is not supported. Use hydra.sweeper.params.")
        if min(sweeper["n_trials"], sweeper["n_jobs"]) < 1 or not 0 <= sweeper["max_failure_rate"] <= 1:
            raise ValueError(
                "The sweeper needs n_trials and n_jobs of at least 1, and max_failure_rate from 0 to 1."
            )

    def run(self, context: HydraContext, master: DictConfig) -> None:
        """Run each study. One stops early where more trials fail than ``max_failure_rate`` allows."""
        import optuna

        # They would repeat what the progress lines and the closing table say.
        optuna.logging.set_verbosity(logging.WARNING)
        logging.getLogger(OPTUNA).addHandler(logging.NullHandler())
        for number, study in enumerate(self._studies):
            config = copy.deepcopy(master)
            folder = Path(config.hydra.sweep.dir, f"search-{number}" if len(self._studies) > 1 else "")
            folder.mkdir(parents=True, exist_ok=True)
            config.hydra.sweep.dir, node = escaped(str(folder)), config.hydra.sweeper
            node._target_, node.params = f"{OPTUNA}.optuna_sweeper.OptunaSweeper", None
            node.direction = _direction(study.metric)
            if node.sampler.get("seed", 0) is None:  # so that the same command reuses its trials
                node.sampler.seed = study.shared.given.get("seed", 0)
            sweeper: Any = Plugins.instance().instantiate_sweeper(
                hydra_context=context, task_function=print, config=config
            )
            sweeper.sweeper.launcher = study
            try:
                sweeper.sweep(
                    [f"{a.prefix}{a.key}={a.function}" if a.function else a.argument for a in self._searched]
                )
                study.results_file = folder / "optimization_results.yaml"
            except JobError:
                pass  # the closing table gives each failure's cause
            except ValueError as error:
                if "No trials are completed" not in str(error):
                    raise

    def winners(self) -> list[Outcome]:
        """Give the best trial of each study."""
        return [study.best.outcome for study in self._studies if study.best]

    def summaries(self) -> list[str]:
        """Say which values won in each study."""
        return list(map(self._summary, self._studies))

    def _summary(self, study: Study) -> str:
        if study.best is None:
            return "No trial of the search finished."
        own = " ".join(axis.argument for axis in study.shared.axes if axis.key in self._varied)
        return (
            f"Best of {count(len(study.finished), 'trial')} by validation {study.metric} "
            f"({study.best.return_value:.4f}){f', for {own}' if own else ''}: "
            f"{' '.join(study.best.overrides)}\n  "
            + (f"Saved in {shown(study.results_file)}" if study.results_file else "The search stopped early.")
        )

    def _compose(self, axes: Sequence[Axis]) -> Combination:
        self._n_trials += 1
        return self._composer.combinations(axes, start=self._n_trials - 1)[0]


def _direction(metric: str) -> str:
    return "minimize" if is_lower_better(metric) else "maximize"
