"""A folder with a subfolder for each class and a file for each sequence."""

import unicodedata
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from owbench.datasets.formats.arrays import as_frames
from owbench.datasets.formats.binary import load_cells, load_numpy
from owbench.datasets.formats.columns import known_names
from owbench.datasets.formats.keys import SIDES
from owbench.datasets.formats.long_table import read_long_table
from owbench.datasets.formats.table import TABLE_SUFFIXES, read_table
from owbench.datasets.options import Options
from owbench.datasets.recordings import Recordings, join, natural_order
from owbench.progress import progress
from owbench.words import count, listed

ARRAY_LOADERS: dict[str, Callable[[Path], dict]] = {
    ".npy": load_numpy,
    ".npz": load_numpy,
    ".mat": load_cells,
}
SUFFIXES = (*TABLE_SUFFIXES, *ARRAY_LOADERS)


def read_folder(root: Path, options: Options) -> Recordings:
    """The classes may stand under `train` and `test`. Unlabelled files may lie in `root` itself."""
    found = (path.relative_to(root) for path in _visible_files(root))
    paths = sorted(found, key=lambda path: [natural_order(part) for part in path.parts])
    files = [path for path in paths if path.suffix.lower() in SUFFIXES]
    if options.labelled or any(len(path.parts) > 1 for path in files):
        files = [path for path in files if len(path.parts) > 1]
    if not files:
        raise ValueError(
            f"{root} holds no data that can be read. Expected NAME_TRAIN.ts or .tsv, or a subfolder "
            f"for each class with a file for each sequence ({', '.join(SUFFIXES)})."
        )
    has_sides = all(path.parts[0].casefold() in SIDES and len(path.parts) > 2 for path in files)
    if has_sides:
        files.sort(key=lambda path: SIDES[path.parts[0].casefold()])

    parts = []
    with progress(len(files), "Reading", unit="files") as advance:
        for path in files:
            part = _read_sequence(root / path, options)
            name = path.as_posix()
            ids = [name] if part.ids is None or len(part.X) == 1 else [f"{name}:{key}" for key in part.ids]
            # macOS stores an accent apart from its letter.
            label = unicodedata.normalize("NFC", path.parts[has_sides])
            part = replace(
                part, ids=np.array(ids), y=np.full(len(ids), label) if len(path.parts) > 1 else None
            )
            parts.append(part.on_side(SIDES[path.parts[0].casefold()]) if has_sides else part)
            advance(1)
    recordings = join(parts)
    if skipped := sorted(set(paths) - set(files)):
        recordings.notes.append(f"skipped {count(len(skipped), 'other file')}: {listed(skipped, 3)}")
    return recordings


def _visible_files(folder: Path) -> list[Path]:
    files = []
    for path in folder.iterdir():
        if not path.name.startswith((".", "__MACOSX", "~$")):
            files += _visible_files(path) if path.is_dir() else [path]
    return files


def _read_sequence(path: Path, options: Options) -> Recordings:
    if path.suffix.lower() in TABLE_SUFFIXES:
        return read_long_table(
            read_table(path, known_names(options), options.encoding), options, in_class_folder=True
        )
    options.allow_only("sequence", "transpose", kind=f"{path.suffix} files")
    variables = ARRAY_LOADERS[path.suffix.lower()](path)
    names = list(variables) if len(variables) == 1 else options.names("sequence") or ["X"]
    if names[0] not in variables:
        raise ValueError(
            f"{path} has the variables {listed(variables)}; name the frames with dataset.sequence."
        )
    x = as_frames(variables[names[0]], options.transpose, str(path))
    return Recordings([x], lambda sequence, frame: str(path))
