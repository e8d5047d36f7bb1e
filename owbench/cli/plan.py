"""Before anything runs: check every job, say what data it has, and merge the jobs that are one run."""

import json
from collections.abc import Callable
from dataclasses import dataclass

from owbench import registry
from owbench.cli.compose import Request
from owbench.cli.console import say, warn
from owbench.cli.keys import check_keys, interpolated
from owbench.datasets.dataset import Recipe
from owbench.experiment.config.naming import describe_method
from owbench.experiment.config.options import Config, parameters, step_names
from owbench.experiment.config.settings import GRID, complete
from owbench.experiment.execution.job import Job
from owbench.experiment.execution.runner import Runner, describe_error
from owbench.experiment.search.grid import resolve_grid
from owbench.experiment.storage.result import Method
from owbench.words import count, listed

FEW_GROUPS = 5


@dataclass(frozen=True)
class Planned:
    """A job without its data, which a sweep over many data sets could not keep in memory."""

    config: Config
    dataset: str
    method: Method
    identity: str | None = None  # None if preparing it failed
    is_done: bool = False


def resolve(given: Config, recipe: Recipe | None = None) -> tuple[Config, dict[str, str]]:
    """A job's whole config, checked, and the given keys that it has no use for, with the reasons."""
    config, unused = complete(given, recipe)
    config = interpolated(config)
    check_keys(config)
    if config["tune"] and recipe is not None:
        config["tuning"]["grid"], unfit = resolve_grid(config, given, recipe)
        unused |= unfit
    return config, unused


def plan(request: Request, runner: Runner) -> list[Planned]:
    """The distinct jobs, by data set. A wrong name or key raises, as does a mistake that spoils every job."""
    _check_tuning(request)
    by_data: dict[str, list[tuple[Config, Config]]] = {}
    for given in request.jobs:
        config = resolve(given)[0]
        by_data.setdefault(json.dumps(config["dataset"]), []).append((given, config))

    planned: dict[str, Planned] = {}
    unused, mistakes, said = [], [], set[str]()
    for given, config in (pair for pairs in by_data.values() for pair in pairs):
        try:
            recipe = runner.data(config).recipe
        except (Exception, SystemExit):
            recipe = ()  # `prepare` raises it again
        config, lacking = resolve(given, recipe)
        unused.append(lacking)
        try:
            job = runner.prepare(config)
        except (Exception, SystemExit) as error:
            mistakes += [error] if isinstance(error, ValueError | OSError) else []
            name = config["dataset"].get("path") or config["dataset"]["name"]
            planned[json.dumps(config)] = Planned(config, str(name), describe_method(config, recipe))
            continue
        _announce(job, said)
        wishes = json.dumps([job.identity, config["name"], config["save_model"]])
        planned.setdefault(
            wishes, Planned(config, job.data.name, job.method, job.identity, runner.is_done(job))
        )

    check_unused(unused, request.typed_keys)
    if len(mistakes) == len(request.jobs):
        raise ValueError("\n".join(dict.fromkeys(map(describe_error, mistakes))))
    return list(planned.values())


def _check_tuning(request: Request) -> None:
    """Refuse typed keys that the way of tuning would silently ignore."""
    resolve(request.jobs[0])  # a misspelt key is the better message
    searches = {str(job["tune"]) for job in request.jobs}
    for key in request.typed_keys:
        if searches == {"False"} and key.startswith("tuning."):
            raise ValueError("The tuning keys have no effect without tune=true.")
        if searches == {"best"} and key.startswith(("reducer", "distance", "encoder", "classifier", GRID)):
            raise ValueError(
                f"experiment=best picks the method itself: drop {key}, or tune yours with tune=true."
            )


def check_unused(unused: list[dict[str, str]], typed_keys: list[str]) -> None:
    """In a sweep a key goes to the components that have it, so it is a mistake only if no job has it.

    A preset's key may have lost its component to the command line; it only has to exist somewhere.
    """
    for key, reason in unused[0].items():
        if all(key in others for others in unused):
            kind, name = key.partition(".")[0], key.rpartition(".")[2]
            is_typed = any(f"{typed}.".startswith(f"{key}.") for typed in typed_keys)
            if key == "dataset.path" and is_typed:
                raise ValueError("dataset.path belongs to dataset=file: add that, to read your own data.")
            if is_typed or not any(name in parameters(other) for other in registry.components(kind)):
                raise ValueError(f"Unknown key {key!r}. {reason}")


def _announce(job: Job, said: set[str]) -> None:
    data, split = job.data, job.config["split"]["name"]
    is_standardised = "standardise" in step_names(job.config["features"])
    lines: list[tuple[Callable[[str], None], str]] = [(say, data.describe())]
    if data.is_test is None or split not in ("auto", "given"):
        lines.append((say, f"  {_describe_split(job)}"))
    lines += [(warn, text) for text in data.warnings if not (is_standardised and "=standardise" in text)]
    if job.split_digest + data.digest not in said:
        said.add(job.split_digest + data.digest)
        if twins := {test: train for fold in job.folds for train, test in data.twins(*fold)}:
            names = range(len(data.X)) if data.ids is None else data.ids
            pairs = listed((f"{names[test]} = {names[train]}" for test, train in twins.items()), 3)
            text = f"{count(len(twins), 'test sequence')} of {data.name} also found in training ({pairs})."
            lines.append((warn, f"{text} Such duplicates flatter the scores."))
    for tell, text in lines:
        if data.digest + text not in said:
            said.add(data.digest + text)
            tell(text)


def _describe_split(job: Job) -> str:
    name, groups = job.config["split"]["name"], job.data.groups
    if name == "auto":
        name = "holdout" if groups is None else "by_group"
    train, test = job.folds[0]
    sizes = f"{len(train):,} train, {len(test):,} test"
    if len(job.folds) > 1:
        sizes = f"{len(job.folds)} folds; the first has {sizes}"
    if groups is not None and set(groups[train]) & set(groups[test]):
        sizes += "; groups lie on both sides"
    elif groups is not None and len(job.folds) == 1:
        tested = sorted(set(groups[test]))
        sizes += f" (groups {listed(tested)})"
        if len(tested) < FEW_GROUPS <= len(set(groups)):
            sizes += "; so few give wide intervals, and split=group_kfold tests on all"
    return f"split={name}: {sizes}"
