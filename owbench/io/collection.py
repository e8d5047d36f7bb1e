"""Read many files as one data set, with what their paths say about them."""

from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

from owbench.datasets.options import Options
from owbench.datasets.takes import MissingLabelsError, Reading, join, natural_order
from owbench.io.context import Context
from owbench.io.files import read_file
from owbench.io.joining import join_frames, join_parts
from owbench.io.keys import SIDES
from owbench.progress import progress
from owbench.words import count, listed


@dataclass(frozen=True)
class Match:
    """A file, its path from the data's folder, and the text of the pattern's fields and stars."""

    path: Path
    name: str
    fields: dict[str, str]
    stars: tuple[str, ...] = ()


def is_visible(path: Path) -> bool:
    """Return False for hidden files, and for those that macOS and Excel leave behind."""
    return not path.name.startswith((".", "__MACOSX", "~$"))


def skipped_note(names: list[str], reason: str) -> list[str]:
    """Return a note on the files that were left out, if there are any."""
    return [f"skipped {count(len(names), 'other file')} {reason}: {listed(names, 3)}"] if names else []


def read_matches(matches: list[Match], options: Options, other_pattern: str, cut_at_gaps: bool) -> Reading:
    """Read and join the files. `other_pattern` would take the labels from inside them."""
    for field in ("label", "group", "split"):
        if field in matches[0].fields and options.as_text(field) and options.labelled:
            raise ValueError(f"Both the path and dataset.{field} give the {field}. Keep only one of them.")
    parts = _parts(matches, options)
    if parts:
        matches = [match for match in matches if match.fields["part"] in parts]
        options.found_columns = set()
    if "split" in matches[0].fields:
        matches = sorted(matches, key=_is_test)

    readings = []
    with progress(len(matches), "Reading", unit="files") as advance:
        for name, files in _by_recording(matches):
            context = Context(True, files[0].fields.get("label"), other_pattern)
            if parts:
                own = {part: _read_part(files, part, name, options, context) for part in parts}
                reading = join_parts(own, options)
            else:
                reading = _read_files(files, options, context)
            readings.append(_placed(reading, name, files[0], cut_at_gaps))
            advance(len(files))
    options.check_columns_found()
    reading = join(readings)
    if options.labelled and not reading.takes[0].labels:
        raise MissingLabelsError(
            f"Found no labels for {matches[0].path}. Put {{label}} in dataset.path, or name their column "
            "with dataset.label."
        )
    return reading


def _parts(matches: list[Match], options: Options) -> list[str]:
    found = sorted({match.fields["part"] for match in matches if "part" in match.fields}, key=natural_order)
    if not found:
        return []
    options.use("parts")
    if unknown := [part for part in options.as_text("parts") if part not in found]:
        raise ValueError(f"dataset.parts names {unknown[0]!r}, but the parts are: {listed(found, 30)}.")
    return options.as_text("parts") or found


def _by_recording(matches: list[Match]) -> list[tuple[str, list[Match]]]:
    """Group the files that differ only in their frame or part, and name each group."""
    if not matches[0].fields.keys() & {"frame", "part"}:
        return [(match.name, [match]) for match in matches]
    groups = defaultdict(list)
    for match in matches:
        named = [text for field, text in match.fields.items() if field not in ("frame", "part")]
        groups[*named, *match.stars].append(match)
    return [("/".join(filter(None, key)) or "recording", files) for key, files in groups.items()]


def _read_part(files: list[Match], part: str, name: str, options: Options, context: Context) -> Reading:
    if not (own := [match for match in files if match.fields["part"] == part]):
        raise ValueError(
            f"The recording {name} has no file for the part {part!r} (beside {files[0].path}). Add it, or "
            "list the parts to read in dataset.parts."
        )
    return _read_files(own, options, context)


def _read_files(files: list[Match], options: Options, context: Context) -> Reading:
    """Read one file, or a file for each frame."""
    seen: dict[str | None, Match] = {}
    for match in files:
        if (other := seen.setdefault(match.fields.get("frame"), match)) is not match:
            raise ValueError(
                f"{other.path} and {match.path} are the same frame or part of one recording. Put what tells "
                "them apart in {sequence}."
            )
    if None in seen:
        return read_file(files[0].path, options, context)
    return join_frames({str(key): read_file(match.path, options, context) for key, match in seen.items()})


def _placed(reading: Reading, name: str, match: Match, cut_at_gaps: bool) -> Reading:
    """Give the takes their names, and the label, group and side that the path has."""
    group = match.fields.get("group")
    if group is not None and any(str(take.group) not in ("None", group) for take in reading.takes):
        reading.warnings["groups"] = (
            f"{match.path} names other groups than its path does, and the path's were taken. To use the "
            "file's, write * for {group}. Otherwise, put their column in dataset.ignore."
        )
    reading.takes = [
        replace(
            take,
            name=name if len(reading.takes) == 1 else f"{name}:{take.name or number}",
            group=take.group if group is None else group,
            is_continuous=take.is_continuous and cut_at_gaps,
            is_stream=False,
        )
        for number, take in enumerate(reading.takes)
    ]
    for take in reading.takes if "label" in match.fields else ():
        take.set_label(match.fields["label"])
    return reading.on_side(_is_test(match)) if "split" in match.fields else reading


def _is_test(match: Match) -> bool:
    word = match.fields["split"]
    if word.casefold() not in SIDES:
        raise ValueError(
            f"{match.path}: {{split}} must be train or test; it is {word!r}. To leave this out, give the "
            "two sides as dataset.path and dataset.test_path."
        )
    return SIDES[word.casefold()]
