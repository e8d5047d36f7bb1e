"""Each group's scores from its own test sequences, for all groups at once.

As for the whole test set, a score is taken in each fold and then averaged. Groups, folds and labels are
numbered from 0.
"""

import numpy as np


def balanced_by_group(
    values: np.ndarray, labels: np.ndarray, folds: np.ndarray, groups: np.ndarray
) -> np.ndarray:
    """Return each group's mean of its class means. With a single label, that is the plain mean."""
    keys = np.column_stack([groups, folds, labels])
    while keys.shape[1]:
        codes = np.ravel_multi_index(tuple(keys.T), tuple(keys.max(axis=0) + 1))
        _, first, cell = np.unique(codes, return_index=True, return_inverse=True)
        values, keys = np.bincount(cell, values) / np.bincount(cell), keys[first, :-1]
    return values


def precisions_within_groups(
    scores: np.ndarray, is_member: np.ndarray, folds: np.ndarray, groups: np.ndarray
) -> np.ndarray:
    """Return the precision at which each sequence is retrieved by its class, within its group and fold.

    The balanced mean of these is the group's class-ranked MAP. A score of NaN retrieves nothing.
    """
    # Keys that sort by group and fold first, and then by falling score.
    starts = (groups * (folds.max() + 1) + folds) * len(scores)
    precisions = np.zeros(len(scores))
    for column, members in zip(scores.T, is_member.T, strict=True):
        keys = starts + np.unique(-column, return_inverse=True)[1]
        hits, found = (
            np.searchsorted(ranked, keys[members], side="right") - np.searchsorted(ranked, starts[members])
            for ranked in (np.sort(keys[members]), np.sort(keys))
        )
        precisions[members] = hits / found
    return np.where(np.isnan(scores[is_member]), 0.0, precisions)
