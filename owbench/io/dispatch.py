"""Tell files, folders and path patterns apart, and pair a training file with its test file."""

from os import PathLike
from pathlib import Path

from owbench.datasets.options import Options
from owbench.datasets.takes import Reading, join
from owbench.io.compression import plain_name
from owbench.io.files import read_file
from owbench.io.folder import read_folder
from owbench.io.patterns import base_folder, is_pattern, read_pattern
from owbench.words import listed

# An archive's folder has one set in several formats. The first of these is read.
ARCHIVE_SUFFIXES = (".ts", ".tsv", ".txt", ".csv", ".arff")


def read(
    path: str | PathLike[str], test_path: str | PathLike[str] | None, options: Options
) -> tuple[Reading, str]:
    """Read the data at `path` and its test set. Return it with the name that runs will call it."""
    source, test = _checked(path), None if test_path is None else _checked(test_path)
    name, notes = _name_of(source), []
    in_archive = _archive_file(source) if source.is_dir() else None
    source = in_archive or source
    # A model is applied to just the file that was named.
    is_training_file = plain_name(source).stem.endswith("_TRAIN") and source.exists()
    if test is None and is_training_file and (options.labelled or in_archive):
        partner = source.with_name("_TEST".join(source.name.rsplit("_TRAIN", 1)))
        test = partner if partner.exists() else None
        notes.append(f"test set: {partner.name}" if test else f"found no {partner.name} beside {source.name}")
    reading = _read_one(source, options)
    if test is not None:
        reading = join([reading.on_side(test=False), _read_one(test, options).on_side(test=True)])
    reading.notes += notes
    return reading, name


def _checked(path: str | PathLike[str]) -> Path:
    if path in (None, ""):
        raise ValueError("dataset=file needs dataset.path: a file, a folder or a path pattern.")
    source = Path(str(path)).expanduser()
    if not source.exists() and not is_pattern(source):
        raise ValueError(f"There is no file or folder {source} (looked for {source.absolute()}).")
    return source


def _name_of(path: Path) -> str:
    path = path if path.exists() else base_folder(path)
    return (path.resolve().name if path.is_dir() else plain_name(path).stem.removesuffix("_TRAIN")) or "data"


def _archive_file(folder: Path) -> Path | None:
    training = [path for path in folder.iterdir() if path.stem.endswith("_TRAIN") and path.name[0] != "."]
    for suffix in ARCHIVE_SUFFIXES:
        files = sorted(path for path in training if path.suffix.lower() == suffix)
        namesakes = [path for path in files if _name_of(path) == _name_of(folder)]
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


def _read_one(path: Path, options: Options) -> Reading:
    if path.is_dir():
        return read_folder(path, options)
    return read_file(path, options) if path.exists() else read_pattern(path, options)
