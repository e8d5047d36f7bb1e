"""Choose the reader for a path, and pair a training file with its test file."""

from pathlib import Path

from owbench.datasets.formats.arrays import read_arrays
from owbench.datasets.formats.binary import load_cells, load_numpy
from owbench.datasets.formats.columns import known_names
from owbench.datasets.formats.folder import read_folder
from owbench.datasets.formats.layout import find_layout
from owbench.datasets.formats.long_table import read_long_table
from owbench.datasets.formats.table import TABLE_SUFFIXES, read_delimited, read_table
from owbench.datasets.formats.text import read_text
from owbench.datasets.formats.ts import read_ts
from owbench.datasets.formats.ucr import read_ucr
from owbench.datasets.options import Options
from owbench.datasets.recordings import Recordings, join
from owbench.words import listed

# An archive's folder has one set in several formats; the first of these is read.
ARCHIVE_SUFFIXES = (".ts", ".tsv", ".txt", ".csv")


def read(path: Path, test_path: Path | None, options: Options) -> Recordings:
    try:
        return _read_pair(path, test_path, options)
    except OSError as error:
        raise ValueError(f"Cannot read {error.filename or path}: {error.strerror or error}.") from None


def name_of(path: Path) -> str:
    """What to call the data in a file or folder."""
    return (path.resolve().name if path.is_dir() else path.stem.removesuffix("_TRAIN")) or "data"


def _read_pair(path: Path, test_path: Path | None, options: Options) -> Recordings:
    in_archive = _archive_file(path) if path.is_dir() else None
    path = in_archive or path
    notes = []
    # A model is applied to just the file that was named.
    if test_path is None and path.stem.endswith("_TRAIN") and (options.labelled or in_archive):
        partner = path.with_stem(path.stem.removesuffix("_TRAIN") + "_TEST")
        test_path = partner if partner.exists() else None
        notes.append(
            f"test set: {partner.name}" if test_path else f"found no {partner.name} beside {path.name}"
        )
    recordings = _read_one(path, options)
    if test_path is not None:
        recordings = join([recordings.on_side(test=False), _read_one(test_path, options).on_side(test=True)])
    recordings.notes += notes
    return recordings


def _archive_file(folder: Path) -> Path | None:
    training = [path for path in folder.iterdir() if path.stem.endswith("_TRAIN") and path.name[0] != "."]
    for suffix in ARCHIVE_SUFFIXES:
        files = sorted(path for path in training if path.suffix.lower() == suffix)
        namesakes = [path for path in files if name_of(path) == name_of(folder)]
        if namesakes or len(files) == 1:
            return (namesakes or files)[0]
        if files:
            raise ValueError(
                f"{folder} holds several sets ({listed(path.name for path in files)}). Name one file."
            )
    if sets := sorted({path.parent for path in folder.glob("*/*_TRAIN.ts*")}):
        raise ValueError(
            f"{folder} holds data sets, not classes. Name one, or sweep over several: "
            f"-m dataset.path={','.join(map(str, sets[:2]))}"
        )
    return None


def _read_one(path: Path, options: Options) -> Recordings:
    suffix = path.suffix.lower()
    if path.is_dir():
        return read_folder(path, options)
    if suffix == ".ts":
        return read_ts(path, options)
    if suffix in (".npz", ".npy"):
        return read_arrays(path, load_numpy(path), options)
    if suffix == ".mat":
        return read_arrays(path, load_cells(path), options)
    if suffix not in TABLE_SUFFIXES:
        known = ", ".join([*TABLE_SUFFIXES, ".ts", ".npz", ".npy", ".mat"])
        raise ValueError(
            f"Cannot tell how to read {path}. Known endings: {known}; a spreadsheet can be saved as CSV."
        )
    if suffix == ".tsv" or (suffix in ARCHIVE_SUFFIXES and path.stem.endswith(("_TRAIN", "_TEST"))):
        return _read_ucr_or_table(path, options)
    return read_long_table(read_table(path, known_names(options), options.encoding), options)


def _read_ucr_or_table(path: Path, options: Options) -> Recordings:
    text = read_text(path, options.encoding)
    layout = find_layout(text, known_names(options), path)
    if layout.header is not None:
        return read_long_table(read_delimited(path, text, layout, options.encoding), options)
    options.allow_only("encoding", kind=f"{path}, which has no header")
    return read_ucr(path, text, layout)
