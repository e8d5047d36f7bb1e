"""The band driver, which runs any recurrence over a query and a group of references.

It moves along the references one column at a time, and keeps one column of totals. Row 0 is the border
before the query's first frame. The *band* is the range of rows that a column computes. It is limited by
the window and, in a search, by the totals that are still within a lane's limit. Rows outside it are infinite.
"""

import math
from typing import NamedTuple

import numpy as np

from owbench.kernels.compile import inlined, kernel, routine
from owbench.kernels.costs import TILE_ROWS
from owbench.kernels.groups import (
    GROUP_INDICES,
    LONGEST,
    SHORTEST,
    Group,
    Packed,
    Series,
    column_at,
    costs_at,
    group_size,
    series_at,
    start_group,
)
from owbench.kernels.recurrences import Cell, Recurrence, gap, keeps_notes, prepare, result, step
from owbench.kernels.simd import (
    Pointer,
    address,
    ahead,
    any_less,
    first_lane_as_int,
    if_less,
    keep_apart,
    keep_small,
    lanes_for,
    load,
    splat_for,
    store,
)

# A kind of cost for a recurrence that reads the frames itself.
NO_COST = -1


class Work(NamedTuple):
    """The settings and the memory for one query and one group."""

    cost: int
    is_windowed: bool
    is_pruned: bool
    has_moves: bool
    tile: Pointer
    limits: Pointer
    totals: Pointer
    notes: Pointer
    table: Pointer
    lane_windows: Pointer  # two vectors a column: each lane's first and last row in the window
    windows: Pointer  # two integers a column: the range of rows that covers all lanes
    moves: Pointer
    stop: Pointer


def workspace_sizes(n: int, m: int, references: Packed) -> tuple[int, int]:
    """Count the vectors and the integers that `warp` needs for sequences of up to these lengths."""
    return TILE_ROWS + 1 + 3 * (max(n, m) + 1) + 2 * m + group_size(m, references), GROUP_INDICES + 2 * m


@routine
def _place_windows(work: Work, n: int, group: Group, window: float) -> None:
    """Cell (i, j), counted from 0, is in the window if |i (m - 1) - j (n - 1)| is at most `reach`."""
    keep_small()
    keep_apart()
    lanes = lanes_for(work.tile)
    for column in range(group.counts[LONGEST]):
        work.windows[2 * column], work.windows[2 * column + 1] = n, 0
    for lane in range(lanes):
        m = group.lengths[lane]
        longer, shorter = max(n, m), min(n, m)
        # The second term keeps the cells nearest to the diagonal, which always form a path.
        reach = max(math.floor(window * longer + 1e-9) * (shorter - 1), (longer - 1) // 2)
        for column in range(m):
            first, last = 1, n
            if shorter > 1:
                first = max(math.ceil((column * (n - 1) - reach) / (m - 1)) + 1, 1)
                last = min(math.floor((column * (n - 1) + reach) / (m - 1)) + 1, n)
            work.lane_windows[2 * column * lanes + lane] = first
            work.lane_windows[(2 * column + 1) * lanes + lane] = last
            work.windows[2 * column] = min(work.windows[2 * column], first)
            work.windows[2 * column + 1] = max(work.windows[2 * column + 1], last + 1)


@inlined
def _clear(totals: Pointer, start: int, end: int) -> None:
    keep_small()
    for row in range(start, end):
        store(totals, row * lanes_for(totals), splat_for(totals, np.inf))


@inlined
def _narrow(work: Work, top: int, end: int) -> tuple[int, int]:
    """Drop the rows at both ends of the band whose totals have reached the limit in every lane."""
    totals, lanes, limits = work.totals, lanes_for(work.totals), load(work.limits, 0)
    while top < end and not any_less(load(totals, top * lanes), limits):
        store(totals, top * lanes, splat_for(totals, np.inf))
        top += 1
    while top < end and not any_less(load(totals, (end - 1) * lanes), limits):
        end -= 1
        store(totals, end * lanes, splat_for(totals, np.inf))
    return top, end


@inlined
def _sweep(
    recurrence: Recurrence, x: Series, n: int, group: Group, work: Work, out: Pointer, count: int
) -> None:
    """Write the values of the first `count` lanes to `out`, unless a lane reaches its limit."""
    keep_small()
    totals, notes, lanes = work.totals, work.notes, lanes_for(work.totals)
    zero, infinity = splat_for(totals, 0.0), splat_for(totals, np.inf)
    border = zero
    for row in range(n + 1):
        store(totals, row * lanes, border)
        if keeps_notes(recurrence):
            store(notes, row * lanes, zero)
        border = border + gap(recurrence, splat_for(totals, x.extras[row]))
    top, end = 0, n + 1
    is_masked = work.is_windowed and group.counts[SHORTEST] < group.counts[LONGEST]

    for column in range(group.counts[LONGEST]):
        if work.is_pruned:
            top, end = _narrow(work, top, end)
        if top >= end or work.stop[0]:
            return
        y, y_norms = column_at(group, column), ahead(group.columns.norms, column * lanes)
        y_extra = load(group.columns.extras, column * lanes)
        row, bottom = max(top, 1), n + 1
        if work.is_windowed:
            row, bottom = max(row, work.windows[2 * column]), work.windows[2 * column + 1]
        diagonal, diagonal_note = load(totals, (row - 1) * lanes), load(notes, (row - 1) * lanes)
        above, above_note = infinity, zero
        if row == 1:
            above = diagonal + gap(recurrence, y_extra)
            store(totals, 0, above)
        else:
            _clear(totals, top, row)
            top = row

        while row < bottom:
            # Below the last column's band, a search is likely to stop soon.
            height = min(4 if work.is_pruned and row + 4 > end else TILE_ROWS, bottom - row)
            if work.cost != NO_COST:
                costs_at(work.cost, x, row - 1, height, y, y_norms, work.tile)
            for at in range(height):
                left, left_note = load(totals, row * lanes), load(notes, row * lanes)
                cell = Cell(
                    diagonal, above, left, diagonal_note, above_note, left_note,
                    load(work.tile, at * lanes), splat_for(totals, x.extras[row - 1]), y_extra,
                    ahead(x.frames, (row - 1) * x.features), y, abs(row - 1 - column), work.table,
                )  # fmt: skip
                above, above_note, move = step(recurrence, cell)
                if is_masked:
                    above = if_less(row, load(work.lane_windows, 2 * column * lanes), np.inf, above)
                    above = if_less(load(work.lane_windows, (2 * column + 1) * lanes), row, np.inf, above)
                store(totals, row * lanes, above)
                if keeps_notes(recurrence):
                    store(notes, row * lanes, above_note)
                if work.has_moves:
                    work.moves[column * n + row - 1] = first_lane_as_int(move)
                diagonal, diagonal_note = left, left_note
                row += 1
            if work.is_pruned and row > end and not any_less(above, load(work.limits, 0)):
                break
        _clear(totals, row, end)
        end = row

        if column + 1 >= group.counts[SHORTEST]:
            for lane in range(count):
                if group.lengths[lane] == column + 1:
                    if totals[n * lanes + lane] < work.limits[lane]:
                        out[lane] = result(recurrence, totals[n * lanes + lane], notes[n * lanes + lane])
                    work.limits[lane] = -np.inf


@kernel
def warp(
    recurrence: Recurrence,
    cost: int,
    window: float,
    queries: Packed,
    rows: np.ndarray,
    references: Packed,
    columns: np.ndarray,
    limits: np.ndarray,
    sizes: tuple[int, int],
    workspace: np.ndarray,
    indices: np.ndarray,
    stop: np.ndarray,
    out: np.ndarray,
    moves: np.ndarray,
) -> None:
    """Set `out[k, l]` to the value of query `rows[k]` and reference `columns[k, l]`.

    A single row of `columns` serves all queries. `sizes` are the lengths given to `workspace_sizes`.
    A non-zero `stop[0]` ends the work early.

    If `limits` is not empty, a pair whose total is at least `limits[k, l]` leaves `out` as it is. That needs
    a recurrence whose totals never decrease along a path.
    If `moves` is not empty, `moves[j, i]` gets the move into each cell of a single pair.
    """
    keep_small()
    tile = address(workspace)
    lanes = lanes_for(tile)
    totals, size = ahead(tile, (TILE_ROWS + 1) * lanes), (max(sizes[0], sizes[1]) + 1) * lanes
    work = Work(
        cost, window < 1, len(limits) > 0, len(moves) > 0,
        tile, ahead(totals, -lanes), totals, ahead(totals, size), ahead(totals, 2 * size),
        ahead(totals, 3 * size), ahead(address(indices), GROUP_INDICES), address(moves), address(stop),
    )  # fmt: skip
    memory, source = ahead(work.lane_windows, 2 * sizes[1] * lanes), series_at(references, 0)
    starts, lengths = address(references.starts), address(references.lengths)
    width, sharing = columns.shape[1], len(rows) // len(columns)

    for start in range(0, width, lanes):
        count = min(lanes, width - start)
        for line in range(len(columns)):
            chosen = ahead(address(columns), line * width + start)
            group, n = start_group(source, starts, lengths, chosen, count, memory, address(indices)), 0
            for position in range(line * sharing, (line + 1) * sharing):
                if queries.lengths[rows[position]] != n:
                    n = queries.lengths[rows[position]]
                    prepare(recurrence, work.table, n, group.lengths)
                    if work.is_windowed:
                        _place_windows(work, n, group, window)
                store(work.limits, 0, splat_for(tile, -np.inf))
                for lane in range(count):
                    work.limits[lane] = limits[position, start + lane] if work.is_pruned else np.inf
                x = series_at(queries, queries.starts[rows[position]])
                _sweep(recurrence, x, n, group, work, ahead(address(out), position * width + start), count)
