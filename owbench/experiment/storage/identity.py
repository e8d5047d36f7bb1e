"""Digests of settings and of code. They decide what counts as the same run, or the same stage."""

import ast
import hashlib
import json
import sys
from collections.abc import Iterator
from importlib.metadata import packages_distributions, version
from pathlib import Path
from typing import Any

import owbench
from owbench import registry
from owbench.discovery import FOLDER_PACKAGE, is_built_in, is_scikit_learns
from owbench.experiment.config.options import Config
from owbench.experiment.config.settings import nodes
from owbench.registry import Component

PACKAGE = Path(owbench.__file__).parent
# Nothing in these can change a run's figures.
PRESENTATION = {"cli", "tracking", "report", "plots", "checks"}


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(_canonical(parts), sort_keys=True, default=str).encode()).hexdigest()


class Code:
    """Digests of the code that this process loaded, taken now: the files may be edited during a sweep."""

    def __init__(self) -> None:
        files = [f for f in PACKAGE.rglob("*.py") if f.relative_to(PACKAGE).parts[0] not in PRESENTATION]
        self._library = _files_digest(files)
        self._others: dict[tuple[str, str], str] = {}
        for component in registry.components():
            self._of_component(component)

    def of(self, config: Config) -> list[str]:
        """The digests of owbench and of each other component in a config, or in a part of one."""
        return [self._library, *(self._of_component(component) for _, component, _ in nodes(config))]

    def _of_component(self, component: Component) -> str:
        if is_built_in(component.factory) and Path(component.file).is_relative_to(PACKAGE):
            return ""
        key = (component.file, component.factory.__module__)
        if key not in self._others:
            self._others[key] = _outside_digest(component)
        return self._others[key]


def _outside_digest(component: Component) -> str:
    """A plugin's file with the files of its own that it imports; a library's class goes by its version."""
    file = Path(component.file)
    package = component.factory.__module__.partition(".")[0]
    is_installed = "site-packages" in Path(getattr(sys.modules.get(package), "__file__", None) or "").parts
    release = _version(package) if is_installed else ""
    if is_installed and "." in component.name:
        return release
    found: set[Path] = set()
    waiting = [file]
    while waiting:
        file = waiting.pop()
        if file not in found and file.is_file():
            found.add(file)
            waiting += _own_imports(file)
    return _files_digest(list(found)) + release


def _version(package: str) -> str:
    own = getattr(sys.modules[package], "__version__", None)
    return str(own or [version(name) for name in packages_distributions().get(package, [])])


def _own_imports(file: Path) -> Iterator[Path]:
    """Where each import would lie, were it in the same package or plugins folder."""
    root = file.parent
    while (root / "__init__.py").exists() and root.name != FOLDER_PACKAGE:
        root = root.parent
    is_shared = root.name == "site-packages"
    package = file.relative_to(root).parts[0]
    for statement in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(statement, ast.Import):
            level, names = 0, [alias.name for alias in statement.names]
        elif isinstance(statement, ast.ImportFrom):
            level, names = statement.level, [f"{statement.module or ''}.{a.name}" for a in statement.names]
        else:
            continue
        for name in names:
            parts = name.removeprefix(f"{FOLDER_PACKAGE}.").strip(".").split(".")
            if level or not is_shared or parts[0] == package:
                path = file.parents[level - 1] if level else root
                for part in parts:
                    path /= part
                    yield from (path.with_name(f"{part}.py"), path / "__init__.py")


def _files_digest(files: list[Path]) -> str:
    # Contents alone, so that moving the files changes nothing.
    return digest(sorted(hashlib.sha256(file.read_bytes()).hexdigest() for file in files))


def _canonical(value: Any, exact: bool = False) -> Any:
    """Without `n_jobs`, which never affects results, and with 50.0 as 50 unless `exact`."""
    if isinstance(value, dict):
        exact = exact or "grid" in value or _is_a_librarys(str(value.get("name", "")))
        return {str(key): _canonical(item, exact) for key, item in value.items() if key != "n_jobs"}
    if isinstance(value, list | tuple):
        return [_canonical(item, exact) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() and not exact else value


def _is_a_librarys(name: str) -> bool:
    """To scikit-learn and its kin, 1 may be a count where 1.0 is a share."""
    renamed = {component.name for component in registry.components() if is_scikit_learns(component.factory)}
    return "." in name or not renamed.isdisjoint(name.split("+"))
