"""Sweeps that transport only a share of the mass.

One more row and one more column take the rest. Their log-kernel is one number, so they add one term to each
sum of a sweep, and the real cells keep their band.
"""

import math
from typing import Any

import numpy as np

from owbench.kernels.band import Problem
from owbench.kernels.compile import routine
from owbench.kernels.elementary import exp
from owbench.kernels.simd import LANES, Pointer, lane_sum, load, maximum, splat, store
from owbench.kernels.sweeps import (
    LARGEST_SCALING,
    LOG_FLOOR,
    LOWEST_LOG,
    column_sums,
    note_peaks,
    plan_totals,
    rescale,
    row_sums,
)

# The kernel is taken relative to the extra cells, and must not overflow between two scalings.
LARGEST_LOG = 400.0
# Makes a fifth of 10 frames 2, although 1 - 0.8 is slightly less than 0.2.
ROUND_UP = 1 + 1e-12


def frames_left_out(lengths: Any, mass: float) -> Any:
    """Count the query's frames that match worse than the one that sets the level of the extra cells."""
    return np.minimum(((1 - mass) * np.asarray(lengths) * ROUND_UP).astype(np.int64), lengths - 1)


@routine
def _select(values: Pointer, count: int, rank: int) -> float:
    """Hoare's selection of the value with this many below it."""
    low, high = 0, count - 1
    while low < high:
        pivot, i, j = values[rank], low, high
        while i <= j:
            while values[i] < pivot:
                i += 1
            while pivot < values[j]:
                j -= 1
            if i <= j:
                values[i], values[j] = values[j], values[i]
                i, j = i + 1, j - 1
        low, high = i if j < rank else low, j if rank < i else high
    return values[rank]


@routine
def run_partial_sweeps(problem: Problem, count: int, mass: float) -> tuple[float, float]:
    """Give the mean cost of the mass that is moved, and the error. NaN asks for the log domain."""
    band, rows, columns = problem.band, problem.rows, problem.columns
    left_out = min(int((1 - mass) * band.n * ROUND_UP), band.n - 1)
    for strip in range(band.strips):
        largest = splat(LOWEST_LOG)
        for column in range(band.first[strip] * LANES, band.end[strip] * LANES):
            largest = maximum(load(problem.log, band.origin[strip] + column * LANES), largest)
        store(rows.shift, strip * LANES, largest)
    level = _select(rows.shift, band.n, left_out)
    if not _select(rows.shift, band.n, band.n - 1) - level < LARGEST_LOG:
        return math.nan, math.nan
    for cell in range(0, band.cells, LANES):
        store(problem.kernel, cell, exp(load(problem.log, cell) - level, LOG_FLOOR))
    for at in range(0, band.n, LANES):
        store(rows.absorbed, at, splat(-level))
        # The band must also hold the cell that decides the level.
        store(rows.peak, at, splat(-level))

    extra_row, extra_column, column_total = 1.0, 1.0, float(band.m)
    for _ in range(count):
        total = splat(0.0)
        for strip in range(band.strips):
            total = total + rescale(rows, strip, row_sums(problem, strip) + extra_column)
        extra_row, row_total = (1 - mass) / column_total, lane_sum(total)
        total = splat(0.0)
        for block in range(band.blocks):
            total = total + rescale(columns, block, column_sums(problem, block) + extra_row)
        extra_column, column_total = (1 - mass) / row_total, lane_sum(total)
        if problem.stop[0] or not row_total + column_total + extra_row + extra_column < LARGEST_SCALING:
            return math.nan, math.nan
    note_peaks(problem)
    paid, moved, error = plan_totals(problem, extra_column)
    return paid / moved, error + abs(extra_row * column_total - (1 - mass))
