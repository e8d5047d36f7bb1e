"""Which classes a saved model may name, how they are found, and how their objects are rebuilt."""

import dataclasses
import importlib
import inspect
import pkgutil
import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from typing import Any

from sklearn.base import BaseEstimator

from owbench import registry
from owbench.discovery import import_built_ins, is_built_in
from owbench.words import listed

# Only these parts of owbench hold classes that a file can name.
LIBRARY_MODULES = tuple(
    f"owbench.{name}."
    for name in (
        "adapters",
        "barycenters",
        "base",
        "classifiers",
        "distances",
        "encoders",
        "features",
        "reducers",
        "sequences",
        "streaming",
    )
)
# The parts of aeon that its built-in short names and distances need.
AEON_MODULES = ("aeon.classification.", "aeon.transformations.", "aeon.distances.")
# Test code and build tools do things when they are imported, and aeon's networks load Keras files.
NEVER_IMPORTED = {
    "tests",
    "externals",
    "conftest",
    "_testing",
    "_build_utils",
    "experimental",
    "deep_learning",
}


class UnusableModelError(ValueError):
    """The file is whole, but cannot be used here. The message continues a sentence about the file."""


def is_own(cls: type) -> bool:
    """Tell whether a class is stored by id: owbench's estimators and records, and their subclasses."""
    is_record = dataclasses.is_dataclass(cls) or (issubclass(cls, tuple) and hasattr(cls, "_fields"))
    if is_built_in(cls):
        return _is_library(cls.__module__) and (is_record or issubclass(cls, BaseEstimator))
    return issubclass(cls, BaseEstimator) and any(map(is_built_in, cls.__mro__))


def state_id(cls: type) -> str:
    """Return the name under which a class is saved. It does not change when the class moves."""
    return vars(cls).get("state_id", cls.__name__)


def state_version(cls: type) -> int:
    """Return the version of the parameters and attributes that a class has today."""
    return getattr(cls, "state_version", 1)


def split_attributes(cls: type, attributes: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Separate the constructor's parameters from the other attributes."""
    names = inspect.signature(cls).parameters
    parameters = {name: value for name, value in attributes.items() if name in names}
    return parameters, {name: value for name, value in attributes.items() if name not in names}


class Classes:
    """Finds the classes that a file names, and imports nothing that is not trusted.

    Parameters
    ----------
    trusted : iterable of str
        Full names of further types and functions. ``package.*`` trusts a whole package.
    """

    def __init__(self, trusted: Iterable[str] = ()) -> None:
        import_built_ins()
        self.trusted = {trusted} if isinstance(trusted, str) else set(trusted)

    def check_trusted(self, names: Iterable[str]) -> None:
        """Raise an error that lists those of the full names which may not be loaded."""
        if unknown := sorted({name for name in names if not self._is_trusted(name)}):
            raise UnusableModelError(
                f"holds types that are not known here: {', '.join(unknown)}. If they come from a plugin, "
                "work in the folder that holds its plugins/, or install it. If you trust the file, name "
                f"them as trusted, as in trusted={','.join(unknown)}"
            )

    def find(self, module: str, identifier: str) -> type:
        """Return the class with this id: in the module that it was saved from, or where it has moved to."""
        if module.startswith("owbench."):
            candidates = _library_classes(module)
        elif f"{module}.{identifier}" in self._plugins or not self._moved_plugins(identifier):
            self.check_trusted([f"{module}.{identifier}"])
            candidates = [self._plugins.get(f"{module}.{identifier}") or _imported(module, identifier)]
        else:
            candidates = self._moved_plugins(identifier)
        found = {cls for cls in candidates if inspect.isclass(cls) and is_own(cls)}
        found = {cls for cls in found if identifier in (state_id(cls), cls.__name__)}
        found = {cls for cls in found if cls.__module__ == module} or found
        if len(found) != 1:
            raise UnusableModelError(f"holds a {module}.{identifier}, which this owbench does not have.")
        return found.pop()

    def rebuild(self, cls: Any, version: int, parameters: dict[str, Any], state: dict[str, Any]) -> Any:
        """Call the constructor, so that new parameters get their defaults, and restore the fitted state."""
        if version > state_version(cls):
            raise UnusableModelError(
                f"holds a {cls.__name__} from a newer release, with state version {version}; this one "
                f"reads up to version {state_version(cls)}. Upgrade {cls.__module__.partition('.')[0]}."
            )
        if version < state_version(cls):
            cls.upgrade_state(parameters, state, version)
        signature = inspect.signature(cls)
        if unknown := parameters.keys() - signature.parameters.keys():
            raise UnusableModelError(
                f"holds a {cls.__name__} with parameters that it does not have here: "
                f"{listed(sorted(unknown))}. Use the version that saved the model."
            )
        attributes = parameters | state
        paths = [attributes.get(name) for name in getattr(cls, "import_path_attributes", ())]
        self.check_trusted(path for path in paths if isinstance(path, str))
        required = {name for name, entry in signature.parameters.items() if _is_required(entry)}
        # A plugin may keep a required argument under another name. Its attributes then restore it.
        built = cls(**parameters) if required <= parameters.keys() else cls.__new__(cls)
        if isinstance(built, BaseEstimator):
            built.__setstate__(vars(built) | attributes)
        else:
            for name, value in state.items():
                object.__setattr__(built, name, value)
        return built

    @cached_property
    def _plugins(self) -> dict[str, type]:
        """The registered classes, and the estimators that are defined beside them."""
        classes = [entry.factory for entry in registry.components() if inspect.isclass(entry.factory)]
        modules = {cls.__module__ for cls in classes} & sys.modules.keys()
        neighbours = [
            cls
            for module in modules
            for cls in vars(sys.modules[module]).values()
            if inspect.isclass(cls) and issubclass(cls, BaseEstimator) and cls.__module__ == module
        ]
        return {full_name(cls): cls for cls in [*neighbours, *classes] if not is_built_in(cls)}

    def _moved_plugins(self, identifier: str) -> list[type]:
        return [cls for cls in self._plugins.values() if state_id(cls) == identifier]

    def _is_trusted(self, name: str) -> bool:
        packages = tuple(entry.removesuffix("*") for entry in self.trusted if entry.endswith("*"))
        return (
            name in self.trusted
            or name in self._plugins
            or name == "numpy.dtype"
            or name.startswith(packages)
            or _is_known_library_type(name)
        )


def full_name(cls: type) -> str:
    """Return a class's module and name, as `trusted` takes them."""
    return f"{cls.__module__}.{cls.__name__}"


def _is_required(parameter: inspect.Parameter) -> bool:
    is_named = parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    return is_named and parameter.default is parameter.empty


def _is_library(module: str) -> bool:
    return f"{module}.".startswith(LIBRARY_MODULES)


def _library_classes(saved_from: str) -> list[Any]:
    # Some modules are imported only on demand. If this one is gone, the class has moved.
    if _is_library(saved_from):
        with suppress(ModuleNotFoundError):
            importlib.import_module(saved_from)
    modules = [module for name, module in list(sys.modules.items()) if _is_library(name)]
    return [value for module in modules for value in vars(module).values() if is_built_in(value)]


def _imported(module: str, name: str) -> Any:
    try:
        return getattr(importlib.import_module(module), name)
    except (ImportError, AttributeError) as error:
        raise UnusableModelError(f"holds a {module}.{name}, which cannot be imported: {error}.") from None


def _is_known_library_type(name: str) -> bool:
    """Accept scikit-learn's classes and aeon's estimators and distances, and nothing they import."""
    if not name.startswith(("sklearn.", *AEON_MODULES)) or NEVER_IMPORTED & set(name.split(".")):
        return False
    try:
        found = pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError):
        return False
    if name.startswith("aeon.distances."):
        return name.endswith("_distance") and getattr(found, "__module__", "").startswith("aeon.distances.")
    is_class = inspect.isclass(found) and full_name(found) == name
    return is_class and (name.startswith("sklearn.") or issubclass(found, BaseEstimator))
