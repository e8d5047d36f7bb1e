"""The search of the built-in distances, which gives up on a pair once it cannot be among the nearest.

The references with the nearest embeddings are compared first. The k-th smallest of their distances is then
a limit for all other pairs. Each pair within the limit gets the same value as in the full matrix.
"""

from collections.abc import Callable
from concurrent.futures import CancelledError
from functools import cached_property
from typing import Any

import numpy as np

from owbench.distances.search import Neighbors, Search, check_finite, smallest
from owbench.distances.tasks import Block, run_stoppable
from owbench.kernels.simd import LANES
from owbench.progress import progress
from owbench.sequences import Sequences
from owbench.threads import thread_count

# Pruning needs this many references for each *seed*, which is one that is compared first;
# with fewer it does not pay.
MIN_REFERENCES_PER_SEED = 4
# A query's limit is renewed after this many references.
REFERENCE_BATCH = 2048
# Queries that share the work of laying out the references.
QUERY_BATCH = 64


class PrunedSearch(Search):
    """The search for a `BlockDistance`."""

    is_exhaustive = False

    @cached_property
    def _prepared(self) -> Any:
        return self.distance._prepare(self.references, np.float64)

    def build(self) -> None:
        """Lay out and index the references."""
        _ = self._index, self._prepared

    def _from_all(self, queries: Sequences, k: int) -> list[Neighbors]:
        n_seeds = _whole_groups(2 * k + LANES)
        if not self.distance._can_prune or len(self.references) < MIN_REFERENCES_PER_SEED * n_seeds:
            return super()._from_all(queries, k)
        order = self._index.order
        batches = np.split(order[None], range(REFERENCE_BATCH, len(order), REFERENCE_BATCH), axis=1)

        def search(prepared: Any, seeds: Block) -> Neighbors:
            # The seeds come again in the batches, so they supply only the limit.
            limits = self._improve(prepared, seeds, k)[0][:, -1]
            found = np.full((len(limits), k), np.inf), np.zeros((len(limits), k), np.int64)
            for columns in batches:
                found = self._improve(prepared, seeds._replace(columns=columns, limits=limits), k, found)
                limits = np.minimum(limits, found[0][:, -1])
            return found

        return self._map(search, queries, n_seeds, len(order))

    def _from_shortlists(self, queries: Sequences, k: int, size: int) -> list[Neighbors]:
        n_seeds = _whole_groups(k)

        def search(prepared: Any, block: Block) -> Neighbors:
            found = self._improve(prepared, block._replace(columns=block.columns[:, :n_seeds].copy()), k)
            if size <= n_seeds:
                return found
            rest = block._replace(columns=block.columns[:, n_seeds:].copy(), limits=found[0][:, -1])
            return self._improve(prepared, rest, k, found)

        return self._map(search, queries, size, size)

    def _improve(self, prepared: Any, block: Block, k: int, found: Neighbors | None = None) -> Neighbors:
        """Give the nearest among the references of a block and those that were found before."""
        values = self.distance._compare(prepared, self._prepared, block)
        if block.stop[0]:
            raise CancelledError
        if found is None:
            check_finite(values, type(self.distance).__name__, block.rows, block.columns)
        return smallest(values, block.columns, k, block.limits, found)

    def _map(
        self, search: Callable[[Any, Block], Neighbors], queries: Sequences, n_likely: int, n_compared: int
    ) -> list[Neighbors]:
        """Call `search` with the prepared queries, and a block of a batch with its likeliest references."""
        prepared, points = self.distance._prepare(queries, np.float64), self._embed(queries)
        self.build()  # once, and not in each thread
        n_jobs = self.distance.n_jobs
        size = min(QUERY_BATCH, -(-len(queries) // thread_count(n_jobs)))
        batches = np.split(np.arange(len(queries)), range(size, len(queries), size))

        def work(rows: np.ndarray, stop: np.ndarray) -> Neighbors:
            return search(prepared, Block(rows, self._index.nearest(points[rows], n_likely), stop))

        cells = len(queries.frames) * n_compared * len(self.references.frames) // len(self.references)
        with progress(len(queries) * n_compared, "Distances") as advance:
            return run_stoppable(
                work, batches, cells, n_jobs, lambda found: advance(len(found[0]) * n_compared)
            )


def _whole_groups(count: int) -> int:
    return -(-count // LANES) * LANES
