"""The band driver, which runs any recurrence over a query and a group of references.

It moves along the references one column at a time, and keeps one column of totals. Row 0 is the border
before the query's first frame. The *band* is the range of rows that a column computes. It is limited by
the window and, in a search, by the totals that are still within a lane's limit. Rows outside it are infinite.
"""

import math
from typing import NamedTuple

import numpy as np

from owbench.kernels.compile import inlined, kernel, routine
from owbench.kernels.costs import CITYBLOCK, SQUARED, TILE_ROWS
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
from owbench.kernels.paths import encoded
from owbench.kernels.recurrences import Cell, Recurrence, detour, gap, keeps_notes, prepare, result, step
from owbench.kernels.simd import (
    Pointer,
    Vector,
    absolute,
    address,
    ahead,
    any_less,
    fma,
    if_less,
    keep_apart,
    keep_small,
    lanes_for,
    load,
    splat_for,
    store,
)


class Work(NamedTuple):
    """The settings and the memory for one query and one group."""

    cost: int
    is_windowed: bool
    is_pruned: bool
    has_moves: bool
    tile: Pointer
    limits: Pointer
    final_leads: Pointer  # the length of the query minus that of each reference
    totals: Pointer
    notes: Pointer
    table: Pointer
    lane_windows: Pointer  # two vectors a column: each lane's first and last row in the window
    windows: Pointer  # two integers a column: the range of rows that covers all lanes
    stop: Pointer


def workspace_sizes(n: int, m: int, references: Packed) -> tuple[int, int]:
    """Count the vectors and the integers that `warp` needs for sequences of up to these lengths."""
    return TILE_ROWS + 2 + 3 * (max(n, m) + 1) + 2 * m + group_size(m, references), GROUP_INDICES + 2 * m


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
def _is_alive(recurrence: Recurrence, work: Work, total: Vector, lead: int) -> bool:
    """Tell whether a path through a cell can stay within a limit. `lead` is its row minus its column."""
    if detour(recurrence) > 0:
        total = fma(absolute(load(work.final_leads, 0) - lead), detour(recurrence), total)
    return any_less(total, load(work.limits, 0))


@inlined
def _narrow(recurrence: Recurrence, work: Work, column: int, top: int, end: int) -> tuple[int, int]:
    """Drop the rows at both ends of the band that lead past the limit in every lane."""
    totals, lanes = work.totals, lanes_for(work.totals)
    while top < end and not _is_alive(recurrence, work, load(totals, top * lanes), top - column):
        store(totals, top * lanes, splat_for(totals, np.inf))
        top += 1
    while top < end and not _is_alive(recurrence, work, load(totals, (end - 1) * lanes), end - 1 - column):
        end -= 1
        store(totals, end * lanes, splat_for(totals, np.inf))
    return top, end


class Column(NamedTuple):
    """A frame of each reference."""

    number: int
    frames: Pointer
    first_feature: Vector
    extra: Vector


class Edge(NamedTuple):
    """What a column's last cell leaves for the one below it: two totals, and their notes."""

    diagonal: Vector
    above: Vector
    diagonal_note: Vector
    above_note: Vector


@inlined
def _column(group: Group, number: int) -> Column:
    frames = column_at(group, number)
    return Column(number, frames, load(frames, 0), load(group.columns.extras, number * lanes_for(frames)))


@inlined
def _single_costs(kind: int, x: Series, row: int, y: Column) -> Vector:
    """Give the costs of a cell for frames of one feature."""
    difference = x.frames[row - 1] - y.first_feature
    return difference * difference if kind == SQUARED else absolute(difference)


@inlined
def _cell(
    recurrence: Recurrence, work: Work, x: Series, row: int, y: Column, costs: Vector,
    edge: Edge, left: Vector, left_note: Vector,
) -> tuple[Edge, Vector]:  # fmt: skip
    cell = Cell(
        edge.diagonal, edge.above, left, edge.diagonal_note, edge.above_note, left_note,
        costs, splat_for(work.totals, x.extras[row - 1]), y.extra,
        ahead(x.frames, (row - 1) * x.features), y.frames, abs(row - 1 - y.number), work.table,
    )  # fmt: skip
    total, note, move = step(recurrence, cell)
    return Edge(left, total, left_note, note), move


@inlined
def _keep(recurrence: Recurrence, work: Work, row: int, edge: Edge) -> None:
    store(work.totals, row * lanes_for(work.totals), edge.above)
    if keeps_notes(recurrence):
        store(work.notes, row * lanes_for(work.totals), edge.above_note)


@inlined
def _descend(
    recurrence: Recurrence, work: Work, x: Series, first: int, end: int, y: Column, edge: Edge,
    is_single: bool, is_masked: bool, has_moves: bool, moves: Pointer,
) -> Edge:  # fmt: skip
    """Compute some rows of a column. Unless there is a single feature, their costs are in the tile."""
    keep_small()
    lanes = lanes_for(work.totals)
    for row in range(first, end):
        costs = _single_costs(work.cost, x, row, y) if is_single else load(work.tile, (row - first) * lanes)
        left, left_note = load(work.totals, row * lanes), load(work.notes, row * lanes)
        edge, move = _cell(recurrence, work, x, row, y, costs, edge, left, left_note)
        if is_masked:
            total = if_less(row, load(work.lane_windows, 2 * y.number * lanes), np.inf, edge.above)
            total = if_less(load(work.lane_windows, (2 * y.number + 1) * lanes), row, np.inf, total)
            edge = Edge(left, total, left_note, edge.above_note)
        if has_moves:
            moves[row - 1] = encoded(move)
        _keep(recurrence, work, row, edge)
    return edge


@inlined
def _descend_two(
    recurrence: Recurrence, work: Work, x: Series, first: int, end: int, y: Column, edge: Edge,
    z: Column, next_edge: Edge, cost: int,
) -> tuple[Edge, Edge]:  # fmt: skip
    """Compute some rows of two columns of a single feature. Neither has to wait for its cell above."""
    keep_small()
    lanes = lanes_for(work.totals)
    for row in range(first, end):
        left, left_note = load(work.totals, row * lanes), load(work.notes, row * lanes)
        edge = _cell(recurrence, work, x, row, y, _single_costs(cost, x, row, y), edge, left, left_note)[0]
        costs = _single_costs(cost, x, row, z)
        next_edge = _cell(recurrence, work, x, row, z, costs, next_edge, edge.above, edge.above_note)[0]
        _keep(recurrence, work, row, next_edge)
    return edge, next_edge


@inlined
def _sweep(
    recurrence: Recurrence,
    x: Series,
    n: int,
    group: Group,
    work: Work,
    moves: Pointer,
    out: Pointer,
    count: int,
) -> None:
    """Write the values of the first `count` lanes to `out`, unless a lane reaches its limit."""
    keep_small()
    totals, notes, lanes = work.totals, work.notes, lanes_for(work.totals)
    zero, infinity = splat_for(totals, 0.0), splat_for(totals, np.inf)
    border = zero
    for row in range(n + 1):
        _keep(recurrence, work, row, Edge(zero, border, zero, zero))
        border = border + gap(recurrence, splat_for(totals, x.extras[row]))
    column, top, end = 0, 0, n + 1
    is_masked = work.is_windowed and group.counts[SHORTEST] < group.counts[LONGEST]
    is_single = x.features * x.span == 1
    # Two columns go at once, up to the first whose last total is a result.
    paired = group.counts[SHORTEST] - 1 if is_single and not (work.is_windowed or work.has_moves) else 0

    while column < group.counts[LONGEST]:
        if work.is_pruned:
            top, end = _narrow(recurrence, work, column, top, end)
        if top >= end or work.stop[0]:
            return
        y, row, bottom = _column(group, column), max(top, 1), n + 1
        if work.is_windowed:
            row, bottom = max(row, work.windows[2 * column]), work.windows[2 * column + 1]
        edge = Edge(load(totals, (row - 1) * lanes), infinity, load(notes, (row - 1) * lanes), zero)
        if row == 1:
            edge = Edge(edge.diagonal, edge.diagonal + gap(recurrence, y.extra), edge.diagonal_note, zero)
            store(totals, 0, edge.above)
        else:
            _clear(totals, top, row)
            top = row

        # Constant arguments give each call a loop without those branches. Below the last column's band, a
        # search is likely to stop soon, so it takes few rows at a time.
        if column < paired:
            z = _column(group, column + 1)
            next_edge = Edge(edge.above, edge.above + gap(recurrence, z.extra), zero, zero)
            store(totals, 0, next_edge.above)
            while row < bottom:
                last = min(max(end, row) + 3, bottom)
                if work.cost == SQUARED:
                    edge, next_edge = _descend_two(
                        recurrence, work, x, row, last, y, edge, z, next_edge, SQUARED
                    )
                else:
                    edge, next_edge = _descend_two(
                        recurrence, work, x, row, last, y, edge, z, next_edge, CITYBLOCK
                    )
                row = last
                if not (
                    _goes_on(recurrence, work, row, end, y, edge)
                    or _goes_on(recurrence, work, row, end, z, next_edge)
                ):
                    break
            column += 1
        elif is_single:
            while row < bottom and _goes_on(recurrence, work, row, end, y, edge):
                last = min(max(end, row) + 2, bottom)
                edge = _descend(
                    recurrence, work, x, row, last, y, edge, True, is_masked, work.has_moves, moves
                )
                row = last
        else:
            norms = ahead(group.columns.norms, column * lanes)
            while row < bottom and _goes_on(recurrence, work, row, end, y, edge):
                last = min(row + (4 if work.is_pruned and row + 4 > end else TILE_ROWS), bottom)
                costs_at(work.cost, x, row - 1, last - row, y.frames, norms, work.tile)
                if is_masked or work.has_moves:
                    edge = _descend(
                        recurrence, work, x, row, last, y, edge, False, is_masked, work.has_moves, moves
                    )
                else:
                    edge = _descend(recurrence, work, x, row, last, y, edge, False, False, False, moves)
                row = last
        _clear(totals, row, end)
        column, end, moves = column + 1, row, ahead(moves, n)

        if column >= group.counts[SHORTEST]:
            for lane in range(count):
                if group.lengths[lane] == column:
                    if totals[n * lanes + lane] < work.limits[lane]:
                        out[lane] = result(recurrence, totals[n * lanes + lane], notes[n * lanes + lane])
                    work.limits[lane] = -np.inf


@inlined
def _goes_on(recurrence: Recurrence, work: Work, row: int, end: int, y: Column, edge: Edge) -> bool:
    """Tell whether a row can be reached from the last column's band, or from the cell above."""
    return row <= end or not work.is_pruned or _is_alive(recurrence, work, edge.above, row - y.number - 2)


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
    If `moves` is not empty, `moves[g, j, i]` gets the moves into a cell for group g and the only query.
    """
    keep_small()
    tile = address(workspace)
    lanes = lanes_for(tile)
    totals, size = ahead(tile, (TILE_ROWS + 2) * lanes), (max(sizes[0], sizes[1]) + 1) * lanes
    work = Work(
        cost, window < 1, len(limits) > 0, len(moves) > 0,
        tile, ahead(totals, -lanes), ahead(totals, -2 * lanes), totals, ahead(totals, size),
        ahead(totals, 2 * size), ahead(totals, 3 * size), ahead(address(indices), GROUP_INDICES),
        address(stop),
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
                    for lane in range(lanes):
                        work.final_leads[lane] = n - group.lengths[lane]
                    if work.is_windowed:
                        _place_windows(work, n, group, window)
                store(work.limits, 0, splat_for(tile, -np.inf))
                for lane in range(count):
                    work.limits[lane] = limits[position, start + lane] if work.is_pruned else np.inf
                x = series_at(queries, queries.starts[rows[position]])
                own_moves = ahead(address(moves), start // lanes * moves.shape[1] * n)
                values = ahead(address(out), position * width + start)
                _sweep(recurrence, x, n, group, work, own_moves, values, count)
