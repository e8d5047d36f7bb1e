"""Blocks of pairs, and running work on threads so that Ctrl-C can stop it."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from owbench.threads import map_threads

# Frame pairs in a block: tens of milliseconds of work, on sequences that stay in the cache.
BLOCK_CELLS = 2**22
# Work of up to this many frame pairs is done at once, because a thread would take longer to start.
QUICK_CELLS = BLOCK_CELLS // 16
# A limit is raised by this factor, so that rounding never drops a pair that ties with it.
LIMIT_MARGIN = 1 + 1e-8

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
