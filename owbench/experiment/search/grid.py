"""The values that `tune=true` tries: each component's own grid, under the user's."""

from typing import Any

from owbench.datasets.dataset import Recipe
from owbench.experiment.config.options import Config, flatten, plain
from owbench.experiment.config.settings import GRID, changed, effective, nodes
from owbench.words import suggest

Grid = dict[str, list[Any]]

TUNABLE = ("features", "reducer", "dim", "encoder", "distance", "classifier")  # in the pipeline's order


def resolve_grid(config: Config, given: Config, recipe: Recipe) -> tuple[Grid, dict[str, str]]:
    """The grid for a whole config, and the user's grid keys that don't fit it, with the reasons.

    A parameter that the user set in `given` stays as set.
    """
    fixed, in_play = flatten(given), effective(config)
    grid: Grid = {}
    for path, component, _ in nodes(in_play):
        kind, _, inner = path.partition(".")
        if kind in TUNABLE and not inner.endswith("distance"):  # a reducer's own grid may name its distance
            for key, values in getattr(component.factory, "tuning_grid", {}).items():
                key = (
                    "dim"
                    if (kind, key) == ("reducer", "n_components")
                    else f"{path}.{key.replace('__', '.')}"
                )
                is_fixed = key in fixed and (key != "dim" or fixed[key] is not None)
                name = key.rpartition(".")[2]
                if not (is_fixed or name in component.variant or (inner and f"{kind}.{name}" in fixed)):
                    grid[key] = plain(values)
    unused = {}
    asked = flatten(config["tuning"]["grid"])
    for key, values in asked.items():
        kind = key.partition(".")[0]
        values = values if isinstance(values, list) else [values]
        if kind not in TUNABLE:
            unused[GRID + key] = f"{kind} cannot be tuned. {suggest(kind, TUNABLE)}"
        elif reasons := [
            why for value in values for why in changed(config, {key: value}, recipe)[1].values()
        ]:
            unused[GRID + key] = reasons[0]
        elif in_play[kind] is not None or "classifier" in asked or "reducer" in asked:
            grid[key] = values
    order = sorted(grid, key=lambda key: (TUNABLE.index(key.partition(".")[0]), key))
    return {key: grid[key] for key in order if grid[key]}, unused
