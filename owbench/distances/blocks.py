"""Filling a distance matrix block by block, on threads, with a progress bar and a way to stop."""

import math
from collections.abc import Callable

import numpy as np

from owbench.distances.base import Distance
from owbench.progress import progress
from owbench.sequences import Sequences
from owbench.threads import map_threads, thread_count

# From the indices of some queries and references, and a flag that asks it to give up, to their distances.
Block = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]

# Frame pairs in a block: tens of milliseconds of work, on sequences that stay in the cache.
BLOCK_CELLS = 2**22


class BlockDistance(Distance):
    """A distance that works on many pairs at once. A subclass writes `_block`."""

    n_jobs: int | None

    def check_parameters(self) -> None:
        thread_count(self.n_jobs)

    def between(self, x: np.ndarray, y: np.ndarray) -> float:
        pair = Sequences.pack([x]), Sequences.pack([y])
        return float(self._compiled_matrix(*pair)[0, 0])

    def _matrix(self, queries: Sequences, references: Sequences) -> np.ndarray:
        if type(self).between is not BlockDistance.between:  # a subclass has its own idea of a pair
            return super()._matrix(queries, references)
        return self._compiled_matrix(queries, references)

    def _block(self, queries: Sequences, references: Sequences) -> Block:
        raise NotImplementedError

    def _block_shape(self, pairs: int, n_queries: int, n_references: int) -> tuple[int, int]:
        """The queries and the references in a block of about this many pairs."""
        columns = min(n_references, max(math.isqrt(pairs), pairs // n_queries))
        return max(1, pairs // columns), columns

    def _compiled_matrix(self, queries: Sequences, references: Sequences) -> np.ndarray:
        block, stop = self._block(queries, references), np.zeros(1, np.uint8)
        matrix = np.empty((len(queries), len(references)))
        cells = len(queries.frames) * len(references.frames)
        height, width = self._block_shape(max(1, BLOCK_CELLS * matrix.size // cells), *matrix.shape)

        def fill(task: tuple[np.ndarray, np.ndarray]) -> int:
            matrix[np.ix_(*task)] = block(*task, stop)
            return len(task[0]) * len(task[1])

        tasks = [(rows, columns) for columns in _runs(references, width) for rows in _runs(queries, height)]
        with progress(matrix.size, type(self).__name__) as advance:
            if cells <= BLOCK_CELLS // 16:
                map_threads(fill, tasks, 1, advance)
            else:
                map_threads(fill, tasks, self.n_jobs, advance, interrupt=lambda: stop.fill(1))
        return matrix


def _runs(sequences: Sequences, size: int) -> list[np.ndarray]:
    """Indices in runs of similar length. The longest come first: what is too large is refused at once."""
    order = np.argsort(-sequences.lengths, kind="stable")
    return [order[start : start + size] for start in range(0, len(order), size)]
