"""Decides which sequences belong together. Every split, fold and inner hold-out asks this module.

Sequences belong together if they have one group (such as a person), come from one recording, share
frames, or are copies of each other. A *unit* is a set of sequences that is held out as a whole. Units are
given as an array with a number for each sequence.
"""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import coo_array, issparse
from scipy.sparse.csgraph import connected_components

from owbench.model_selection.copies import Following, Pair, copy_pairs, next_windows
from owbench.model_selection.folds import NO_UNIT

if TYPE_CHECKING:
    from owbench.datasets import Dataset

# As a last resort, a hold-out inside a training set cuts each recording into this many stretches.
N_STRETCHES = 3

_known: "WeakKeyDictionary[Dataset, dict[str, np.ndarray]]" = WeakKeyDictionary()


def numbered(values: Any) -> np.ndarray:
    """Number the distinct values from 0, in sorted order."""
    return np.unique(np.asarray(values), return_inverse=True)[1]


def linked(n_items: int, pairs: Iterable[Pair] | np.ndarray) -> np.ndarray:
    """Give one number to the items that a chain of pairs connects."""
    ends = np.array(list(pairs), int).reshape(-1, 2).T
    return connected_components(coo_array((np.ones(ends.shape[1]), tuple(ends)), (n_items,) * 2), False)[1]


def joined(units: Any, *others: np.ndarray) -> np.ndarray:
    """Merge the units that hold sequences with one number in any of `others`."""
    units = numbered(units)
    for other in others:
        _, first, numbers = np.unique(other, return_index=True, return_inverse=True)
        pairs = np.column_stack([units, units[first[numbers]]])
        units = linked(units.max() + 1, pairs[pairs[:, 0] != pairs[:, 1]])[units]
    return units


def overlapping(spans: np.ndarray) -> np.ndarray:
    """Give one number to the `(recording, start, stop)` rows that a chain of shared frames connects."""
    starts, stops = _on_one_axis(spans)
    order, numbers = np.argsort(starts, kind="stable"), np.zeros(len(spans), int)
    numbers[order[1:]] = np.cumsum(starts[order[1:]] >= np.maximum.accumulate(stops[order])[:-1])
    return numbers


def is_testable(y: ArrayLike, units: np.ndarray) -> np.ndarray:
    """Tell for each sequence whether its class also occurs outside its unit."""
    codes = numbered(y)
    size = codes.max() + 1
    return np.bincount(np.unique(numbered(units) * size + codes) % size)[codes] > 1


def copies_of(data: "Dataset") -> np.ndarray:
    """Give one number to each sequence and its exact or rounded copies."""
    known = _known.setdefault(data, {})
    if "copies" not in known:
        known["copies"] = linked(len(data.X), copy_pairs(data.X))
    return known["copies"]


def recordings_of(data: "Dataset") -> np.ndarray:
    """Give one number to the sequences of each recording: by `bundles`, or else by shared frames."""
    known = _known.setdefault(data, {})
    if "recordings" not in known:
        has_bundles = data.bundles is not None
        units = numbered(data.bundles) if has_bundles else _chains(len(data.X), next_windows(data.X))
        known["recordings"] = units if data.spans is None else joined(units, overlapping(data.spans))
    return known["recordings"]


def split_units(data: "Dataset", by_group: bool = False, needed: int = 2) -> np.ndarray:
    """Return the units that a split deals out: recordings, or groups, merged where they share copies.

    Copies can chain most of the data together, as silent windows do. If merging leaves too little to
    deal out, the units stay apart, and `without_leaks` takes the copies out of training.
    """
    plain = numbered(data.groups if by_group else _or_each(data.bundles, len(data.X)))
    unmerged = plain if by_group or data.spans is None else joined(plain, overlapping(data.spans))
    recordings = recordings_of(data)
    for units in (joined(plain, recordings, copies_of(data)), joined(plain, recordings)):
        if units.max() + 1 >= min(needed, unmerged.max() + 1) and _is_usable(data.y, units, unmerged):
            return units
    return unmerged


def without_leaks(data: "Dataset", train: np.ndarray, test: np.ndarray) -> np.ndarray:
    """Return `train` without the sequences that are copies of test sequences, or share frames with them.

    If that leaves a single class, nothing but copies was there to train on, and `shared` reports them.
    """
    copies, y = copies_of(data), np.asarray(data.y)
    is_leak = np.isin(copies[train], copies[test])
    if data.spans is not None:
        starts, stops = _on_one_axis(data.spans)
        begun = np.searchsorted(np.sort(starts[test]), stops[train])
        is_leak |= begun > np.searchsorted(np.sort(stops[test]), starts[train], side="right")
    if data.bundles is None:
        is_leak |= np.isin(recordings_of(data)[train], recordings_of(data)[test])
    return train[~is_leak] if len(np.unique(y[train[~is_leak]])) > 1 else train


def shared(data: "Dataset", train: np.ndarray, test: np.ndarray) -> dict[str, int]:
    """Count the test sequences whose group, recording or copy is in training too. Zeros are left out."""
    kinds = {"groups": data.groups, "recordings": recordings_of(data), "copies": copies_of(data)}
    counts = {
        kind: int(np.isin(values[test], values[train]).sum())
        for kind, values in kinds.items()
        if values is not None
    }
    return {kind: number for kind, number in counts.items() if number}


def independent_units(data: "Dataset", rows: np.ndarray) -> np.ndarray:
    """Return the units that count as independent in statistics: groups if several, or else recordings."""
    if data.groups is not None and len(np.unique(data.groups[rows])) > 1:
        return numbered(data.groups[rows])
    return joined(recordings_of(data)[rows], copies_of(data)[rows])


def training_units(data: "Dataset", rows: np.ndarray) -> np.ndarray:
    """Return the units of a hold-out inside these rows of a data set. A run passes them as `groups`."""
    groups = None if data.groups is None else data.groups[rows]
    y, recordings = np.asarray(data.y)[rows], recordings_of(data)[rows]
    units = _coarsest(y, groups, recordings, copies_of(data)[rows])
    if not is_testable(recordings, units).any():  # No recording is cut.
        return units
    X = [data.X[row] for row in rows]
    return _without_borders(X, y, units, next_windows(X))


def hold_out_units(
    X: Any, y: ArrayLike, groups: ArrayLike | None = None, *, every_class: bool = False
) -> np.ndarray:
    """Return the units of a hold-out inside an estimator's training set.

    Parameters
    ----------
    X : sequences or vectors
        The training data, in which copies and overlapping windows are recognised.
    y : array-like of shape (n_sequences,)
        The labels.
    groups : array-like of shape (n_sequences,), optional
        The subject or recording of each sequence. They are set aside if holding out a group would mostly
        remove its classes from training, as where the groups are the classes.
    every_class : bool, default=False
        Whether to set them aside even if that happens to one class only.

    Returns
    -------
    ndarray of shape (n_sequences,)
        The number of each sequence's unit, from 0. Where a recording has to be cut, the windows that
        cross a cut get a negative number, and belong on neither side of a fold.

    Examples
    --------
    >>> X = list(np.random.default_rng(0).normal(size=(4, 10, 2)))
    >>> hold_out_units([*X, X[0].round(3)], [0, 0, 1, 1, 0]).tolist()
    [0, 1, 2, 3, 0]
    """
    n_sequences = len(np.asarray(y))
    if groups is not None and np.shape(groups) != (n_sequences,):
        raise ValueError(f"Expected one group for each of {n_sequences} sequences; got {np.shape(groups)}.")
    arrays = _as_arrays(X)
    following, copies = (next_windows(arrays), copy_pairs(arrays)) if arrays else ({}, ())
    units = _coarsest(y, groups, _chains(n_sequences, following), linked(n_sequences, copies), every_class)
    if groups is not None:  # A run found these in the raw frames.
        units = np.where(np.asarray(groups, object) == NO_UNIT, NO_UNIT, units)
    return _without_borders(arrays, y, units, following)


def _chains(n_sequences: int, following: Following) -> np.ndarray:
    return linked(n_sequences, [(one, other) for one, (other, _) in following.items()])


def _without_borders(
    X: Sequence[np.ndarray], y: ArrayLike, units: np.ndarray, following: Following
) -> np.ndarray:
    """Give `NO_UNIT` to windows that start inside one of another unit, if most classes stay testable."""
    if all(units[one] == units[other] for one, (other, _) in following.items()):
        return units
    cleaned = units.copy()
    for one, (other, start) in following.items():
        while cleaned[one] != NO_UNIT and start < len(X[one]):
            if units[other] != units[one]:
                cleaned[other] = NO_UNIT
            other, step = following.get(other, (other, len(X[one])))
            start += step
    is_kept, y = cleaned != NO_UNIT, np.asarray(y)
    tested = [np.unique(y[rows][is_testable(y[rows], units[rows])]) for rows in (is_kept, slice(None))]
    return cleaned if 2 * len(tested[0]) > len(tested[1]) else units


def _coarsest(
    y: ArrayLike, groups: Any, recordings: np.ndarray, copies: np.ndarray, every_class: bool = False
) -> np.ndarray:
    """Choose the largest units that leave most classes in training when one unit is held out.

    Copies always stay together. If merging their units leaves too little, they move to the first one's.
    """
    _, first, copies = np.unique(copies, return_index=True, return_inverse=True)
    possible = is_testable(y, copies).sum()
    levels = [] if groups is None else [joined(groups, recordings), numbered(groups)]
    for level in [*levels, recordings, _stretches(recordings, numbered(y))]:
        for units in (joined(level, copies), numbered(level[first[copies]])):
            tested = is_testable(y, units).sum()
            if tested and (tested >= possible if every_class else 2 * tested >= possible):
                return units
    return copies


def _stretches(recordings: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Cut the sequences of each class in each recording into consecutive stretches."""
    runs = numbered(recordings * (codes.max() + 1) + codes)
    sizes, order = np.bincount(runs), np.argsort(runs, kind="stable")
    places = np.argsort(order) - (np.cumsum(sizes) - sizes)[runs]
    return runs * N_STRETCHES + places * N_STRETCHES // sizes[runs]


def _is_usable(y: Any, merged: np.ndarray, units: np.ndarray) -> bool:
    """Tell whether merging left most sequences testable, and made no unit of most of the data."""
    is_small = np.bincount(merged).max() <= max(np.bincount(units).max(), len(units) / 2)
    return bool(is_small and (y is None or 2 * is_testable(y, merged).sum() >= is_testable(y, units).sum()))


def _on_one_axis(spans: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the starts and stops of spans as if their recordings were laid end to end."""
    recordings, starts, stops = np.asarray(spans, np.int64).T
    return starts + recordings * stops.max(), stops + recordings * stops.max()


def _or_each(values: np.ndarray | None, n_sequences: int) -> np.ndarray:
    return np.arange(n_sequences) if values is None else values


def _as_arrays(X: Any) -> Sequence[np.ndarray]:
    """Return sequences or vectors as 2-D arrays. Other input, such as text for a Pipeline, gives none."""
    try:
        rows = [] if issparse(X) else np.asarray(X) if hasattr(X, "shape") else X
        arrays = [np.asarray(x, np.float64) for x in rows]
        arrays = [x.reshape(len(x), -1) for x in arrays]
    except (TypeError, ValueError):
        return []
    if len({x.shape[1] for x in arrays}) != 1:
        return []
    # NaN pads a shorter sequence, or is a missing value that a Pipeline will fill.
    return [x if np.isfinite(x).all() else np.where(np.isfinite(x), x, 0.0) for x in arrays]
