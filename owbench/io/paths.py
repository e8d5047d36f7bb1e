"""Find the files that a path means: one file, a folder of classes, a pattern, or a zipped folder."""

import os
import re
import unicodedata
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice, takewhile
from pathlib import Path

from owbench.io.formats import ENDINGS, format_of
from owbench.io.limits import Budget
from owbench.io.options import Doubt, Hint, Log, MissingLabelsError, Options
from owbench.io.recording import SIDES, Source
from owbench.io.text import natural_order, plain_name
from owbench.words import count, listed, suggest

FIELDS = ("label", "group", "split", "sequence", "frame", "part")
PLACEHOLDER = re.compile(r"(\{[^{}/]*\}|\*)")
# Of a folder that does not match, only this many files are counted: it may be unrelated and very large.
MAX_COUNTED = 10_000
# An archive's folder has one set in several formats. The first of these is read.
ARCHIVE_SUFFIXES = (".ts", ".tsv", ".txt", ".csv", ".arff")
# One data set may mix these formats. Files of another, such as JSON, are often only notes beside the data.
MIXABLE = ("table", "parquet", "excel", "ts", "arff", "numpy", "matlab", "hdf5")


def find_sources(options: Options, log: Log) -> list[list[Source]]:
    """Return the files of `path`, and those of the test set if it has a path of its own."""
    source, test = as_path(options.path), None if options.test_path is None else as_path(options.test_path)
    in_archive = _archive_file(source) if source.is_dir() else None
    source = in_archive or source
    # A model is applied to just the file that was named.
    is_training_file = plain_name(source).stem.endswith("_TRAIN") and source.exists()
    if test is None and is_training_file and (options.labelled or in_archive):
        partner = source.with_name("_TEST".join(source.name.rsplit("_TRAIN", 1)))
        test = partner if partner.exists() else None
        log.note(f"test set: {partner.name}" if test else f"found no {partner.name} beside {source.name}")
    return [_sources_at(path, options, log) for path in filter(None, (source, test))]


def _sources_at(path: Path, options: Options, log: Log) -> list[Source]:
    if path.is_dir():
        return _in_folder(path, options, log)
    return [Source(path)] if path.exists() else _matching(path, options, log)


def as_path(path: object) -> Path:
    """Return an existing path or a pattern."""
    if path in (None, ""):
        raise ValueError("dataset=file needs dataset.path: a file, a folder or a path pattern.")
    source = Path(str(path)).expanduser()
    if not source.exists() and not is_pattern(source):
        raise ValueError(f"There is no file or folder {source} (looked for {source.absolute()}).")
    return source


def name_of(path: Path) -> str:
    """Return what runs call the data at this path."""
    path = (_archive_file(path) or path) if path.is_dir() else path if path.exists() else base_folder(path)
    name = path.resolve().name.removesuffix(".zip") if path.is_dir() else plain_name(path).stem
    return name.removesuffix("_TRAIN") or "data"


def _archive_file(folder: Path) -> Path | None:
    training = [path for path in folder.iterdir() if path.stem.endswith("_TRAIN") and path.name[0] != "."]
    for suffix in ARCHIVE_SUFFIXES:
        files = sorted(path for path in training if path.suffix.lower() == suffix)
        namesakes = [path for path in files if path.stem == f"{folder.resolve().name}_TRAIN"]
        if namesakes or len(files) == 1:
            return (namesakes or files)[0]
        if files:
            raise ValueError(f"{folder} holds several sets ({listed(one.name for one in files)}). Name one.")
    if sets := sorted({path.parent for path in folder.glob("*/*_TRAIN.ts*")}):
        raise ValueError(
            f"{folder} holds data sets, not classes. Name one, or sweep over several: "
            f"-m dataset.path={','.join(map(str, sets[:2]))}"
        )
    return None


def unzip(path: Path, scratch: Path, archives: dict[Path, Path]) -> Path:
    """Unpack the zipped folder that a path is in, if any, add it to `archives`, and return the new path."""
    zips = (one for one in (path, *path.parents) if one.suffix.lower() == ".zip" and one.is_file())
    if (file := next(zips, None)) is None:
        return path
    unpacked = (one for one in archives if archives[one] == file)
    folder = next(unpacked, scratch / str(len(archives)) / file.name)
    try:
        with zipfile.ZipFile(file) as archive:
            members = [one for one in archive.infolist() if all(map(_is_visible, one.filename.split("/")))]
            n_files = sum(not one.is_dir() for one in members)
            if path == file and n_files == 1 and plain_name(file).suffix.lower() in ENDINGS:
                return path  # It is one compressed table.
            if folder not in archives:
                budget = Budget()
                budget.spend_on_sequences(len(members), file)
                budget.spend(sum(one.file_size for one in members), file)
                folder.mkdir(parents=True)
                archive.extractall(folder, members)
                archives[folder] = file
    except (EOFError, RuntimeError, zlib.error, zipfile.BadZipFile) as error:
        raise ValueError(f"Cannot unpack {file}: {error}.") from None
    inside = folder / path.relative_to(file)
    while path == file and inside.is_dir() and len(entries := list(inside.iterdir())) == 1:
        inside = entries[0]
    return inside


def _is_visible(name: str) -> bool:
    """False for hidden files, and for those that macOS and Excel leave behind."""
    return not name.startswith((".", "__MACOSX", "~$"))


def _readable(paths: list[Path], options: Options) -> list[Path]:
    """The files of the commonest kind of format."""
    kinds = defaultdict(list)
    for path in paths:
        if name := format_of(path, options):
            kinds["" if name in MIXABLE else name].append(path)
    if "json" in kinds and (options.values is not None or len(kinds) == 1):
        return kinds["json"]
    # A sound or an EDF file often has a table of notes beside it, so it wins a tie.
    return max((kinds[name] for name in sorted(kinds.keys() - {"json"}, reverse=True)), key=len, default=[])


def _note_skipped(names: list[str], reason: str, log: Log) -> None:
    log.name(f"skipped {count(len(names), 'other file')} {reason}", names, limit=3)


def _in_natural_order(paths: Iterator[Path]) -> list[Path]:
    return sorted(paths, key=lambda path: list(map(natural_order, path.parts)))


def _in_folder(root: Path, options: Options, log: Log) -> list[Source]:
    """A subfolder, perhaps under `train` or `test`, is the "label", or else just the "folder"."""
    paths = _in_natural_order(path.relative_to(root) for path in _visible_files(root))
    by_folder = options.label is None and options.labels is None
    files = _readable([path for path in paths if len(path.parts) > 1], options) or _readable(paths, options)
    if not files:
        raise ValueError(
            f"{root} holds no data that can be read. Expected NAME_TRAIN.ts or .tsv, or a subfolder for each "
            "class with a file for each sequence. For files with an unknown ending, set dataset.format."
        )
    has_sides = all(path.parts[0].casefold() in SIDES and len(path.parts) > 1 for path in files)
    top = root / "{split}" if has_sides else root
    ending = files[0].name.removeprefix(plain_name(files[0]).stem)
    depth = min(len(path.parts) for path in files) - has_sides
    if depth == 1 and by_folder and options.labelled:
        hints = _labels_in_names(files, f"{top}/", ending)
        hints.append(("the labels are a column", {"path": f"{top}/*{ending}"}))
        remedy = "Write {group} for a * that is a person. A file of labels goes in dataset.labels."
        raise MissingLabelsError(f"{root} does not have a subfolder for each class.", hints, remedy)
    _note_skipped([path.as_posix() for path in sorted(set(paths) - set(files))], "in the folder", log)
    if depth > 1 and by_folder and (doubt := _other_meanings(files, top, has_sides, ending)):
        log.warnings["folder"] = doubt

    def source(path: Path) -> Source:
        fields = {"split": path.parts[0]} if has_sides else {}
        if depth > 1:
            fields["label" if by_folder else "folder"] = _normal(path.parts[has_sides])
        by_group = f"{top}/{{group}}{'/*' * (depth - 1)}{ending}"
        return Source(root / path, path.as_posix(), fields, (), by_group, cuts_at_gaps=not by_folder)

    return list(map(source, files))


def _visible_files(folder: Path) -> Iterator[Path]:
    for path in folder.iterdir():
        if _is_visible(path.name):
            yield from _visible_files(path) if path.is_dir() else [path]


def _labels_in_names(files: list[Path], start: str, ending: str) -> list[Hint]:
    """Patterns that take one piece of each name as its label, or else the whole name."""
    stems = [plain_name(path).stem for path in files]
    pieces, hints = [re.split(r"([-_. ])", stem) for stem in stems], []
    if len({tuple(own[1::2]) for own in pieces}) == 1:
        for position in range(0, len(pieces[0]), 2):
            if 1 < len(values := dict.fromkeys(own[position] for own in pieces)) < len(stems):
                name = [piece if k % 2 else "*" for k, piece in enumerate(pieces[0])]
                path = "".join([start, *name[:position], "{label}", *name[position + 1 :], ending])
                hints.append((f"the labels are {listed(values, 3)}", {"path": path}))
    return hints[:2] or [("the files' names are the labels", {"path": f"{start}{{label}}{ending}"})]


def _other_meanings(files: list[Path], top: Path, has_sides: bool, ending: str) -> Doubt | None:
    """Warn of deeper levels, and of file names that may hold the label."""
    deepest = max(files, key=lambda path: len(path.parts))
    if (n_between := len(deepest.parts) - has_sides - 2) > 0:
        start = f"{top}/{{label}}/{'*/' * (n_between - 1)}"
        if number := re.search(r"\d+(?=\D*$)", stem := plain_name(deepest).stem):
            before = re.sub(r"^.*(?=[-_. ])", "*", stem[: number.start()])
            kind, name = "frame", f"{before}{{frame}}{stem[number.end() :]}"
        else:
            kind, name = "part", "{part}"
        problem = (
            f"{deepest} lies deeper than a subfolder for each class. Each file was read as a sequence, with "
            "the top folder as its label."
        )
        joined = (f"a file is one {kind} of a sequence", {"path": f"{start}{{sequence}}/{name}{ending}"})
        return Doubt(
            problem, [joined, ("the inner folders are people", {"path": f"{start}{{group}}/*{ending}"})]
        )
    # Folders that differ only in a number, with files that differ in a word, as in day1/rep0_lift.csv.
    pairs = {(path.parts[has_sides], _letters(path.stem)) for path in files}
    folders, words = map(set, zip(*pairs, strict=True))
    if len(set(map(_letters, folders))) == 1 and len(pairs) > max(len(words), len(folders)):
        problem = f"The subfolders, such as {min(folders)}, were taken as the classes."
        hints = _labels_in_names(files, f"{top}/{{group}}/", ending)
        return Doubt(problem, hints, f"To confirm the subfolders, use '{top}/{{label}}/*{ending}'.")
    return None


def _letters(name: str) -> str:
    return "".join(filter(str.isalpha, name))


def is_pattern(path: Path | str) -> bool:
    """Return whether the path has a field or a star."""
    return bool(PLACEHOLDER.search(str(path)))


def base_folder(pattern: Path) -> Path:
    """Return the folder above the first field or star. A folder that exists is taken literally."""
    folders = [*reversed(pattern.parents)]
    return list(takewhile(lambda folder: not is_pattern(folder.name) or folder.is_dir(), folders))[-1]


def _matching(pattern: Path, options: Options, log: Log) -> list[Source]:
    """Find the files that match, and count the others."""
    base = base_folder(pattern)
    if not base.is_dir():
        raise ValueError(f"There is no folder {base} (looked for {base.absolute()}).")
    levels = [_normal(level) for level in pattern.relative_to(base).parts]
    shortest, longest = (_compile("/".join(levels), lazy) for lazy in (True, False))
    names = {path: path.relative_to(base).as_posix() for path in _in_natural_order(_candidates(base, levels))}
    matches = {path: found for path, name in names.items() if (found := shortest.fullmatch(_normal(name)))}
    # A star in place of the ending also matches pictures, for example.
    if not (has_ending := bool(pattern.suffix) and not is_pattern(pattern.suffix)):
        matches = {path: matches[path] for path in _readable(list(matches), options)}
    skipped = [name for path, name in names.items() if path not in matches]
    if not matches:
        hint = "" if has_ending else " A pattern ends in the files' names, as in /*.csv; see dataset.format."
        raise ValueError(f"No file matches {pattern}. {base} has: {listed(skipped, 5) or 'no files'}.{hint}")
    _note_skipped(skipped, "that the pattern does not match", log)
    other = str(pattern).replace("{label}", "*" if "{group}" in str(pattern) else "{group}")
    sources = [
        Source(path, names[path], _fields(found), _stars(found), other) for path, found in matches.items()
    ]
    for source, found in zip(sources, matches.values(), strict=True):
        if source.fields != _fields(longest.fullmatch(found.string) or found):
            chosen = ", ".join(f"{field} = {value}" for field, value in source.fields.items())
            log.warnings["pattern"] = (
                f"{source.name} matches the pattern in several ways, and was read as {chosen}. If that is "
                "wrong, write more of the name in the pattern, such as each underscore."
            )
            break
    return sources


def _compile(pattern: str, lazy: bool) -> re.Pattern[str]:
    """Translate a pattern. With `lazy`, the earlier fields and stars take as little text as they can."""
    if "**" in pattern:
        raise ValueError("A path pattern has no **. Write a * for each level of folders.")
    parts, seen = [], set()
    for position, token in enumerate(PLACEHOLDER.split(pattern)):
        field = token[1:-1]
        if position % 2 == 0:
            parts.append(re.escape(token))
        elif token == "*":
            parts.append(f"(?P<star{position}>[^/]*{'?' * lazy})")
        elif field not in FIELDS:
            raise ValueError(f"A path pattern has no field {token}. {suggest(field, FIELDS)}")
        else:
            parts.append(f"(?P={field})" if field in seen else f"(?P<{field}>[^/]+{'?' * lazy})")
            seen.add(field)
    return re.compile("".join(parts))


def _candidates(folder: Path, levels: list[str]) -> Iterator[Path]:
    """The visible files. Only folders that match are searched in full."""
    level = _compile(levels[0], lazy=True)
    for path in (path for path in folder.iterdir() if _is_visible(path.name)):
        if not path.is_dir():
            yield path
        elif len(levels) > 1 and level.fullmatch(_normal(path.name)):
            yield from _candidates(path, levels[1:])
        else:
            files = (Path(parent, name) for parent, _, names in os.walk(path) for name in names)
            yield from islice((file for file in files if _is_visible(file.name)), MAX_COUNTED)


def _fields(found: re.Match[str]) -> dict[str, str]:
    return {name: text for name, text in found.groupdict().items() if name in FIELDS}


def _stars(found: re.Match[str]) -> tuple[str, ...]:
    """The stars' text that tells recordings apart. Beside {sequence}, a star in the file's name does not."""
    end = found.string.rfind("/") if "sequence" in found.re.groupindex else len(found.string)
    return tuple(found[name] for name in found.re.groupindex if name not in FIELDS and found.end(name) <= end)


def _normal(name: str) -> str:
    return unicodedata.normalize("NFC", name)  # macOS stores an accent apart from its letter.
