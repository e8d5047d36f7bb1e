"""Reads a node in the form of Hydra's ``instantiate``, where ``_target_`` names the class or function."""

import pkgutil
from contextlib import suppress
from typing import Any

from owbench import registry
from owbench.config.choices import Node
from owbench.config.config import GROUPS, Given

# owbench always passes plain containers, and calls a function only when it has the data.
IMPLIED_KEYS = ("_convert_", "_partial_")


def named(kind: str, node: Node) -> Node:
    """Replace a node's ``_target_``, if it has one, by the registered name or else the import path."""
    if "_target_" not in node:
        return node
    if "_args_" in node or node.get("_recursive_") is False:
        raise ValueError(
            f"{kind}: _args_ and _recursive_=false are not supported. Give each parameter by its name."
        )
    dropped = ("name", "_target_", "_recursive_", *IMPLIED_KEYS)
    parameters = {key: value for key, value in node.items() if key not in dropped}
    return {"name": _name_of(kind, str(node["_target_"]))} | parameters


def move_shared_parameters(config: Given, typed_keys: list[str]) -> None:
    """Give the constructor's parameters that owbench sets by another key to that key.

    These are a reducer's ``n_components``, a classifier's ``distance``, and a ``random_state`` that equals
    the seed. Only values from YAML files are moved, and a key that was typed keeps its value.
    """
    reducer, classifier = config["reducer"], config["classifier"]
    if "n_components" in reducer and "reducer.n_components" not in typed_keys:
        size = reducer.pop("n_components")
        if size != "${dim}" and "dim" not in typed_keys:
            config["dim"] = size
    inner: Any = classifier.get("distance")
    if inner == "${distance}" or (isinstance(inner, dict) and "_target_" in inner):
        del classifier["distance"]
        if isinstance(inner, dict) and "distance" not in typed_keys:
            config["distance"] = named("distance", inner)
    for kind in GROUPS:
        is_the_seed = config[kind].get("random_state", "") in ("${seed}", config["seed"])
        if is_the_seed and f"{kind}.random_state" not in typed_keys:
            del config[kind]["random_state"]


def _name_of(kind: str, path: str) -> str:
    with suppress(ImportError, AttributeError, ValueError):  # reported when the component is looked up
        target = pkgutil.resolve_name(path)
        for component in registry.components(kind):
            if component.factory is target and not component.variant:
                return component.name
    return path
