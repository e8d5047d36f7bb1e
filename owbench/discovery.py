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

from owbench import registry
from owbench.base import SequenceEstimator
from owbench.registry import Component

__all__ = ["BrokenPlugin", "discover", "find"]

BUILT_IN = ("distances", "features", "reducers", "encoders", "classifiers", "datasets")
ENTRY_POINT_GROUP = "owbench.plugins"
FOLDER_PACKAGE = "plugins"
IMPORTABLE_KINDS = ("features", "reducer", "encoder", "classifier")


@dataclass(frozen=True)
class BrokenPlugin:
    """A plugin that failed to import, and where."""

    file: str
    line: int | None
    cause: str

    def __str__(self) -> str:
        place = self.file if self.line is None else f"{self.file}, line {self.line}"
        return f"A plugin failed to import: {place}: {self.cause}"


_broken: list[BrokenPlugin] = []


def discover(folder: str | Path = "plugins") -> list[BrokenPlugin]:
    """Register every component there is, and return the plugins that failed to import.

    `folder/name.py` becomes the module `plugins.name`. Files that start with `_` are left to be imported.
    """
    import_built_ins()
    _broken.clear()
    for entry_point in entry_points(group=ENTRY_POINT_GROUP):
        _attempt(entry_point.load, entry_point.module, f"the entry point {entry_point.value}")
    if Path(folder).is_dir():
        _load_folder(Path(folder).resolve())
    return list(_broken)


def import_built_ins() -> None:
    for package in BUILT_IN:
        importlib.import_module(f"owbench.{package}")


def find(kind: str, name: str) -> Component:
    """The component registered under a name, or the estimator class at an import path."""
    if "." in name and kind in IMPORTABLE_KINDS:
        return _import_estimator(kind, name)
    try:
        component = registry.get(kind, name)
    except ValueError as error:
        is_path = kind == "dataset" and ("." in name or Path(name).exists())
        hints = [f"For your own data, write: dataset=file dataset.path={name}"] if is_path else []
        raise ValueError("\n".join(map(str, [error, *hints, *_broken]))) from None
    for plugin in _broken:
        if plugin.file == component.file:
            raise ValueError(f"The {kind} {name!r} cannot be used. {plugin}")
    return component


def is_built_in(factory: object) -> bool:
    return getattr(factory, "__module__", "").startswith("owbench.")


def is_scikit_learns(factory: object) -> bool:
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


def _import_estimator(kind: str, path: str) -> Component:
    try:
        factory = pkgutil.resolve_name(path)
    except (ImportError, AttributeError, ValueError) as error:
        raise ValueError(f"Cannot import the {kind} {path}: {error}.") from None
    needed = "predict" if kind == "classifier" else "transform"
    if not (inspect.isclass(factory) and hasattr(factory, "fit") and hasattr(factory, needed)):
        raise ValueError(f"{path} cannot be the {kind}: that takes a class with fit and {needed}.")
    summary = (factory.__doc__ or "").strip().partition("\n")[0]
    is_for_rows = kind != "classifier" and not issubclass(factory, SequenceEstimator)
    takes = "frames" if is_for_rows else "auto"
    return Component(kind, path, factory, {}, summary, inspect.getfile(factory), takes)
