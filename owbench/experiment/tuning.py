"""The searches, which choose a run's settings. `tune=NAME` picks one, and `tune=true` is stagewise."""

from itertools import groupby, product

from owbench.config.config import Changes
from owbench.experiment.best import best
from owbench.experiment.grid import Grid
from owbench.experiment.validation import Validation
from owbench.results.result import flatten


def search(validation: Validation, grid: Grid) -> Changes:
    """Choose settings by the search that the config names.

    The stagewise search tries each component's whole grid in turn, and keeps the choices made so far. The
    exhaustive search tries every combination of all the grids.
    """
    tune, chosen = validation.config.tune, Changes()
    if tune == "best":
        return best(validation)
    present = {key.removesuffix(".name"): v for key, v in flatten(validation.config.as_dict()).items()}
    for _, stage in groupby(grid.values, key=lambda key: tune == "exhaustive" or key.partition(".")[0]):
        # The present values come first, so that they win a tie.
        axes = {key: sorted(grid.values[key], key=lambda value: value != present.get(key)) for key in stage}
        candidates = [chosen | dict(zip(axes, values, strict=True)) for values in product(*axes.values())]
        chosen = validation.best(validation.score(candidates)).changes
    return chosen
