"""Soft-DTW's value, and its gradient in the costs, which is the expected alignment.

With `Z = exp(-s / gamma)`, the recurrence is `Z[i, j] = exp(-cost / gamma) (Z[i-1, j-1] + Z[i-1, j] +
Z[i, j-1])`. Z is held as a mantissa and a power of two, so it needs no logarithm and never underflows.
The cells of an anti-diagonal do not depend on each other, so they fill the lanes.

Cuturi and Blondel, "Soft-DTW: a differentiable loss function for time-series", ICML 2017.
"""

import math
from typing import NamedTuple

import numpy as np

from owbench.kernels.compile import inlined, kernel, routine
from owbench.kernels.elementary import exp
from owbench.kernels.simd import (
    LANES,
    Pointer,
    Vector,
    add_to_exponent,
    address,
    ahead,
    exponent_carrier,
    if_less,
    lane_numbers,
    load,
    maximum,
    minimum,
    store,
)

_LN2 = math.log(2)
_ROUNDER = 1.5 * 2.0**52  # adding it leaves the nearest integer in the lowest bits
# The power of two of a cell that no path reaches.
NO_PATH = -1e300
# Smaller shares are dropped, which keeps slow subnormal numbers out of the products.
LOWEST_POWER, SMALLEST_SHARE = -300.0, 1e-100
DIAGONALS = 7


class Grid(NamedTuple):
    """A matrix with cell (i, j) at `(i // 8) strip_step + (i % 8) row_step + j column_step`."""

    cells: Pointer
    n: int
    m: int
    strip_step: int
    row_step: int
    column_step: int


def soft_workspace(n: int, m: int) -> int:
    """Count the floats that a pair needs."""
    return 2 * (n * m + LANES) + DIAGONALS * (n + 2 * LANES)


def soft_alignment(costs: np.ndarray, gamma: float) -> tuple[float, np.ndarray]:
    """Give soft-DTW of an `(n, m)` cost matrix, and the expected alignment."""
    alignment = np.array(costs, np.float64, order="C")
    return align_in_place(
        alignment, *alignment.shape, float(gamma), np.empty(soft_workspace(*costs.shape))
    ), alignment


@kernel
def align_in_place(costs: np.ndarray, n: int, m: int, gamma: float, workspace: np.ndarray) -> float:
    """Give the value of `costs[:n, :m]`, and replace them by the expected alignment."""
    grid = Grid(address(costs), n, m, LANES * costs.shape[1], costs.shape[1], 1)
    value = soft_value(grid, gamma, address(workspace))
    expect_alignment(grid, address(workspace))
    return value


@inlined
def _place(grid: Grid, i: int, j: int) -> int:
    return (i >> 3) * grid.strip_step + (i & 7) * grid.row_step + j * grid.column_step


@inlined
def _below(mantissa: Vector, power: Vector, top: Vector) -> Vector:
    return add_to_exponent(mantissa, maximum(power - top, LOWEST_POWER) + _ROUNDER)


@routine
def soft_value(grid: Grid, gamma: float, memory: Pointer) -> float:
    """Run the recurrence, and keep each cell's shares of its diagonal and upper predecessors in `memory`."""
    n, m, size = grid.n, grid.m, grid.n + 2 * LANES
    diagonal_shares, upper_shares = memory, ahead(memory, n * m + LANES)
    costs = ahead(upper_shares, n * m + LANES)
    # A diagonal holds row i at i + 1: its mantissas, and `size` further on its powers.
    older, old, new = ahead(costs, size), ahead(costs, 3 * size), ahead(costs, 5 * size)
    for at in range(size):
        costs[at], older[at], old[at], new[at] = 0.0, 1.0, 1.0, 1.0
        older[size + at] = old[size + at] = new[size + at] = NO_PATH
    older[size], done, slope = 0.0, 0, -1 / (gamma * _LN2)
    for k in range(n + m - 1):
        low, end = max(0, k - m + 1), min(n, k + 1)
        for i in range(low, end):
            costs[i] = grid.cells[_place(grid, i, k - i)]
        for i in range(low, end, LANES):
            log = maximum(load(costs, i) * slope, NO_PATH)
            whole = (log + _ROUNDER) - _ROUNDER
            factor = exp(minimum(maximum(log - whole, -1.0), 1.0) * _LN2, -1.0)
            top = maximum(maximum(load(older, size + i), load(old, size + i)), load(old, size + i + 1))
            diagonal = _below(load(older, i), load(older, size + i), top)
            upper = _below(load(old, i), load(old, size + i), top)
            total = diagonal + upper + _below(load(old, i + 1), load(old, size + i + 1), top)
            excess = exponent_carrier(total * factor) - (2.0**52 + 1023)
            store(new, i + 1, add_to_exponent(total * factor, _ROUNDER - excess))
            store(new, size + i + 1, maximum(top + whole + excess, NO_PATH))
            inverse = 1.0 / total
            store(diagonal_shares, done + i - low, diagonal * inverse)
            store(upper_shares, done + i - low, upper * inverse)
        new[size] = new[size + end + 1] = NO_PATH
        older, old, new, done = old, new, older, done + end - low
    if old[size + n] <= NO_PATH:
        return math.inf
    return -gamma * (old[size + n] * _LN2 + math.log(old[n]))


@routine
def expect_alignment(grid: Grid, memory: Pointer) -> None:
    """After `soft_value`, replace the costs by the probability that a path passes each cell."""
    n, m, size = grid.n, grid.m, grid.n + 2 * LANES
    diagonal_shares, upper_shares = memory, ahead(memory, n * m + LANES)
    found = ahead(upper_shares, n * m + LANES)
    # What the later diagonals pass back to each of their predecessors, by row.
    up, left, far, near = (
        ahead(found, size),
        ahead(found, 2 * size),
        ahead(found, 3 * size),
        ahead(found, 4 * size),
    )
    for at in range(5 * size):
        found[at] = 0.0
    left[n - 1], done = 1.0, n * m
    for k in range(n + m - 2, -1, -1):
        low, end = max(0, k - m + 1), min(n, k + 1)
        done -= end - low
        for i in range(low, end, LANES):
            rows = lane_numbers(i)
            share = load(up, i + 1) + load(left, i) + load(far, i + 1)
            share = if_less(rows, end, if_less(SMALLEST_SHARE, share, share, 0.0), 0.0)
            diagonal, upper = load(diagonal_shares, done + i - low), load(upper_shares, done + i - low)
            store(found, i, share)
            store(far, i, share * diagonal)
            store(up, i, share * upper)
            store(left, i, share * maximum(1.0 - diagonal - upper, 0.0))
        for i in range(low, end):
            grid.cells[_place(grid, i, k - i)] = found[i]
        far, near = near, far
