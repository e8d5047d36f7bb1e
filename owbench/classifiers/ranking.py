"""How a k-NN classifier orders its training sequences, in a form that is small enough to keep."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import numpy as np

# A whole ranking keeps this many neighbours, so that it serves every usual value of n_neighbors.
KEPT_NEIGHBORS = 100
# The part "neighbors" has at least this many, if there are as many training sequences.
MIN_NEIGHBORS = 10


@dataclass(frozen=True, eq=False)
class Ranking:
    """The training sequences that are nearest to each new sequence, nearest first.

    Parameters
    ----------
    distances : ndarray of shape (n_sequences, n_kept)
        The distances to the neighbours.
    indices : ndarray of shape (n_sequences, n_kept)
        Their positions in the training set.
    codes : ndarray of shape (n_sequences, n_kept)
        Their classes, as indices into the classifier's `classes_`.
    precisions : ndarray of shape (n_sequences, n_classes), optional
        The average precision with which the ranking of all training sequences retrieves each class.
        It is None if only the nearest ones were searched for.

    Examples
    --------
    >>> ranking = Ranking.of_matrix(np.array([[0.3, 0.1, 0.2]]), np.array([0, 1, 1]), 2)
    >>> ranking.indices, ranking.precisions.round(2)
    (array([[1, 2]]), array([[0.33, 1.  ]]))
    """

    distances: np.ndarray
    indices: np.ndarray
    codes: np.ndarray
    precisions: np.ndarray | None = None

    @classmethod
    def of_matrix(cls, distances: np.ndarray, codes: np.ndarray, n_kept: int) -> "Ranking":
        """Rank all training sequences. Of equally near ones, the earlier comes first.

        For the precisions, equally near ones are retrieved together, as in scikit-learn, so that their
        order in the training set does not count.

        Parameters
        ----------
        distances : ndarray of shape (n_sequences, n_training)
            The distances from the new sequences to the training sequences.
        codes : ndarray of shape (n_training,)
            The class of each training sequence. Every class from 0 up must occur.
        n_kept : int
            The number of neighbours to keep.

        Returns
        -------
        Ranking
            The ranking, with its precisions.
        """
        order, sizes = stable_order(distances), np.bincount(codes)
        starts = np.cumsum(sizes) - sizes
        # The ranks of each class's members, class by class. NumPy sorts small integers in linear time.
        ranks = np.argsort(codes.astype(np.min_scalar_type(len(sizes)))[order], axis=1, kind="stable")
        hits = np.arange(1, len(codes) + 1) - np.repeat(starts, sizes)
        precisions = np.add.reduceat(hits / (ranks + 1), starts, axis=1) / sizes
        ranked = np.take_along_axis(distances, order, axis=1)
        classes = np.repeat(np.arange(len(sizes)), sizes)
        for row in np.flatnonzero((ranked[:, 1:] == ranked[:, :-1]).any(axis=1)):
            retrieved = np.searchsorted(ranked[row], ranked[row, ranks[row]], side="right")
            keys = classes * (len(codes) + 1) + retrieved
            found = np.searchsorted(keys, keys, side="right") - starts[classes]
            precisions[row] = np.add.reduceat(found / retrieved, starts) / sizes
        nearest = order[:, :n_kept].copy()
        return cls(np.take_along_axis(distances, nearest, axis=1), nearest, codes[nearest], precisions)

    @classmethod
    def stacked(cls, blocks: list["Ranking"]) -> "Ranking":
        """Join the whole rankings of consecutive blocks of new sequences.

        Parameters
        ----------
        blocks : list of Ranking
            Results of `of_matrix`.

        Returns
        -------
        Ranking
            Their rows, one block after another.
        """
        return cls(*map(np.concatenate, zip(*(vars(block).values() for block in blocks), strict=True)))


def neighbourhood_size(codes: np.ndarray) -> int:
    """Give the size of the part "neighbors": enough to hold about two of the rarest class by chance.

    The class weights of saved models were learned with this size, so it must not change.
    """
    sizes = np.bincount(codes)
    return int(np.clip(2 * sizes.max() // sizes.min(), MIN_NEIGHBORS, KEPT_NEIGHBORS))


def stable_order(distances: np.ndarray) -> np.ndarray:
    """Return `argsort(kind="stable")` of each row, by way of NumPy's much faster unstable sort."""
    order = np.argsort(distances, axis=1)
    ranked = np.take_along_axis(distances, order, axis=1)
    is_step = ranked[:, 1:] != ranked[:, :-1]
    n_columns = distances.shape[1]
    for row in np.flatnonzero(~is_step.all(axis=1)):
        runs = np.concatenate([[0], np.cumsum(is_step[row])]) * n_columns
        order[row] = np.sort(runs + order[row]) - runs
    return order


# Takes everything that a ranking depends on, and a function that computes it.
Store = Callable[[tuple[Any, ...], Callable[[], Ranking]], Ranking]

_store: ContextVar[Store | None] = ContextVar("ranking_store", default=None)


@contextmanager
def sharing_rankings(store: Store) -> Iterator[None]:
    """Get whole rankings from `store` within this block. A sweep shares them between its runs in this way."""
    token = _store.set(store)
    try:
        yield
    finally:
        _store.reset(token)


def is_sharing() -> bool:
    """Tell whether a store of whole rankings is in use."""
    return _store.get() is not None


def shared_ranking(inputs: tuple[Any, ...], compute: Callable[[], Ranking]) -> Ranking:
    """Compute the ranking that follows from `inputs`, unless the store in use already has it."""
    store = _store.get()
    return compute() if store is None else store(inputs, compute)
