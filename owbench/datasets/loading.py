"""One entry point for named data sets and files."""

from os import PathLike
from typing import Any

from owbench import registry
from owbench.datasets.dataset import Dataset


def load(name_or_path: str | PathLike[str], **options: Any) -> Dataset:
    """A registered data set, or the data in a file or folder."""
    return registry.get("dataset", str(name_or_path)).build(**options)
