"""A component's config keys, taken from its constructor, and the node that holds their values."""

import inspect
import math
from typing import Any

from owbench.discovery import find
from owbench.registry import Component
from owbench.words import suggest

# {"name": "opw", "sigma": 1, ...}. A chain's node is {"name": "a+b", "a": {...}, "b": {...}}.
Node = dict[str, Any]
Config = dict[str, Any]

REQUIRED = inspect.Parameter.empty
INNER_DISTANCE = "opw"

# Parameters that have no key of their own, and the key that sets each.
SET_ELSEWHERE = {
    ("reducer", "n_components"): "dim",
    ("dataset", "labelled"): "owbench apply",
}


def parameters(component: Component) -> dict[str, Any]:
    """Give the parameters that a config may set for a component, with their defaults."""
    named = list(component.defaults.items())[2 if component.kind == "metric" else 0 :]  # y_true, y_pred
    return {key: default for key, default in named if not set_by(component, key)}


def set_by(component: Component, key: str) -> str | None:
    """Name the config key that sets a parameter, if the parameter has no key of its own."""
    if key == "random_state" and key in component.defaults:
        return "seed"
    if key == "distance" and component.kind == "classifier" and component.uses == "distance":
        return "distance"
    return SET_ELSEWHERE.get((component.kind, key))


def holds_distance(component: Component) -> bool:
    """Tell whether a component has its own distance, as OWDA does. That is a node inside its node."""
    return component.uses == "distance" and not set_by(component, "distance")


def default_node(component: Component) -> Node:
    """Give a component's name, and those of its defaults that YAML and JSON can hold."""
    values = {key: plain(default) for key, default in parameters(component).items() if _is_plain(default)}
    if holds_distance(component):
        values["distance"] = default_node(find("distance", INNER_DISTANCE))
    return values | {"name": component.name} if "name" in values else {"name": component.name} | values


def fill(kind: str, given: Node, path: str, unused: dict[str, str]) -> Node:
    """Add a component's defaults to the values that were given for it.

    Parameters
    ----------
    kind : str
        The kind of component.
    given : dict
        The component's name, and any of its parameters.
    path : str
        The node's dotted key, for messages.
    unused : dict
        Receives each given key that the component does not have, with the reason.

    Returns
    -------
    dict
        The whole node.
    """
    component = find(kind, str(given["name"]))
    node, known = default_node(component), parameters(component)
    for key, value in given.items():
        if key == "distance" and holds_distance(component):
            inner = {"name": INNER_DISTANCE} | as_node(value)
            node[key] = fill("distance", inner, f"{path}.distance", unused)
        elif key == "name":
            continue
        elif key in known or (_takes_any_key(component) and not set_by(component, key)):
            node[key] = plain(value)
        elif other := set_by(component, key):
            unused[f"{path}.{key}"] = f"It is set by {other}."
        else:
            unused[f"{path}.{key}"] = f"The {kind} {component.name} has no {key}. {suggest(key, known)}"
    for key in known:
        if known[key] is REQUIRED and key not in node:
            raise ValueError(f"{kind}={component.name} needs a value: add {path}.{key}=...")
    return node


def as_node(value: Any) -> Node:
    """Turn a value into a node. A bare name stands for a node with that name.

    Examples
    --------
    >>> as_node("dtw")
    {'name': 'dtw'}
    """
    if value is None:
        return {}
    return dict(value) if isinstance(value, dict) else {"name": str(value)}


def step_names(chain: Node) -> list[str]:
    """List the names in a chain of steps.

    Examples
    --------
    >>> step_names({"name": "deltas+standardise"})
    ['deltas', 'standardise']
    """
    return [name for name in chain["name"].split("+") if name != "none"]


def step_key(name: str) -> str:
    """Give a step's key in its chain's node. For an import path, that is the class name."""
    return name.rpartition(".")[2]


def steps(chain: Node) -> list[Node]:
    """Split a chain's node into a node for each step."""
    return [{"name": name} | chain[step_key(name)] for name in step_names(chain)]


def flatten(tree: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Turn nested dictionaries into one with dotted keys.

    Examples
    --------
    >>> flatten({"distance": {"sigma": 2}})
    {'distance.sigma': 2}
    """
    flat: dict[str, Any] = {}
    for key, value in tree.items():
        flat |= flatten(value, f"{prefix}{key}.") if isinstance(value, dict) else {f"{prefix}{key}": value}
    return flat


def plain(value: Any) -> Any:
    """Turn tuples into lists, which is how they come back from JSON."""
    return [plain(item) for item in value] if isinstance(value, list | tuple) else value


def _is_plain(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return all(map(_is_plain, value))
    return math.isfinite(value) if isinstance(value, float) else isinstance(value, str | int | None)


def _takes_any_key(component: Component) -> bool:
    signature = inspect.signature(component.factory)
    return any(parameter.kind is parameter.VAR_KEYWORD for parameter in signature.parameters.values())
