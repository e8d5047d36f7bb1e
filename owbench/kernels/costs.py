"""Squared distances between frames, eight by eight.

A *panel* holds eight frames side by side: one vector per feature, then one of their squared norms.
"""

from typing import NamedTuple

import numpy as np

from owbench.kernels.compile import inlined, kernel, routine
from owbench.kernels.simd import LANES, Pointer, ahead, fma, if_less, lane_max, load, maximum, splat, store

TILE = LANES * LANES

# From this many features on, |x|² + |y|² - 2 x·y is worth its guard: it takes half the arithmetic.
WIDE = 24
# It loses digits where the result is a small share of the norms, and differences then take over.
SAFE_SHARE = 1e-4


class Frames(NamedTuple):
    """One sequence."""

    values: Pointer
    norms: Pointer
    length: int
    features: int


def aligned_empty(size: int) -> np.ndarray:
    """Floats that start on a cache line; a vector that straddles two loads at half the speed."""
    spare = np.empty(size + LANES)
    start = -spare.ctypes.data // 8 % LANES
    return spare[start : start + size]


@kernel
def squared_norms(frames: np.ndarray) -> np.ndarray:
    """Unlike BLAS, this gives a frame the same bits wherever it stands. Narrow frames need none."""
    norms = np.zeros(len(frames))
    if frames.shape[1] >= WIDE:
        for frame in range(len(frames)):
            total = 0.0
            for feature in range(frames.shape[1]):
                total += frames[frame, feature] * frames[frame, feature]
            norms[frame] = total
    return norms


@inlined
def sequence_at(frames: Pointer, norms: Pointer, offsets: Pointer, index: int, features: int) -> Frames:
    start = offsets[index]
    return Frames(ahead(frames, start * features), ahead(norms, start), offsets[index + 1] - start, features)


@inlined
def put_in_lane(panel: Pointer, lane: int, x: Frames, frame: int) -> None:
    """Frames past the end repeat the last."""
    frame = min(frame, x.length - 1)
    for feature in range(x.features):
        panel[feature * LANES + lane] = x.values[frame * x.features + feature]
    panel[x.features * LANES + lane] = x.norms[frame]


@inlined
def _eight_frames(y: Frames, first: int) -> tuple[Pointer, ...]:
    last, values, size = y.length - 1, y.values, y.features
    return (
        ahead(values, first * size),
        ahead(values, min(first + 1, last) * size),
        ahead(values, min(first + 2, last) * size),
        ahead(values, min(first + 3, last) * size),
        ahead(values, min(first + 4, last) * size),
        ahead(values, min(first + 5, last) * size),
        ahead(values, min(first + 6, last) * size),
        ahead(values, min(first + 7, last) * size),
    )


@inlined
def _by_differences(panel: Pointer, y: Frames, first: int) -> tuple:
    y0, y1, y2, y3, y4, y5, y6, y7 = _eight_frames(y, first)
    s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = splat(0.0)
    for k in range(y.features):
        x = load(panel, k * LANES)
        d0, d1, d2, d3 = x - y0[k], x - y1[k], x - y2[k], x - y3[k]
        s0, s1, s2, s3 = fma(d0, d0, s0), fma(d1, d1, s1), fma(d2, d2, s2), fma(d3, d3, s3)
        d4, d5, d6, d7 = x - y4[k], x - y5[k], x - y6[k], x - y7[k]
        s4, s5, s6, s7 = fma(d4, d4, s4), fma(d5, d5, s5), fma(d6, d6, s6), fma(d7, d7, s7)
    return s0, s1, s2, s3, s4, s5, s6, s7


@inlined
def _products(panel: Pointer, y: Frames, first: int) -> tuple:
    y0, y1, y2, y3, y4, y5, y6, y7 = _eight_frames(y, first)
    s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = splat(0.0)
    for k in range(y.features):
        x = load(panel, k * LANES)
        s0, s1, s2, s3 = fma(x, y0[k], s0), fma(x, y1[k], s1), fma(x, y2[k], s2), fma(x, y3[k], s3)
        s4, s5, s6, s7 = fma(x, y4[k], s4), fma(x, y5[k], s5), fma(x, y6[k], s6), fma(x, y7[k], s7)
    return s0, s1, s2, s3, s4, s5, s6, s7


@inlined
def store_tile(tile: Pointer, vectors: tuple) -> None:
    for index in range(LANES):
        store(tile, index * LANES, vectors[index])


@routine
def _wide_tile(panel: Pointer, y: Frames, first: int, tile: Pointer) -> None:
    store_tile(tile, _products(panel, y, first))
    x_norms, unsafe = load(panel, y.features * LANES), splat(0.0)
    for index in range(LANES):
        norms = x_norms + y.norms[min(first + index, y.length - 1)]
        cost = fma(load(tile, index * LANES), -2.0, norms)
        store(tile, index * LANES, if_less(cost, norms * SAFE_SHARE, -1.0, cost))
        unsafe = maximum(unsafe, norms * SAFE_SHARE - cost)
    if lane_max(unsafe) > 0:
        # Cell by cell, so that no lane's value depends on its neighbours.
        exact = _by_differences(panel, y, first)
        for index in range(LANES):
            cost = load(tile, index * LANES)
            store(tile, index * LANES, if_less(cost, 0.0, exact[index], cost))


@inlined
def cost_tile(panel: Pointer, y: Frames, first: int, tile: Pointer) -> None:
    """Vector k of `tile` gets the panel's distances to frame `first + k` of `y`."""
    if y.features >= WIDE:
        _wide_tile(panel, y, first, tile)
    else:
        store_tile(tile, _by_differences(panel, y, first))
