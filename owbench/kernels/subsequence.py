"""DTW between a query and every part of a recording, in one pass over the recording."""

import numpy as np

from owbench.kernels.compile import kernel
from owbench.kernels.costs import Panels, cost_tile, panel_at, sequence_at
from owbench.kernels.simd import LANES, address, keep_small


@kernel
def match_ends(
    kind: int,
    query: Panels,
    recording: Panels,
    tile: np.ndarray,
    totals: np.ndarray,
    origins: np.ndarray,
    stop: np.ndarray,
    distances: np.ndarray,
    starts: np.ndarray,
) -> None:
    """Set `distances[j]` and `starts[j]` for the best match whose last frame is frame j of the recording.

    Of equally good starts, the latest is taken. `tile` holds `TILE` floats. `totals` and `origins` keep one
    column of the recurrence, an entry for each frame of the query; `totals` must be infinite.
    """
    keep_small()
    x, y = sequence_at(query, 0), sequence_at(recording, 0)
    # For the columns of a block, the row above the tile in hand. Entry 0 is the column before the block.
    edge, edge_starts = np.empty(LANES + 1), np.empty(LANES + 1, np.int64)
    for first in range(0, y.length, LANES):
        if stop[0]:
            return
        width = min(LANES, y.length - first)
        for column in range(width + 1):
            # A match may start anywhere at no cost.
            edge[column], edge_starts[column] = 0.0, first + column - 1
        for top in range(0, x.length, LANES):
            cost_tile(kind, panel_at(x, top // LANES), panel_at(y, first // LANES), x.features, address(tile))
            for row in range(top, min(top + LANES, x.length)):
                diagonal, diagonal_start = edge[0], edge_starts[0]
                left, left_start = totals[row], origins[row]
                edge[0], edge_starts[0] = left, left_start
                for column in range(width):
                    above, above_start = edge[column + 1], edge_starts[column + 1]
                    best = min(min(diagonal, above), left)
                    start = max(
                        max(diagonal_start if diagonal == best else 0, above_start if above == best else 0),
                        left_start if left == best else 0,
                    )
                    left, left_start = best + tile[column * LANES + row - top], start
                    edge[column + 1], edge_starts[column + 1] = left, start
                    diagonal, diagonal_start = above, above_start
                totals[row], origins[row] = left, left_start
        for column in range(width):
            distances[first + column], starts[first + column] = edge[column + 1], edge_starts[column + 1]
