"""Squared Euclidean distances between whole sequences, of which the shorter is resampled."""

import numpy as np

from owbench.kernels.compile import inlined, kernel, routine
from owbench.kernels.simd import (
    LANES,
    Pointer,
    address,
    ahead,
    fma,
    if_less,
    lane_numbers,
    lane_sum,
    load,
    splat,
    store,
)


def padded(frames: np.ndarray) -> np.ndarray:
    """Add frames of zeros, so that a vector can be read from any value and from the frame after it."""
    return np.concatenate([frames, np.zeros((2 + LANES // frames.shape[1], frames.shape[1]))])


@routine
def _resample(x: Pointer, length: int, new_length: int, features: int, out: Pointer) -> None:
    rate = (length - 1) / (new_length - 1)
    for frame in range(new_length):
        time = frame * rate if frame < new_length - 1 else length - 1.0
        source, share = ahead(x, int(time) * features), time - int(time)
        for at in range(0, features, LANES):
            before = load(source, at)
            store(out, frame * features + at, fma(load(source, features + at) - before, share, before))


@inlined
def _squared_distance(x: Pointer, y: Pointer, size: int) -> float:
    even = odd = splat(0.0)
    whole = size - size % (2 * LANES)
    for at in range(0, whole, 2 * LANES):
        a, b = load(x, at) - load(y, at), load(x, at + LANES) - load(y, at + LANES)
        even, odd = fma(a, a, even), fma(b, b, odd)
    for at in range(whole, size, LANES):
        a = if_less(lane_numbers(at), size, load(x, at) - load(y, at), 0.0)
        even = fma(a, a, even)
    return lane_sum(even + odd)


@routine
def _against_longer(
    x: Pointer,
    n: int,
    frames: Pointer,
    offsets: Pointer,
    others: Pointer,
    count: int,
    min_length: int,
    features: int,
    buffer: Pointer,
    out: Pointer,
    out_step: int,
) -> None:
    """Compare x with those of the others that have at least `min_length` frames."""
    resampled, length = x, n
    for index in range(count):
        start = offsets[others[index]]
        m = offsets[others[index] + 1] - start
        if m >= min_length:
            if m != length:
                resampled, length = x if m == n else buffer, m
                if m != n:
                    _resample(x, n, m, features, buffer)
            out[index * out_step] = _squared_distance(
                resampled, ahead(frames, start * features), m * features
            )


@kernel
def lockstep(
    queries: tuple,
    rows: np.ndarray,
    references: tuple,
    columns: np.ndarray,
    memory: np.ndarray,
    out: np.ndarray,
) -> None:
    """Set `out[k, l]` to the value of query `rows[k]` and reference `columns[k, l]`.

    Each side is its `padded` frames and its offsets. A single row of `columns` serves all queries.
    `memory` must hold the longest sequence and one vector. Indices sorted by length are fastest.
    """
    xs, x_offsets, ys, y_offsets = (
        address(queries[0]),
        address(queries[1]),
        address(references[0]),
        address(references[1]),
    )
    features, width, sharing = queries[0].shape[1], columns.shape[1], len(rows) // len(columns)
    buffer = address(memory)
    for line in range(len(columns)):
        first, chosen = line * sharing, ahead(address(columns), line * width)
        for position in range(first, first + sharing):
            start = x_offsets[rows[position]]
            n, target = x_offsets[rows[position] + 1] - start, ahead(address(out), position * width)
            x = ahead(xs, start * features)
            _against_longer(x, n, ys, y_offsets, chosen, width, n, features, buffer, target, np.int64(1))
        for position in range(width):
            start = y_offsets[chosen[position]]
            m, target = y_offsets[chosen[position] + 1] - start, ahead(address(out), first * width + position)
            y, others = ahead(ys, start * features), ahead(address(rows), first)
            _against_longer(y, m, xs, x_offsets, others, sharing, m + 1, features, buffer, target, width)
