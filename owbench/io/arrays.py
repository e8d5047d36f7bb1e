"""Sequences and labels from the named variables of a NumPy, MATLAB or HDF5 file."""

import re
import unicodedata
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from owbench.datasets.options import Options
from owbench.datasets.takes import (
    MissingLabelsError,
    Reading,
    Take,
    check_same_width,
    join,
    label_runs,
    natural_order,
)
from owbench.io.columnar import arrow_table
from owbench.io.columns import USUAL_NAMES as USUAL_COLUMNS
from owbench.io.columns import Roles
from owbench.io.context import ALONE, Context
from owbench.io.keys import SIDES
from owbench.io.long_table import read_long_table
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
}


def label_names(options: Options) -> set[str]:
    """Return the names, in lower case, that labels may have."""
    return {name.casefold() for name in options.as_text("label")} or set(USUAL_NAMES["label"])


def read_arrays(path: Path, variables: dict[str, Any], options: Options, context: Context = ALONE) -> Reading:
    """Find the sequences and what is known about them, by the options or by their usual names."""
    options.use("sequence", "label", "group", "split", "transpose", "row")
    train, test = (_find_names(variables, side) for side in ("train", "test"))
    if "sequence" in train and "sequence" in test and options.sequence is None:
        for role in ("label", "group", "split"):
            if options.as_text(role) and options.labelled:
                raise ValueError(
                    f"dataset.{role} does not apply to {path}, which has variables for each side."
                )
        sides = [_read_set(path, variables, names, options, context) for names in (train, test)]
        return join([sides[0].on_side(test=False), sides[1].on_side(test=True)])

    names = train | test | _find_names(variables, "")
    for role in ("sequence", "label", "group", "split", "time"):
        if len(given := options.as_text(role)) > 1 and options.labelled:
            raise ValueError(f"dataset.{role} takes one variable of {path}; got {listed(given)}.")
        if given and given[0] in variables:
            names[role] = given[0]
        elif (
            given
            and options.labelled
            and not (role == "sequence" and len(variables) == 1 and context.is_one_of_many)
        ):
            raise ValueError(
                f"{path} has no variable {given[0]!r} (dataset.{role}). It has: {listed(variables)}."
            )
    if "sequence" not in names:
        rest = sorted(variables.keys() - names.values(), key=natural_order)
        cells = [name for name in rest if isinstance(variables[name], list) and not _is_text(variables[name])]
        if len(cells) == 1 or len(rest) == 1:
            names["sequence"] = (cells or rest)[0]
        elif rest and len({name.rstrip("0123456789") for name in rest}) == 1:  # arr_0, arr_1, ...
            names["sequence"] = f"{rest[0]}..."
            variables = {**variables, names["sequence"]: [variables[name] for name in rest]}
        else:
            raise ValueError(
                f"{path} has no X; name the sequences with dataset.sequence. It has: {listed(variables)}."
            )
    return _read_set(path, variables, names, options, context)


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
    return {role: names[0] for role, names in found.items() if names}


def _read_set(
    path: Path, variables: dict[str, Any], names: dict[str, str], options: Options, context: Context
) -> Reading:
    def vector(role: str) -> np.ndarray | None:
        return _as_vector(variables[names[role]], f"{path}: {names[role]}") if role in names else None

    stored, place = variables[names["sequence"]], f"{path}, {names['sequence']}"
    y = vector("label") if context.label is None else None
    each = {"label": y, "group": vector("group"), "split": vector("split")}
    if each["split"] is not None:
        each["split"] = _as_sides(each["split"], names["split"], path)
    if options.row == "frame":
        options.use("time")
        frames = _as_frames(stored, options.transpose, place)
        return _read_frames(path, frames, each | {"time": vector("time")}, names, options, context)

    is_packed = "lengths" in names or "offsets" in names
    is_single = context.is_one_of_many and not (options.row or is_packed) and (y is None or len(y) == 1)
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
        stored = _unstack(stored, lengths, y is not None or options.row is not None, place, options, path)
    reading = _read_sequences(stored, place, options, f"a {path.suffix} file")
    if each["label"] is None and options.labelled and not context.is_one_of_many:
        raise MissingLabelsError(
            f"{path} has no variable y; name the labels with dataset.label. It has: {listed(variables)}."
        )
    for role, values in each.items():
        if values is None:
            continue
        if len(values) != len(stored):
            raise ValueError(f"{path}: {names[role]} has {len(values)} values for {len(stored)} sequences.")
        for take, value in zip(reading.takes, values.tolist(), strict=True):
            if role == "label":
                take.set_label(value)
            else:
                setattr(take, "group" if role == "group" else "is_test", value)
    if not options.transpose and _looks_transposed(reading.takes):
        length, width = reading.takes[0].frames.shape
        reading.warnings["axes"] = (
            f"{place} was read as sequences of {length} frames with {width} features. If time is the last "
            "axis, as in aeon and sktime, set dataset.transpose=true."
        )
    elif not context.is_one_of_many and not options.row and _looks_continuous(reading.takes):
        reading.warnings["row"] = (
            f"Each row of {place} was read as a sequence. If each row is a frame of one recording, set "
            "dataset.row=frame. Otherwise, set dataset.row=sequence."
        )
    return reading


def _read_sequences(stored: list[Any], place: str, options: Options, kind: str) -> Reading:
    if not stored:
        raise ValueError(f"{place} holds no sequences.")
    takes = []
    for index, x in enumerate(stored):
        own = place if len(stored) == 1 else f"{place}[{index}]"
        takes.append(Take(_as_frames(x, options.transpose, own), lambda frame, own=own: own))  # type: ignore[misc]
        check_same_width(takes[0], takes[-1])
    return Reading(takes, kind)


def _read_frames(
    path: Path,
    frames: np.ndarray,
    each: dict[str, np.ndarray | None],
    names: dict[str, str],
    options: Options,
    context: Context,
) -> Reading:
    """Read a matrix with a row for each frame as a table. A single value holds for every frame."""
    columns, titles = list(frames.T), [str(index) for index in range(frames.shape[1])]
    roles: dict[str, list[int]] = {role: [] for role in USUAL_COLUMNS}
    for role, values in each.items():
        if values is None:
            continue
        if len(values) not in (1, len(frames)):
            raise ValueError(f"{path}: {names[role]} has {len(values)} values for {len(frames)} frames.")
        roles[role] = [len(columns)]
        columns.append(
            np.resize(np.where(values, "test", "train") if role == "split" else values, len(frames))
        )
        titles.append(names[role])
    table = arrow_table(path, titles, [pa.chunked_array([column]) for column in columns])
    reading = read_long_table(table, Roles(roles, list(range(frames.shape[1])), []), options, context)
    return replace(reading, kind=f"a {path.suffix} file", feature_names=None)


def _looks_transposed(takes: list[Take]) -> bool:
    """Whether there are a few frames with far more features, or more features that vary more smoothly."""
    x = np.nan_to_num(takes[0].frames, posinf=0, neginf=0)
    if len(x) >= x.shape[1] or any(take.frames.shape != x.shape for take in takes):
        return False
    if len(x) == 1 or 5 * len(x) <= min(x.shape[1], 80):
        return x.shape[1] >= 5
    return bool(np.abs(np.diff(x, axis=1)).mean() < np.abs(np.diff(x, axis=0)).mean())


def _looks_continuous(takes: list[Take]) -> bool:
    """Whether very many short rows keep their label for long, and return to it, as frames do."""
    labels = label_runs([take.labels[0] for take in takes if take.labels])[0]
    length, width = takes[0].frames.shape
    return width == 1 and len(set(labels)) < len(labels) < len(takes) / max(50, length)


def _unstack(
    stored: Any, lengths: np.ndarray | None, by_row: bool, place: str, options: Options, path: Path
) -> list[np.ndarray]:
    """The sequences of one array: stacked and perhaps padded, or end to end with their lengths."""
    if not isinstance(stored, np.ndarray) or stored.ndim == 0:
        raise ValueError(f"{place} is not an array of sequences.")
    if lengths is None and stored.ndim < 3 and not by_row:
        return [stored]
    options.budget.spend_on_sequences(len(stored if lengths is None else lengths), path)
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


def _as_vector(value: Any, place: str) -> np.ndarray:
    """One value for each sequence. MATLAB's whole doubles become integers, and its padded text is trimmed."""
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
    """Numbers say which side is the test only under a name like is_test."""
    meanings = SIDES | (
        {"0": False, "false": False, "1": True, "true": True} if "test" in name.lower() else {}
    )
    words = [str(value).casefold() for value in values]
    if unknown := sorted(set(words) - meanings.keys()):
        raise ValueError(
            f"{path}: {name} must say train or test, or be a boolean is_test; it has {listed(unknown)}."
        )
    return np.array([meanings[word] for word in words])
