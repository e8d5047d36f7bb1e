"""From a config's nodes to the objects that they describe."""

from typing import Any

from owbench.discovery import find, is_built_in
from owbench.experiment.config.options import Config, Node, default_node, holds_distance
from owbench.experiment.framewise import FrameWise
from owbench.registry import Component
from owbench.sequences import Sequences


def build(kind: str, node: Node, seed: int, **extra: Any) -> Any:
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
    seed = config["seed"]
    uses_distance = find("classifier", config["classifier"]["name"]).uses == "distance"
    extra = {"distance": build("distance", config["distance"], seed)} if uses_distance else {}
    return build("classifier", config["classifier"], seed, **extra)


def arguments(component: Component, node: Node, seed: int) -> dict[str, Any]:
    """Only what differs from the defaults, so that the others keep their own types."""
    defaults, declared = default_node(component), component.defaults
    given = {
        key: tuple(value) if isinstance(value, list) and isinstance(declared.get(key), tuple) else value
        for key, value in node.items()
        if key not in defaults or repr(value) != repr(defaults[key])
    }
    if holds_distance(component):
        given["distance"] = build("distance", node["distance"], seed)
    if "random_state" in declared:
        given["random_state"] = seed
    return given


def input_for(estimator: Any, X: Any) -> Any:
    """Built-ins take packed sequences. Others get a copy, so that they cannot spoil a shared stage."""
    if is_built_in(type(estimator)):
        return X
    return [x.copy() for x in X] if isinstance(X, Sequences) else X.copy()
