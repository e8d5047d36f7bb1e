"""MSR Daily Activity3D, by Jiang Wang. No licence is known, so it is neither shipped nor downloaded."""

import re
from copy import deepcopy
from itertools import islice
from os import PathLike
from pathlib import Path

import numpy as np

from owbench.datasets.dataset import Dataset, Recipe
from owbench.datasets.named.skeletons import (
    N_JOINTS,
    as_skeletons,
    clip_names,
    cross_subject,
    find_clips,
    from_zero,
)
from owbench.datasets.named.storage import absent, folder_of, numbered, parse_rows, partial
from owbench.io.text import read_text
from owbench.parameters import check_choice
from owbench.registry import register

SOURCE = "https://sites.google.com/view/wanqingli/data-sets/msr-dailyactivity3d"
ACTIVITIES = (
    "drink", "eat", "read book", "call cellphone", "write on paper", "use laptop", "use vacuum cleaner",
    "cheer up", "sit still", "toss paper", "play game", "lie down on sofa", "walk", "play guitar", "stand up",
    "sit down",
)  # fmt: skip
CLIPS = clip_names(len(ACTIVITIES), 2)
JOINTS = from_zero(4, 3, 14, 18, 6, 7, 10, 11, 5, 9)
RECIPES: dict[str, Recipe] = {
    "joint_differences": (
        ("joint_differences", {"joints": JOINTS, "references": JOINTS + from_zero(1, 15, 17, 2)}),
    ),
    "velocity_acceleration": (("relative_to_joint", {"joint": 0}), ("velocity_acceleration", {})),
}


@register("dataset", "msr_daily_activity3d")
def msr_daily_activity3d(
    path: str | PathLike[str] | None = None, recipe: str = "joint_differences"
) -> Dataset:
    """Skeletons of 16 activities by 10 subjects: 160 + 160 sequences, 390 joint differences.

    Both the publisher's `*_skeleton.txt` (of two people, the first) and the widely copied
    `*_skeleton_proj.txt` are read. In the latter, a03_s09_e02 equals a03_s10_e02, across the split.

    Parameters
    ----------
    path : path, optional
        The folder; by default msr_daily_activity3d under OWBENCH_DATA.
    recipe : {"joint_differences", "velocity_acceleration"}
        What `features=auto` gives: the OWDA paper's 390 features, or the 120 of its covariance table.

    Returns
    -------
    Dataset
        The joints' coordinates, grouped by subject. Odd subjects are the training set.
    """
    check_choice("dataset.recipe", recipe, RECIPES)
    folder = folder_of("msr_daily_activity3d", path)
    # The layouts differ in rounding and in the frames that they keep, so they are never mixed.
    layouts = {ending: find_clips(folder, ending) for ending in ("_skeleton.txt", "_skeleton_proj.txt")}
    ending = max(layouts, key=lambda ending: len(layouts[ending]))
    files = layouts[ending]
    if not files:
        raise absent(folder, f"MSR Daily Activity3D's skeletons (aAA_sSS_eEE{ending})", SOURCE)
    if lacking := [clip + ending for clip in CLIPS if clip not in files]:
        raise partial(folder, lacking, len(CLIPS), SOURCE)
    clips = {clip: read_clip(files[clip]) for clip in CLIPS}
    return cross_subject("msr_daily_activity3d", clips, ACTIVITIES, deepcopy(RECIPES[recipe]), [])


def read_clip(path: Path) -> np.ndarray:
    """Read world coordinates from either layout, with a frame of NaN where nobody was tracked."""
    lines = read_text(path, "utf-8").split("\n")
    if re.fullmatch(rf"\s*\d+\s+{N_JOINTS}\s*", next(filter(str.strip, lines), "")):
        return _read_original(lines, path)
    rows = parse_rows(lines, 5, path)  # frame, joint, x, y, z
    if (is_misplaced := rows[:, 1] != np.arange(len(rows)) % N_JOINTS + 1).any():
        number, _ = numbered(lines)[np.argmax(is_misplaced)]
        raise ValueError(f"{path}, line {number}: the joints must run from 1 to {N_JOINTS}.")
    return as_skeletons(rows[:, 2:], path)


def _read_original(lines: list[str], path: Path) -> np.ndarray:
    """After "frames 20", each frame has a count of rows, then a world and a screen row for each joint."""
    rows = iter(numbered(lines))
    n_frames = int(next(rows)[1].split()[0])
    # The other lines are left blank, so that a message has the file's line number.
    world_lines = [""] * len(lines)
    is_tracked = []
    for frame in range(n_frames):
        number, size = next(rows, (None, "0"))
        if not size.strip().isdecimal() or int(size) % (2 * N_JOINTS):
            raise ValueError(f"{path}, line {number}: expected a count of rows (0, 40 or 80).")
        people = list(islice(rows, int(size)))
        if number is None or len(people) < int(size):
            raise ValueError(f"{path} is cut off: it ends after {frame} of its {n_frames} frames.")
        for number, line in people[: 2 * N_JOINTS : 2]:  # Of two people, the first is taken.
            world_lines[number - 1] = line
        is_tracked.append(bool(people))
    frames = np.full((n_frames, 3 * N_JOINTS), np.nan)
    if any(is_tracked):
        frames[is_tracked] = as_skeletons(parse_rows(world_lines, 4, path)[:, :3], path)
    return frames
