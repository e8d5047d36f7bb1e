"""What the two MSR sets share: a file for each action, subject and repeat, and odd subjects for training."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from owbench.datasets.dataset import Dataset, Recipe
from owbench.words import count

N_JOINTS = 20
# The publisher's screen coordinates hold 2.14748e+09 where an integer overflowed.
OVERFLOW = 2e9


def clip_names(n_actions: int, n_repeats: int) -> list[str]:
    """List the names of all clips, such as a01_s01_e01."""
    return [
        f"a{action:02}_s{subject:02}_e{repeat:02}"
        for action in range(1, n_actions + 1)
        for subject in range(1, 11)
        for repeat in range(1, n_repeats + 1)
    ]


def find_clips(folder: Path, ending: str) -> dict[str, Path]:
    """Find the files by clip name, at any depth, since archives unpack into folders of their own."""
    return {path.name.removesuffix(ending): path for path in sorted(folder.rglob(f"a??_s??_e??{ending}"))}


def from_zero(*joints: int) -> list[int]:
    """Convert the papers' joint numbers, which start at 1."""
    return [joint - 1 for joint in joints]


def as_skeletons(rows: np.ndarray, path: Path) -> np.ndarray:
    """Turn a row for each joint into a frame for each skeleton."""
    if len(rows) % N_JOINTS:
        raise ValueError(
            f"{path} is cut off: its {len(rows)} joints are not a whole number of skeletons of {N_JOINTS}."
        )
    return rows.reshape(-1, 3 * N_JOINTS)


def drop_untracked(clips: dict[str, np.ndarray]) -> tuple[dict[str, np.ndarray], list[str]]:
    """Return the clips without the frames in which tracking failed, and notes on those."""
    faults = {
        "that are all zero (lost tracking)": lambda x: ~x.any(axis=1),
        "with NaN or no skeleton": lambda x: np.isnan(x).any(axis=1),
        "with an overflowed coordinate": lambda x: (np.abs(x) > OVERFLOW).any(axis=1),
    }
    notes = []
    for fault, find in faults.items():
        faulty = {name: mask for name, x in clips.items() if (mask := find(x)).any()}
        if faulty:
            frames = count(sum(mask.sum() for mask in faulty.values()), "frame")
            notes.append(f"dropped {frames} {fault} from {count(len(faulty), 'sequence')}")
            clips = clips | {name: clips[name][~mask] for name, mask in faulty.items()}
    if empty := [name for name, x in clips.items() if not len(x)]:
        notes.append(f"dropped {count(len(empty), 'sequence')} without a tracked frame: {', '.join(empty)}")
    return {name: x for name, x in clips.items() if len(x)}, notes


def cross_subject(
    name: str, clips: dict[str, np.ndarray], actions: Sequence[str], recipe: Recipe, notes: Sequence[str]
) -> Dataset:
    """Make the data set, with the even subjects as its test set."""
    clips, dropped = drop_untracked(clips)
    subjects = np.array([int(clip[5:7]) for clip in clips])
    return Dataset(
        list(clips.values()),
        np.array([actions[int(clip[1:3]) - 1] for clip in clips]),
        subjects,
        subjects % 2 == 0,
        name=name,
        ids=np.array(list(clips)),
        recipe=recipe,
        notes=(*notes, *dropped),
    )
