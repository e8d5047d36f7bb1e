"""Costs between frames, a tile at a time.

A *panel* holds eight frames side by side: one vector per feature, then one of half their squared norms.
A sequence is a run of panels, the last of which repeats its last frame.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from owbench.kernels.compile import inlined, kernel, routine
from owbench.kernels.simd import (
    EIGHT_VECTORS_FIT,
    LANES,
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
    minimum,
    minus_product,
    splat,
    splat_for,
    square_root,
    store,
)

TILE = LANES * LANES
# The frames whose running sums fit in the registers at once.
TILE_ROWS = 8 if EIGHT_VECTORS_FIT else 4

# The kinds of cost.
SQUARED, EUCLIDEAN, CITYBLOCK = 0, 1, 2

# From this many features on, |x|² + |y|² - 2 x·y is worth its check, as it takes half the arithmetic.
WIDE = 6
# It loses digits where the result is below this share of the norms, and differences are used instead.
SAFE_SHARE, SAFE_SHARE_FLOAT32 = 2e-4, 1e-2


class Rows(NamedTuple):
    """Up to `TILE_ROWS` frames, with half their squared norms, and the strides of their values."""

    values: Pointer
    norms: Pointer
    n_frames: int
    features: int
    frame_step: int
    feature_step: int


class Panels(NamedTuple):
    """Many sequences: sequence k has `lengths[k]` frames, in the panels from `values[starts[k]]` on."""

    values: np.ndarray
    starts: np.ndarray
    lengths: np.ndarray
    features: int


class Frames(NamedTuple):
    """One sequence."""

    panels: Pointer
    length: int
    features: int


def aligned_empty(size: int, dtype: DTypeLike = np.float64) -> np.ndarray:
    """Allocate floats that start on a cache line. A vector that spans two lines loads at half the speed."""
    spare = np.empty(size + 2 * LANES, dtype)
    start = -spare.ctypes.data % 64 // spare.itemsize
    return spare[start : start + size]


def to_panels(frames: np.ndarray, lengths: np.ndarray) -> Panels:
    """The sequences that lie end to end in `frames`."""
    sizes = -(-lengths // LANES) * LANES * (frames.shape[1] + 1)
    panels = Panels(aligned_empty(sizes.sum()), np.cumsum(sizes) - sizes, lengths.copy(), frames.shape[1])
    frames = frames.view()
    frames.flags.writeable = False  # or writable frames would compile a second time
    _transpose(frames, panels)
    return panels


@kernel
def _transpose(frames: np.ndarray, panels: Panels) -> None:
    keep_small()
    first = 0
    for index in range(len(panels.lengths)):
        x = sequence_at(panels, index)
        for start in range(0, x.length, LANES):
            panel, norms = panel_at(x, start // LANES), splat(0.0)
            for lane in range(LANES):
                frame = first + min(start + lane, x.length - 1)
                for feature in range(x.features):
                    panel[feature * LANES + lane] = frames[frame, feature]
            for feature in range(x.features):
                norms = fma(load(panel, feature * LANES), load(panel, feature * LANES), norms)
            store(panel, x.features * LANES, norms * 0.5)
        first += x.length


@inlined
def sequence_at(panels: Panels, index: int) -> Frames:
    return Frames(ahead(address(panels.values), panels.starts[index]), panels.lengths[index], panels.features)


@inlined
def panel_at(x: Frames, index: int) -> Pointer:
    return ahead(x.panels, index * (x.features + 1) * LANES)


@inlined
def _four_values(rows: Rows, at: int) -> tuple:
    values, step = rows.values, rows.frame_step
    return values[at], values[at + step], values[at + 2 * step], values[at + 3 * step]


@inlined
def _four_norms(norms: Vector, others: Pointer) -> tuple:
    return norms + others[0], norms + others[1], norms + others[2], norms + others[3]


@inlined
def _less_products(sums: tuple, x: Vector, y: tuple) -> tuple:
    return (
        minus_product(sums[0], x, y[0]),
        minus_product(sums[1], x, y[1]),
        minus_product(sums[2], x, y[2]),
        minus_product(sums[3], x, y[3]),
    )


@inlined
def _store_four(tile: Pointer, vectors: tuple) -> None:
    lanes = lanes_for(tile)
    store(tile, 0, vectors[0])
    store(tile, lanes, vectors[1])
    store(tile, 2 * lanes, vectors[2])
    store(tile, 3 * lanes, vectors[3])


@inlined
def _store_doubled(tile: Pointer, halves: tuple) -> Vector:
    """Store twice the four vectors, and return each lane's minimum before doubling."""
    a, b, c, d = halves
    _store_four(tile, (a + a, b + b, c + c, d + d))
    return minimum(minimum(a, b), minimum(c, d))


@inlined
def _by_expansion(panel: Pointer, norms: Vector, rows: Rows, tile: Pointer) -> Vector:
    """Fill the tile with squared distances, and return half of each lane's smallest."""
    keep_small()
    lanes = lanes_for(tile)
    low = _four_norms(norms, rows.norms)
    if EIGHT_VECTORS_FIT and rows.n_frames > 4:
        high = _four_norms(norms, ahead(rows.norms, 4))
        for feature in range(rows.features):
            x, at = load(panel, feature * lanes), feature * rows.feature_step
            low = _less_products(low, x, _four_values(rows, at))
            high = _less_products(high, x, _four_values(rows, at + 4 * rows.frame_step))
        return minimum(_store_doubled(tile, low), _store_doubled(ahead(tile, 4 * lanes), high))
    for feature in range(rows.features):
        low = _less_products(
            low, load(panel, feature * lanes), _four_values(rows, feature * rows.feature_step)
        )
    return _store_doubled(tile, low)


@inlined
def _by_differences(kind: int, panel: Pointer, rows: Rows, first: int) -> tuple:
    keep_small()
    s0 = s1 = s2 = s3 = splat_for(panel, 0.0)
    for feature in range(rows.features):
        x = load(panel, feature * lanes_for(panel))
        y = _four_values(rows, feature * rows.feature_step + first * rows.frame_step)
        d0, d1, d2, d3 = x - y[0], x - y[1], x - y[2], x - y[3]
        if kind == CITYBLOCK:
            s0, s1, s2, s3 = s0 + absolute(d0), s1 + absolute(d1), s2 + absolute(d2), s3 + absolute(d3)
        else:
            s0, s1, s2, s3 = fma(d0, d0, s0), fma(d1, d1, s1), fma(d2, d2, s2), fma(d3, d3, s3)
    return s0, s1, s2, s3


@inlined
def fill_costs(kind: int, panel: Pointer, norms: Vector, rows: Rows, tile: Pointer) -> None:
    """Set vector k of `tile` to the costs between the frames in the lanes of `panel` and frame k of `rows`.

    `norms` are half the squared norms of the panel's frames. Frames are read and written four at a time.
    """
    keep_small()
    lanes = lanes_for(tile)
    if kind == CITYBLOCK or rows.features < WIDE:
        for first in range(0, rows.n_frames, 4):
            _store_four(ahead(tile, first * lanes), _by_differences(kind, panel, rows, first))
    else:
        safe = norms * (SAFE_SHARE if lanes == LANES else SAFE_SHARE_FLOAT32)
        if any_less(_by_expansion(panel, norms, rows, tile), safe):
            for first in range(0, rows.n_frames, 4):
                at = first * lanes
                # Cell by cell, so that no lane's value depends on its neighbours.
                for exact in _by_differences(kind, panel, rows, first):
                    store(tile, at, if_less(load(tile, at), safe + safe, exact, load(tile, at)))
                    at += lanes
    if kind == EUCLIDEAN:
        for at in range(rows.n_frames):
            store(tile, at * lanes, square_root(load(tile, at * lanes)))


@routine
def cost_tile(kind: int, panel: Pointer, other: Pointer, features: int, tile: Pointer) -> None:
    """Set vector k of `tile` to the costs between the frames of `panel` and frame k of `other`."""
    keep_apart()
    keep_small()
    end = features * LANES
    for first in range(0, LANES, TILE_ROWS):
        rows = Rows(ahead(other, first), ahead(other, end + first), TILE_ROWS, features, 1, LANES)
        fill_costs(kind, panel, load(panel, end), rows, ahead(tile, first * LANES))
