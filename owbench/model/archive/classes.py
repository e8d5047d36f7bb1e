"""Which classes a saved model may name, how they are found, and how their objects are rebuilt."""

import dataclasses
import importlib
import inspect
import pkgutil
import re
import sys
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

from sklearn.base import BaseEstimator

import owbench
from owbench import registry
from owbench.discovery import import_built_ins, is_built_in
from owbench.words import listed

# These parts of owbench read and write files, and a model holds none of their classes.
NOT_IN_MODELS = re.compile(
    r"owbench\.(__main__|checks|cli|datasets|discovery|experiment|inspection|io|plots|registry|report|results"
    r"|tracking)\b"
)
# What fitted estimators hold beside other estimators, and skops does not trust. These only store values.
PLAIN_TYPES = re.compile(
    r"""numpy\.dtype | sklearn\.(
        tree\._tree\.Tree | ensemble\._hist_gradient_boosting\.predictor\.TreePredictor
        | neighbors\._(kd_tree\.KD|ball_tree\.Ball)Tree | metrics\._dist_metrics\.\w+Distance(32|64)?
        | calibration\._CalibratedClassifier | neural_network\._stochastic_optimizers\.(Adam|SGD)Optimizer
        | gaussian_process\.kernels\.(ConstantKernel|DotProduct|Matern|Product|RBF|Sum|WhiteKernel)
        | model_selection\._split\.\w*(KFold|ShuffleSplit) | metrics\._scorer\._(Passthrough)?Scorer
        | utils\._bunch\.Bunch
    )""",
    re.VERBOSE,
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

    Attributes
    ----------
    modules : set of str
        The modules outside owbench that have been needed so far.
    """

    def __init__(self, trusted: Iterable[str] = ()) -> None:
        import_built_ins()
        self.trusted = {trusted} if isinstance(trusted, str) else set(trusted)
        self.modules: set[str] = set()

    def check_trusted(self, names: Iterable[str]) -> None:
        """Raise an error that lists those of the full names which may not be loaded."""
        names = set(names)
        self.modules |= {name.rpartition(".")[0] for name in names}
        if unknown := sorted(name for name in names if not self._is_trusted(name)):
            raise UnusableModelError(
                f"holds types that are not known here: {', '.join(unknown)}. If they come from a plugin, "
                "work in the folder that holds its plugins/, or install it. If you trust the file, name "
                f"them as trusted, as in trusted={','.join(unknown)}"
            )

    def find(self, module: str, identifier: str) -> type:
        """Return the class with this id: in the module that it was saved from, or where it has moved to."""
        if module.startswith("owbench."):
            candidates = _library_classes(identifier)
        elif f"{module}.{identifier}" in self._plugins or not self._moved_plugins(identifier):
            self.check_trusted([f"{module}.{identifier}"])
            candidates = [self._plugins.get(f"{module}.{identifier}") or _imported(module, identifier)]
        else:
            candidates = self._moved_plugins(identifier)
        found = {cls for cls in candidates if inspect.isclass(cls) and is_own(cls)}
        found = {cls for cls in found if identifier in (state_id(cls), cls.__name__)}
        for depth in (None, 2):  # of namesakes, the one in the same module, or else in the same package
            found = {
                cls for cls in found if cls.__module__.split(".")[:depth] == module.split(".")[:depth]
            } or found
        if len(found) != 1:
            raise UnusableModelError(f"holds a {module}.{identifier}, which this owbench does not have.")
        cls = found.pop()
        extras = [entry.extra for entry in registry.components() if entry.factory is cls and entry.extra]
        self.modules.update(
            *(extra.split(",") for extra in extras), () if is_built_in(cls) else [cls.__module__]
        )
        return cls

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
            or PLAIN_TYPES.fullmatch(name) is not None
            or name.startswith(packages)
            or _is_library_estimator(name)
        )


def full_name(cls: type) -> str:
    """Return a class's module and name, as `trusted` takes them."""
    return f"{cls.__module__}.{cls.__name__}"


def _is_required(parameter: inspect.Parameter) -> bool:
    is_named = parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    return is_named and parameter.default is parameter.empty


def _is_library(module: str) -> bool:
    return module.startswith("owbench.") and not NOT_IN_MODELS.match(module)


def _library_classes(identifier: str) -> list[Any]:
    """Return owbench's classes with this name or id, from whichever module now defines them."""

    def loaded() -> list[Any]:
        modules = [module for name, module in list(sys.modules.items()) if _is_library(name)]
        classes = [value for module in modules for value in vars(module).values() if inspect.isclass(value)]
        return [cls for cls in classes if is_built_in(cls) and identifier in (state_id(cls), cls.__name__)]

    if found := loaded():
        return found
    # Some modules are imported only on demand, as they need an extra.
    root, name = Path(owbench.__file__).parent, re.escape(identifier)
    for file in root.rglob("*.py"):
        module = ".".join(file.relative_to(root.parent).with_suffix("").parts).removesuffix(".__init__")
        if _is_library(module) and re.search(
            rf'class {name}\b|state_id\b.*"{name}"', file.read_text("utf-8")
        ):
            _imported(module, "__name__")
    return loaded()


def _imported(module: str, name: str) -> Any:
    try:
        return getattr(importlib.import_module(module), name)
    except (ImportError, AttributeError) as error:
        raise UnusableModelError(f"holds a {module}.{name}, which cannot be imported: {error}.") from None


def _is_library_estimator(name: str) -> bool:
    """Accept the estimators of scikit-learn and aeon, and aeon's distances, but nothing that they import."""
    if not name.startswith(("sklearn.", *AEON_MODULES)) or NEVER_IMPORTED & set(name.split(".")):
        return False
    try:
        found = pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError):
        return False
    if name.startswith("aeon.distances."):
        return name.endswith("_distance") and getattr(found, "__module__", "").startswith("aeon.distances.")
    return inspect.isclass(found) and full_name(found) == name and issubclass(found, BaseEstimator)
