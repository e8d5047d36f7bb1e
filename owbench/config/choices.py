"""A component with the values of its parameters. Its config keys come from its constructor."""

import inspect
import math
import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from types import MappingProxyType
from typing import Any

from owbench.adapters.framewise import FrameWise
from owbench.discovery import find, is_scikit_learns
from owbench.registry import Component
from owbench.words import suggest

# A component as a config writes it: {"name": "opw", "sigma": 1, ...}.
Node = dict[str, Any]

REQUIRED = inspect.Parameter.empty
INNER_DISTANCE = "opw"
# Parameters that have no key of their own, and what sets each.
SET_ELSEWHERE = {("reducer", "n_components"): "dim", ("dataset", "labelled"): "owbench apply"}


@dataclass(frozen=True)
class Choice:
    """A component, with a value for each of its keys. A reducer's own distance is `inner`."""

    component: Component
    values: Mapping[str, Any]
    inner: "Choice | None" = None

    @property
    def name(self) -> str:
        return self.component.name

    @property
    def short_name(self) -> str:
        """The name, or the last part of an import path."""
        return self.name.rpartition(".")[2]

    @property
    def node(self) -> Node:
        """The choice as a config writes it."""
        inner = {"distance": self.inner.node} if self.inner else {}
        return {"name": self.name, **self.values, **inner} | {"name": self.name}

    @cached_property
    def changed(self) -> dict[str, Any]:
        """The values that are not the defaults. The others are never passed, so they keep their types."""
        defaults = default_values(self.component)
        return {k: v for k, v in self.values.items() if k not in defaults or repr(v) != repr(defaults[k])}

    @cached_property
    def fingerprint(self) -> Node:
        """The name and the values that differ from the defaults, so a new parameter does not change it."""
        # In scikit-learn and similar libraries, 1 may be a count where 1.0 is a fraction.
        found = self.component
        is_exact = "." in self.name or is_scikit_learns(found.factory) or found.extra or found.adapter
        values = {key: value for key, value in self.changed.items() if key != "n_jobs"}
        if not is_exact:
            defaults = {key: repr(_whole(value)) for key, value in default_values(found).items()}
            values = {k: _whole(v) for k, v in values.items() if repr(_whole(v)) != defaults.get(k)}
        return values | {"name": self.name} | ({"distance": self.inner.fingerprint} if self.inner else {})

    def arguments(self, seed: int) -> dict[str, Any]:
        """Give the arguments for the component's factory. `seed` is every ``random_state``."""
        declared = self.component.defaults
        given = {key: _argument(value, declared.get(key), seed) for key, value in self.changed.items()}
        if self.inner:
            given["distance"] = self.inner.build(seed)
        refuses_seed = self.component.kind == "split" and self.values.get("shuffle") is False
        if "random_state" in declared and not refuses_seed:
            given.setdefault("random_state", seed)
        return given

    def build(self, seed: int, **extra: Any) -> Any:
        """Build the component. A transformer of rows is wrapped, so that it works on each frame."""
        built = self.component.build(**self.arguments(seed) | extra)
        if self.component.takes == "frames" and self.component.kind == "encoder":
            raise ValueError(
                f"An encoder maps each sequence to one vector, and {self.name} maps rows to rows. "
                "Give it as features= or reducer=, which apply it to each frame."
            )
        return FrameWise(built) if self.component.takes == "frames" else built

    def __reduce__(self) -> tuple[Any, ...]:  # a launcher's worker looks the component up by its name
        return choose, (self.component.kind, self.node, "", {})


def choose(kind: str, given: Node, path: str, unused: dict[str, str]) -> Choice:
    """Look up the component that a node names, and add its defaults to the node's values.

    `path` is the node's dotted key. `unused` receives each key that the component lacks, with the reason.
    """
    component = find(kind, str(given["name"]))
    values, known, inner = default_values(component), parameters(component), None
    if holds_distance(component):
        node = {"name": INNER_DISTANCE} | as_node(given.get("distance"))
        inner = choose("distance", node, f"{path}.distance", unused)
    for key, value in given.items():
        if key == "name" or (key == "distance" and inner):
            continue
        if (other := set_by(component, key)) and kind != "split":  # a splitter may keep a seed of its own
            unused[f"{path}.{key}"] = f"It is set by {other}."
        elif key in known or key in component.defaults or _takes_any_key(component):
            values[key] = plain(value)
        else:
            unused[f"{path}.{key}"] = f"The {kind} {component.name} has no {key}. {suggest(key, known)}"
    for key in known:
        if known[key] is REQUIRED and key not in values and not (key == "distance" and inner):
            raise ValueError(f"{kind}={component.name} needs a value: add {path}.{key}=...")
    return Choice(component, MappingProxyType(values), inner)


def parameters(component: Component) -> dict[str, Any]:
    """Give the parameters that a config may set for a component, with their defaults."""
    named = list(component.defaults.items())[2 if component.kind == "metric" else 0 :]  # y_true, y_pred
    own = {key: default for key, default in named if not set_by(component, key)}
    # A classifier without this parameter is wrapped in `Balanced`.
    return own | {"class_weight": own.get("class_weight")} if component.kind == "classifier" else own


def default_values(component: Component) -> dict[str, Any]:
    """Give those of a component's defaults that YAML and JSON can hold."""
    skipped = ("name", "distance") if holds_distance(component) else ("name",)
    return {k: plain(v) for k, v in parameters(component).items() if _is_plain(v) and k not in skipped}


def set_by(component: Component, key: str) -> str | None:
    """Name the config key that sets a parameter, if the parameter has no key of its own."""
    if key == "random_state" and key in component.defaults:
        return "seed"
    if key == "distance" and component.kind == "classifier" and component.uses == "distance":
        return "distance"
    return SET_ELSEWHERE.get((component.kind, key))


def holds_distance(component: Component) -> bool:
    """Tell whether a component has its own distance, as OWDA does."""
    return component.uses == "distance" and not set_by(component, "distance")


def as_node(value: Any) -> Node:
    """Turn a value into a node. A bare name stands for a node with that name."""
    if value is None:
        return {}
    return dict(value) if isinstance(value, dict) else {"name": str(value)}


def plain(value: Any) -> Any:
    """Turn tuples into lists, which is how they come back from JSON."""
    return [plain(item) for item in value] if isinstance(value, list | tuple) else value


def _is_plain(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return all(map(_is_plain, value))
    return math.isfinite(value) if isinstance(value, float) else isinstance(value, str | int | None)


def _whole(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_whole, value))
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _takes_any_key(component: Component) -> bool:
    signature = inspect.signature(component.factory)
    return any(parameter.kind is parameter.VAR_KEYWORD for parameter in signature.parameters.values())


def _argument(value: Any, default: Any, seed: int) -> Any:
    """Turn a config's value into an argument. As in Hydra, a mapping with `_target_` stands for a call."""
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
