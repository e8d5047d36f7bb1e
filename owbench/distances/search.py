"""Finding the nearest references, from the full matrix or from a shortlist."""

from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from sklearn.utils import gen_batches

from owbench.distances.embedding import EmbeddingIndex
from owbench.parameters import check_count
from owbench.progress import progress
from owbench.sequences import Sequences

# Distances held at once: 32 MB, and a few times that while they are ranked.
BLOCK_ENTRIES = 2**22

# The distances to the nearest references, and their indices.
Neighbors = tuple[np.ndarray, np.ndarray]


class Search:
    """Finds nearest references under any distance, and keeps what later queries can reuse."""

    # Whether a search without a shortlist computes every distance, and whether it ranks as `pairwise` does.
    is_exhaustive: ClassVar[bool] = True
    follows_pairwise: ClassVar[bool] = True

    def __init__(self, distance: Any, references: Sequences) -> None:
        self.distance, self.references = distance, references
        self._settings = dict(vars(distance))

    def serves(self, distance: Any, references: Sequences) -> bool:
        """Tell whether these are the distance and the references of this search, and are unchanged."""
        settings = vars(distance)
        return (
            distance is self.distance
            and references.frames is self.references.frames
            and all(settings.get(name) is value for name, value in self._settings.items())
        )

    def nearest(self, queries: Sequences, k: int, shortlist: int | None = None) -> Neighbors:
        """Give each query's `k` nearest references. Of equally near ones, the earlier comes first."""
        n_references = len(self.references)
        if check_count("k", k) > n_references:
            raise ValueError(f"k={k} is more than the {n_references:,} references.")
        check_shortlist(shortlist, k)
        n_compared = min(int(shortlist or n_references), n_references)
        with progress(len(queries) * n_compared, "Distances"):
            if n_compared < n_references:
                return stacked(self._from_shortlists(queries, int(k), n_compared))
            return stacked(self._from_all(queries, int(k)))

    def build(self) -> None:
        """Do now what the first search with a shortlist would otherwise do."""
        _ = self._index

    @cached_property
    def _index(self) -> EmbeddingIndex:
        return EmbeddingIndex(self._embed(self.references))

    def _embed(self, sequences: Sequences) -> np.ndarray:
        return self.distance._embed(sequences).reshape(len(sequences), -1)

    def _from_all(self, queries: Sequences, k: int) -> list[Neighbors]:
        found, everything = [], np.arange(len(self.references))
        for rows in gen_batches(len(queries), max(1, BLOCK_ENTRIES // len(everything))):
            block = checked_matrix(self.distance, queries[rows], self.references, rows.start)
            found.append(smallest(block, everything[None], k))
        return found

    def _from_shortlists(self, queries: Sequences, k: int, size: int) -> list[Neighbors]:
        found = []
        for row, point in enumerate(self._embed(queries)):
            (chosen,) = self._index.nearest(point[None], size)
            block = checked_matrix(
                self.distance, queries.take([row]), self.references.take(chosen), row, chosen
            )
            found.append(smallest(block, chosen[None], k))
        return found


class DelegatedSearch(Search):
    """The search of a distance that overrides `nearest`."""

    is_exhaustive = follows_pairwise = False

    def nearest(self, queries: Sequences, k: int, shortlist: int | None = None) -> Neighbors:
        """Ask the distance."""
        options = {} if shortlist is None else {"shortlist": shortlist}
        return self.distance.nearest(queries, self.references, k, **options)

    def build(self) -> None:
        """Do nothing, as the distance keeps its own index."""


def check_shortlist(shortlist: int | None, k: int) -> None:
    """Raise ValueError unless the shortlist is None or can supply `k` neighbours."""
    if shortlist is not None and check_count("shortlist, unless it is None,", shortlist) < k:
        raise ValueError(f"shortlist={shortlist} is too short for {k} neighbours. Use at least {k}.")


def smallest(
    values: np.ndarray,
    indices: np.ndarray,
    k: int,
    limits: np.ndarray | None = None,
    earlier: Neighbors | None = None,
) -> Neighbors:
    """Give the `k` smallest values of each row with their `indices`, sorted by value and then by index.

    Values above a row's limit are left out, and `earlier` neighbours compete with the rest.
    """
    if limits is None:
        limits = np.partition(values, k - 1)[:, k - 1]
    rows, columns = np.divmod(np.flatnonzero(values <= limits[:, None]), values.shape[1])
    kept, numbers = values[rows, columns], indices[rows % len(indices), columns]
    if earlier is not None:
        rows = np.append(rows, np.arange(len(values)).repeat(k))
        kept, numbers = np.append(kept, earlier[0]), np.append(numbers, earlier[1])
    order = np.lexsort((numbers, kept, rows))
    best = order[np.searchsorted(rows[order], np.arange(len(values)))[:, None] + np.arange(k)]
    return kept[best], numbers[best]


def stacked(parts: list[Neighbors]) -> Neighbors:
    """Join the neighbours of consecutive batches of queries."""
    distances, indices = zip(*parts, strict=True)
    return np.concatenate(distances), np.concatenate(indices)


def checked_matrix(
    distance: Any, queries: Sequences, references: Sequences, first: int, indices: np.ndarray | None = None
) -> np.ndarray:
    """Call `pairwise`, which a plugin may have replaced, and check that its result can be ranked.

    Errors count the queries from `first`, and name the references by `indices`.
    """
    name = type(distance).__name__
    block = np.asarray(distance.pairwise(queries, references), dtype=np.float64)
    if block.shape != (expected := (len(queries), len(references))):
        raise ValueError(
            f"{name}.pairwise gave the shape {block.shape}; (queries, references) is {expected}."
        )
    columns = np.arange(len(references)) if indices is None else indices
    check_finite(block, name, first + np.arange(len(queries)), columns)
    return block


def check_finite(values: np.ndarray, name: str, rows: np.ndarray, columns: np.ndarray) -> None:
    """Raise ValueError for a distance that is not finite, naming its query and its reference."""
    if not np.isfinite(values).all():
        row, column = np.argwhere(~np.isfinite(values))[0]
        value, reference = values[row, column], np.broadcast_to(columns, values.shape)[row, column]
        raise ValueError(
            f"{name} gave {'NaN' if np.isnan(value) else value} for query {rows[row]} and reference "
            f"{reference}. Only finite distances are ranked."
        )
