"""Searches: ways to choose a run's settings. `tune=NAME` picks one; `tune=true` is the first."""

from collections.abc import Callable
from itertools import groupby, product

from owbench.experiment.config.options import flatten
from owbench.experiment.search.best import best
from owbench.experiment.search.grid import Grid
from owbench.experiment.search.validation import Changes, Validation

Search = Callable[[Validation], Changes]


def stagewise(validation: Validation) -> Changes:
    """Each component's whole grid in turn, along the pipeline, keeping the choices made so far."""
    grid, chosen = validation.config["tuning"]["grid"], Changes()
    for _, keys in groupby(grid, key=lambda key: key.partition(".")[0]):
        chosen = _best_of(validation, {key: grid[key] for key in keys}, chosen)
    return chosen


def exhaustive(validation: Validation) -> Changes:
    """Every combination of all the grids."""
    grid = validation.config["tuning"]["grid"]
    return _best_of(validation, grid, {}) if grid else {}


def _best_of(validation: Validation, grid: Grid, chosen: Changes) -> Changes:
    current = flatten(validation.config)
    # The present values come first, so that they win a tie.
    axes = [sorted(values, key=lambda value: value != current.get(key)) for key, values in grid.items()]
    candidates = [chosen | dict(zip(grid, values, strict=True)) for values in product(*axes)]
    return validation.best(validation.score(candidates)).changes


SEARCHES: dict[str, Search] = {"stagewise": stagewise, "exhaustive": exhaustive, "best": best}


def search_for(tune: bool | str) -> Search:
    return stagewise if tune is True else SEARCHES[str(tune)]
