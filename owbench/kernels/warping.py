"""Dynamic time warping, with eight references side by side in the lanes.

The recurrence is serial along both axes, so lanes cannot share one pair. References of similar length
share a group instead; a shorter one is padded, and read off at its own last frame.
"""

import numpy as np

from owbench.kernels.compile import inlined, kernel, routine
from owbench.kernels.costs import (
    TILE,
    WIDE,
    Frames,
    Panels,
    cost_tile,
    halves_of_two_tiles,
    panel_at,
    sequence_at,
)
from owbench.kernels.elementary import exp, log_from_1_to_3
from owbench.kernels.simd import (
    EIGHT_VECTORS_FIT,
    LANES,
    Pointer,
    Vector,
    absolute,
    address,
    ahead,
    fma,
    if_less,
    lane_max,
    load,
    maximum,
    minimum,
    splat,
    store,
)

DIAGONAL, DOWN, ACROSS = 0, 1, 2


@inlined
def window_reach(n: int, m: int, window: float) -> float:
    """Cell (i, j), counted from 0, is in the window if |i (m - 1) - j (n - 1)| is at most this."""
    longer, shorter = max(n, m), min(n, m)
    radius = np.floor(window * longer + 1e-9)
    # The second term keeps the cells nearest to the diagonal, which always form a path.
    return max(radius * (shorter - 1), (longer - 1) / 2)


@routine
def _soft_minimum(a: Vector, b: Vector, c: Vector, gamma: float) -> Vector:
    low, high = minimum(a, b), maximum(a, b)
    least, middle = minimum(low, c), maximum(low, c)
    total = 1.0 + exp((least - middle) * (1 / gamma), -40.0) + exp((least - high) * (1 / gamma), -40.0)
    return fma(log_from_1_to_3(total), -gamma, least)


@inlined
def _advance(tile: Pointer, totals: Pointer, diagonal: Vector, above: Vector, gamma: float | None) -> tuple:
    """Move eight cells of a column one frame of the references on."""
    for row in range(0, TILE, LANES):
        left = load(totals, row)
        if gamma is None:
            above = minimum(minimum(left, diagonal), above) + load(tile, row)
        else:
            above = _soft_minimum(left, diagonal, above, gamma) + load(tile, row)
        store(totals, row, above)
        diagonal = left
    return diagonal, above


@inlined
def _advance_counting(tile: Pointer, totals: Pointer, steps: Pointer, state: tuple) -> tuple:
    """The same, with the cells on each best path. Ties go to the diagonal, then to the cell above."""
    diagonal, above, diagonal_steps, above_steps = state
    for row in range(0, TILE, LANES):
        left, left_steps = load(totals, row), load(steps, row)
        best = minimum(above, diagonal)
        best_steps = if_less(above, diagonal, above_steps, diagonal_steps)
        above_steps = if_less(left, best, left_steps, best_steps) + 1.0
        above = minimum(left, best) + load(tile, row)
        store(totals, row, above)
        store(steps, row, above_steps)
        diagonal, diagonal_steps = left, left_steps
    return diagonal, above, diagonal_steps, above_steps


@routine
def _advance_two_columns(panel: Pointer, x: Frames, tile: Pointer, totals: Pointer, corner: Vector) -> None:
    """Plain DTW, two frames of the references on. The two columns' chains of sums overlap in time."""
    diagonal, above, next_above = corner, splat(np.inf), splat(np.inf)
    for start in range(0, x.length, LANES):
        rows, column = panel_at(x, start // LANES), ahead(totals, start * LANES)
        halves, next_halves, are_exact = halves_of_two_tiles(panel, rows, x.features)
        if are_exact:
            for row in range(LANES):
                left, next_diagonal = load(column, row * LANES), above
                above = fma(halves[row], 2.0, minimum(minimum(left, diagonal), above))
                next_above = fma(next_halves[row], 2.0, minimum(minimum(above, next_diagonal), next_above))
                store(column, row * LANES, next_above)
                diagonal = left
        else:
            next_diagonal = above
            cost_tile(panel, rows, x.features, tile)
            diagonal, above = _advance(tile, column, diagonal, above, None)
            cost_tile(ahead(panel, (x.features + 1) * LANES), rows, x.features, tile)
            next_above = _advance(tile, column, next_diagonal, next_above, None)[1]


@inlined
def _put_in_lane(columns: Frames, lane: int, y: Frames) -> None:
    """Frames past the end repeat the last."""
    for column in range(columns.length):
        frame = min(column, y.length - 1)
        source, target = ahead(panel_at(y, frame // LANES), frame % LANES), panel_at(columns, column)
        for at in range(0, (y.features + 1) * LANES, LANES):
            target[at + lane] = source[at]


def workspace_size(query_length: int, reference_length: int, features: int) -> int:
    return TILE + LANES * (2 + 2 * (query_length + LANES) + reference_length * (features + 1))


@kernel
def warp_group(
    queries: Panels,
    rows: np.ndarray,
    references: Panels,
    group: np.ndarray,
    window: float,
    per_step: bool,
    gamma: float | None,
    workspace: np.ndarray,
    stop: np.ndarray,
    out: np.ndarray,
) -> None:
    """`out[k, lane]` gets the DTW of query `rows[k]` and reference `group[lane]`.

    `group` ends with its longest reference.
    With `gamma`, the minimum is soft. A non-zero `stop[0]` ends the work early.
    """
    features, longest = queries.features, references.lengths[group[-1]]
    tile = address(workspace)
    lengths, reaches = ahead(tile, TILE), ahead(tile, TILE + LANES)
    columns = Frames(ahead(tile, TILE + 2 * LANES), longest, features)  # a panel for each column
    totals = panel_at(columns, longest)
    for lane in range(LANES):
        y = sequence_at(references, group[min(lane, len(group) - 1)])
        lengths[lane] = y.length
        _put_in_lane(columns, lane, y)
    last_frames = load(lengths, 0) - 1.0
    infinity = splat(np.inf)
    in_pairs = EIGHT_VECTORS_FIT and features >= WIDE and window >= 1 and not per_step and gamma is None

    for position in range(len(rows)):
        x = sequence_at(queries, rows[position])
        n = x.length
        steps = ahead(totals, (n + LANES) * LANES)
        for row in range(n + LANES):
            store(totals, row * LANES, infinity)
            store(steps, row * LANES, splat(0.0))
        for lane in range(LANES):
            reaches[lane] = window_reach(n, int(lengths[lane]), window)
        reach, finished, top, bottom = load(reaches, 0), 0, 0, n

        # While every lane has a further frame to come, no value is to be read off.
        paired = (int(lengths[0]) - 1) // 2 * 2 if in_pairs else 0
        for column in range(0, paired, 2):
            if stop[0]:
                return
            _advance_two_columns(
                panel_at(columns, column), x, tile, totals, splat(0.0) if column == 0 else infinity
            )
        for column in range(paired, longest):
            if stop[0]:
                return
            diagonal, diagonal_steps = splat(0.0) if column == 0 else infinity, splat(0.0)
            if window < 1:
                # The panels of rows that any lane's window holds; half a row of slack covers the rounding.
                centre, span = float(column * (n - 1)), maximum(last_frames, 1e-9)
                previous_top = top
                top = int(max(-lane_max((reach - centre) / span) - 0.5, 0.0)) // LANES * LANES
                bottom = int(min(lane_max((reach + centre + 1e-3) / span) + 1.5, n))
                if top > previous_top:
                    diagonal, diagonal_steps = load(totals, (top - 1) * LANES), load(steps, (top - 1) * LANES)
            state = diagonal, infinity, diagonal_steps, splat(0.0)
            for row in range(top, bottom, LANES):
                cost_tile(panel_at(columns, column), panel_at(x, row // LANES), features, tile)
                if window < 1:
                    for k in range(LANES):
                        offset = absolute(last_frames * (row + k) - column * (n - 1))
                        store(tile, k * LANES, if_less(reach, offset, infinity, load(tile, k * LANES)))
                if per_step:
                    state = _advance_counting(
                        tile, ahead(totals, row * LANES), ahead(steps, row * LANES), state
                    )
                else:
                    state = _advance(tile, ahead(totals, row * LANES), state[0], state[1], gamma) + state[2:]
            while finished < len(group) and lengths[finished] == column + 1:
                cell = (n - 1) * LANES + finished
                out[position, finished] = totals[cell] / steps[cell] if per_step else totals[cell]
                finished += 1


@kernel
def best_moves(x: np.ndarray, y: np.ndarray, window: float) -> np.ndarray:
    """For every cell, the move by which its best path arrives."""
    n, m = len(x), len(y)
    reach = window_reach(n, m, window)
    moves = np.zeros((n, m), np.int8)
    totals = np.full(m, np.inf)
    for i in range(n):
        diagonal, left = 0.0 if i == 0 else np.inf, np.inf
        for j in range(m):
            best, above = diagonal, totals[j]
            if above < best:
                best, moves[i, j] = above, DOWN
            if left < best:
                best, moves[i, j] = left, ACROSS
            cost = np.inf
            if abs(i * (m - 1) - j * (n - 1)) <= reach:
                cost = 0.0
                for feature in range(x.shape[1]):
                    cost += (x[i, feature] - y[j, feature]) ** 2
            totals[j] = left = best + cost
            diagonal = above
    return moves
