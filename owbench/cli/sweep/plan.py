"""Checks every job before any of them runs, and merges the combinations that are the same run."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field

from owbench import registry
from owbench.cli.config.compose import SETTINGS, Combination
from owbench.cli.config.request import Request
from owbench.cli.console import warn
from owbench.cli.sweep.notes import DataNotes
from owbench.cli.sweep.runner import SweepRunner
from owbench.datasets.dataset import Recipe
from owbench.experiment.config.naming import describe_method
from owbench.experiment.config.options import Config, parameters
from owbench.experiment.config.schema import check_settings
from owbench.experiment.config.settings import GRID, complete, effective
from owbench.experiment.execution.runner import describe_error
from owbench.experiment.search.grid import resolve_grid
from owbench.progress import progress
from owbench.results.result import Method
from owbench.words import listed

# Jobs with one identity stay separate if they differ in a key such as `name` or `save_model`.
SEPARATE_KEYS = [key for key in SETTINGS if key not in ("dim", "tune", "tuning")]


@dataclass(frozen=True)
class PlannedJob:
    """A job without its data, which a sweep over many data sets could not keep in memory.

    Attributes
    ----------
    config : dict
        Its whole config.
    dataset : str
        The name of its data set.
    method : Method
        Its components and settings.
    identity : str or None
        Its run's identity, or None if it could not be prepared.
    is_done : bool
        Whether executing it would only reuse an earlier run.
    n_folds : int
        The number of its split's folds.
    mistake : str or None
        The message, if a wrong value or a missing file kept it from being prepared.
    combinations : list of Combination
        The combinations of the sweep that are this run.
    """

    config: Config
    dataset: str
    method: Method
    identity: str | None = None
    is_done: bool = False
    n_folds: int = 0
    mistake: str | None = None
    combinations: list[Combination] = field(default_factory=list)


class Planner:
    """Plans a command's jobs, and describes each data set once.

    Parameters
    ----------
    request : Request
        What the command asks for.
    runner : SweepRunner
        Reads the data, and knows which runs are finished.
    """

    def __init__(self, request: Request, runner: SweepRunner) -> None:
        self._request, self._runner, self._notes = request, runner, DataNotes()

    def plan(self, combinations: Sequence[Combination], check: bool = True) -> list[PlannedJob]:
        """Give the distinct jobs, ordered by data set.

        Parameters
        ----------
        combinations : sequence of Combination
            The jobs as they were given.
        check : bool, default=True
            Whether to raise ValueError for a key that no job uses, or for mistakes that spoil every job.

        Returns
        -------
        list of PlannedJob
            The jobs to execute.
        """
        by_data: dict[str, list[tuple[Combination, Config]]] = {}
        for combination in combinations:
            config = resolve(combination.given)[0]
            by_data.setdefault(repr(config["dataset"]), []).append((combination, config))
        if check:
            check_tuning_keys(combinations, self._request.typed_keys)

        jobs: dict[str, PlannedJob] = {}
        unused = []
        with progress(len(combinations), "Planning", "jobs") as advance:
            for combination, config in (pair for pairs in by_data.values() for pair in pairs):
                job, lacking = self._prepared(combination, config)
                key = [job.identity or job.config, *(job.config[key] for key in SEPARATE_KEYS)]
                jobs.setdefault(json.dumps(key, default=str), job).combinations.append(combination)
                unused.append(lacking)
                advance(1)
        if check:
            check_unused(unused, self._request.typed_keys)
            if all(job.mistake for job in jobs.values()):
                raise ValueError("\n".join(dict.fromkeys(str(job.mistake) for job in jobs.values())))
            if idle := idle_keys([job.config for job in jobs.values()], self._request.typed_keys):
                warn(
                    f"No job uses {listed(idle)}. A distance or an encoder counts only with a classifier "
                    "that takes one, and dim only with a reducer that has a size."
                )
        return list(jobs.values())

    def _prepared(self, combination: Combination, config: Config) -> tuple[PlannedJob, dict[str, str]]:
        """The only place that refers to the data, which is therefore freed before the next set is read."""
        self._runner.switch_to(config)
        try:
            data = self._runner.data(config)
            recipe, name = data.recipe, data.name
        except (Exception, SystemExit):  # `prepare` raises it again
            node = config["dataset"]
            recipe, name = (), str(node.get("problem") or node.get("path") or node["name"])
        config, unused = resolve(combination.given, recipe)
        try:
            job = self._runner.prepare(config)
        except (Exception, SystemExit) as error:
            mistake = describe_error(error) if isinstance(error, ValueError | OSError) else None
            return PlannedJob(config, name, describe_method(config, recipe), mistake=mistake), unused
        self._notes.print_for(job)
        is_done = self._runner.is_done(job)
        return PlannedJob(config, name, job.method, job.identity, is_done, len(job.folds)), unused


def resolve(given: Config, recipe: Recipe | None = None) -> tuple[Config, dict[str, str]]:
    """Fill in a job's defaults and check its settings.

    Parameters
    ----------
    given : dict
        The settings that were given.
    recipe : Recipe, optional
        The data set's own feature steps, once the data is read.

    Returns
    -------
    config : dict
        The whole config.
    unused : dict
        The given keys that this job does not use, each with the reason.
    """
    config, unused = complete(given, recipe)
    check_settings(config)
    if config["tune"] and recipe is not None:
        config["tuning"]["grid"], unfit = resolve_grid(config, given, recipe)
        unused |= unfit
    return config, unused


def check_tuning_keys(combinations: Sequence[Combination], typed_keys: list[str]) -> None:
    """Raise ValueError for a typed key that the way of tuning would ignore."""
    searches = {str(combination.given["tune"]) for combination in combinations}
    validates = any(combination.given["validate"] for combination in combinations)
    for key in typed_keys:
        if searches == {"False"} and key.startswith(GRID.rstrip(".") if validates else "tuning."):
            raise ValueError(f"{key} has no effect without tune=true.")
        if searches == {"best"} and key.startswith(("reducer", "distance", "encoder", "classifier", GRID)):
            raise ValueError(
                f"experiment=best picks the method itself: drop {key}, or tune yours with tune=true."
            )


def check_unused(unused: list[dict[str, str]], typed_keys: list[str]) -> None:
    """Raise ValueError for a key that no job uses.

    In a sweep a key goes to the components that have it. A preset's key may have lost its component to
    the command line, so it only has to belong to some component.

    Parameters
    ----------
    unused : list of dict
        For each job, the keys that it does not use, with the reasons.
    typed_keys : list of str
        The keys on the command line.
    """
    for key, reason in unused[0].items():
        if all(key in others for others in unused):
            kind, name = key.partition(".")[0], key.rpartition(".")[2]
            is_typed = any(f"{typed}.".startswith(f"{key}.") for typed in typed_keys)
            if key == "dataset.path" and is_typed:
                raise ValueError(
                    "dataset.path is an option of dataset=file. Add dataset=file to read your own data."
                )
            if is_typed or not any(name in parameters(other) for other in registry.components(kind)):
                raise ValueError(f"Unknown key {key!r}. {reason}")


def idle_keys(configs: Sequence[Config], typed_keys: list[str]) -> list[str]:
    """Return the typed keys for a distance, an encoder or a `dim` that plays no part in any job."""
    used = set[str]()
    for config in configs:
        tuned = config["tuning"]["grid"].keys() if config["tune"] else set()
        if config["tune"] == "best" or tuned & {"reducer", "classifier"}:
            return []  # The search may choose components that use them.
        used |= {key for key, value in effective(config).items() if value is not None}
    idle = {"dim", "distance", "encoder"} - used
    return [key for key in typed_keys if key.removeprefix(GRID).partition(".")[0] in idle]


def check_keys(request: Request) -> None:
    """Raise ValueError for a wrong key or setting that can be found without reading the data."""
    check_unused([resolve(job.given)[1] for job in request.samples()], request.typed_keys)
