"""Squared distances between frames, eight by eight.

A *panel* holds eight frames side by side: one vector per feature, then one of half their squared norms.
A sequence is a run of panels, the last of which repeats its last frame.
"""

from typing import NamedTuple

import numpy as np

from owbench.kernels.compile import inlined, kernel, routine
from owbench.kernels.simd import (
    EIGHT_VECTORS_FIT,
    LANES,
    Pointer,
    Vector,
    address,
    ahead,
    any_less,
    fma,
    if_less,
    keep_apart,
    load,
    minimum,
    minus_product,
    splat,
    store,
)

TILE = LANES * LANES

# From this many features on, |x|² + |y|² - 2 x·y is worth its guard: it takes half the arithmetic.
WIDE = 6
# It loses digits where the result is a small share of the norms, and differences then take over.
SAFE_SHARE = 4e-4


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


def aligned_empty(size: int) -> np.ndarray:
    """Floats that start on a cache line; a vector that straddles two loads at half the speed."""
    spare = np.empty(size + LANES)
    start = -spare.ctypes.data // 8 % LANES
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
def _four_by_differences(panel: Pointer, y: Pointer, features: int) -> tuple:
    s0 = s1 = s2 = s3 = splat(0.0)
    for k in range(0, features * LANES, LANES):
        x = load(panel, k)
        d0, d1, d2, d3 = x - y[k], x - y[k + 1], x - y[k + 2], x - y[k + 3]
        s0, s1, s2, s3 = fma(d0, d0, s0), fma(d1, d1, s1), fma(d2, d2, s2), fma(d3, d3, s3)
    return s0, s1, s2, s3


@inlined
def _four_norms(panel: Pointer, y: Pointer, k: int) -> tuple:
    x = load(panel, k)
    return x + y[k], x + y[k + 1], x + y[k + 2], x + y[k + 3]


@inlined
def _four_less_products(panel: Pointer, y: Pointer, k: int, sums: tuple) -> tuple:
    x = load(panel, k)
    return (
        minus_product(sums[0], x, y[k]),
        minus_product(sums[1], x, y[k + 1]),
        minus_product(sums[2], x, y[k + 2]),
        minus_product(sums[3], x, y[k + 3]),
    )


@inlined
def _store_four(tile: Pointer, first: int, vectors: tuple, factor: float) -> Vector:
    """Returns each lane's least."""
    a, b, c, d = vectors[0] * factor, vectors[1] * factor, vectors[2] * factor, vectors[3] * factor
    for index, vector in enumerate((a, b, c, d)):
        store(tile, (first + index) * LANES, vector)
    return minimum(minimum(a, b), minimum(c, d))


@inlined
def _by_expansion(panel: Pointer, other: Pointer, features: int, tile: Pointer) -> Vector:
    """Fill the tile, and return each lane's least cost. It keeps as many sums as the registers hold."""
    end, least = features * LANES, splat(np.inf)
    for half in range(0, LANES, LANES if EIGHT_VECTORS_FIT else 4):
        y, further = ahead(other, half), ahead(other, 4)
        low, high = _four_norms(panel, y, end), _four_norms(panel, further, end)
        for k in range(0, end, LANES):
            low = _four_less_products(panel, y, k, low)
            if EIGHT_VECTORS_FIT:
                high = _four_less_products(panel, further, k, high)
        least = minimum(least, _store_four(tile, half, low, 2.0))
        if EIGHT_VECTORS_FIT:
            least = minimum(least, _store_four(tile, 4, high, 2.0))
    return least


@inlined
def _least_of_eight(v: tuple) -> Vector:
    low = minimum(minimum(v[0], v[1]), minimum(v[2], v[3]))
    return minimum(low, minimum(minimum(v[4], v[5]), minimum(v[6], v[7])))


@inlined
def halves_of_two_tiles(panel: Pointer, other: Pointer, features: int) -> tuple[tuple, tuple, bool]:
    """Half of `cost_tile`'s vectors, for `panel` and the one after it, and whether they lost no digits.

    Each value of `other` is loaded once for both, and the 16 sums stay in the registers.
    """
    end, further = features * LANES, ahead(other, 4)
    second = ahead(panel, end + LANES)
    a, b = _four_norms(panel, other, end), _four_norms(panel, further, end)
    c, d = _four_norms(second, other, end), _four_norms(second, further, end)
    for k in range(0, end, LANES):
        a, c = _four_less_products(panel, other, k, a), _four_less_products(second, other, k, c)
        b, d = _four_less_products(panel, further, k, b), _four_less_products(second, further, k, d)
    is_lossy = any_less(_least_of_eight(a + b) * 2.0, load(panel, end) * SAFE_SHARE)
    is_lossy |= any_less(_least_of_eight(c + d) * 2.0, load(second, end) * SAFE_SHARE)
    return a + b, c + d, not is_lossy


@routine
def cost_tile(panel: Pointer, other: Pointer, features: int, tile: Pointer) -> None:
    """Vector k of `tile` gets the distances from the frames of `panel` to frame k of `other`."""
    keep_apart()
    safe = splat(np.inf)
    if features >= WIDE:
        safe = load(panel, features * LANES) * SAFE_SHARE
        if not any_less(_by_expansion(panel, other, features, tile), safe):
            return
    for half in range(0, LANES, 4):
        exact = _four_by_differences(panel, ahead(other, half), features)
        if features < WIDE:
            _store_four(tile, half, exact, 1.0)
            continue
        # Cell by cell, so that no lane's value depends on its neighbours.
        for index in range(4):
            cost = load(tile, (half + index) * LANES)
            store(tile, (half + index) * LANES, if_less(cost, safe, exact[index], cost))
