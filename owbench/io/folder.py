"""A plain folder, with a subfolder for each class and a file for each sequence."""

import unicodedata
from collections import defaultdict
from pathlib import Path

from owbench.datasets.options import Options
from owbench.datasets.takes import MissingLabelsError, Reading, natural_order
from owbench.io.collection import Match, is_visible, read_matches, skipped_note
from owbench.io.files import format_of
from owbench.io.keys import SIDES


def read_folder(root: Path, options: Options) -> Reading:
    """Read the classes, which may stand under `train` and `test`. Unlabelled files may lie in `root`."""
    found = (path.relative_to(root) for path in _visible_files(root))
    paths = sorted(found, key=lambda path: [natural_order(part) for part in path.parts])
    readable = [path for path in paths if format_of(path, options)]
    files = [path for path in readable if len(path.parts) > 1]
    if not files and (options.label is not None or not options.labelled):
        files = readable
    if not files:
        raise _no_classes(root, readable)
    has_sides = all(path.parts[0].casefold() in SIDES and len(path.parts) > 2 for path in files)
    top, ending = root / "{split}" if has_sides else root, files[0].suffix
    depth = len(files[0].parts) - has_sides
    by_group = f"{top}/{{group}}{'/*' * (depth - 1)}{ending}"
    by_column = options.label is not None

    def match(path: Path) -> Match:
        fields = {"split": path.parts[0]} if has_sides else {}
        if len(path.parts) > 1 and not by_column:
            fields["label"] = unicodedata.normalize("NFC", path.parts[has_sides])
        return Match(root / path, path.as_posix(), fields)

    reading = read_matches(list(map(match, files)), options, by_group, cut_at_gaps=by_column)
    if by_column and depth > 1 and not reading.takes[0].labels:
        by_column = False  # New data for a saved model need not have the label column of the training file.
        reading = read_matches(list(map(match, files)), options, by_group, cut_at_gaps=False)
    reading.notes += skipped_note(
        [path.as_posix() for path in sorted(set(paths) - set(files))], "in the folder"
    )
    if by_column and depth > 1:
        _group_by_subfolder(reading, has_sides, by_group)
    elif not by_column and (doubt := _other_meanings(files, top, has_sides)):
        reading.warnings["folder"] = doubt
    return reading


def _visible_files(folder: Path) -> list[Path]:
    paths = filter(is_visible, folder.iterdir())
    return [file for path in paths for file in (_visible_files(path) if path.is_dir() else [path])]


def _no_classes(root: Path, loose: list[Path]) -> ValueError:
    if not loose:
        return ValueError(
            f"{root} holds no data that can be read. Expected NAME_TRAIN.ts or .tsv, or a subfolder for each "
            "class with a file for each sequence. For files with an unknown ending, set dataset.format."
        )
    ending = loose[0].suffix
    return MissingLabelsError(
        f"{root} does not have a subfolder for each class. If the files' names are the labels, use the path "
        f"'{root}/{{label}}{ending}'. If the labels are a column, use '{root}/*{ending}'."
    )


def _group_by_subfolder(reading: Reading, has_sides: bool, pattern: str) -> None:
    """Subfolders that hold several labels are not classes. As groups, they cannot leak across a split."""
    folders = [str(take.name).split("/")[has_sides] for take in reading.takes]
    labels: dict[str, set[object]] = defaultdict(set)
    for folder, take in zip(folders, reading.takes, strict=True):
        labels[folder].update(take.labels)
    if reading.takes[0].group is None and len(labels) > 1 and max(map(len, labels.values())) > 1:
        for folder, take in zip(folders, reading.takes, strict=True):
            take.group = folder
        reading.warnings["folder"] = (
            f"The labels are a column, so the subfolders were taken as groups. To confirm that, use the path "
            f"'{pattern}'. For no groups, write * for {{group}}."
        )


def _other_meanings(files: list[Path], top: Path, has_sides: bool) -> str | None:
    """Warn of deeper levels, and of file names that may hold the label."""
    deepest = max(files, key=lambda path: len(path.parts))
    n_between, ending = len(deepest.parts) - has_sides - 2, deepest.suffix
    if n_between > 0:
        start = f"{top}/{{label}}/{'*/' * (n_between - 1)}{{sequence}}"
        likely, other = ("frame", "part") if any(map(str.isdigit, deepest.stem)) else ("part", "frame")
        return (
            f"{deepest} lies deeper than a subfolder for each class. Each file was read as a sequence, with "
            f"the top folder as its label. If a file is one {likely} of a sequence, use the path "
            f"'{start}/{{{likely}}}{ending}'; {{{other}}} and {{group}} are other fields."
        )
    # Folders that differ only in a number, with files that differ in a word, as in day1/rep0_lift.csv.
    folders = {path.parts[has_sides] for path in files if len(path.parts) > 1}
    if len(folders) > 1 and len(set(map(_letters, folders))) == 1:
        words = {_letters(path.stem) for path in files}
        pairs = {(path.parts[has_sides], _letters(path.stem)) for path in files}
        if len(words) > 1 and len(pairs) > max(len(words), len(folders)):
            name = "*_" * deepest.stem.count("_") + "{label}"
            return (
                f"The subfolders, such as {min(folders)}, were taken as the classes. If the label is in the "
                f"file's name, use a path such as '{top}/{{group}}/{name}{ending}'. To confirm the "
                f"subfolders, use '{top}/{{label}}/*{ending}'."
            )
    return None


def _letters(name: str) -> str:
    return "".join(filter(str.isalpha, name))
