"""Follows a module's imports, and digests the code that it reaches without comments and docstrings.

Nothing is imported for this. An installed library counts by its version, and any other module by its source.
"""

import ast
import hashlib
import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import astuple, dataclass
from functools import cache
from importlib.machinery import all_suffixes
from importlib.metadata import PackageNotFoundError, packages_distributions, version
from importlib.util import find_spec, resolve_name
from pathlib import Path
from types import ModuleType
from weakref import WeakKeyDictionary

from platformdirs import user_cache_path

from owbench.files import write_whole

# Searching all distributions for an import name is slow, so owbench's own dependencies are listed.
DISTRIBUTIONS = {
    "sklearn": "scikit-learn",
    "ot": "pot",
    "yaml": "pyyaml",
    "hydra": "hydra-core",
    "PIL": "pillow",
}
LIBRARY_FOLDERS = {"site-packages", "dist-packages"}

_OWN_SOURCE = hashlib.sha256(Path(__file__).read_bytes()).hexdigest()
# Each imported module's spec, which a reload replaces, and the source that it had when it was first seen.
_loaded: WeakKeyDictionary[ModuleType, tuple[object, bytes]] = WeakKeyDictionary()


@dataclass(frozen=True)
class _Source:
    digest: str
    imports: Sequence[str]  # dotted names of modules, or of things in them
    exports: dict[str, str]  # for a package that only gathers names: where each one comes from


class Sources:
    """The code that dotted names lead to.

    Parameters
    ----------
    ignored : iterable of str
        Modules and packages that cannot change a result, and so are not followed.
    """

    def __init__(self, ignored: Iterable[str] = ()) -> None:
        self._ignored = tuple(f"{name}." for name in ignored)
        self._contents: dict[Path, bytes] = {}
        self._files: dict[str, Path | None] = {}

    def read_now(self, folder: Path) -> None:
        """Keep a folder's files as they are now, since they may be edited before they are needed."""
        self._contents |= {file: file.read_bytes() for file in folder.rglob("*.py")}

    def reached_from(
        self, names: Iterable[str], own: Iterable[str] = (), skipped: Iterable[str] = ()
    ) -> tuple[dict[str, str], set[str]]:
        """Return a digest for each module that `names` lead to, and the installed libraries among them.

        The packages in `own` count by their source even if they are installed. Those in `skipped` are not
        followed.
        """
        digests, libraries, seen, waiting = dict[str, str](), set(), set(), list(names)
        own, ignored = {"owbench", *own}, (*self._ignored, *(f"{name}." for name in skipped))
        while waiting:
            name = waiting.pop()
            package = name.partition(".")[0]
            if name in seen or f"{name}.".startswith(ignored) or package in sys.stdlib_module_names:
                continue
            seen.add(name)
            if package not in own and self._is_library(package):
                libraries.add(package)
                continue
            for module, source, needed in self._along(name):
                if source.digest not in digests.get(module, ""):
                    digests[module] = digests.get(module, "") + source.digest
                waiting += needed
        return digests, libraries

    def _along(self, name: str) -> Iterator[tuple[str, _Source, Iterable[str]]]:
        """Yield each module on the way to a dotted name, with those of its imports that the name needs."""
        parts = name.split(".")
        for depth in range(1, len(parts) + 1):
            module, member = ".".join(parts[:depth]), parts[depth] if depth < len(parts) else None
            if (file := self._file(module)) is None:
                continue
            for content in self._versions(module, file):
                source = _remembered(content, module, file.stem == "__init__")
                needed = [source.exports[key] for key in (member, "*") if key in source.exports]
                yield (
                    module,
                    source,
                    needed if source.exports and member not in (None, "*") else source.imports,
                )

    def _file(self, module: str) -> Path | None:
        if module not in self._files:
            package, *inner = module.split(".")
            if file := getattr(sys.modules.get(module), "__file__", None):
                candidates = [Path(file)]
            elif inner:
                places = [Path(folder, *inner) for folder in _search_path(package)]
                candidates = [place / "__init__.py" for place in places]
                candidates += [Path(f"{place}{suffix}") for place in places for suffix in all_suffixes()]
            else:
                candidates = [Path(origin)] if (origin := getattr(_spec(package), "origin", None)) else []
            self._files[module] = next(filter(Path.is_file, candidates), None)
        return self._files[module]

    def _versions(self, module: str, file: Path) -> Iterable[bytes]:
        """Give a module's source as it was imported and as it is now. A notebook may be running either."""
        if file not in self._contents:
            self._contents[file] = file.read_bytes()
        if not isinstance(loaded := sys.modules.get(module), ModuleType):
            return [self._contents[file]]
        if loaded not in _loaded or _loaded[loaded][0] is not loaded.__spec__:
            _loaded[loaded] = loaded.__spec__, self._contents[file]
        return dict.fromkeys([_loaded[loaded][1], self._contents[file]])

    def _is_library(self, package: str) -> bool:
        places = [Path(place) for place in [*_search_path(package), self._file(package)] if place]
        is_installed = any(
            LIBRARY_FOLDERS & set(p.parts) or any(p.parent.glob("*.dist-info")) for p in places
        )
        return is_installed and bool(library_version(package))


@cache
def library_version(package: str) -> str:
    """Return the version of the distribution that provides an import name, or "" if there is none."""
    with suppress(PackageNotFoundError):
        return version(DISTRIBUTIONS.get(package, package))
    return " ".join(version(name) for name in sorted(_distributions().get(package, [])))


_distributions = cache(packages_distributions)


def _spec(package: str) -> object:
    with suppress(ImportError, ValueError):
        return find_spec(package)
    return None


def _search_path(package: str) -> list[str]:
    return list(getattr(_spec(package), "submodule_search_locations", None) or [])


@cache
def _remembered(content: bytes, module: str, is_package: bool) -> _Source:
    """Parse a module, or read what an earlier command found. Parsing would take a good part of a second."""
    key = hashlib.sha256(repr((module, is_package, sys.version_info, _OWN_SOURCE)).encode() + content)
    file = user_cache_path("owbench") / "imports" / key.hexdigest()
    with suppress(OSError, ValueError, TypeError):
        return _Source(*json.loads(file.read_bytes()))
    source = _parse(content, module, is_package)
    with suppress(OSError):
        file.parent.mkdir(parents=True, exist_ok=True)
        write_whole(file, json.dumps(astuple(source)).encode(), durable=False)
    return source


def _parse(content: bytes, module: str, is_package: bool) -> _Source:
    try:
        tree = ast.parse(content)
    except (
        SyntaxError,
        ValueError,
        RecursionError,
    ):  # a compiled extension, or a file that will fail when it is imported
        return _Source(hashlib.sha256(content).hexdigest(), (), {})
    parent = module if is_package else module.rpartition(".")[0]
    bound = [pair for statement in _statements(tree) for pair in _imported(statement, parent)]
    imports = tuple(name for _, name in bound)
    if is_package and all(map(_only_gathers, tree.body)):
        # Adding a component to such a package must not change the identity of the others.
        stars = [name for alias, name in bound if alias == "*"]
        return _Source("", imports, {} if len(stars) > 1 else dict(bound))
    with suppress(RecursionError):  # a formula of hundreds of terms counts with its file's comments
        content = ast.unparse(tree).encode()
    return _Source(hashlib.sha256(content).hexdigest(), imports, {})


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """Yield every statement, and remove the docstrings on the way."""
    for field in ("body", "orelse", "finalbody", "handlers", "cases"):
        if isinstance(block := getattr(node, field, None), list):
            block[:] = [statement for statement in block if not _is_docstring(statement)]
            for statement in block:
                yield statement
                yield from _statements(statement)


def _is_docstring(statement: ast.AST) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def _only_gathers(statement: ast.stmt) -> bool:
    target = getattr(statement, "target", None) or getattr(statement, "targets", [None])[0]
    return isinstance(statement, ast.ImportFrom) or getattr(target, "id", "").startswith("__")


def _imported(statement: ast.AST, parent: str) -> Iterator[tuple[str, str]]:
    """Yield the name that an import binds, and the dotted name of what it binds it to."""
    if isinstance(statement, ast.Import):
        yield from ((alias.asname or alias.name, alias.name) for alias in statement.names)
    elif isinstance(statement, ast.ImportFrom):
        with suppress(ImportError):  # a relative import outside a package, which cannot run either
            module = resolve_name("." * statement.level + (statement.module or ""), parent)
            yield from ((alias.asname or alias.name, f"{module}.{alias.name}") for alias in statement.names)
