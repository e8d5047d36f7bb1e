"""Filling a distance matrix block by block, on threads, with a progress bar and a way to stop."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from owbench.distances.base import Distance
from owbench.progress import progress
from owbench.sequences import Sequences
from owbench.threads import map_threads, thread_count

# Frame pairs in a block: tens of milliseconds of work, on sequences that stay in the cache.
BLOCK_CELLS = 2**22
# Work of up to this many frame pairs is done at once, because a thread would take longer to start.
QUICK_CELLS = BLOCK_CELLS // 16

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")


class Block(NamedTuple):
    """Pairs to compare: query `rows[k]` with each reference in `columns[k]`, or in its only row.

    A distance above `limits[k]` may be reported as infinite. Once `stop[0]` is set, no value matters.
    """

    rows: np.ndarray
    columns: np.ndarray
    stop: np.ndarray
    limits: np.ndarray | None = None

    @property
    def shape(self) -> tuple[int, int]:
        """The shape of the result."""
        return len(self.rows), self.columns.shape[1]

    @property
    def pairs(self) -> np.ndarray:
        """The query and the reference of each entry, in an array of shape `(*shape, 2)`."""
        pairs = np.empty((*self.shape, 2), np.int64)
        pairs[..., 0], pairs[..., 1] = self.rows[:, None], self.columns
        return pairs

    @classmethod
    def of_one_pair(cls, stop: np.ndarray) -> "Block":
        """Pair the first query with the first reference."""
        return cls(np.zeros(1, np.int64), np.zeros((1, 1), np.int64), stop)


class BlockDistance(Distance):
    """A distance that works on many pairs at once. A subclass defines `_prepare` and `_compare`."""

    n_jobs: int | None

    def check_parameters(self) -> None:
        """Raise ValueError for a bad parameter."""
        thread_count(self.n_jobs)

    def between(self, x: np.ndarray, y: np.ndarray) -> float:
        """Give the distance between two checked `(frames, features)` arrays."""
        return float(self._block_matrix(Sequences.pack([x]), Sequences.pack([y]), np.float64)[0, 0])

    def _prepare(self, sequences: Sequences, dtype: type) -> Any:
        """Convert queries or references to the form that `_compare` takes."""
        raise NotImplementedError

    def _compare(self, queries: Any, references: Any, block: Block) -> np.ndarray:
        """Compute the distances of a block. A pair's value must not depend on the other pairs."""
        raise NotImplementedError

    @property
    def _is_customised(self) -> bool:
        """Whether a subclass computes its values in another way than by `_compare`."""
        return type(self).between is not BlockDistance.between or type(self).pairwise is not Distance.pairwise

    def _matrix(self, queries: Sequences, references: Sequences) -> np.ndarray:
        if type(self).between is not BlockDistance.between:
            return super()._matrix(queries, references)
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


def run_stoppable(
    work: Callable[[Task, np.ndarray], Outcome],
    tasks: Sequence[Task],
    cells: int,
    n_jobs: int | None = 1,
    on_done: Callable[[Outcome], Any] = lambda outcome: None,
) -> list[Outcome]:
    """Call `work(task, stop)` for tasks of this many frame pairs in all. Ctrl-C sets `stop[0]`."""
    stop = np.zeros(1, np.uint8)
    if cells <= QUICK_CELLS:
        return map_threads(lambda task: work(task, stop), tasks, 1, on_done)
    return map_threads(lambda task: work(task, stop), tasks, n_jobs, on_done, lambda: stop.fill(1))


def runs_by_length(sequences: Sequences, size: int) -> list[np.ndarray]:
    """Split the indices into runs of similar length, longest first, so that a size error comes at once."""
    order = np.argsort(-sequences.lengths, kind="stable")
    return [order[start : start + size] for start in range(0, len(order), size)]
