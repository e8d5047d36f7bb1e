"""Cutting sequences into equal time slices, where LSDA and LT-LDA both start."""

import numpy as np

from owbench.distances.limits import check_matrix_size
from owbench.sequences import Sequences


def check_slot_count(X: Sequences, n_slots: int, parameter: str) -> None:
    """Refuse so many slots that a table of the frames by the slots would exhaust the memory."""
    n_frames = int(np.maximum(X.lengths, n_slots).sum())
    check_matrix_size(n_frames, n_slots, "A table of frames by slots", f"Lower {parameter}.")


def stretch(X: Sequences, n_slots: int) -> Sequences:
    """`X`, with frames repeated in the sequences that have fewer than one for each slot."""
    if X.lengths.min() >= n_slots:
        return X
    return Sequences.pack([x if len(x) >= n_slots else x[np.arange(n_slots) * len(x) // n_slots] for x in X])


def equal_slots(X: Sequences, n_slots: int) -> np.ndarray:
    """Each frame's slot, from 0, when every sequence is cut into equal slices."""
    return np.concatenate([np.arange(length) * n_slots // length for length in X.lengths])
