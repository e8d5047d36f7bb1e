"""The base classes of the distances that run a recurrence on the band driver."""

from collections.abc import Iterator
from copy import copy
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from owbench.distances.base import Alignment
from owbench.distances.blocks import BlockDistance
from owbench.distances.float32 import MAX_MAGNITUDE, MIN_MAGNITUDE, Channels, can_screen, widened
from owbench.distances.frame_costs import FRAME_COSTS, FrameCost, auto_scale, comparable
from owbench.distances.limits import check_matrix_size, check_workspace
from owbench.distances.matching import BlockMatcher, Pull
from owbench.distances.tasks import LIMIT_MARGIN, Block, run_stoppable
from owbench.kernels.costs import aligned_empty
from owbench.kernels.groups import MAX_LANES, Packed, pack
from owbench.kernels.paths import Paths, trace
from owbench.kernels.recurrences import Recurrence
from owbench.kernels.simd import LANES
from owbench.kernels.warping import warp, workspace_sizes
from owbench.sequences import Sequences
from owbench.threads import thread_count

# For one feature and this many frames, it pays to find the best path in a narrow window first, and then to
# skip the cells that cost more than it (after Silva and Batista's PrunedDTW).
MIN_BOUNDED_FRAMES, NARROW_WINDOW = 100, 0.02
# Fewer pairs in a block spend much of their time outside the kernel.
MIN_BLOCK_PAIRS = 2048
# The cells whose moves are kept to trace a path: 2 GiB.
MAX_MOVES = 2**30


class WarpingDistance(BlockDistance):
    """A distance that is defined by a recurrence. A subclass defines `_recurrence` and `_plan`.

    A subclass that lacks one of the parameters `window`, `frame_cost` and `independent` has its default.
    """

    window: float | None = None
    frame_cost: FrameCost = "sqeuclidean"
    independent: bool = False

    def align(self, x: ArrayLike, y: ArrayLike) -> Alignment:
        """Find the best path between two sequences, or soft-DTW's expected path.

        Parameters
        ----------
        x, y : array-like of shape (n_frames, n_features)
            The query and the reference.

        Returns
        -------
        Alignment
            The distance, and a plan that is 1 on the path and 0 elsewhere. Under soft-DTW, it is each cell's
            probability of being on the path. With `independent`, it is the mean of the features' own plans.
        """
        x, y = self._check_pair(x, y)
        # The plan is built when it is read, which may be after a parameter has changed.
        return Alignment(BlockDistance.between(self, x, y), partial(copy(self)._plan, x, y))

    def _plan(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    @property
    def _can_prune(self) -> bool:
        return True

    @property
    def _is_symmetric(self) -> bool:
        return True

    @property
    def _has_float32(self) -> bool:
        """Whether the value is a continuous function of the frames, so that rounding changes it little."""
        return False

    def _float32_matrix(self, queries: Sequences, references: Sequences) -> np.ndarray:
        if not self._has_float32:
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

    def _groups(self, n_features: int) -> list[slice]:
        """Give the groups of features that are aligned alone."""
        return [slice(at, at + 1) for at in range(n_features)] if self.independent else [slice(None)]

    def _channels(self, sequences: Sequences) -> Iterator[Sequences]:
        return (
            sequences.with_frames(sequences.frames[:, group]) for group in self._groups(sequences.n_features)
        )

    def _scales(self, sequences: Sequences, frame_cost: FrameCost) -> np.ndarray:
        """Give a quarter of the mean cost between two frames, for each group that is aligned alone."""
        return np.array([auto_scale(channel, frame_cost) for channel in self._channels(sequences)])

    def _spread(self, sequences: Sequences) -> float:
        """Give the root mean squared distance of the frames from their mean."""
        return float(np.sqrt(2 * self._scales(sequences, "sqeuclidean")).mean())

    def _prepare(self, sequences: Sequences, dtype: type) -> Channels:
        return Channels([self._pack(channel, dtype) for channel in self._channels(sequences)])

    def _block_shape(self, pairs: int, n_queries: int, n_references: int) -> tuple[int, int]:
        pairs = max(pairs, min(MIN_BLOCK_PAIRS, n_queries * n_references // (4 * thread_count(self.n_jobs))))
        # Blocks are tall and hold whole groups, as each group is laid out once for all queries of a block.
        columns = MAX_LANES * max(1, pairs // (MAX_LANES * n_queries))
        return max(LANES // 2, pairs // columns), columns

    def _compare(self, queries: Channels, references: Channels, block: Block) -> np.ndarray:
        if block.limits is None or not self._can_prune:
            return self._sum_over_channels(queries.packed, references.packed, block)
        if block.limits.ndim == 2:  # a limit for each pair, as in k-means, where a first pass gains nothing
            return self._sum_over_channels(queries.packed, references.packed, block, block.limits)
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
        values = np.zeros(block.shape)
        for left, right in zip(queries, references, strict=True):
            values += self._values(
                left, right, block, None if limits is None else limits * LIMIT_MARGIN - values
            )
        return values

    def _values(
        self,
        queries: Packed,
        references: Packed,
        block: Block,
        limits: np.ndarray | None,
        moves: np.ndarray | None = None,
    ) -> np.ndarray:
        """Compare one channel. A value above its limit may come out as infinite."""
        n, m = queries.lengths[block.rows, None], references.lengths[block.columns]
        is_long = min(n.min(), m.min()) >= MIN_BOUNDED_FRAMES and queries.frames.shape[1] == 1
        if limits is None and is_long and self._can_prune and self.window is None:
            narrow = self._value(self._run(queries, references, block, NARROW_WINDOW), n, m)
            limits = narrow * (1 + 1e-7 * (n + m)) + 1e-37  # the margins cover float32's rounding
        max_totals = None if limits is None else self._max_total(limits, n, m)
        return self._value(self._run(queries, references, block, self.window, max_totals, moves), n, m)

    def _run(
        self,
        queries: Packed,
        references: Packed,
        block: Block,
        window: float | None,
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
            1.0 if window is None else float(window),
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
            np.empty((0, 0, 0), np.uint16) if moves is None else moves,
        )
        return totals


class PathMatcher(BlockMatcher):
    """Follows the best paths of eight sequences at a time, and builds no plans."""

    def pull(
        self,
        centre: np.ndarray,
        members: np.ndarray,
        weights: np.ndarray,
        values: np.ndarray,
        stop: np.ndarray,
    ) -> Pull:
        distance, X, n = self.distance, self.sequences, len(centre)
        channels = list(zip(self._prepare(centre).packed, self._prepared.packed, strict=True))
        is_bounded = distance._can_prune and distance._is_symmetric and len(channels) == 1
        sums, masses = np.zeros(centre.shape), np.zeros(centre.shape)
        size = LANES * self._pairs_in_block(centre, members)
        for start in range(0, len(members), size):
            batch = slice(start, start + size)
            chosen, limits = members[batch], values[None, batch] if is_bounded else None
            for features, pair in zip(distance._groups(X.n_features), channels, strict=True):
                cells = distance._cells(distance._paths(*pair, chosen, stop, limits), n, self.lengths[chosen])
                shares, frames = weights[batch][cells.pairs], X.offsets[chosen][cells.pairs] + cells.columns
                masses[:, features] += np.bincount(cells.rows, shares, n)[:, None]
                for feature in range(X.n_features)[features]:
                    sums[:, feature] += np.bincount(cells.rows, shares * X.frames[frames, feature], n)
        return Pull(sums, masses)


class PathDistance(WarpingDistance):
    """A warping distance whose value belongs to one best path."""

    _matcher = PathMatcher

    def _plan(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        check_matrix_size(len(x), len(y), "A dense plan", "Align shorter pieces, or read only the value.")
        queries, references = (self._prepare(Sequences.pack([z]), np.float64).packed for z in (x, y))
        plan = np.zeros((len(x), len(y)))
        for pair in zip(queries, references, strict=True):
            (path,) = run_stoppable(partial(self._paths, *pair), [np.zeros(1, np.int64)], plan.size)
            cells = self._cells(path, len(x), np.array([len(y)]))
            plan[cells.rows, cells.columns] += 1
        plan /= len(queries)
        return plan

    def _paths(
        self,
        query: Packed,
        references: Packed,
        chosen: np.ndarray,
        stop: np.ndarray,
        limits: np.ndarray | None = None,
    ) -> Paths:
        """Find the best paths from one query to the chosen references, whose values are within `limits`."""
        n, lengths = int(query.lengths[0]), references.lengths[chosen]
        check_matrix_size(n, int(lengths.max()), "An alignment", "Resample to fewer frames.", MAX_MOVES)
        moves = np.empty((-(-len(chosen) // LANES), lengths.max(), n), np.uint16)
        self._values(query, references, Block(np.zeros(1, np.int64), chosen[None], stop), limits, moves)
        cells = np.empty((len(Paths._fields), lengths.sum() + n * len(chosen)), np.int64)
        return Paths(*cells[:, : trace(moves, lengths, cells)])

    def _cells(self, paths: Paths, n: int, m: np.ndarray) -> Paths:
        """Give the cells of the plans that these paths mark, for a query of n frames and references of m."""
        return paths


def frame_changes(sequences: Sequences) -> np.ndarray:
    """Subtract from each frame the one before it. A sequence is taken to follow a frame of zeros."""
    changes, firsts = np.diff(sequences.frames, axis=0, prepend=0), sequences.offsets[:-1]
    changes[firsts] = sequences.frames[firsts]
    return changes
