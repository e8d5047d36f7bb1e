"""Sequences and labels from the named variables of an .npz or .mat file."""

import unicodedata
from pathlib import Path
from typing import Any

import numpy as np

from owbench.datasets.formats.keys import SIDES
from owbench.datasets.options import Options
from owbench.datasets.recordings import Recordings, check_same_width, join, natural_order
from owbench.sequences import without_padding
from owbench.words import listed

# In lower case and without underscores; "train" or "test" may stand before or after each.
USUAL_NAMES = {
    "sequence": ("x", "sequences", "data", "set", "setdata"),
    "label": ("y", "labels", "label", "setlabel"),
    "group": ("groups", "group", "subjects", "subject"),
    "split": ("istest", "split"),
    "lengths": ("lengths",),
    "offsets": ("offsets",),
}


def read_arrays(path: Path, variables: dict[str, Any], options: Options) -> Recordings:
    options.allow_only("sequence", "label", "group", "split", "transpose", kind=f"a {path.suffix} file")
    train, test = (_find_names(variables, side) for side in ("train", "test"))
    if "sequence" in train and "sequence" in test and options.sequence is None:
        sides = [_read_set(path, variables, names, options) for names in (train, test)]
        return join([sides[0].on_side(test=False), sides[1].on_side(test=True)])

    names = train | test | _find_names(variables, "")
    for part in ("sequence", "label", "group", "split"):
        for name in options.names(part):
            if name in variables:
                names[part] = name
            elif options.labelled:
                raise ValueError(
                    f"{path} has no variable {name!r} (dataset.{part}). It has: {listed(variables)}."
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
    return _read_set(path, variables, names, options)


def as_frames(value: Any, transpose: bool, place: str) -> np.ndarray:
    """One sequence as (frames, features); frames shaped (joints, 3) are flattened."""
    if not isinstance(value, np.ndarray) or value.dtype.kind not in "biuf":
        raise ValueError(f"{place} is not an array of real numbers.")
    if value.size == 0 or value.ndim == 0:
        raise ValueError(f"{place} is an empty sequence, of shape {value.shape}.")
    frames = np.moveaxis(value, -1, 0) if transpose else value
    return without_padding(frames.reshape(len(frames), -1).astype(np.float64))


def _find_names(variables: dict[str, Any], side: str) -> dict[str, str]:
    plain = {name.casefold().replace("_", ""): name for name in variables}
    found = {
        part: [plain[name] for usual in names for name in (usual + side, side + usual) if name in plain]
        for part, names in USUAL_NAMES.items()
    }
    return {part: names[0] for part, names in found.items() if names}


def _read_set(path: Path, variables: dict[str, Any], names: dict[str, str], options: Options) -> Recordings:
    def vector(part: str) -> np.ndarray | None:
        return _as_vector(variables[names[part]], f"{path}: {names[part]}") if part in names else None

    def where(sequence: int, frame: int = 0) -> str:
        return f"{path}, {names['sequence']}[{sequence}]"

    stored, y = variables[names["sequence"]], vector("label")
    if isinstance(stored, list) and stored and all(isinstance(cell, list) for cell in stored):
        # A cell for each class, as the OWDA authors keep their training sets.
        classes = y if y is not None and len(y) == len(stored) else np.arange(1, len(stored) + 1)
        if y is None or len(y) == len(stored):
            y = np.repeat(classes, [len(cell) for cell in stored])
        stored = [x for cell in stored for x in cell]
    elif not isinstance(stored, list):
        offsets = vector("offsets")
        lengths = vector("lengths") if offsets is None else np.diff(offsets)
        stored = _unstack(stored, lengths, y, f"{path}: {names['sequence']}")
    X = [as_frames(x, options.transpose, where(index)) for index, x in enumerate(stored)]
    if not X:
        raise ValueError(f"{path}: {names['sequence']} holds no sequences.")
    for index, x in enumerate(X):
        check_same_width(X[0], x, lambda index=index: (where(0), where(index)))  # type: ignore[misc]

    if y is None and options.labelled:
        raise ValueError(
            f"{path} has no variable y; name the labels with dataset.label. It has: {listed(variables)}."
        )
    each = {"label": y, "group": vector("group"), "split": vector("split")}
    for part, values in each.items():
        if values is not None and len(values) != len(X):
            raise ValueError(f"{path}: {names[part]} has {len(values)} values for {len(X)} sequences.")
    is_test = None if each["split"] is None else _as_sides(each["split"], names["split"], path)
    return Recordings(X, where, y, each["group"], is_test)


def _unstack(stored: Any, lengths: np.ndarray | None, y: np.ndarray | None, place: str) -> list[np.ndarray]:
    """The sequences of one array: stacked and perhaps padded, or end to end with their lengths."""
    if not isinstance(stored, np.ndarray) or stored.ndim == 0:
        raise ValueError(f"{place} is not an array of sequences.")
    if lengths is not None:
        are_counts = lengths.dtype.kind in "iu" and (lengths >= 0).all()
        if are_counts and lengths.sum() == len(stored):
            return np.split(stored, np.cumsum(lengths)[:-1])
        if are_counts and stored.ndim > 1 and len(lengths) == len(stored) and max(lengths) <= stored.shape[1]:
            return [x[:length] for x, length in zip(stored, lengths, strict=True)]
        raise ValueError(
            f"{place} has shape {stored.shape}, which does not fit the lengths ({listed(lengths)})."
        )
    if stored.ndim < 3 and y is None:
        return [stored]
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
