"""Filling a distance matrix block by block, on threads, with a progress bar and a way to stop."""

import math
from typing import Any, ClassVar

import numpy as np

from owbench.distances.base import Distance
from owbench.distances.matching import BlockMatcher
from owbench.distances.pruning import PrunedSearch
from owbench.distances.search import Search
from owbench.distances.tasks import BLOCK_CELLS, Block, run_stoppable
from owbench.progress import progress
from owbench.sequences import Sequences
from owbench.threads import thread_count


class BlockDistance(Distance):
    """A distance that works on many pairs at once. A subclass defines `_prepare` and `_compare`."""

    n_jobs: int | None
    is_compiled = True
    _matcher: ClassVar[type[BlockMatcher]] = BlockMatcher

    def check_parameters(self) -> None:
        """Raise ValueError for a bad parameter."""
        super().check_parameters()
        thread_count(self.n_jobs)

    def between(self, x: np.ndarray, y: np.ndarray) -> float:
        return float(self._block_matrix(Sequences.pack([x]), Sequences.pack([y]), np.float64)[0, 0])

    def _prepare(self, sequences: Sequences, dtype: type) -> Any:
        """Convert queries or references to the form that `_compare` takes."""
        raise NotImplementedError

    def _compare(self, queries: Any, references: Any, block: Block) -> np.ndarray:
        """Compute the distances of a block. A pair's value must not depend on the other pairs."""
        raise NotImplementedError

    @property
    def _can_prune(self) -> bool:
        """Whether `_compare` is faster when a block has limits."""
        return False

    @property
    def _is_symmetric(self) -> bool:
        """Whether the query and the reference may change places."""
        return False

    def _search(self, references: Sequences) -> Search:
        return PrunedSearch(self, references)

    def _matrix(self, queries: Sequences, references: Sequences) -> np.ndarray:
        return self._block_matrix(queries, references, np.float64)

    def _block_shape(self, pairs: int, n_queries: int, n_references: int) -> tuple[int, int]:
        """Choose the numbers of queries and references in a block of about this many pairs."""
        columns = min(n_references, max(math.isqrt(pairs), pairs // n_queries))
        return max(1, pairs // columns), columns

    def _block_matrix(self, queries: Sequences, references: Sequences, dtype: type) -> np.ndarray:
        left = self._prepare(queries, dtype)
        right = left if references is queries else self._prepare(references, dtype)
        matrix: np.ndarray = np.empty((len(queries), len(references)), dtype)
        cells = len(queries.frames) * len(references.frames)
        height, width = self._block_shape(max(1, BLOCK_CELLS * matrix.size // cells), *matrix.shape)

        def fill(task: tuple[np.ndarray, np.ndarray], stop: np.ndarray) -> int:
            rows, columns = task
            matrix[rows[:, None], columns] = self._compare(left, right, Block(rows, columns[None], stop))
            return len(rows) * len(columns)

        row_runs = runs_by_length(queries, height)
        tasks = [(rows, columns) for columns in runs_by_length(references, width) for rows in row_runs]
        with progress(matrix.size, type(self).__name__) as advance:
            run_stoppable(fill, tasks, cells, self.n_jobs, advance)
        return matrix


def runs_by_length(sequences: Sequences, size: int) -> list[np.ndarray]:
    """Split the indices into runs of similar length, longest first, so that a size error comes at once."""
    order = np.argsort(-sequences.lengths, kind="stable")
    return [order[start : start + size] for start in range(0, len(order), size)]
