"""The UEA and UCR archives of time series classification problems.

`archives.csv` lists each problem with its record in Zenodo's TSML community, as aeon 1.6 lists them.
"""

import csv
import io
import json
import os
from functools import cache, partial
from importlib.resources import files
from os import PathLike
from pathlib import Path
from typing import Any

from owbench.datasets.dataset import Dataset
from owbench.datasets.file import from_files
from owbench.datasets.named.storage import download, fetch, folder_of
from owbench.io.options import Options
from owbench.io.recording import changed
from owbench.registry import register
from owbench.words import suggest

ZENODO_URL = "https://zenodo.org"


@register("dataset", "uea")
def uea(
    problem: str,
    path: str | PathLike[str] | None = None,
    window: int | None = None,
    step: int | None = None,
    missing: str | None = None,
) -> Dataset:
    """One of the 30 multivariate problems of the UEA archive (downloaded on first use).

    Parameters
    ----------
    problem : str
        Its name, such as Libras. On the command line, `all` and `local` (those on disk) make a sweep.
    path : path, optional
        The folder with a subfolder for each problem; by default uea under OWBENCH_DATA.
    window : int, optional
        Cut every sequence into windows of this many frames.
    step : int, optional
        Frames from one window's start to the next; by default `window`.
    missing : {"error", "drop", "interpolate"}, optional
        What to do with a frame that lacks a value. By default, the value is interpolated.

    Returns
    -------
    Dataset
        The problem with its official split, named after the problem.

    References
    ----------
    Bagnall et al., "The UEA multivariate time series classification archive, 2018", arXiv:1811.00075.
    """
    return _load("uea", str(problem), path, window=window, step=step, missing=missing)


@register("dataset", "ucr")
def ucr(
    problem: str,
    path: str | PathLike[str] | None = None,
    window: int | None = None,
    step: int | None = None,
    missing: str | None = None,
) -> Dataset:
    """One of the 128 univariate problems of the UCR archive (downloaded on first use).

    Parameters
    ----------
    problem : str
        Its name, such as GunPoint. On the command line, `all` and `local` (those on disk) make a sweep.
    path : path, optional
        The folder with a subfolder for each problem; by default ucr under OWBENCH_DATA.
    window : int, optional
        Cut every sequence into windows of this many frames.
    step : int, optional
        Frames from one window's start to the next; by default `window`.
    missing : {"error", "drop", "interpolate"}, optional
        What to do with a frame that lacks a value. By default, the value is interpolated.

    Returns
    -------
    Dataset
        The problem with its official split, named after the problem.

    References
    ----------
    Dau et al., "The UCR time series archive", IEEE/CAA Journal of Automatica Sinica 6(6), 2019.
    """
    return _load("ucr", str(problem), path, window=window, step=step, missing=missing)


def _expand(archive: str, options: dict[str, Any]) -> list[dict[str, Any]]:
    """The changes to `options` that make a sweep of `problem=all` or `problem=local`."""
    if options.get("problem") not in ("all", "local"):
        return [{}]
    folder = folder_of(archive, options.get("path"))
    problems = list(_records(archive)) if options["problem"] == "all" else _local_problems(folder)
    if not problems:
        raise ValueError(
            f"dataset.problem=local found no problem in {folder}. Name a problem to download it, "
            "or set dataset.path to the folder that has a subfolder for each problem."
        )
    return [{"problem": problem} for problem in problems]


uea.expand = partial(_expand, "uea")  # type: ignore[attr-defined]
ucr.expand = partial(_expand, "ucr")  # type: ignore[attr-defined]


@cache
def _records(archive: str) -> dict[str, str]:
    rows = csv.DictReader(files(__package__).joinpath("archives.csv").read_text("utf-8").splitlines())
    return {row["problem"]: row["zenodo_record"] for row in rows if row["archive"] == archive}


def _training_file(folder: Path, problem: str) -> Path | None:
    """The problem's training file, if the test file is there too. The UCR archive also comes as .tsv."""
    for suffix in (".ts", ".tsv"):
        train, test = (folder / problem / f"{problem}_{side}{suffix}" for side in ("TRAIN", "TEST"))
        if train.is_file() and test.is_file():
            return train
    return None


def _local_problems(folder: Path) -> list[str]:
    names = (path.name for path in folder.glob("*"))
    return sorted((name for name in names if _training_file(folder, name)), key=str.casefold)


def _load(archive: str, problem: str, path: str | PathLike[str] | None, **options: Any) -> Dataset:
    folder = folder_of(archive, path)
    if problem in ("all", "local"):
        raise ValueError(
            f"problem={problem!r} stands for several data sets, and one is needed here. "
            f"To sweep over them, run: owbench -m dataset={archive} dataset.problem={problem}"
        )
    train = _training_file(folder, problem) or _download(archive, problem, folder)
    # Some problems have gaps inside their series, whatever their headers declare.
    options["missing"] = options["missing"] or "interpolate"
    return changed(from_files(Options(path=train, **options)), name=problem)


def _download(archive: str, problem: str, folder: Path) -> Path:
    """Download the problem's two files, checked against the record's checksums. Return the training file."""
    if problem not in _records(archive):
        other = "ucr" if archive == "uea" else "uea"
        if problem in _records(other):
            raise ValueError(f"{problem} is in the {other.upper()} archive. Use dataset={other}.")
        known = dict.fromkeys([*_records(archive), *_local_problems(folder)])
        raise ValueError(
            f"The {archive.upper()} archive has no problem {problem!r}. {suggest(problem, known)}"
        )
    server = os.environ.get("OWBENCH_ZENODO_URL", ZENODO_URL).rstrip("/")
    record, names = _records(archive)[problem], [f"{problem}_TRAIN.ts", f"{problem}_TEST.ts"]
    try:
        fetch(f"{server}/api/records/{record}", reply := io.BytesIO())
        entries = {entry["key"]: entry for entry in json.loads(reply.getvalue())["files"]}
        for name in names:
            download(entries[name]["links"]["self"], entries[name].get("checksum"), folder / problem / name)
    except (OSError, ValueError, KeyError, TypeError) as error:
        causes = {
            KeyError: f"the record lacks {error}",
            json.JSONDecodeError: "the record is cut off or not JSON",
        }
        cause = causes.get(type(error), str(error)[:200])
        raise ValueError(
            f"Could not download {problem} ({cause}). Get {' and '.join(names)} from "
            f"{server}/records/{record}, and put them in {folder / problem}."
        ) from None
    return folder / problem / names[0]
