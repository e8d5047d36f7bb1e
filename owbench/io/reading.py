"""The path from files to recordings.

    paths → formats → roles, from_tables or variables → joining → labels → contents → clocks

`owbench.datasets.cutting` then makes the data set.
"""

from collections import defaultdict
from dataclasses import replace
from itertools import islice
from pathlib import Path

import pandas as pd

from owbench.io.clocks import with_clocks
from owbench.io.contents import check_contents
from owbench.io.formats import read_content
from owbench.io.formats.json_files import NoValuesError
from owbench.io.from_tables import from_table, from_tables, needs_labels
from owbench.io.joining import join, join_frames, join_parts, on_side
from owbench.io.labels import Read, attach, labels_path
from owbench.io.options import Log, MissingLabelsError, Options
from owbench.io.paths import find_sources
from owbench.io.recording import SIDES, Recording, Source, one_label
from owbench.io.roles import COLUMN_OPTIONS
from owbench.io.table import Table, dataframe_table
from owbench.io.text import natural_order
from owbench.io.variables import from_variables
from owbench.progress import progress
from owbench.words import listed


def read_files(options: Options, log: Log) -> list[Recording]:
    """Read the recordings at `options.path`, and those of its test set."""
    sides, files = find_sources(options, log), list[Read]()
    for sources, side in zip(sides, ("train", "test"), strict=False):
        for one, own in _read_sources(sources, options, log):
            placed = replace(one, fields={"split": side} | one.fields)
            files.append((placed, on_side(own, side == "test")) if len(sides) > 1 else (one, own))
    if (
        options.labels or options.groups
    ):  # Their starts and ends may refer to a clock that only its contents show.
        checked = iter(check_contents(join([own for _, own in files]), options, log))
        files = [(one, list(islice(checked, len(own)))) for one, own in files]
    for role in ("label", "group"):
        if getattr(options, f"{role}s"):
            files = attach(role, files, options, log)
    recordings = join([own for _, own in _by_subfolder(files, log)])
    if options.labelled and recordings[0].labels is None:
        raise MissingLabelsError(
            f"Found no labels for {files[0][0].path}. Put {{label}} in dataset.path, or name their column "
            "with dataset.label, or their file with dataset.labels."
        )
    return _checked(recordings, options, log)


def read_dataframe(frame: pd.DataFrame, options: Options, log: Log) -> list[Recording]:
    """Read the recordings in a DataFrame."""
    return _checked(from_table(dataframe_table(frame), Source(Path()), options, log), options, log)


def _checked(recordings: list[Recording], options: Options, log: Log) -> list[Recording]:
    for option in COLUMN_OPTIONS if options.labelled and "features" in log.used else ():
        for name in options.as_text(option):  # With parts or a file of labels, any file may have it.
            if (option, name) not in log.found:
                raise ValueError(
                    f"No part has a column {name!r} (dataset.{option}), and neither has a file of labels or "
                    "groups. Such files go in dataset.labels and dataset.groups."
                )
    return with_clocks(check_contents(recordings, options, log), options, log)


def _read_sources(sources: list[Source], options: Options, log: Log) -> list[Read]:
    """Read the files. Those that differ only in their frame or part are joined."""
    fields = sources[0].fields
    for field in ("label", "group", "split"):
        for option in (field, f"{field}s") if field in fields and options.labelled else ():
            if getattr(options, option, None) is not None:
                raise ValueError(f"Both the path and dataset.{option} give the {field}. Keep only one.")
    for path in filter(None, (options.labels, options.groups)):  # These may lie among the data.
        beside = {labels_path(path, one).resolve() for one in sources}
        sources = [one for one in sources if one.path.resolve() not in beside] or sources
    parts = _parts(sources, options, log)
    recordings: dict[tuple[str, ...], list[Source]] = defaultdict(list)
    for one in sorted(sources, key=_is_test) if "split" in fields else sources:
        named = [text for field, text in one.fields.items() if field not in ("frame", "part")]
        recordings[(*named, *one.stars) if fields.keys() & {"frame", "part"} else (one.name,)].append(one)

    files = []
    with progress(len(sources), "Reading", unit="files") as advance:
        for key, own in recordings.items():
            name = "/".join(filter(None, key)) or "recording"
            if not parts:
                read = _read_frames(own, options, log)
            elif absent := [part for part in parts if all(one.fields["part"] != part for one in own)]:
                raise ValueError(
                    f"The recording {name} has no file for the part {absent[0]!r} (beside {own[0].path}). "
                    "Add it, or list the parts to read in dataset.parts."
                )
            else:
                each = [[one for one in own if one.fields["part"] == part] for part in parts]
                read = join_parts([_read_frames(part, options, log) for part in each], options, log, parts)
            files.append((own[0], _placed(read, name, own[0], log) if own[0].name else read))
            advance(len(own))
    return files


def _parts(sources: list[Source], options: Options, log: Log) -> list[str]:
    found = sorted({one.fields["part"] for one in sources if "part" in one.fields}, key=natural_order)
    if not found:
        return []
    log.used.add("parts")
    if unknown := [part for part in options.as_text("parts") if part not in found]:
        raise ValueError(f"dataset.parts names {unknown[0]!r}, but the parts are: {listed(found, 30)}.")
    log.name("parts not read", (part for part in found if part not in (options.as_text("parts") or found)))
    return options.as_text("parts") or found


def _read_frames(sources: list[Source], options: Options, log: Log) -> list[Recording]:
    """Read one file, or a file for each frame."""
    seen: dict[str | None, Source] = {}
    for source in sources:
        if (other := seen.setdefault(source.fields.get("frame"), source)) is not source:
            raise ValueError(
                f"{other.path} and {source.path} are the same frame or part of one recording. Put what tells "
                "them apart in {sequence}."
            )
    if None in seen:
        return _read_file(sources[0], options, log)
    frames = {}
    for frame, source in seen.items():
        try:
            frames[str(frame)] = _read_file(source, options, log)
        except NoValuesError as error:
            if options.missing not in ("drop", "interpolate") or (source is sources[-1] and not frames):
                raise ValueError(f"{error} To drop such frames, set dataset.missing=drop.") from None
            log.dropped["frame", "whose file has no values"] += 1
    return join_frames(frames)


def _read_file(source: Source, options: Options, log: Log) -> list[Recording]:
    try:
        content = read_content(source, options, log, needs_labels(source, options))
        if isinstance(content, Table):
            return from_table(content, source, options, log)
        if isinstance(content, tuple):
            return from_tables(content, source, options, log)
        return from_variables(content, source, options, log) if isinstance(content, dict) else content
    except ValueError as error:
        if "sheets" in log.warnings:
            raise ValueError(f"{log.warnings['sheets']} In the first: {error}") from None
        raise


def _placed(recordings: list[Recording], name: str, source: Source, log: Log) -> list[Recording]:
    """Give the recordings their names, and the label, group and side that the path has."""
    group, label = source.fields.get("group"), source.fields.get("label")
    if group is not None and any(str(one.group) not in ("None", group) for one in recordings):
        log.warnings["groups"] = (
            f"{source.path} names other groups than its path does, and the path's were taken. To use the "
            "file's, write * for {group}. Otherwise, put their column in dataset.ignore."
        )
    is_cut = source.cuts_at_gaps and recordings[0].origin.kind == "stream"
    recordings = [
        replace(
            one,
            name=name if len(recordings) == 1 else f"{name}:{one.name or number}",
            group=one.group if group is None else group,
            origin=replace(one.origin, kind="continuous" if is_cut else "sequence"),
            **({} if label is None else one_label(label, len(one.frames))),
        )
        for number, one in enumerate(recordings)
    ]
    return on_side(recordings, _is_test(source)) if "split" in source.fields else recordings


def _is_test(source: Source) -> bool:
    if (word := source.fields["split"]).casefold() not in SIDES:
        raise ValueError(
            f"{source.path}: {{split}} must be train or test; it is {word!r}. To leave this out, give the "
            "two sides as dataset.path and dataset.test_path."
        )
    return SIDES[word.casefold()]


def _by_subfolder(files: list[Read], log: Log) -> list[Read]:
    """Subfolders that hold several labels are not classes. As groups, they cannot leak across a split."""
    source, (first, *_) = files[0]
    if not all("folder" in one.fields for one, _ in files):
        return files
    role, labels = "label", defaultdict(set)
    if first.labels is not None:  # New data for a saved model need not have the training file's label column.
        for one, recordings in files:
            for own in recordings:
                labels[one.fields["folder"]].update(pd.unique(own.labels[own.marked]).tolist())  # type: ignore[index]
        if first.group is not None or len(labels) < 2 or max(map(len, labels.values())) < 2:
            return files
        role = "group"
        log.warnings["folder"] = (
            "The subfolders hold several labels each, so they were taken as groups. To confirm that, use the "
            f"path '{source.other_pattern}'. For no groups, write * for {{group}}."
        )

    def placed(one: Recording, folder: str) -> Recording:
        if role == "group":
            return replace(one, group=folder)
        return replace(one, origin=replace(one.origin, kind="sequence"), **one_label(folder, len(one.frames)))

    return [(one, [placed(own, one.fields["folder"]) for own in recordings]) for one, recordings in files]
