"""Where named data sets are stored, how they are downloaded, and their plain files of numbers."""

import os
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import IO

import numpy as np
from platformdirs import user_cache_path

from owbench import __version__
from owbench.io.text import parse_numbers
from owbench.words import count, listed

TIMEOUT_SECONDS = 30
N_RETRIES = 5
# Zenodo asks a client that makes many requests to wait for up to a minute.
MAX_WAIT_SECONDS = 120


def folder_of(name: str, path: str | PathLike[str] | None) -> Path:
    """Return `path`, or else the data set's folder under OWBENCH_DATA or the user's cache folder."""
    if path is not None:
        return Path(str(path)).expanduser()
    return Path(os.environ.get("OWBENCH_DATA") or user_cache_path("owbench")).expanduser() / name


def fetch(url: str, file: IO[bytes]) -> None:
    """Write a server's reply to a file. If the server is busy, wait for as long as it asks, and ask again."""
    import requests
    from urllib3.util import Retry

    class PatientRetry(Retry):
        def parse_retry_after(self, retry_after: str) -> float:
            if (seconds := super().parse_retry_after(retry_after)) > MAX_WAIT_SECONDS:
                raise ValueError(f"the server is busy, and asks to try again in {seconds / 60:.0f} minutes")
            return seconds

    retry = PatientRetry(
        N_RETRIES, connect=0, read=0, status_forcelist=[429, 503], backoff_factor=1, raise_on_status=False
    )
    with requests.Session() as session:
        session.headers["User-Agent"] = f"owbench/{__version__}"
        for scheme in ("http://", "https://"):
            session.mount(scheme, requests.adapters.HTTPAdapter(max_retries=retry))
        try:
            with session.get(url, stream=True, timeout=TIMEOUT_SECONDS) as response:
                response.raise_for_status()
                file.writelines(response.iter_content(2**20))
        except requests.exceptions.ChunkedEncodingError:
            raise ValueError("the server's reply was cut off") from None


def download(url: str, checksum: str | None, target: Path) -> Path:
    """Download a file unless `target` has that checksum already. The file appears whole or not at all."""
    import pooch

    def save(url: str, path: str, _: object) -> None:
        with Path(path).open("wb") as file:
            fetch(url, file)

    try:
        return Path(pooch.retrieve(url, checksum, fname=target.name, path=target.parent, downloader=save))
    except ValueError as error:
        raise ValueError(
            "its checksum is wrong, so it is cut off or altered" if "hash" in str(error) else str(error)
        ) from None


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
