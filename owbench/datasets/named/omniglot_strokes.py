"""The pen strokes of Omniglot, by Brenden Lake, Ruslan Salakhutdinov and Joshua Tenenbaum (MIT licence)."""

import re
import zipfile
from os import PathLike
from pathlib import Path

import numpy as np

from owbench.datasets.dataset import Dataset
from owbench.datasets.named.storage import download, folder_of
from owbench.registry import register

ARCHIVE = "strokes_background_small1.zip"
URL = f"https://raw.githubusercontent.com/brendenlake/omniglot/master/python/{ARCHIVE}"
SHA256 = "8cb3960fb6cf4ccf5f064ad83169f828c36c36782a0f6e7faacb7ecfae4468a2"
DRAWING = re.compile(r"(?:.*/)?(?P<id>(?P<character>[^/]+/character\d+)/\d+_(?P<drawer>\d+))\.txt")


@register("dataset", "omniglot_strokes")
def omniglot_strokes(path: str | PathLike[str] | None = None) -> Dataset:
    """Pen strokes of 136 handwritten characters by 20 drawers each (downloaded on first use).

    Parameters
    ----------
    path : path, optional
        The folder with the zip file; by default omniglot_strokes under OWBENCH_DATA.

    Returns
    -------
    Dataset
        2,720 drawings, grouped by the drawer's number, without a given split. A frame is `x`, `y` and
        `pen_up`, which is 1 at the last point of a stroke.

    References
    ----------
    Lake, Salakhutdinov and Tenenbaum, Science, 2015; https://github.com/brendenlake/omniglot.
    """
    source = _fetch(folder_of("omniglot_strokes", path) / ARCHIVE)
    with zipfile.ZipFile(source) as archive:
        drawings = [match for name in sorted(archive.namelist()) if (match := DRAWING.fullmatch(name))]
        X = [read_drawing(archive.read(match[0]).decode()) for match in drawings]
    return Dataset(
        X,
        np.array([match["character"] for match in drawings]),
        np.array([int(match["drawer"]) for match in drawings]),
        name="omniglot_strokes",
        feature_names=("x", "y", "pen_up"),
        ids=np.array([match["id"] for match in drawings]),
        recipe=(("strokes", {"pen_up": 2}),),
    )


def read_drawing(text: str) -> np.ndarray:
    """Read `START`, then a line `x,y,milliseconds` for each point, with `BREAK` after each stroke."""
    points: list[list[float]] = []
    for line in text.split():
        if line == "BREAK" and points:
            points[-1][2] = 1
        elif line not in ("START", "BREAK"):
            x, y, _ = line.split(",")
            points.append([float(x), float(y), 0])
    return np.array(points)


def _fetch(target: Path) -> Path:
    try:
        return download(URL, f"sha256:{SHA256}", target)
    except (OSError, ValueError) as error:
        raise ValueError(
            f"Could not download Omniglot ({str(error)[:200]}). Get {URL}, and put it in {target.parent}."
        ) from None
