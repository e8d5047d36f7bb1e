"""Short vectors that stand for sequences, and the squared distances between such vectors."""

import numpy as np

from owbench.kernels.compile import kernel, routine
from owbench.kernels.simd import (
    LANES,
    Pointer,
    address,
    ahead,
    any_less,
    fma,
    keep_small,
    load,
    minimum,
    splat_for,
    store,
)

_STEP = 2 * LANES
# The points of a cell fill four vectors of float32.
CELL = 4 * _STEP


@kernel
def add_slice_means(frames: np.ndarray, offsets: np.ndarray, out: np.ndarray) -> None:
    """Add to `out[k, s]` a weighted mean of sequence k around the centre of its time slice s.

    The weights fall linearly, and reach 0 one slice or one frame away, whichever is further.
    """
    keep_small()
    slices, features = out.shape[1], out.shape[2]
    for index in range(len(out)):
        start, n = offsets[index], offsets[index + 1] - offsets[index]
        reach = max(n / slices, 1.0)
        for part in range(slices):
            centre, total = (part + 0.5) * n / slices - 0.5, 0.0
            for frame in range(int(max(centre - reach + 1, 0.0)), min(int(centre + reach) + 1, n)):
                weight = 1 - abs(frame - centre) / reach
                total += weight
                for feature in range(features):
                    out[index, part, feature] += weight * frames[start + frame, feature]
            for feature in range(features):
                out[index, part, feature] /= total


@routine
def _replace_largest(heap: Pointer, places: Pointer, size: int, value: float, place: int) -> None:
    """Put a value and its place into a max-heap, instead of the root."""
    parent, child = 0, 1
    while child < size:
        child += heap[min(child + 1, size - 1)] > heap[child]
        if heap[child] <= value:
            break
        heap[parent], places[parent] = heap[child], places[child]
        parent, child = child, 2 * child + 1
    heap[parent], places[parent] = value, place


@kernel
def scan_cells(
    points: np.ndarray,
    cells: np.ndarray,
    chosen: np.ndarray,
    scratch: np.ndarray,
    squares: np.ndarray,
    places: np.ndarray,
) -> None:
    """Find the points in the cells `chosen[k]` that are nearest to `points[k]`, in no order.

    `cells` has the shape (cells, dimensions, CELL), and `scratch` holds CELL floats. All floats are float32.
    `squares[k]` must be infinite. It gets the squared distances, and `places[k]` the points' positions.
    """
    keep_small()
    size, count, found = points.shape[1], squares.shape[1], address(scratch)
    for index in range(len(points)):
        heap, heap_places = ahead(address(squares), index * count), ahead(address(places), index * count)
        for position in range(chosen.shape[1]):
            cell = ahead(address(cells), chosen[index, position] * size * CELL)
            s0 = s1 = s2 = s3 = splat_for(cell, 0.0)
            for dimension in range(size):
                value, at = points[index, dimension], dimension * CELL
                d0, d1 = load(cell, at) - value, load(cell, at + _STEP) - value
                d2, d3 = load(cell, at + 2 * _STEP) - value, load(cell, at + 3 * _STEP) - value
                s0, s1, s2, s3 = fma(d0, d0, s0), fma(d1, d1, s1), fma(d2, d2, s2), fma(d3, d3, s3)
            if any_less(minimum(minimum(s0, s1), minimum(s2, s3)), heap[0]):
                store(found, 0, s0)
                store(found, _STEP, s1)
                store(found, 2 * _STEP, s2)
                store(found, 3 * _STEP, s3)
                for at in range(CELL):
                    if found[at] < heap[0]:
                        _replace_largest(
                            heap, heap_places, count, found[at], chosen[index, position] * CELL + at
                        )
