"""Where named data sets are stored, how they are downloaded, and their plain files of numbers."""

import os
from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from owbench.io.text import parse_numbers
from owbench.words import count, listed


def folder_of(name: str, path: str | PathLike[str] | None) -> Path:
    """Return `path`, or else the data set's folder under OWBENCH_DATA or the user's cache folder."""
    if path is not None:
        return Path(str(path)).expanduser()
    return Path(os.environ.get("OWBENCH_DATA") or user_cache_path("owbench")).expanduser() / name


def download(url: str, checksum: str | None, target: Path) -> Path:
    """Download a file unless `target` has that checksum already. The file appears whole or not at all."""
    import pooch

    try:
        return Path(pooch.retrieve(url, checksum, fname=target.name, path=target.parent))
    except ValueError as error:
        raise ValueError("its checksum is wrong" if "hash" in str(error) else str(error)) from None


def absent(folder: Path, what: str, source: str) -> ValueError:
    """Make the error for a data set that the user has to get."""
    return ValueError(
        f"Found no data in {folder}. Get {what} from {source}, and unpack into that folder. "
        "(Set OWBENCH_DATA to choose the folder for all data sets, or dataset.path for this one.)"
    )


def partial(folder: Path, lacking: Sequence[str], total: int, source: str) -> ValueError:
    """Make the error for a data set of which some files are missing."""
    return ValueError(
        f"{folder} is a partial copy, missing {len(lacking)} of its {count(total, 'file')} "
        f"({listed(lacking, 4)}). Get them from {source}, and put them there."
    )


def numbered(lines: list[str]) -> list[tuple[int, str]]:
    """Return the lines that are not blank, with their numbers."""
    return [(number, line) for number, line in enumerate(lines, 1) if line.strip()]


def parse_rows(lines: list[str], width: int, path: Path) -> np.ndarray:
    """Read lines of `width` numbers, separated by spaces. Blank lines are skipped."""
    if not any(map(str.strip, lines)):
        raise ValueError(f"{path} holds no frames.")
    try:
        return np.loadtxt(lines, dtype=[("row", np.float64, width)], comments=None, ndmin=1)["row"]
    except ValueError as error:
        for number, line in numbered(lines):
            if (found := len(parse_numbers(line.split(), f"{path}, line {number}"))) != width:
                raise ValueError(f"{path}, line {number}: expected {width} numbers, found {found}.") from None
        raise ValueError(f"Cannot read {path}: {error}") from None
