"""One entry point for named data sets and files."""

import re
from os import PathLike
from pathlib import Path
from typing import Any

from owbench import registry
from owbench.datasets.dataset import Dataset


def load(name_or_path: str | PathLike[str], **options: Any) -> Dataset:
    """A registered data set, or the data in a file or folder, as raw frames.

    The options are the config keys under `dataset`. A name wins over a folder of the same name: write
    `./name` for the folder.
    """
    if _is_name(name_or_path):
        component = registry.get("dataset", str(name_or_path))
    else:
        component = registry.get("dataset", "file")
        options = {"path": name_or_path, **options}
    if unknown := sorted(options.keys() - component.defaults.keys()):
        known = ", ".join(component.defaults) or "none"
        raise ValueError(f"The data set {component.name} has no option {unknown[0]!r}. Its options: {known}.")
    return component.build(**options)


def _is_name(source: str | PathLike[str]) -> bool:
    if not isinstance(source, str) or not re.fullmatch(r"\w+", source):
        return False
    return (
        source in {component.name for component in registry.components("dataset")}
        or not Path(source).exists()
    )
