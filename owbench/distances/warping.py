"""The base classes of the distances that run a recurrence on the band driver."""

from collections.abc import Iterator
from copy import copy
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from owbench.distances.base import Alignment
from owbench.distances.blocks import BlockDistance
from owbench.distances.float32 import MAX_MAGNITUDE, MIN_MAGNITUDE, Channels, can_screen, widened
from owbench.distances.frame_costs import FRAME_COSTS, comparable
from owbench.distances.limits import check_matrix_size, check_workspace
from owbench.distances.tasks import LIMIT_MARGIN, Block, run_stoppable
from owbench.kernels.costs import aligned_empty
from owbench.kernels.groups import MAX_LANES, Packed, pack
from owbench.kernels.recurrences import ACROSS, DOWN, Recurrence
from owbench.kernels.simd import LANES
from owbench.kernels.warping import warp, workspace_sizes
from owbench.parameters import check_choice, check_flag, check_number
from owbench.sequences import Sequences


class WarpingDistance(BlockDistance):
    """A distance that is defined by a recurrence. A subclass defines `_recurrence`.

    A subclass that lacks one of the parameters `window`, `frame_cost` and `independent` has its default.
    """

    window: float | None = None
    frame_cost: str = "sqeuclidean"
    independent: bool = False

    def check_parameters(self) -> None:
        """Raise ValueError for a bad parameter."""
        super().check_parameters()
        if self.window is not None:
            check_number("window, a fraction of the longer length,", self.window, high=1)
        check_choice("frame_cost", self.frame_cost, FRAME_COSTS)
        check_flag("independent", self.independent)

    @property
    def _can_prune(self) -> bool:
        return True

    @property
    def _has_float32(self) -> bool:
        """Whether the value is a continuous function of the frames, so that rounding changes it little."""
        return False

    def _float32_matrix(self, queries: Sequences, references: Sequences) -> np.ndarray:
        if not self._has_float32 or type(self).between is not BlockDistance.between:
            return super()._float32_matrix(queries, references)
        magnitude = max(max(side.frames.max(), -side.frames.min()) for side in (queries, references))
        if magnitude and not MIN_MAGNITUDE <= magnitude <= MAX_MAGNITUDE:
            raise ValueError(
                f"For float32, the largest magnitude must be from {MIN_MAGNITUDE:g} to {MAX_MAGNITUDE:g}; "
                f"got {magnitude:g}. Rescale the sequences, or leave dtype at float64."
            )
        return self._block_matrix(queries, references, np.float32)

    def _frames(self, sequences: Sequences) -> Sequences:
        return comparable(sequences, self.frame_cost)

    def _recurrence(self, queries: Packed, longest: int) -> Recurrence:
        """Return the recurrence for sequences of up to this length."""
        raise NotImplementedError

    def _pack(self, sequences: Sequences, dtype: type) -> Packed:
        """Give the frames that the recurrence compares, with their extras."""
        return pack(self._frames(sequences), dtype)

    def _cost(self) -> int:
        return FRAME_COSTS[self.frame_cost]

    def _value(self, totals: np.ndarray, n: np.ndarray, m: np.ndarray) -> np.ndarray:
        """Turn the recurrence's results for sequences of n and m frames into distances."""
        return totals

    def _max_total(self, values: np.ndarray, n: np.ndarray, m: np.ndarray) -> np.ndarray:
        """Give the largest totals that can lead to these distances."""
        return values

    def _channels(self, sequences: Sequences) -> Iterator[Sequences]:
        if self.independent:
            yield from (sequences.with_frames(column[:, None]) for column in sequences.frames.T)
        else:
            yield sequences

    def _prepare(self, sequences: Sequences, dtype: type) -> Channels:
        return Channels([self._pack(channel, dtype) for channel in self._channels(sequences)])

    def _block_shape(self, pairs: int, n_queries: int, n_references: int) -> tuple[int, int]:
        # Blocks are tall and hold whole groups, as each group is laid out once for all queries of a block.
        columns = MAX_LANES * max(1, pairs // (MAX_LANES * n_queries))
        return max(LANES // 2, pairs // columns), columns

    def _compare(self, queries: Channels, references: Channels, block: Block) -> np.ndarray:
        if block.limits is None or not self._can_prune:
            return self._sum_over_channels(queries.packed, references.packed, block)
        limits = block.limits[:, None]
        if not (self._has_float32 and can_screen(queries, references, limits)):
            return self._sum_over_channels(queries.packed, references.packed, block, limits)
        steps = len(queries.packed) * int(
            queries.lengths[block.rows].max() + references.lengths[block.columns].max()
        )
        wide_limits = widened(limits, queries, references, self._cost(), steps, weight=steps)
        is_kept = (
            self._sum_over_channels(queries.rounded, references.rounded, block, wide_limits) <= wide_limits
        )
        values = np.full(block.shape, np.inf)
        if width := is_kept.sum(axis=1).max():
            # Each query's kept references come first. A negative limit skips the others.
            places = np.arange(len(values))[:, None], np.argsort(~is_kept, axis=1, kind="stable")[:, :width]
            kept = block._replace(columns=np.broadcast_to(block.columns, block.shape)[places])
            values[places] = self._sum_over_channels(
                queries.packed, references.packed, kept, np.where(is_kept[places], limits, -1)
            )
        return values

    def _sum_over_channels(
        self, queries: list[Packed], references: list[Packed], block: Block, limits: np.ndarray | None = None
    ) -> np.ndarray:
        n, m = queries[0].lengths[block.rows, None], references[0].lengths[block.columns]
        values = np.zeros(block.shape)
        for left, right in zip(queries, references, strict=True):
            max_totals = None if limits is None else self._max_total(limits * LIMIT_MARGIN - values, n, m)
            values += self._value(self._run(left, right, block, max_totals), n, m)
        return values

    def _run(
        self,
        queries: Packed,
        references: Packed,
        block: Block,
        limits: np.ndarray | None = None,
        moves: np.ndarray | None = None,
    ) -> np.ndarray:
        n, m = int(queries.lengths[block.rows].max()), int(references.lengths[block.columns].max())
        vectors, integers = workspace_sizes(n, m, references)
        check_workspace(
            vectors * LANES, n, m, "Reduce the features, or resample the sequences to fewer frames."
        )
        totals = np.full(block.shape, np.inf)
        warp(
            self._recurrence(queries, max(n, m)),
            self._cost(),
            1.0 if self.window is None else float(self.window),
            queries,
            block.rows,
            references,
            block.columns,
            np.empty((0, 0)) if limits is None else limits * LIMIT_MARGIN + np.finfo(float).tiny,
            (n, m),
            aligned_empty(vectors * LANES).view(queries.frames.dtype),
            np.empty(integers, np.int64),
            block.stop,
            totals,
            np.empty((0, 0), np.int8) if moves is None else moves,
        )
        return totals


class PathDistance(WarpingDistance):
    """A warping distance whose value belongs to one best path."""

    def align(self, x: ArrayLike, y: ArrayLike) -> Alignment:
        """Find the best path between two sequences.

        Parameters
        ----------
        x, y : array-like of shape (n_frames, n_features)
            The query and the reference.

        Returns
        -------
        Alignment
            The distance, and a plan that is 1 on the path and 0 elsewhere. With `independent`, each feature
            has its own path, and the plan is their mean.
        """
        x, y = self._check_pair(x, y)
        # The plan is built when it is read, which may be after a parameter has changed.
        return Alignment(self.between(x, y), partial(copy(self)._plan, x, y))

    def _plan(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        check_matrix_size(len(x), len(y), "A dense plan", "Align shorter pieces, or read only the value.")
        queries, references = (self._prepare(Sequences.pack([z]), np.float64).packed for z in (x, y))
        plan = np.zeros((len(x), len(y)))
        for pair in zip(queries, references, strict=True):
            (path,) = run_stoppable(self._path, [pair], plan.size)
            plan[self._cells(path, len(x), len(y))] += 1
        plan /= len(queries)
        return plan

    def _path(self, pair: tuple[Packed, Packed], stop: np.ndarray) -> np.ndarray:
        """List the row, the column and the arriving move of each cell on the best path, last cell first."""
        i, j = (int(side.lengths[0]) - 1 for side in pair)
        moves, path = np.zeros((j + 1, i + 1), np.int8), []
        self._run(*pair, Block.of_one_pair(stop), moves=moves)
        while i >= 0 or j >= 0:
            move = ACROSS if i < 0 else DOWN if j < 0 else int(moves[j, i])
            path.append((max(i, 0), max(j, 0), move))
            i, j = i - (move != ACROSS), j - (move != DOWN)
        return np.array(path)

    def _cells(self, path: np.ndarray, n: int, m: int) -> tuple[np.ndarray, np.ndarray]:
        """Give the rows and columns of the plan that a path marks."""
        return path[:, 0], path[:, 1]


def frame_changes(sequences: Sequences) -> np.ndarray:
    """Subtract from each frame the one before it. A sequence is taken to follow a frame of zeros."""
    changes, firsts = np.diff(sequences.frames, axis=0, prepend=0), sequences.offsets[:-1]
    changes[firsts] = sequences.frames[firsts]
    return changes
