"""Turns a class or function of another library into a component that a config can select."""

import inspect
import sys
from dataclasses import replace
from functools import update_wrapper
from typing import Any

from owbench.adapters.distance import AdaptedDistance, distance_parameters
from owbench.adapters.estimators import AdaptedClassifier, AdaptedEncoder, AdaptedTransformer
from owbench.adapters.libraries import library_of, require_role
from owbench.registry import Component, parameters_of

# For each kind of component: the role that the library's object must have, and the adapter.
ADAPTERS: dict[str, tuple[str, type]] = {
    "features": ("transformer", AdaptedTransformer),
    "reducer": ("transformer", AdaptedTransformer),
    "encoder": ("transformer", AdaptedEncoder),
    "classifier": ("classifier", AdaptedClassifier),
    "distance": ("distance", AdaptedDistance),
}
ADAPTER_CLASSES = tuple(adapter for _, adapter in ADAPTERS.values())


def adapt(component: Component) -> Component:
    """Wrap a component in its adapter if it follows the conventions of aeon, sktime or tslearn.

    Its parameters stay its config keys, and an estimator gains `n_frames`, and a classifier `class_weight`.
    Any other component is returned as it is.
    """
    source = component.factory
    if component.adapter or component.kind not in ADAPTERS or library_of(source) is None:
        return component
    role, adapter = ADAPTERS[component.kind]
    library, has_weights = require_role(source, role), "class_weight" in parameters_of(source)

    def build_distance(**parameters: Any) -> AdaptedDistance:
        return AdaptedDistance(_public_path(source, library.distance_package), parameters=parameters)

    def build_estimator(n_frames: int | None = None, **parameters: Any) -> Any:
        # Weights of another form, such as a dictionary, are the library's own.
        is_ours = role == "classifier" and (parameters.get("class_weight") == "balanced" or not has_weights)
        weights = {"class_weight": parameters.pop("class_weight", None)} if is_ours else {}
        try:
            return adapter(source(**parameters), n_frames=n_frames, **weights)
        except ImportError as error:  # the library names the optional package that this class needs
            raise ValueError(str(error)) from None

    if role == "distance":
        factory: Any = build_distance
        defaults = distance_parameters(source)
    else:
        factory, defaults = build_estimator, parameters_of(source) | {"n_frames": None}
        defaults |= {"class_weight": None} if role == "classifier" and not has_weights else {}
    update_wrapper(factory, source, updated=())
    factory.tuning_grid = getattr(source, "tuning_grid", {})
    factory.__signature__ = inspect.Signature(
        [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=v) for name, v in defaults.items()]
    )
    extra = component.extra or library.extras(source)
    return replace(component, factory=factory, takes="sequences", uses=None, extra=extra, adapter=adapter)


def _public_path(source: Any, package: str) -> str:
    """A saved model holds this path, so it should survive the library's moving its private modules."""
    is_exported = getattr(sys.modules[package], source.__name__, None) is source
    return f"{package if is_exported else source.__module__}.{source.__name__}"
