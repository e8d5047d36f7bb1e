"""From the combinations of a sweep to its jobs, with every key checked before any job runs."""

import warnings
from collections.abc import Sequence

from owbench import registry
from owbench.config.choices import Choice, parameters
from owbench.config.compose import Combination, Composer
from owbench.config.config import GRID, Config
from owbench.config.settings import SETTINGS
from owbench.experiment.fault import Fault
from owbench.experiment.identity import digest
from owbench.experiment.job import Job
from owbench.experiment.problem import Problem
from owbench.experiment.workspace import Workspace
from owbench.progress import progress
from owbench.words import listed

# Jobs with one identity stay separate if they differ in a key such as `name` or `save_model`.
SEPARATE_KEYS = [key for key in SETTINGS if key not in ("dim", "tune", "tuning")]


def plan(
    combinations: Sequence[Combination],
    composer: Composer,
    workspace: Workspace,
    dataset: Choice | None = None,
) -> list[Job]:
    """Give the job of each combination. Raise ValueError for a key that no job uses, or if none can run."""
    configs = [Config.resolve(combination.given, dataset) for combination in combinations]
    composer.check_own_keys(combinations)
    _check_tuning_keys(configs, composer.typed_keys)
    jobs = make_jobs(configs, workspace)
    check_unused([job.config.unused | job.grid.unused for job in jobs], composer.typed_keys)
    if all(job.fault and job.fault.is_mistake for job in jobs):
        raise ValueError("\n".join(dict.fromkeys(job.fault.cause for job in jobs if job.fault)))
    if idle := _idle_keys(jobs, composer.typed_keys):
        warnings.warn(
            f"No job uses {listed(idle)}. A distance or an encoder counts only with a classifier "
            "that takes one, and dim only with a reducer that has a size.",
            stacklevel=2,
        )
    return jobs


def make_jobs(configs: Sequence[Config], workspace: Workspace) -> list[Job]:
    """Give the job of each config. Each data set is read once, and each of its splits is drawn once."""
    by_data: dict[str, list[int]] = {}
    for number, config in enumerate(configs):
        by_data.setdefault(workspace.data_key(config), []).append(number)
    jobs = {}
    with progress(len(configs), "Planning", "jobs") as advance:
        for numbers in by_data.values():
            problems: dict[str, Problem] = {}
            unread = _unread(configs[numbers[0]], workspace)
            for number in numbers:
                config = configs[number]
                if (key := digest(config.split.node, config.seed)) not in problems:
                    problems[key] = unread or _problem(config, workspace)
                problem = problems[key]
                config = config if unread else config.for_data(problem.recipe, problem.is_training_uneven)
                jobs[number] = Job.of(config, problem, workspace.code)
                advance(1)
    return [jobs[number] for number in range(len(configs))]


def distinct(jobs: Sequence[Job]) -> list[Job]:
    """Leave out the jobs that are the same run as an earlier one, and order the rest by data set."""
    by_data: dict[str, dict[str, Job]] = {}
    seen = set()
    for job in jobs:
        if (key := same_run(job)) not in seen:
            seen.add(key)
            by_data.setdefault(repr(job.config.dataset.node), {})[key] = job
    return [job for group in by_data.values() for job in group.values()]


def same_run(job: Job) -> str:
    """Give a key that is equal for the jobs that need to be executed only once."""
    return repr([job.identity, *(getattr(job.config, key) for key in SEPARATE_KEYS)])


def check_unused(unused: list[dict[str, str]], typed_keys: list[str]) -> None:
    """Raise ValueError for a key that is in every job's `unused`.

    A preset's key may have lost its component to the command line, so any component may have it.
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


def _unread(config: Config, workspace: Workspace) -> Problem | None:
    """Read a data set, and give a problem that holds the fault if that fails."""
    try:
        workspace.data(config)
    except (Exception, SystemExit) as error:
        node = config.dataset.node
        return Problem(str(node.get("problem") or node.get("path") or node["name"]), fault=Fault.of(error))
    return None


def _problem(config: Config, workspace: Workspace) -> Problem:
    data = workspace.data(config)
    try:
        return Problem.of(config, data)
    except (Exception, SystemExit) as error:
        return Problem(data.name, recipe=data.recipe, fault=Fault.of(error))


def _check_tuning_keys(configs: Sequence[Config], typed_keys: list[str]) -> None:
    """Raise ValueError for a typed key that the way of tuning would ignore."""
    searches, validates = {config.tune for config in configs}, any(config.validate for config in configs)
    for key in typed_keys:
        if searches == {False} and key.startswith(GRID.rstrip(".") if validates else "tuning."):
            raise ValueError(f"{key} has no effect without tune=true.")
        if searches == {"best"} and key.startswith(("reducer", "distance", "encoder", "classifier", GRID)):
            raise ValueError(
                f"experiment=best picks the method itself: drop {key}, or tune yours with tune=true."
            )


def _idle_keys(jobs: Sequence[Job], typed_keys: list[str]) -> list[str]:
    """Give the typed keys for a distance, an encoder or a `dim` that plays no part in any job."""
    if any(job.config.tune == "best" or job.grid.values.keys() & {"reducer", "classifier"} for job in jobs):
        return []  # The search may choose components that use them.
    idle = {"dim", "distance", "encoder"}.intersection(*(job.config.idle for job in jobs))
    return [key for key in typed_keys if key.removeprefix(GRID).partition(".")[0] in idle]
