"""Digests of settings and of code. They decide what counts as the same run, or the same stage."""

import hashlib
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

import owbench
from owbench import registry
from owbench.discovery import is_scikit_learns
from owbench.experiment.config.options import Config
from owbench.experiment.config.settings import nodes
from owbench.experiment.storage.sources import Sources, library_version
from owbench.registry import Component

PACKAGE = Path(owbench.__file__).parent
# Every run goes through this module and its imports.
HARNESS = "owbench.experiment.execution.run"
BEST_SEARCH = "owbench.experiment.search.best"
# The harness imports these, but they count only for the runs that use them.
OPTIONAL = ("owbench.adapters", BEST_SEARCH)
# Nothing in these can change a run's figures. Data counts by its content, and not by the reader's code.
IGNORED = [
    f"owbench.{name}"
    for name in (
        *("cli", "tracking", "report", "inspection", "plots", "checks", "progress", "words"),
        *(
            "io",
            "datasets.named",
            "experiment.storage.artifacts",
            "model.model",
            "model.archive",
        ),
    )
]


def digest(*parts: Any) -> str:
    """Return the SHA-256 of settings, or of anything else that JSON can hold."""
    return hashlib.sha256(json.dumps(_canonical(parts), sort_keys=True, default=str).encode()).hexdigest()


class Code:
    """Digests of the code that this process loaded. Files that are edited during a sweep do not count."""

    def __init__(self) -> None:
        self._sources = Sources(IGNORED)
        self._sources.read_now(PACKAGE)
        self._harness = digest(self._sources.reached_from([HARNESS], skipped=OPTIONAL)[0])
        self._digests: dict[tuple[str, ...], str] = {}
        for component in registry.components():
            if not Path(component.file).is_relative_to(PACKAGE):
                self._of_component(component)

    def of(self, config: Config) -> list[str]:
        """Return the digests of the harness and of each component in a config, or in a part of one."""
        found = [self._harness]
        for _, component, node in nodes(config):
            found += [self._of_component(component), *map(self._of_name, _targets(node))]
        return found

    def by_component(self, config: Config) -> dict[str, str]:
        """Return a short digest for each method in a config, under a name such as "distance=dtw"."""
        return {
            f"{component.kind}={component.name}": self._of_component(component)[:16]
            for _, component, _ in nodes(config)
            if component.kind not in ("dataset", "split")
        }

    def of_built_ins(self) -> list[str]:
        """Return the digests of all built-in methods, for a search that may choose any of them."""
        methods = [component for component in registry.components() if component.kind != "dataset"]
        return [self._of_name(BEST_SEARCH)] + [
            self._of_component(component)
            for component in methods
            if Path(component.file).is_relative_to(PACKAGE) and not component.extra
        ]

    def _of_component(self, component: Component) -> str:
        key = (component.kind, component.name, component.file)
        if key not in self._digests:
            names, own = [component.factory.__module__, *filter(None, (component.extra or "").split(","))], []
            if component.adapter:
                names += [component.adapter.__module__, "owbench.adapters.components"]
            if "." in component.name:
                names.append(component.name)
            elif home := _module_of(component.file):
                names += [home.__name__, *_modules_held_by(home)]
                own.append(home.__name__.partition(".")[0])
            self._digests[key] = self._of_names(names, own)
        return self._digests[key]

    def _of_name(self, name: str) -> str:
        if (name,) not in self._digests:
            self._digests[name,] = self._of_names([name], [])
        return self._digests[name,]

    def _of_names(self, names: list[str], own: list[str]) -> str:
        modules, libraries = self._sources.reached_from(names, own)
        return digest(modules, {name: library_version(name) for name in libraries})


def _targets(value: Any) -> Iterator[str]:
    """Yield the import path of each object that a component's parameters build through `_target_`."""
    if isinstance(value, dict):
        if "_target_" in value:
            yield str(value["_target_"]).replace(":", ".")
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _targets(item)


def _module_of(file: str) -> ModuleType | None:
    loaded = (module for module in list(sys.modules.values()) if isinstance(module, ModuleType))
    return next((module for module in loaded if vars(module).get("__file__") == file), None)


def _modules_held_by(plugin: ModuleType) -> list[str]:
    """Find what a plugin loaded without an import statement, as with `importlib.import_module`."""
    names = [
        value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", None)
        for value in vars(plugin).values()
    ]
    return [name for name in names if isinstance(name, str) and not name.startswith("owbench")]


def _canonical(value: Any, exact: bool = False) -> Any:
    """Leave out `n_jobs`, which never affects results, and write 50.0 as 50 unless `exact`."""
    if isinstance(value, dict):
        exact = exact or "grid" in value or _is_from_library(str(value.get("name", "")))
        return {str(key): _canonical(item, exact) for key, item in value.items() if key != "n_jobs"}
    if isinstance(value, list | tuple):
        return [_canonical(item, exact) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() and not exact else value


def _is_from_library(name: str) -> bool:
    """In scikit-learn and similar libraries, 1 may be a count where 1.0 is a fraction."""
    renamed = {
        component.name
        for component in registry.components()
        if is_scikit_learns(component.factory) or component.extra or component.adapter
    }
    return "." in name or not renamed.isdisjoint(name.split("+"))
