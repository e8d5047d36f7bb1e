"""Folds and samples of a training set. Unlike scikit-learn's splitters, they take classes of any size."""

import numpy as np
from numpy.typing import ArrayLike

# Each fold is the indices of its training sequences and of its test sequences.
Folds = list[tuple[np.ndarray, np.ndarray]]

N_FOLDS = 5
# The unit of a window that shares frames with two others, and so is on neither side of an inner fold.
NO_UNIT = -(2**31)
# Classes are very uneven where the largest has this many times the sequences of the smallest.
UNEVEN_RATIO = 4


def is_uneven(y: ArrayLike) -> bool:
    """Tell whether the classes are so uneven that plain accuracy hides how the rare ones fare."""
    sizes = np.unique(np.asarray(y), return_counts=True)[1]
    return bool(sizes.max() >= UNEVEN_RATIO * sizes.min())


def deal_folds(codes: np.ndarray, units: np.ndarray, size: int, seed: int) -> Folds:
    """Return the (train, held out) indices of up to five folds over at most `size` random sequences.

    The units, from `hold_out_units`, are assigned to the folds in turn, class by class. A fold
    that would train on one class is left out.
    """
    rng = np.random.default_rng(seed)
    drawn = np.sort(rng.permutation(np.flatnonzero(units != NO_UNIT))[:size])
    _, first_member, unit_of = np.unique(units[drawn], return_index=True, return_inverse=True)
    dealt = np.lexsort((rng.random(len(first_member)), codes[drawn[first_member]]))
    fold_of = (np.argsort(dealt) % N_FOLDS)[unit_of]
    folds = [(drawn[fold_of != fold], drawn[fold_of == fold]) for fold in np.unique(fold_of)]
    return [(train, held_out) for train, held_out in folds if len(np.unique(codes[train])) > 1]


def class_sample(codes: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """Draw at most `size` sorted indices: first one of every class, then in proportion to class size."""
    if len(codes) <= size:
        return np.arange(len(codes))
    turns = np.empty(len(codes))
    for code in np.unique(codes):
        members = np.flatnonzero(codes == code)
        turns[members] = rng.permutation(len(members)) / len(members)
    return np.sort(np.argsort(turns, kind="stable")[:size])


def even_sample(codes: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """Draw at most `size` indices of each class, and return them sorted."""
    drawn = [rng.permutation(np.flatnonzero(codes == code))[:size] for code in np.unique(codes)]
    return np.sort(np.concatenate(drawn))
