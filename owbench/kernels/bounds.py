"""A lower bound on transport distances.

A plan's columns sum to 1/M, so each frame of the reference pays at least its smallest cost to the query.
"""

import numpy as np

from owbench.kernels.compile import kernel
from owbench.kernels.costs import TILE_ROWS
from owbench.kernels.groups import LONGEST, Packed, column_at, costs_at, group_size, series_at, start_group
from owbench.kernels.simd import (
    address,
    ahead,
    any_less,
    if_less,
    keep_small,
    lanes_for,
    load,
    maximum,
    minimum,
    splat_for,
    store,
)


def workspace_size(longest: int, references: Packed) -> int:
    """Count the vectors that `mark_candidates` needs for references of up to this length."""
    return TILE_ROWS + 2 + group_size(longest, references)


@kernel
def mark_candidates(
    cost: int,
    marginal_error: float,
    queries: Packed,
    rows: np.ndarray,
    references: Packed,
    columns: np.ndarray,
    limits: np.ndarray,
    workspace: np.ndarray,
    indices: np.ndarray,
    stop: np.ndarray,
    out: np.ndarray,
) -> None:
    """Set `out[k, l]` if the bound for query `rows[k]` and reference `columns[k, l]` is below `limits[k]`.

    A single row of `columns` serves all queries. A column sum may be wrong by up to `marginal_error`.
    """
    keep_small()
    tile = address(workspace)
    lanes = lanes_for(tile)
    own_lengths, own_room = ahead(tile, TILE_ROWS * lanes), ahead(tile, (TILE_ROWS + 1) * lanes)
    source, starts, lengths = (
        series_at(references, 0),
        address(references.starts),
        address(references.lengths),
    )
    width, sharing = columns.shape[1], len(rows) // len(columns)
    for start in range(0, width, lanes):
        count = min(lanes, width - start)
        for line in range(len(columns)):
            chosen = ahead(address(columns), line * width + start)
            group = start_group(
                source, starts, lengths, chosen, count, ahead(own_room, lanes), address(indices)
            )
            for lane in range(lanes):
                own_lengths[lane] = group.lengths[lane]
            m = load(own_lengths, 0)
            share = maximum(1.0 / m - marginal_error, 0.0)
            for position in range(line * sharing, (line + 1) * sharing):
                x, n = series_at(queries, queries.starts[rows[position]]), queries.lengths[rows[position]]
                room = splat_for(tile, limits[position])
                for column in range(group.counts[LONGEST]):
                    if stop[0] or not any_less(0.0, if_less(column, m, room, 0.0)):
                        break
                    y, norms = column_at(group, column), ahead(group.columns.norms, column * lanes)
                    least = splat_for(tile, np.inf)
                    for row in range(0, n, TILE_ROWS):
                        height = min(TILE_ROWS, n - row)
                        costs_at(cost, x, row, height, y, norms, tile)
                        for at in range(height):
                            least = minimum(least, load(tile, at * lanes))
                    room = if_less(column, m, room - least * share, room)
                store(own_room, 0, room)
                for lane in range(count):
                    out[position, start + lane] = own_room[lane] > 0
