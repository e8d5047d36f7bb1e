"""Digests of settings and of code. They decide what counts as the same run, or the same stage."""

import hashlib
import inspect
import json
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

import owbench
from owbench import registry
from owbench.config.choices import Choice, default_values
from owbench.experiment.imports import Sources, library_version
from owbench.experiment.interactive import describe_code, is_interactive
from owbench.registry import Component

PACKAGE = Path(owbench.__file__).parent
# Every run goes through this module and its imports.
HARNESS = "owbench.experiment.running"
BEST_SEARCH = "owbench.experiment.best"
# The harness imports these, but they count only for the runs that use them.
OPTIONAL = ("owbench.adapters", BEST_SEARCH)
# Nothing in these can change a run's figures. Data counts by its content, and not by the reader's code.
IGNORED = [
    f"owbench.{name}"
    for name in (
        *("cli", "tracking", "report", "inspection", "plots", "checks", "progress", "words", "io"),
        *("datasets.named", "experiment.artifacts", "model.model", "model.archive"),
    )
]

# From the digest of a notebook's objects as jobs left them, to their description before those jobs.
_before_jobs: dict[str, tuple[str, list[str]]] = {}


def digest(*parts: Any) -> str:
    """Return the SHA-256 of settings, or of anything else that JSON can hold."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()


class Code:
    """Digests of the code that this process loaded. Files that are edited during a sweep do not count."""

    def __init__(self) -> None:
        self._sources = Sources(IGNORED)
        self._sources.read_now(PACKAGE)
        self._harness = digest(self._sources.reached_from([HARNESS], skipped=OPTIONAL)[0])
        self._digests: dict[tuple[str, ...], str] = {}
        self._described: list[tuple[list[Any], tuple[str, list[str]]]] = []
        for component in registry.components():
            if not component.file.startswith(str(PACKAGE)):
                self._of_component(component)

    def of(self, choices: Iterable[Choice]) -> list[str]:
        """Return the digests of the harness, of these components, and of the objects among their values."""
        found = [self._harness]
        for choice in choices:
            found += [self._of_component(choice.component), *map(self._of_name, _targets(choice.changed))]
        return found

    def by_component(self, choices: Iterable[Choice]) -> dict[str, str]:
        """Return a short digest for each component, under a name such as "distance=dtw"."""
        components = [choice.component for choice in choices]
        return {f"{each.kind}={each.name}": self._of_component(each)[:16] for each in components}

    def of_built_ins(self) -> list[str]:
        """Return the digests of all built-in methods, for a search that may choose any of them."""
        kinds = ("features", "reducer", "classifier", "distance")
        methods = [component for kind in kinds for component in registry.components(kind)]
        built_in = [each for each in methods if each.file.startswith(str(PACKAGE)) and not each.extra]
        return [self._of_name(BEST_SEARCH), *map(self._of_component, built_in)]

    def ignore_changes(self) -> None:
        """Keep what the jobs did to a notebook's variables, such as counting calls, from being an edit."""
        for value, description in self._described:
            _before_jobs[digest(_describe(value))] = description

    def _of_component(self, component: Component) -> str:
        key = (component.kind, component.name, component.file)
        if key not in self._digests:
            names, own, live = list(filter(None, (component.extra or "").split(","))), [], list[Any]()
            if component.adapter:
                names += [component.adapter.__module__, "owbench.adapters.components"]
            home = sys.modules.get(component.module)
            if is_interactive(component.factory):
                live.append(component.factory)
            else:
                names += [component.factory.__module__, *[component.name] * ("." in component.name)]
            if home and not is_interactive(home):
                names += [home.__name__, *_modules_held_by(home)]
                own.append(home.__name__.partition(".")[0])
            if not component.module.startswith("owbench."):
                live += component.variant.items()
            self._digests[key] = digest(self._of_names(names, own, live), default_values(component))
        return self._digests[key]

    def _of_name(self, name: str) -> str:
        if (name,) not in self._digests:
            if name.startswith("__main__."):
                found = getattr(sys.modules["__main__"], name.split(".")[1], None)
                self._digests[name,] = self._of_names([], [], [found])
            else:
                self._digests[name,] = self._of_names([name], [], [])
        return self._digests[name,]

    def _of_names(self, names: list[str], own: list[str], live: list[Any]) -> str:
        """Digest the code behind dotted names, and behind `live` objects that no file describes."""
        description = _describe(live)
        code, imports = description = _before_jobs.get(digest(description), description)
        self._described.append((live, description))
        modules, libraries = self._sources.reached_from([*names, *imports], own)
        return digest(modules, {name: library_version(name) for name in libraries}, code)


def _describe(live: list[Any]) -> tuple[str, list[str]]:
    imports: list[str] = []
    return digest(describe_code(live, imports)), imports


def _targets(value: Any) -> Iterator[str]:
    """Yield the import path of each object that a component's parameters build through `_target_`."""
    if isinstance(value, dict):
        if "_target_" in value:
            yield str(value["_target_"]).replace(":", ".")
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _targets(item)


def _modules_held_by(plugin: ModuleType) -> list[str]:
    """Find what a plugin loaded without an import statement, as with `importlib.import_module`."""
    names = [
        value.__name__ if inspect.ismodule(value) else getattr(value, "__module__", None)
        for value in vars(plugin).values()
    ]
    return [name for name in names if isinstance(name, str) and not name.startswith("owbench")]
