"""Splitting a class into the different ways in which it is performed."""

import numpy as np

from owbench.barycenters.order_preserving import slice_means
from owbench.sequences import Sequences

# A barycenter of fewer sequences would hide their scatter rather than measure it.
MIN_MEMBERS = 2


def split_into_modes(X: Sequences, members: np.ndarray, n_modes: int, n_slices: int) -> list[np.ndarray]:
    """Split `members` into at most `n_modes` clusters, by k-means on the mean frames of time slices."""
    n_modes = min(n_modes, len(members) // MIN_MEMBERS)
    if n_modes <= 1:
        return [members]
    from sklearn.cluster import KMeans

    outlines = slice_means(X.take(members), n_slices).reshape(len(members), -1)
    for count in range(min(n_modes, len(np.unique(outlines, axis=0))), 1, -1):
        modes = KMeans(count, n_init=4, random_state=0).fit_predict(outlines)
        if np.bincount(modes, minlength=count).min() >= MIN_MEMBERS:
            return [members[modes == mode] for mode in range(count)]
    return [members]
