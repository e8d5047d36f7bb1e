"""`run` and `sweep`: the command's jobs, from Python."""

import inspect
import warnings
from collections.abc import Iterable, Mapping
from contextlib import closing
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from owbench.config.choices import Choice
from owbench.config.compose import Composer
from owbench.config.config import GRID
from owbench.config.overrides import TEXT_KEYS, Axis
from owbench.config.sources import search_path
from owbench.datasets import Dataset
from owbench.discovery import discover
from owbench.experiment.job import Job
from owbench.experiment.origin import describe_origin
from owbench.experiment.plan import distinct, plan
from owbench.experiment.session import Session
from owbench.progress import progress
from owbench.registry import Component, parameters_of
from owbench.results.frame import runs_frame
from owbench.results.result import Result, flatten

if TYPE_CHECKING:
    import pandas as pd


def run(settings: Mapping[str, Any] | None = None, data: Dataset | None = None) -> Result:
    """Run one job, as the command ``owbench`` does.

    The run is saved under ``output_dir`` and logged to MLflow. If it is already there, it is not computed
    again. An error of the job is raised.

    Parameters
    ----------
    settings : mapping, optional
        The command line's keys with their values, such as ``{"reducer": "pca", "distance.sigma": 2}``.
        A component may also be given as an object, such as ``{"split": GroupKFold(3)}``.
    data : Dataset, optional
        Data in memory, in place of the key ``dataset``.

    Returns
    -------
    Result
        The run's record. Its files are in ``result.folder``.

    Examples
    --------
    >>> run({"reducer": "pca", "dim": 4}).metrics["accuracy"]  # doctest: +SKIP
    """
    axes = [_axis(key, [value]) for key, value in _dotted(settings or {}).items()]
    with closing(Session(describe_origin(), _warn)) as session:
        job, *others = _plan(session, axes, data, is_sweep=None)
        if others:
            raise ValueError(f"These settings stand for {len(others) + 1} jobs. Use sweep.")
        session.log(outcome := session.execute(job, raises=True))
    if outcome.result is None:  # it failed while it was planned
        raise RuntimeError(outcome.reason)
    for text in outcome.result.warnings:
        _warn(text)
    return outcome.result


def sweep(settings: Mapping[str, Any] | None = None, data: Dataset | None = None) -> "pd.DataFrame":
    """Run every combination of some values, as the command ``owbench -m`` does.

    Finished runs are reused. A job that fails or is skipped gives a warning and no row, and stops no others.

    Parameters
    ----------
    settings : mapping, optional
        The keys of `run`. A list, tuple, range or array holds the values to sweep over, so a value that is
        itself a list is written ``[[1, 2]]``. A list under ``tuning.grid`` is one grid.
    data : Dataset, optional
        Data in memory, in place of the key ``dataset``.

    Returns
    -------
    pandas.DataFrame
        A row for each of these runs, with the columns of `owbench.report.read_runs`.

    Examples
    --------
    >>> table = sweep({"reducer": ["pca", "owda"], "dim": [2, 5]})  # doctest: +SKIP
    >>> table.pivot_table("accuracy", index="dim", columns="reducer")  # doctest: +SKIP
    """
    axes = []
    for key, value in _dotted(settings or {}).items():
        is_one = isinstance(value, str | Mapping) or hasattr(value, "fit")  # an ensemble is iterable too
        is_swept = isinstance(value, Iterable) and not is_one
        axes.append(_axis(key, list(value) if is_swept and not key.startswith(GRID) else [value]))
    results: dict[Any, Result] = {}
    with closing(Session(describe_origin(), _warn)) as session:
        jobs = _plan(session, axes, data, is_sweep=True)
        with progress(len(jobs), "Sweep", "jobs") as advance:
            for job in jobs:
                session.log(outcome := session.execute(job).summary())
                if outcome.result:
                    results[outcome.folder] = outcome.result
                for text in outcome.result.warnings if outcome.result else [outcome.describe()]:
                    _warn(text)
                advance(1)
    return runs_frame(list(results.values()))


def _plan(session: Session, axes: list[Axis], data: Dataset | None, is_sweep: bool | None) -> list[Job]:
    if data is not None and not isinstance(data, Dataset):
        raise ValueError(
            f"data must be an owbench.datasets.Dataset, such as Dataset(X, y); got {type(data)}."
        )
    if data is not None and any(axis.top == "dataset" for axis in axes):
        raise ValueError("Give either data or the dataset keys, and not both.")
    for broken in discover():
        _warn(broken)
    with search_path() as loader:
        composer = Composer(loader, axes, is_sweep)
        chosen = composer.hydra["runtime"]["choices"]
        has_hydra_keys = any(axis.top == "hydra" and axis.key != "hydra.searchpath" for axis in axes)
        if has_hydra_keys or {chosen["hydra/launcher"], chosen["hydra/sweeper"]} != {"basic"}:
            raise ValueError("Hydra's launchers, sweepers and job folders need the command: owbench -m ...")
        combinations = composer.combinations()
    # A copy has no remembered digest, which arrays that were changed in place would have outdated.
    data = None if data is None else replace(data)
    in_memory = None if data is None else Choice(Component("dataset", "memory", lambda: data, {}, "", ""), {})
    jobs = distinct(plan(combinations, composer, session.workspace, in_memory))
    for text in dict.fromkeys(text for job in jobs for text in job.problem.warnings):
        _warn(text)
    for job in jobs:
        session.open(job)
    return jobs


def _dotted(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Spell out a nested `tuning`, whose lists are grids. Any other mapping is one value."""
    nested = {"tuning": dict(settings["tuning"])} if isinstance(settings.get("tuning"), Mapping) else {}
    return {key: value for key, value in settings.items() if key not in nested} | flatten(nested)


def _axis(marked_key: str, values: list[Any]) -> Axis:
    key = marked_key.lstrip("+~")
    if not values:
        raise ValueError(f"{key} has no values.")
    plain = [str(value) if key in TEXT_KEYS and value is not None else _plain(value) for value in values]
    return Axis(key, plain, marked_key.removesuffix(key))


def _plain(value: Any) -> Any:
    """Write a value as a config holds it. An object becomes its class's path with its arguments."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, list | tuple | range):
        return list(map(_plain, value))
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, str | int | float | None):
        return value
    if inspect.isclass(value) or inspect.isfunction(value):
        return f"{value.__module__}.{value.__qualname__}"
    # scikit-learn's repeated splitters keep some of their arguments in cvargs.
    held = {**getattr(value, "cvargs", {}), **getattr(value, "__dict__", {})}
    defaults = parameters_of(type(value))
    if missing := defaults.keys() - held.keys():
        raise ValueError(f"Cannot record {value!r}: it has no attribute {min(missing)}. Register its class.")
    given = {key: _plain(held[key]) for key, default in defaults.items() if repr(held[key]) != repr(default)}
    return {"_target_": _plain(type(value)), **given}


def _warn(text: object) -> None:
    warnings.warn(str(text), stacklevel=3)
