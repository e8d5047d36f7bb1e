"""What a logged model needs elsewhere: the code that it carries, and the packages that an index has."""

import ast
import json
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib import metadata
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path

from packaging.requirements import Requirement

from owbench.discovery import FOLDER_PACKAGE

# Only the command needs these.
NOT_FOR_MODELS = ("hydra", "omegaconf")


def carry_code(target: Path, modules: Iterable[str], project: Path) -> list[str]:
    """Copy owbench and the user's own code into `target`, and return pinned requirements for the rest.

    `modules` are those whose classes and functions the model holds. `project` is the run's working folder.
    """
    target.mkdir()
    providers = metadata.packages_distributions()
    required, waiting, seen = set[str](), ["owbench", *modules], set(sys.stdlib_module_names)
    while waiting:
        module = waiting.pop()
        package = module.partition(".")[0]
        if {module, package} & seen:
            continue
        seen.add(module if package == FOLDER_PACKAGE else package)
        if package == FOLDER_PACKAGE:
            if (folder := project / FOLDER_PACKAGE).is_dir():
                _copy(folder, target)
                name = module.partition(".")[2].partition(".")[0] or "*"
                patterns = (f"{name}.py", f"{name}/**/*.py", "_*.py")
                waiting += _imports(file for pattern in patterns for file in folder.glob(pattern))
            continue
        names = [package] if package == "owbench" else providers.get(package, [])
        distributions = [metadata.distribution(name) for name in names]
        if distributions and all(map(_is_from_an_index, distributions)):
            required.update(names)
        elif (project / FOLDER_PACKAGE / f"{package}.py").exists():
            waiting.append(f"{FOLDER_PACKAGE}.{package}")
        elif source := _source(package, project):
            _copy(source, target)
            for distribution in distributions:
                required.update(_requirements(distribution))
                _copy_metadata(distribution, target)
            if not distributions:
                waiting += _imports(source.rglob("*.py") if source.is_dir() else [source])
    return sorted(_pinned(required - {"owbench"}))


def _is_from_an_index(distribution: metadata.Distribution) -> bool:
    """owbench's name on the package index is not ours, so nothing that requires it may come from there."""
    is_ours = "owbench" in (distribution.name, *_requirements(distribution))
    # conda's packages name the folder in which they were built.
    origin = (
        ""
        if "conda" in str(distribution.read_text("INSTALLER"))
        else distribution.read_text("direct_url.json")
    )
    return not is_ours and not {"dir_info", "vcs_info"} & json.loads(origin or "{}").keys()


def _requirements(distribution: metadata.Distribution) -> list[str]:
    parsed = map(Requirement, distribution.requires or ())
    return [each.name.lower() for each in parsed if not each.marker or each.marker.evaluate({"extra": ""})]


def _pinned(names: set[str]) -> Iterator[str]:
    for name in {name.lower() for name in names if not name.startswith(NOT_FOR_MODELS)}:
        with suppress(metadata.PackageNotFoundError):
            yield f"{name}=={metadata.version(name).partition('+')[0]}"  # an index has no local builds


def _source(package: str, project: Path) -> Path | None:
    if package != "__main__" and (
        spec := find_spec(package) or PathFinder.find_spec(package, [str(project)])
    ):
        return Path(next(iter(spec.submodule_search_locations or [str(spec.origin)])))
    return None


def _imports(files: Iterable[Path]) -> Iterator[str]:
    for file in files:
        with suppress(SyntaxError):
            for node in ast.walk(ast.parse(file.read_bytes())):
                if isinstance(node, ast.Import):
                    yield from (alias.name for alias in node.names)
                elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                    yield node.module


def _copy(source: Path, target: Path) -> None:
    if source.is_file():
        shutil.copyfile(source, target / source.name)
    elif not (target / source.name).exists():
        shutil.copytree(source, target / source.name, ignore=shutil.ignore_patterns("__pycache__", ".*"))


def _copy_metadata(distribution: metadata.Distribution, target: Path) -> None:
    """Keep the version and the entry points of a package that will not be installed."""
    name, version = distribution.name.replace("-", "_"), distribution.version
    folder = target / f"{name}-{version}.dist-info"
    folder.mkdir(exist_ok=True)
    (folder / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
    (folder / "entry_points.txt").write_text(distribution.read_text("entry_points.txt") or "")
