"""From the named variables of a NumPy, MATLAB or HDF5 file to recordings."""

import re
import unicodedata
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from owbench.io.from_tables import needs_labels, with_roles
from owbench.io.joining import check_same_width, join, on_side
from owbench.io.options import Log, MissingLabelsError, Options
from owbench.io.recording import Recording, Source, as_fields, side_meanings, whole
from owbench.io.roles import USUAL_NAMES as USUAL_COLUMNS
from owbench.io.roles import Roles, is_person
from owbench.io.table import Table, arrow_table
from owbench.io.text import natural_order
from owbench.sequences import without_padding
from owbench.words import listed

# These are in lower case, without underscores and slashes. "train" or "test" may stand before or after each.
USUAL_NAMES = {
    "sequence": ("x", "sequences", "data", "set", "setdata"),
    "label": ("y", "labels", "label", "setlabel", "class"),
    "group": ("groups", "group", "subjects", "subject"),
    "split": ("istest", "split"),
    "lengths": ("lengths",),
    "offsets": ("offsets",),
    "rate": ("rate", "fs", "samplingrate", "samplerate", "fps"),
}
# Stands for a categorical, a string, a table or a datetime, which only MATLAB can read.
MATLAB_OBJECT = object()


def from_variables(variables: dict[str, Any], source: Source, options: Options, log: Log) -> list[Recording]:
    """Find the sequences and what is known about them, by the options or by their usual names."""
    path = source.path
    log.used.update(["sequence", "label", "group", "split", "transpose", "row"])
    train, test = (_find_names(variables, side) for side in ("train", "test"))
    names = _find_names(variables, "")
    if "sequence" in train and "sequence" in test and options.sequence is None:
        for role in ("label", "group", "split"):
            if options.as_text(role) and options.labelled:
                raise ValueError(f"dataset.{role} does not apply to {path}: it has variables for each side.")
        shared = {"rate": names["rate"]} if "rate" in names else {}
        used = [*shared.values(), *train.values(), *test.values()]
        log.name("variables not used", (name for name in variables if name not in used))
        sides = [_read_set(variables, shared | own, source, options, log) for own in (train, test)]
        return join([on_side(sides[0], test=False), on_side(sides[1], test=True)])

    names = train | test | names
    for role in ("sequence", "label", "group", "split", "time"):
        if len(given := options.as_text(role)) > 1 and options.labelled:
            raise ValueError(f"dataset.{role} takes one variable of {path}; got {listed(given)}.")
        is_elsewhere = len(variables) == 1 and source.name if role == "sequence" else options.labels
        if given and given[0] in variables:
            names[role] = given[0]
            log.found.add((role, given[0]))
        elif given and options.labelled and not is_elsewhere:
            raise ValueError(
                f"{path} has no variable {given[0]!r} (dataset.{role}). It has: {listed(variables)}."
            )
    if "label" in source.fields or options.labels:
        log.name("variables not used", [names["label"]] if "label" in names else [])
    rest = sorted(variables.keys() - names.values(), key=natural_order)
    if "sequence" not in names:
        readable = [name for name in rest if variables[name] is not MATLAB_OBJECT] or rest
        cells = [name for name in rest if isinstance(variables[name], list) and not _is_text(variables[name])]
        if len(cells) == 1 or len(readable) == 1:
            names["sequence"] = rest.pop(rest.index((cells or readable)[0]))
        elif rest and len({name.rstrip("0123456789") for name in rest}) == 1:  # arr_0, arr_1, ...
            names["sequence"] = f"{rest[0]}..."
            variables, rest = {**variables, names["sequence"]: [variables[name] for name in rest]}, []
        else:
            raise ValueError(
                f"{path} has no X; name the sequences with dataset.sequence. It has: {listed(variables)}."
            )
    log.name("variables not used", rest)
    return _read_set(variables, names, source, options, log)


def _as_frames(value: Any, transpose: bool, place: str) -> np.ndarray:
    """One sequence as (frames, features); frames shaped (joints, 3) are flattened."""
    if not isinstance(value, np.ndarray) or value.dtype.kind not in "biuf":
        raise ValueError(f"{place} is not an array of real numbers.")
    if value.size == 0 or value.ndim == 0:
        raise ValueError(f"{place} is an empty sequence, of shape {value.shape}.")
    frames = np.moveaxis(value, -1, 0) if transpose else value
    return without_padding(frames.reshape(len(frames), -1).astype(np.float64, order="C"))


def _find_names(variables: dict[str, Any], side: str) -> dict[str, str]:
    plain = {re.sub("[_/]", "", name.casefold()): name for name in variables}
    found = {
        role: [plain[name] for usual in names for name in (usual + side, side + usual) if name in plain]
        for role, names in USUAL_NAMES.items()
    }
    found["group"] += [plain[name] for name in plain if side in name and is_person(name.replace(side, ""))]
    found["rate"] = [name for name in found["rate"] if _is_rate(variables[name])]
    return {role: names[0] for role, names in found.items() if names}


def _is_rate(value: Any) -> bool:
    return getattr(value, "size", 0) == 1 and value.dtype.kind in "iuf" and value.item() > 0


def _read_set(
    variables: dict[str, Any], names: dict[str, str], source: Source, options: Options, log: Log
) -> list[Recording]:
    def vector(role: str) -> np.ndarray | None:
        return as_vector(variables[names[role]], f"{path}: {names[role]}") if role in names else None

    path, stored = source.path, variables[names["sequence"]]
    place = f"{path}, {names['sequence']}"
    rate = float(variables[names["rate"]].item()) if "rate" in names else None
    y = None if "label" in source.fields or options.labels else vector("label")
    each = {"label": y, "group": vector("group"), "split": vector("split")}
    if each["split"] is not None:
        each["split"] = _as_sides(each["split"], names["split"], path)
    if options.row == "frame":
        log.used.add("time")
        each["time"] = vector("time")
        table, roles = _as_table(_as_frames(stored, options.transpose, place), each, names, path)
        return with_roles(replace(table, rate=rate), roles, source, options, log)

    is_packed = options.row or names.keys() & {"lengths", "offsets"}
    is_single = source.name and not is_packed and (y is None or len(y) == 1)
    if is_single and not isinstance(stored, list):
        stored, place = [stored], str(path)
    elif isinstance(stored, list) and stored and all(isinstance(cell, list) for cell in stored):
        # A cell for each class, as the OWDA authors keep their training sets.
        if y is None or len(y) == len(stored):
            classes = np.arange(1, len(stored) + 1) if y is None else y
            each["label"] = np.repeat(classes, [len(cell) for cell in stored])
        stored = [x for cell in stored for x in cell]
    elif not isinstance(stored, list):
        offsets = vector("offsets")
        lengths = vector("lengths") if offsets is None else np.diff(offsets)
        by_row = bool(y is not None or options.row or options.labels)
        stored = _unstack(stored, lengths, by_row, place, log, path)
    if not stored:
        raise ValueError(f"{place} holds no sequences.")
    if each["label"] is None and needs_labels(source, options) and not source.name:
        raise MissingLabelsError(
            f"{path} has no variable y; name the labels with dataset.label, or their file with "
            f"dataset.labels. It has: {listed(variables)}."
        )
    known = {role: values.tolist() for role, values in each.items() if values is not None}
    for role, values in known.items():
        if len(values) != len(stored):
            raise ValueError(f"{path}: {names[role]} has {len(values)} values for {len(stored)} sequences.")
    recordings = []
    for index, value in enumerate(stored):
        where = place if len(stored) == 1 else f"{place}[{index}]"
        x, own = _as_frames(value, options.transpose, where), {role: known[role][index] for role in known}
        recordings.append(whole(x, where, rate=rate, **as_fields(own, len(x))))
        check_same_width(recordings[0], recordings[-1])

    length, width = recordings[0].frames.shape
    if not options.transpose and "frame" not in source.fields and _looks_transposed(recordings):
        problem = f"{place} was read as sequences of {length} frames with {width} features."
        log.doubt(problem, "time is the last axis, as in aeon and sktime", transpose=True)
    elif not (source.name or options.row or width > 1) and _looks_continuous(known.get("label", []), length):
        problem = f"Each row of {place} was read as a sequence."
        log.doubt(problem, "each row is a frame of one recording", "set dataset.row=sequence", row="frame")
    return recordings


def _as_table(
    frames: np.ndarray, each: dict[str, np.ndarray | None], names: dict[str, str], path: Path
) -> tuple[Table, Roles]:
    """Make a table of a matrix with a row for each frame. A single value holds for every frame."""
    columns, titles = list(frames.T), [str(index) for index in range(frames.shape[1])]
    roles = Roles({role: [] for role in USUAL_COLUMNS}, list(range(frames.shape[1])), [])
    for role, values in each.items():
        if values is None:
            continue
        if len(values) not in (1, len(frames)):
            raise ValueError(f"{path}: {names[role]} has {len(values)} values for {len(frames)} frames.")
        roles.columns[role].append(len(columns))
        values = np.where(values, "test", "train") if role == "split" else values
        columns, titles = [*columns, np.resize(values, len(frames))], [*titles, names[role]]
    return arrow_table(path, titles, columns, has_header=False, is_signal=True), roles


def _looks_transposed(recordings: list[Recording]) -> bool:
    """Whether there are a few frames with far more features, or more features that vary more smoothly."""
    x = np.nan_to_num(recordings[0].frames, posinf=0, neginf=0)
    if len(x) >= x.shape[1] or any(one.frames.shape != x.shape for one in recordings):
        return False
    if len(x) == 1 or 5 * len(x) <= min(x.shape[1], 80):
        return x.shape[1] >= 5
    return bool(np.abs(np.diff(x, axis=1)).mean() < np.abs(np.diff(x, axis=0)).mean())


def _looks_continuous(labels: list[Any], length: int) -> bool:
    """Whether very many short rows keep their label for long, and return to it, as frames do."""
    return len(set(labels)) < len(list(groupby(labels))) < len(labels) / max(50, length)


def _unstack(
    stored: Any, lengths: np.ndarray | None, by_row: bool, place: str, log: Log, path: Path
) -> list[np.ndarray]:
    """The sequences of one array: stacked and perhaps padded, or end to end with their lengths."""
    if not isinstance(stored, np.ndarray) or stored.ndim == 0:
        raise ValueError(f"{place} is not an array of sequences.")
    if lengths is None and stored.ndim < 3 and not by_row:
        return [stored]
    log.budget.spend_on_sequences(len(stored if lengths is None else lengths), path)
    if lengths is not None:
        are_counts = lengths.dtype.kind in "iu" and (lengths >= 0).all()
        if are_counts and lengths.sum() == len(stored):
            return np.split(stored, np.cumsum(lengths)[:-1])
        if are_counts and stored.ndim > 1 and len(lengths) == len(stored) and max(lengths) <= stored.shape[1]:
            return [x[:length] for x, length in zip(stored, lengths, strict=True)]
        raise ValueError(
            f"{place} has shape {stored.shape}, which does not fit the lengths ({listed(lengths)})."
        )
    return list(stored)


def _is_text(cells: list[Any]) -> bool:
    return all(isinstance(cell, np.ndarray) and cell.dtype.kind == "U" for cell in cells)


def as_vector(value: Any, place: str) -> np.ndarray:
    """One value for each sequence. MATLAB's whole doubles become integers, and its padded text is trimmed."""
    if value is MATLAB_OBJECT:
        raise ValueError(
            f"{place} is a MATLAB object, such as a categorical or a string, which only MATLAB can read. "
            "Save it as a cell array of text, with y = cellstr(y), or as numbers, with y = double(y)."
        )
    if isinstance(value, list):
        if any(not isinstance(cell, np.ndarray) or cell.size != 1 for cell in value):
            raise ValueError(f"{place} must hold one value in each cell.")
        value = [cell.item() for cell in value]
    values = np.asarray(value)
    if values.dtype.kind not in "biufSU" or values.size != max(values.shape, default=1):
        raise ValueError(f"{place} must be a vector of numbers or text; it has shape {values.shape}.")
    values = values.ravel()
    if values.dtype.kind in "SU":
        text = np.char.decode(values, "utf-8") if values.dtype.kind == "S" else values
        return np.array([unicodedata.normalize("NFC", word.strip()) for word in text.tolist()])
    if not np.isfinite(values).all():
        raise ValueError(f"{place} has no value for sequence {np.argmin(np.isfinite(values))}.")
    return values.astype(np.int64) if values.dtype.kind != "b" and (values % 1 == 0).all() else values


def _as_sides(values: np.ndarray, name: str, path: Path) -> np.ndarray:
    meanings = side_meanings(name)
    words = [str(value).casefold() for value in values]
    if unknown := sorted(set(words) - meanings.keys()):
        raise ValueError(
            f"{path}: {name} must say train or test, or be a boolean is_test; it has {listed(unknown)}."
        )
    return np.array([meanings[word] for word in words])
