"""The ChaLearn 2013 gestures: the challenge's skeletons, or the OWDA authors' features of them."""

from os import PathLike
from pathlib import Path

import numpy as np

from owbench.datasets.cutting import cut
from owbench.datasets.dataset import Dataset
from owbench.datasets.named.skeletons import N_JOINTS, drop_untracked
from owbench.datasets.named.storage import absent, folder_of, partial
from owbench.io.limits import Budget
from owbench.io.options import Log, Options
from owbench.io.recording import Source
from owbench.progress import progress
from owbench.registry import register
from owbench.words import count

CHALLENGE = "ChaLearn Looking at People's 2013 Multi-modal Gesture Recognition challenge"
AUTHORS = "the OWDA paper's authors"
AUTHORS_VARIABLES = ("trainset", "testsetdata", "testsetlabel")
# The start of a folder's name, and the recordings that the challenge has on that side.
SIDES = {"train": 393, "valid": 287}


@register("dataset", "chalearn")
def chalearn(path: str | PathLike[str] | None = None) -> Dataset:
    """Skeletons of 20 Italian gestures, as 100-bin histograms of relative joint positions.

    The folder holds the challenge's `SampleNNNNN_data.mat`, in subfolders whose names start with `train` and
    `valid`. Each labelled gesture is a sequence, and its recording is the group. Or it holds the OWDA
    authors' features, which are used as they are: `trainset.mat`, `testsetdata.mat` and `testsetlabel.mat`.

    Parameters
    ----------
    path : path, optional
        The folder; by default chalearn under OWBENCH_DATA.

    Returns
    -------
    Dataset
        The gestures, with the challenge's validation set as the test set.
    """
    folder = folder_of("chalearn", path)
    files = {name: file for name in AUTHORS_VARIABLES for file in sorted(folder.rglob(f"{name}.mat"))}
    if len(files) == len(AUTHORS_VARIABLES):
        return _read_authors(folder, files)
    if samples := sorted(folder.rglob("Sample*_data.mat")):
        return _read_challenge(folder, samples)
    if files:
        lacking = [f"{name}.mat" for name in AUTHORS_VARIABLES if name not in files]
        raise partial(folder, lacking, len(AUTHORS_VARIABLES), AUTHORS)
    raise absent(
        folder,
        f"trainset.mat, testsetdata.mat and testsetlabel.mat from {AUTHORS}, or train/ and validation/ "
        "folders of SampleNNNNN_data.mat",
        CHALLENGE,
    )


def _read_authors(folder: Path, files: dict[str, Path]) -> Dataset:
    from owbench.io.formats.arrays import read_matlab  # These import pyarrow and pandas, which is slow.
    from owbench.io.variables import from_variables

    variables, options, log = {}, Options(missing="drop"), Log()
    for name, file in files.items():
        variables[name] = read_matlab(file, options, log).get(name)
        if variables[name] is None:
            raise ValueError(f"{file} has no variable {name}.")
    read = cut(from_variables(variables, Source(folder), options, log), "chalearn", options, log)
    notes = ("the OWDA authors' features, which name no subjects", *read.notes)
    return Dataset(read.X, read.y, is_test=read.is_test, name="chalearn", notes=notes)


def _read_challenge(folder: Path, samples: list[Path]) -> Dataset:
    sides = {sample: side for sample in samples if (side := _side_of(sample.relative_to(folder)))}
    found = {side: list(sides.values()).count(side) for side in SIDES}
    if not all(found.values()):
        raise ValueError(
            f"{folder} is a partial copy: it needs samples under train/ and under validation/, and has "
            f"{found['train']} and {found['valid']}. They come from {CHALLENGE}."
        )
    clips, about = {}, {}
    with progress(len(sides), "Reading", unit="files") as advance:
        for sample, side in sides.items():
            recording = sample.name.removesuffix("_data.mat")
            for number, (gesture, x) in enumerate(_read_sample(sample), 1):
                name = f"{side}/{recording}/{number}"
                clips[name], about[name] = x, (gesture, recording, side == "valid")
            advance(1)
    clips, notes = drop_untracked(clips)
    if len(sides) < len(samples):
        notes.append(f"skipped {count(len(samples) - len(sides), 'sample')} outside train*/ and valid*/")
    shortfall = (
        f"{folder} is a partial copy: it has {found['train']} training and {found['valid']} validation "
        f"samples, of {SIDES['train']} and {SIDES['valid']}. Its results cannot be compared with "
        "published ones."
    )
    gestures, recordings, is_test = map(np.array, zip(*(about[name] for name in clips), strict=True))
    return Dataset(
        list(clips.values()),
        gestures,
        recordings,
        is_test,
        name="chalearn",
        ids=np.array(list(clips)),
        recipe=(("joint_differences", {"references": [0]}), ("codebook", {"n_words": 100})),
        notes=tuple(notes),
        warnings=(shortfall,) if any(found[side] < SIDES[side] for side in SIDES) else (),
    )


def _side_of(sample: Path) -> str | None:
    return next(
        (side for part in sample.parts[::-1] for side in SIDES if part.lower().startswith(side)), None
    )


def _read_sample(path: Path) -> list[tuple[str, np.ndarray]]:
    """Each gesture's name and frames."""
    from owbench.io.formats.arrays import load_matlab

    stored = load_matlab(path, Budget(), squeeze_me=True, struct_as_record=False)
    try:
        video = stored["Video"]
        joints = [frame.Skeleton.WorldPosition for frame in np.atleast_1d(video.Frames)]
        frames = np.array(joints, dtype=np.float64).reshape(len(joints), 3 * N_JOINTS)
        labels = [
            (str(label.Name), int(label.Begin), int(label.End)) for label in np.atleast_1d(video.Labels)
        ]
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise ValueError(
            f"{path} needs a struct Video, with Frames(i).Skeleton.WorldPosition ({N_JOINTS} × 3) and "
            f"Labels(g) with Name, Begin and End ({error})."
        ) from None
    if not labels:
        raise ValueError(
            f"{path} has no labels. The challenge published a labelled copy of its validation set."
        )
    for name, begin, end in labels:
        if not 1 <= begin <= min(end, len(frames)):
            raise ValueError(
                f"{path}: the gesture {name} runs from frame {begin} to {end}, of {len(frames)}."
            )
    return [(name, frames[begin - 1 : end]) for name, begin, end in labels]
