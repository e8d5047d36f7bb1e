"""The rotations of a query that fit a reference best when time is stretched evenly and not warped."""

import numpy as np

from owbench.kernels.compile import inlined, kernel
from owbench.kernels.costs import CITYBLOCK, EUCLIDEAN, Frames, Panels, panel_at, sequence_at
from owbench.kernels.simd import (
    LANES,
    Pointer,
    Vector,
    absolute,
    address,
    ahead,
    fma,
    keep_small,
    load,
    splat,
    square_root,
    store,
)


def workspace_size(longest: int, features: int) -> int:
    """Count the floats that `best_shifts` needs for queries of up to this length."""
    return (features + 1) * (2 * longest + LANES)


@inlined
def _frame_at(x: Frames, frame: int) -> Pointer:
    """Point to a frame's first value. The others follow `LANES` apart."""
    return ahead(panel_at(x, frame // LANES), frame % LANES)


@inlined
def _costs(kind: int, xs: Pointer, stride: int, y: Pointer, features: int) -> Vector:
    """Give the costs between eight consecutive frames of the query and one frame of the reference."""
    total = splat(0.0)
    for feature in range(features):
        difference = load(xs, feature * stride) - y[feature * LANES]
        total = total + absolute(difference) if kind == CITYBLOCK else fma(difference, difference, total)
    return square_root(total) if kind == EUCLIDEAN else total


@kernel
def best_shifts(
    kind: int,
    queries: Panels,
    references: Panels,
    pairs: np.ndarray,
    workspace: np.ndarray,
    stop: np.ndarray,
    out: np.ndarray,
) -> None:
    """Set `out[k]` to the best first frames for the query in `pairs[k]`, best first.

    A shift s scores the sum of the costs between each frame j of the reference and frame
    `(s + ceil((j + 1) N / M) - 1) mod N` of the query. Ties go to the smaller shift, and a query that has
    too few frames repeats shift 0.
    """
    keep_small()
    scores = address(workspace)
    for pair in range(len(pairs)):
        x, y = sequence_at(queries, pairs[pair, 0]), sequence_at(references, pairs[pair, 1])
        n, stride = x.length, 2 * x.length + LANES
        # Each feature of the query is laid out twice in a row, so that the lanes hold consecutive shifts.
        cycles = ahead(scores, stride)
        if pair == 0 or pairs[pair, 0] != pairs[pair - 1, 0]:
            for frame in range(stride):
                values = _frame_at(x, frame % n)
                for feature in range(x.features):
                    cycles[feature * stride + frame] = values[feature * LANES]
        for shift in range(0, n, LANES):
            store(scores, shift, splat(0.0))
        for column in range(y.length):
            if stop[0]:
                return
            xs, values = ahead(cycles, ((column + 1) * n - 1) // y.length), _frame_at(y, column)
            for shift in range(0, n, LANES):
                costs = _costs(kind, ahead(xs, shift), stride, values, x.features)
                store(scores, shift, load(scores, shift) + costs)
        for rank in range(out.shape[1]):
            best, least = 0, np.inf
            for shift in range(n):
                if scores[shift] < least:
                    best, least = shift, scores[shift]
            out[pair, rank], scores[best] = best, np.inf
