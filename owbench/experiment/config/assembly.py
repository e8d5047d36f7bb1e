"""Builds the objects that a config's nodes describe."""

import pkgutil
from typing import Any

from owbench.adapters.framewise import FrameWise
from owbench.discovery import find, is_built_in
from owbench.experiment.config.options import Config, Node, default_node, holds_distance
from owbench.registry import Component
from owbench.sequences import Sequences


def build(kind: str, node: Node, seed: int, **extra: Any) -> Any:
    """Build the component that a node names.

    Parameters
    ----------
    kind : str
        The kind of component.
    node : dict
        Its name and parameters.
    seed : int
        The value of every ``random_state``.
    **extra
        Further arguments for its constructor.

    Returns
    -------
    object
        The component. A transformer of rows is wrapped, so that it works on each frame.
    """
    component = find(kind, node["name"])
    built = component.build(**arguments(component, node, seed) | extra)
    is_for_rows = component.takes == "frames"
    if is_for_rows and kind == "encoder":
        raise ValueError(
            f"An encoder maps each sequence to one vector, and {component.name} maps rows to rows. "
            "Give it as features= or reducer=, which apply it to each frame."
        )
    return FrameWise(built) if is_for_rows else built


def build_classifier(config: Config) -> Any:
    """Build a config's classifier, with the config's distance if it uses one."""
    seed = config["seed"]
    uses_distance = find("classifier", config["classifier"]["name"]).uses == "distance"
    extra = {"distance": build("distance", config["distance"], seed)} if uses_distance else {}
    return build("classifier", config["classifier"], seed, **extra)


def arguments(component: Component, node: Node, seed: int) -> dict[str, Any]:
    """Turn a node into a constructor's arguments.

    Parameters
    ----------
    component : Component
        The component.
    node : dict
        Its name and parameters.
    seed : int
        The value of every ``random_state``.

    Returns
    -------
    dict
        The arguments that differ from the defaults. The others are left out, so they keep their types.
    """
    defaults, declared = default_node(component), component.defaults
    given = {
        key: _argument(value, declared.get(key), seed)
        for key, value in node.items()
        if key not in defaults or repr(value) != repr(defaults[key])
    }
    if holds_distance(component):
        given["distance"] = build("distance", node["distance"], seed)
    if "random_state" in declared:
        given["random_state"] = seed
    return given


def _argument(value: Any, default: Any, seed: int) -> Any:
    """A config's value as an argument. As in Hydra, a mapping with `_target_` stands for a call."""
    if isinstance(value, list):
        items = [_argument(item, None, seed) for item in value]
        return tuple(items) if isinstance(default, tuple) else items
    if not isinstance(value, dict):
        return value
    given = {key: _argument(item, None, seed) for key, item in value.items() if key != "_target_"}
    if "_target_" not in value:
        return given
    try:
        built = pkgutil.resolve_name(value["_target_"])(**given)
    except (ImportError, AttributeError, TypeError, ValueError) as error:
        raise ValueError(f"Cannot build _target_={value['_target_']}: {error}.") from None
    if "random_state" not in given and hasattr(built, "set_params") and hasattr(built, "random_state"):
        built.set_params(random_state=seed)
    return built


def input_for(estimator: Any, X: Any) -> Any:
    """Give an estimator its input. A plugin gets a copy, so it cannot change a cached stage."""
    if is_built_in(type(estimator)):
        return X
    return [x.copy() for x in X] if isinstance(X, Sequences) else X.copy()
