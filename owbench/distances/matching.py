"""Comparing and aligning many sequences with a centre that keeps moving, as averages and clusters do."""

from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils import gen_batches

from owbench.distances.search import check_finite, checked_matrix
from owbench.distances.tasks import BLOCK_CELLS, Block, Outcome, Task, run_stoppable
from owbench.sequences import Sequences
from owbench.threads import thread_count

# Work of up to this many cells stays in the calling thread. It takes a few milliseconds, which more threads
# would not shorten. Without them, only Ctrl-C needs a thread, and it can wait a tenth of a second.
QUICK_CELLS, QUICK_CELLS_ALONE = 2**24, 2**29
# The centres whose layout is kept, as each is used several times.
KEPT_CENTRES = 128


class Pull(NamedTuple):
    """For each value of a centre, the weighted sum of the values aligned to it, and their total weight."""

    sums: np.ndarray
    masses: np.ndarray

    def mean(self, centre: np.ndarray) -> np.ndarray:
        """Move each value to the mean of those aligned to it. One that has none stays."""
        return np.divide(
            self.sums, self.masses, out=centre.copy(), where=self.masses > 1e-9 * self.masses.max()
        )


class Matcher:
    """Works through the public methods of any distance. `members` are positions in `sequences`."""

    def __init__(self, distance: Any, sequences: Sequences) -> None:
        self.distance, self.sequences, self.lengths = distance, sequences, sequences.lengths

    @property
    def is_smooth(self) -> bool:
        """Whether `2 (masses · centre - sums)` of a `Pull` is the gradient of a smooth sum of distances."""
        return False

    @property
    def n_threads(self) -> int:
        """The number of tasks that `map` runs at once. A plugin need not be safe in threads."""
        return 1

    def map(
        self, work: Callable[[Task, np.ndarray], Outcome], tasks: Sequence[Task], n_pairs: int
    ) -> list[Outcome]:
        """Call `work(task, stop)` for tasks that compare this many pairs in all."""
        return run_stoppable(work, tasks, cells=0)

    def distances(
        self, centre: np.ndarray, members: np.ndarray, stop: np.ndarray, limits: np.ndarray | None = None
    ) -> np.ndarray:
        """Give each member's distance to the centre. One that is above its limit may be infinite."""
        return checked_matrix(self.distance, self.sequences.take(members), Sequences.pack([centre]), 0)[:, 0]

    def pull(
        self,
        centre: np.ndarray,
        members: np.ndarray,
        weights: np.ndarray,
        values: np.ndarray,
        stop: np.ndarray,
    ) -> Pull:
        """Align the members, which have these weights and are at these distances, with the centre."""
        sums, masses = np.zeros(centre.shape), np.zeros(centre.shape)
        for batch in gen_batches(len(members), self._pairs_in_block(centre, members)):
            X = self.sequences.take(members[batch])
            for x, weight, plan in zip(X, weights[batch], plans_to(centre, X, self.distance), strict=True):
                sums += weight * (plan @ x)
                masses += weight * plan.sum(axis=1, keepdims=True)
            if stop[0]:
                raise CancelledError
        return Pull(sums, masses)

    def _pairs_in_block(self, centre: np.ndarray, members: np.ndarray) -> int:
        return max(1, BLOCK_CELLS // (len(centre) * int(self.lengths[members].max())))


class BlockMatcher(Matcher):
    """Lays out the sequences once for a compiled distance, and gives up on pairs past their limit."""

    def __init__(self, distance: Any, sequences: Sequences) -> None:
        super().__init__(distance, sequences)
        self._prepared = distance._prepare(sequences, np.float64)

        @lru_cache(KEPT_CENTRES)
        def prepare(values: bytes) -> Any:
            frames = np.frombuffer(values).reshape(-1, sequences.n_features)
            return distance._prepare(Sequences(frames, np.array([0, len(frames)])), np.float64)

        self._prepare = lambda centre: prepare(centre.tobytes())

    @property
    def n_threads(self) -> int:
        return thread_count(self.distance.n_jobs)

    def map(
        self, work: Callable[[Task, np.ndarray], Outcome], tasks: Sequence[Task], n_pairs: int
    ) -> list[Outcome]:
        cells = n_pairs * int(self.lengths.max()) ** 2 * self.sequences.n_features
        is_quick = cells <= (QUICK_CELLS if self.n_threads > 1 else QUICK_CELLS_ALONE)
        return run_stoppable(work, tasks, 0 if is_quick else cells, self.n_threads)

    def distances(
        self, centre: np.ndarray, members: np.ndarray, stop: np.ndarray, limits: np.ndarray | None = None
    ) -> np.ndarray:
        distance, first = self.distance, np.zeros(1, np.int64)
        if distance._is_symmetric:  # references fill the lanes, so the members take that place
            sides, block = (self._prepare(centre), self._prepared), Block(first, members[None], stop)
        else:
            sides, block = (self._prepared, self._prepare(centre)), Block(members, first[None], stop)
        values = distance._compare(
            *sides, block if limits is None else block._replace(limits=limits.reshape(block.shape))
        )
        if stop[0]:
            raise CancelledError
        if limits is None:
            check_finite(values.reshape(-1, 1), type(distance).__name__, members, first)
        return values.ravel()


def plans_to(centre: np.ndarray, X: Sequences, distance: Any) -> list[np.ndarray]:
    """Give the `(centre's frames, sequence's frames)` plans of `distance(sequence, centre)`.

    The centre is the reference, as it is when sequences are assigned to it. That matters where a distance
    is not symmetric.
    """
    pairs = np.column_stack([np.arange(len(X)), np.zeros(len(X), np.int64)])
    return [np.transpose(plan) for plan in distance.plans(X, Sequences.pack([centre]), pairs)]


def matcher_for(distance: Any, sequences: Sequences) -> Matcher:
    """Use the matcher that a distance declares as `_matcher`, unless an override has changed the distance."""
    return (distance._matcher if distance.is_compiled else Matcher)(distance, sequences)
