"""MSR Action3D, by Wanqing Li. No licence is known, so it is neither shipped nor downloaded."""

from os import PathLike
from pathlib import Path

import numpy as np

from owbench.datasets.dataset import Dataset
from owbench.datasets.named.skeletons import as_skeletons, clip_names, cross_subject, find_clips, from_zero
from owbench.datasets.named.storage import absent, folder_of, parse_rows, partial
from owbench.io.text import read_text
from owbench.parameters import check_choice
from owbench.registry import register

SOURCE = "https://sites.google.com/view/wanqingli/data-sets/msr-action3d"
ENDINGS = {"world": "_skeleton3D.txt", "screen": "_skeleton.txt"}
ACTIONS = (
    "high arm wave", "horizontal arm wave", "hammer", "hand catch", "forward punch", "high throw", "draw x",
    "draw tick", "draw circle", "hand clap", "two hand wave", "side boxing", "bend", "forward kick",
    "side kick", "jogging", "tennis swing", "tennis serve", "golf swing", "pick up and throw",
)  # fmt: skip
NEVER_PUBLISHED = (
    "a01_s04", "a02_s04", "a03_s04", "a04_s03_e03", "a04_s04", "a05_s04", "a05_s06_e03",
    "a06_s04", "a06_s06_e03", "a07_s04_e03", "a07_s07_e03", "a15_s02_e03", "a15_s03", "a15_s04",
    "a15_s05",
)  # fmt: skip
LEFT_OUT = (
    "a02_s03_e02", "a04_s03_e01", "a07_s04_e01", "a13_s09", "a14_s03_e01", "a20_s07_e01", "a20_s07_e03",
    "a20_s10_e03",
)  # fmt: skip
CLIPS = [clip for clip in clip_names(len(ACTIONS), 3) if not clip.startswith(NEVER_PUBLISHED + LEFT_OUT)]
# Head, neck, knees, arms, ankles and hip centre.
JOINTS = (20, 3, 14, 15, 1, 8, 10, 12, 2, 9, 11, 13, 16, 17, 7)


@register("dataset", "msr_action3d")
def msr_action3d(path: str | PathLike[str] | None = None, coordinates: str | None = None) -> Dataset:
    """Skeletons of 20 actions by 10 subjects: 284 + 273 sequences, 315 joint differences.

    Both `*_skeleton3D.txt` (world coordinates) and `*_skeleton.txt` (screen) are read. Frames that are all
    zero, or hold an overflowed screen coordinate, are dropped.

    Parameters
    ----------
    path : path, optional
        The folder; by default msr_action3d under OWBENCH_DATA.
    coordinates : {"world", "screen"}, optional
        Which of the publisher's files to read; by default the more complete, and world coordinates if equal.

    Returns
    -------
    Dataset
        The joints' coordinates, grouped by subject. Odd subjects are the training set.
    """
    check_choice("dataset.coordinates", coordinates, (None, *ENDINGS))
    folder = folder_of("msr_action3d", path)
    layouts = {
        kind: find_clips(folder, ending) for kind, ending in ENDINGS.items() if coordinates in (None, kind)
    }
    kind = max(layouts, key=lambda kind: len(layouts[kind].keys() & CLIPS))
    files = layouts[kind]
    if not files:
        raise absent(folder, f"MSR Action3D's skeletons (aAA_sSS_eEE{ENDINGS[kind]})", SOURCE)
    if lacking := [clip + ENDINGS[kind] for clip in CLIPS if clip not in files]:
        raise partial(folder, lacking, len(CLIPS), SOURCE)
    return cross_subject(
        "msr_action3d",
        {clip: read_clip(files[clip]) for clip in CLIPS},
        ACTIONS,
        (("joint_differences", {"joints": from_zero(*JOINTS)}),),
        [f"{kind} coordinates; left out the 10 damaged sequences that the papers leave out"],
    )


def read_clip(path: Path) -> np.ndarray:
    """Read a clip. Either layout has a line for each joint, with three coordinates and a confidence."""
    return as_skeletons(parse_rows(read_text(path, "utf-8").split("\n"), 4, path)[:, :3], path)
