"""Loads the built-in components, the files in `plugins/` and installed packages' entry points."""

import importlib
import inspect
import pkgutil
import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib.machinery import ModuleSpec
from importlib.metadata import entry_points
from importlib.util import module_from_spec
from pathlib import Path
from typing import Any

from owbench import registry
from owbench.adapters.components import adapt
from owbench.adapters.libraries import LIBRARIES, library_of
from owbench.base import SequenceEstimator
from owbench.distances import Distance
from owbench.registry import Component

__all__ = ["BrokenPlugin", "discover", "find"]

BUILT_IN = (
    "distances",
    "features",
    "reducers",
    "encoders",
    "classifiers",
    "clustering",
    "adapters",
    "metrics",
    "datasets",
    "perturbations",
    "model_selection.splits",
    "model_selection.resamples",
)
ENTRY_POINT_GROUP = "owbench.plugins"
FOLDER_PACKAGE = "plugins"
EXTRAS = ("aeon", "torch")
ADAPTED_LIBRARIES = [library.name for library in LIBRARIES]
# The methods that a class needs in order to be selected by its import path.
METHODS = {
    "features": ("fit", "transform"),
    "reducer": ("fit", "transform"),
    "encoder": ("fit", "transform"),
    "classifier": ("fit", "predict"),
    "split": ("split",),
    "perturbation": ("fit", "transform"),
}


@dataclass(frozen=True)
class BrokenPlugin:
    """A plugin that failed to import, and where.

    Parameters
    ----------
    file : str
        The plugin's file, or its entry point.
    line : int or None
        The line that raised the error, if it is known.
    cause : str
        The error's type and message.

    Examples
    --------
    >>> print(BrokenPlugin("plugins/mine.py", 3, "NameError: name 'np' is not defined"))
    A plugin failed to import: plugins/mine.py, line 3: NameError: name 'np' is not defined
    """

    file: str
    line: int | None
    cause: str

    def __str__(self) -> str:
        place = self.file if self.line is None else f"{self.file}, line {self.line}"
        return f"A plugin failed to import: {place}: {self.cause}"


_broken: list[BrokenPlugin] = []


def discover(folder: str | Path = "plugins") -> list[BrokenPlugin]:
    """Register the built-in components, those of installed packages, and those in a folder.

    Parameters
    ----------
    folder : str or Path, default="plugins"
        Each file `name.py` in it is imported as `plugins.name`, unless its name starts with `_`.

    Returns
    -------
    list of BrokenPlugin
        The plugins that failed to import.
    """
    import_built_ins()
    _broken.clear()
    for entry_point in entry_points(group=ENTRY_POINT_GROUP):
        _attempt(entry_point.load, entry_point.module, f"the entry point {entry_point.value}")
    if Path(folder).is_dir():
        _load_folder(Path(folder).resolve())
    return list(_broken)


def import_built_ins() -> None:
    """Register the built-in components."""
    for package in BUILT_IN:
        importlib.import_module(f"owbench.{package}")


def find(kind: str, name: str) -> Component:
    """Look up the component that a config names.

    Parameters
    ----------
    kind : str
        One of `owbench.registry.KINDS`.
    name : str
        A registered name, or the import path of a class or function.

    Returns
    -------
    Component
        The component. One from aeon, sktime or tslearn is wrapped in its adapter.

    Raises
    ------
    ValueError
        If there is no such component, if its plugin is broken, or if it needs an extra that is missing.
    """
    is_file = kind == "dataset" and Path(name).exists()
    is_import_path = "." in name and not is_file
    component = adapt(_import_component(kind, name) if is_import_path else _registered(kind, name, is_file))
    registry.require_extras(f"{kind}={name}", component.extra)
    return component


def _registered(kind: str, name: str, is_file: bool) -> Component:
    try:
        component = registry.get(kind, name)
    except ValueError as error:
        hints = [_file_hint(name)] if is_file else []
        raise ValueError("\n".join(map(str, [error, *hints, *_broken]))) from None
    for plugin in _broken:
        if plugin.file == component.file:
            raise ValueError(f"The {kind} {name!r} cannot be used. {plugin}")
    return component


def is_built_in(factory: object) -> bool:
    """Whether a class or function is part of owbench."""
    return getattr(factory, "__module__", "").startswith("owbench.")


def is_scikit_learns(factory: object) -> bool:
    """Whether a class or function is part of scikit-learn."""
    return getattr(factory, "__module__", "").startswith("sklearn.")


def _load_folder(folder: Path) -> None:
    for name in [name for name in sys.modules if name.partition(".")[0] == FOLDER_PACKAGE]:
        del sys.modules[name]
    package = module_from_spec(ModuleSpec(FOLDER_PACKAGE, None, is_package=True))
    package.__path__.append(str(folder))
    sys.modules[FOLDER_PACKAGE] = package
    if str(folder) not in sys.path:
        sys.path.append(str(folder))  # last, so that a plugin named like a library doesn't hide it
    importlib.invalidate_caches()
    # Bytecode is matched to its source by size and whole seconds, so it can outlive a quick edit.
    saved, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        for module in pkgutil.iter_modules([str(folder)]):
            if not module.name.startswith("_"):
                name = f"{FOLDER_PACKAGE}.{module.name}"
                _attempt(partial(importlib.import_module, name), name, str(folder / f"{module.name}.py"))
    finally:
        sys.dont_write_bytecode = saved


def _attempt(load: Callable[[], object], module: str, origin: str) -> None:
    try:
        load()
    except (Exception, SystemExit) as error:
        places = [
            (frame.f_code.co_filename, line)
            for frame, line in traceback.walk_tb(error.__traceback__)
            if frame.f_globals.get("__name__") == module
        ]
        if isinstance(error, SyntaxError) and error.filename:
            places.append((error.filename, error.lineno or 1))
        file, line = places[-1] if places else (origin, None)
        _broken.append(BrokenPlugin(file, line, f"{type(error).__name__}: {error}"))


def _import_component(kind: str, path: str) -> Component:
    package = path.partition(".")[0]
    registry.require_extras(f"{kind}={path}", package if package in EXTRAS else None)
    try:
        factory = pkgutil.resolve_name(path)
    except (ImportError, AttributeError, ValueError) as error:
        hint = f" {_file_hint(path)}" if kind == "dataset" else ""
        if package in ADAPTED_LIBRARIES and getattr(error, "name", None) == package:
            hint = f" Install it with: pip install {package}"
        raise ValueError(f"Cannot import the {kind} {path}: {error}.{hint}") from None
    if library_of(factory) is None:
        _check_usable(kind, path, factory)
    summary = (factory.__doc__ or "").strip().partition("\n")[0]
    is_for_rows = kind in ("features", "reducer", "encoder") and not (
        inspect.isclass(factory) and issubclass(factory, SequenceEstimator)
    )
    file = getattr(sys.modules.get(factory.__module__), "__file__", None) or path
    return Component(kind, path, factory, {}, summary, file, "frames" if is_for_rows else "auto")


def _check_usable(kind: str, path: str, factory: Any) -> None:
    if kind == "distance":
        is_usable = inspect.isclass(factory) and issubclass(factory, Distance)
        needed = "a subclass of owbench.distances.Distance, or a distance from aeon, sktime or tslearn"
    elif kind in METHODS:
        is_usable = inspect.isclass(factory) and all(hasattr(factory, name) for name in METHODS[kind])
        needed = f"a class with {' and '.join(METHODS[kind])}"
    else:
        is_usable, needed = callable(factory), "a function"
    if not is_usable:
        raise ValueError(f"{path} cannot be the {kind}: that takes {needed}.")


def _file_hint(name: str) -> str:
    return f"For your own data, write: dataset=file dataset.path={name}"
