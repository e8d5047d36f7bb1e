"""The values that `tune=true` tries: each component's own grid, under the user's."""

from dataclasses import dataclass, field
from typing import Any

from owbench.config.choices import plain
from owbench.config.config import GRID, METHOD_KEYS, Config
from owbench.results.result import flatten
from owbench.words import suggest


@dataclass(frozen=True)
class Grid:
    """What tuning tries for one job.

    Attributes
    ----------
    values : dict
        The candidates for each dotted key, in the order of the pipeline.
    fixed : dict
        The keys of the components' grids that the user set, with their values.
    unused : dict
        The keys of the user's grid that do not fit this job, each with the reason.
    """

    values: dict[str, list[Any]] = field(default_factory=dict)
    fixed: dict[str, Any] = field(default_factory=dict)
    unused: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, config: Config) -> "Grid":
        """Gather the grid of a config. A parameter that the user set stays as set."""
        if not config.tune or config.tune == "best":
            return cls()
        given, asked = flatten(config.given), flatten(config.tuning.grid)
        if config.dim is None:
            given.pop("dim", None)
        values, fixed, unused = dict[str, list[Any]](), dict[str, Any](), dict[str, str]()
        for path, choice in config.choices(METHOD_KEYS):
            if path.endswith(".distance"):  # a reducer's own grid may name its distance
                continue
            for name, tried in getattr(choice.component.factory, "tuning_grid", {}).items():
                key = (
                    "dim"
                    if (path, name) == ("reducer", "n_components")
                    else f"{path}.{name.replace('__', '.')}"
                )
                spellings = [key, *[f"features.{name}"] * path.startswith("features.")]
                if name in choice.component.variant:
                    continue
                if found := [given[spelling] for spelling in spellings if spelling in given]:
                    fixed[key] = found[0]
                else:
                    values[key] = plain(tried)
        for key, tried in asked.items():
            top, tried = key.partition(".")[0], tried if isinstance(tried, list) else [tried]
            if top not in METHOD_KEYS:
                unused[GRID + key] = f"{top} cannot be tuned. {suggest(top, METHOD_KEYS)}"
            elif reason := _why_unused(config, asked, key, tried):
                unused[GRID + key] = reason
            elif top not in config.idle or asked.keys() & {"classifier", "reducer"}:
                values[key] = tried
                fixed.pop(key, None)
        order = sorted(values, key=lambda key: (METHOD_KEYS.index(key.partition(".")[0]), key))
        return cls({key: values[key] for key in order if values[key]}, fixed, unused)


def _why_unused(config: Config, asked: dict[str, Any], key: str, tried: list[Any]) -> str | None:
    """Say why a key does not fit the component, or any of the components that the grid tries."""
    top = key.partition(".")[0]
    names = asked[top] if key != top and isinstance(asked.get(top), list) else []
    reasons = [
        [
            why
            for value in tried
            for k, why in config.changed(start | {key: value}).unused.items()
            if k not in config.unused
        ]
        for start in [{top: name} for name in names] or [{}]
    ]
    return reasons[0][0] if all(reasons) else None
