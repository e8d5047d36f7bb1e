"""Completes the settings that a user gives into a run's whole config, and finds the part that is used."""

import copy
from collections.abc import Iterator
from typing import Any

from owbench.datasets.dataset import Recipe
from owbench.discovery import find
from owbench.experiment.config.options import (
    Config,
    Node,
    as_node,
    fill,
    flatten,
    holds_distance,
    parameters,
    step_key,
    step_names,
    steps,
)
from owbench.registry import Component
from owbench.words import suggest

KINDS = ("dataset", "features", "reducer", "distance", "encoder", "classifier", "split", "metric")
DEFAULT_DIM = 5
CHAINS = ("features", "metric")
GRID = "tuning.grid."


def put(config: Config, key: str, value: Any) -> None:
    """Set a dotted key. Naming a component keeps the parameters that were already given for it."""
    if key.startswith(GRID):
        config["tuning"]["grid"] = flatten(config["tuning"]["grid"]) | {key.removeprefix(GRID): value}
        return
    *parents, last = key.split(".")
    node = config
    for parent in parents:
        node[parent] = node = as_node(node.get(parent))
    if isinstance(node.get(last), dict):
        value = node[last] | as_node("none" if value is None and key in KINDS else value)
    node[last] = value


def complete(given: Config, recipe: Recipe | None = None) -> tuple[Config, dict[str, str]]:
    """Fill in all the defaults of a config's components.

    Parameters
    ----------
    given : dict
        The settings that were given.
    recipe : Recipe, optional
        The data set's own feature steps. Without it, ``features=auto`` stays as it is.

    Returns
    -------
    config : dict
        The whole config.
    unused : dict
        The given keys that its components do not have, each with the reason.
    """
    config, unused = copy.deepcopy(given), dict[str, str]()
    for kind in KINDS:
        node = as_node(config[kind])
        if kind in CHAINS:
            config[kind] = _fill_chain(kind, node, recipe if kind == "features" else None, unused)
        else:
            config[kind] = fill(kind, node, kind, unused)
    return config, unused


def changed(config: Config, changes: dict[str, Any], recipe: Recipe) -> tuple[Config, dict[str, str]]:
    """Change a whole config. A component that replaces another starts from its own defaults.

    Parameters
    ----------
    config : dict
        A whole config.
    changes : dict
        Dotted keys with their new values.
    recipe : Recipe
        The data set's own feature steps.

    Returns
    -------
    config : dict
        The whole config.
    unused : dict
        The given keys that its components do not have, each with the reason.
    """
    config = copy.deepcopy(config)
    for key in sorted(changes, key=lambda key: key.count(".")):
        if key in KINDS and config[key]["name"] != changes[key]:
            config[key] = {}
        elif key == "reducer.distance" and isinstance(config["reducer"].get("distance"), dict):
            config["reducer"]["distance"] = {}
        put(config, key, changes[key])
    return complete(config, recipe)


def effective(config: Config) -> Config:
    """Give a config with None for whatever the run does not use, and with the default `dim` filled in."""
    classifier = find("classifier", config["classifier"]["name"])
    not_used = [kind for kind in ("distance", "encoder") if kind != classifier.uses]
    if "n_components" not in find("reducer", config["reducer"]["name"]).defaults:
        not_used.append("dim")
    if not config["tune"] and not config["validate"]:
        not_used.append("tuning")
    return config | {"dim": config["dim"] or DEFAULT_DIM} | dict.fromkeys(not_used)


def nodes(config: Config) -> Iterator[tuple[str, Component, Node]]:
    """Yield the dotted key, the component and the node of each component in a config."""
    for kind in KINDS:
        if config.get(kind) is None:
            continue
        for node in steps(config[kind]) if kind in CHAINS else [config[kind]]:
            path = f"{kind}.{step_key(node['name'])}" if kind in CHAINS else kind
            component = find(kind, node["name"])
            yield path, component, node
            if holds_distance(component):
                yield f"{path}.distance", find("distance", node["distance"]["name"]), node["distance"]


def _fill_chain(kind: str, given: Node, recipe: Recipe | None, unused: dict[str, str]) -> Node:
    if kind == "features" and recipe is None and "auto" in step_names(given):
        for name in set(step_names(given)) - {"auto"}:
            find(kind, name)
        return given
    chosen: list[tuple[str, Node]] = []
    for name in step_names(given):
        chosen += recipe if name == "auto" and recipe is not None else [(name, {})]
    chosen = [(name, preset) for name, preset in chosen if name != "none"]
    chain: Node = {"name": "+".join(name for name, _ in chosen) or "none"}
    known = {"name"}
    for name, preset in chosen:
        key, own = step_key(name), parameters(find(kind, name))
        # A parameter may be given without its step's name; it then goes to each step that has it.
        shared = {parameter: given[parameter] for parameter in own if parameter in given and parameter != key}
        node = fill(kind, preset | shared | as_node(given.get(key)) | {"name": name}, f"{kind}.{key}", unused)
        chain[key] = {parameter: value for parameter, value in node.items() if parameter != "name"}
        known |= {key, *own}
    for key in given.keys() - known:
        reason = f"{kind}={chain['name']} has no {key}. {suggest(key, sorted(known - {'name'}))}"
        unused[f"{kind}.{key}"] = reason
    return chain
