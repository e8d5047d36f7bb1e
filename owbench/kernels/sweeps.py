"""Sinkhorn's sweeps on a band.

They multiply by a kernel whose entries are at most 1. When a scaling grows so large that entries lost
to underflow could matter, the other side's scaling moves into the log-kernel, and that half-sweep is
taken again from there.
"""

import math

import numpy as np

from owbench.kernels.band import Margin, Problem
from owbench.kernels.compile import inlined, routine
from owbench.kernels.costs import TILE
from owbench.kernels.elementary import exp, log_ceiling
from owbench.kernels.simd import (
    EIGHT_VECTORS_FIT,
    LANES,
    Pointer,
    Vector,
    absolute,
    ahead,
    any_less,
    fma,
    high_halves,
    lane_max,
    lane_sum,
    load,
    low_halves,
    maximum,
    minimum,
    splat,
    store,
    sums_of_eight,
    sums_of_halves,
)

# An entry dropped at LOG_FLOOR, between two scalings at this limit, carries a mass of 1e-20.
LARGEST_SCALING = 1e90
LOG_FLOOR = -460.0
# Padding sums to 0 and has no log: these keep its arithmetic free of NaN.
TINY_SUM = 1e-300
LOWEST_LOG = -1e308
# A kernel of more cells (1 MiB) leaves the core's cache between sweeps, so it is swept in waves.
CACHED_CELLS = 2**17
WAVE_SWEEPS, WAVE_STRIPS = 10, 16


@inlined
def row_sums(problem: Problem, strip: int) -> Vector:
    """One strip of K v."""
    band = problem.band
    s0 = s1 = s2 = s3 = splat(0.0)
    for block in range(band.first[strip], band.end[strip]):
        tile = ahead(problem.kernel, band.origin[strip] + block * TILE)
        v = ahead(problem.columns.scaling, block * LANES)
        s0, s1 = fma(load(tile, 0), v[0], s0), fma(load(tile, 8), v[1], s1)
        s2, s3 = fma(load(tile, 16), v[2], s2), fma(load(tile, 24), v[3], s3)
        s0, s1 = fma(load(tile, 32), v[4], s0), fma(load(tile, 40), v[5], s1)
        s2, s3 = fma(load(tile, 48), v[6], s2), fma(load(tile, 56), v[7], s3)
    return (s0 + s1) + (s2 + s3)


@inlined
def _add_two_columns(tile: Pointer, column: int, u: Vector, sums: Vector) -> Vector:
    """The low half of `sums` serves this column, and the high half the fourth after it."""
    a, b = load(tile, column * LANES), load(tile, (column + 4) * LANES)
    return fma(high_halves(a, b), high_halves(u, u), fma(low_halves(a, b), low_halves(u, u), sums))


@inlined
def _column_sums_in_halves(problem: Problem, block: int) -> Vector:
    band = problem.band
    s0 = s1 = s2 = s3 = splat(0.0)
    for strip in range(band.top[block], band.bottom[block]):
        tile = ahead(problem.kernel, band.origin[strip] + block * TILE)
        u = load(problem.rows.scaling, strip * LANES)
        s0, s1 = _add_two_columns(tile, 0, u, s0), _add_two_columns(tile, 1, u, s1)
        s2, s3 = _add_two_columns(tile, 2, u, s2), _add_two_columns(tile, 3, u, s3)
    return sums_of_halves(s0, s1, s2, s3)


@inlined
def column_sums(problem: Problem, block: int) -> Vector:
    """One block of Kᵀ u."""
    if not EIGHT_VECTORS_FIT:
        return _column_sums_in_halves(problem, block)
    band = problem.band
    s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = splat(0.0)
    for strip in range(band.top[block], band.bottom[block]):
        tile = ahead(problem.kernel, band.origin[strip] + block * TILE)
        u = load(problem.rows.scaling, strip * LANES)
        s0, s1 = fma(load(tile, 0), u, s0), fma(load(tile, 8), u, s1)
        s2, s3 = fma(load(tile, 16), u, s2), fma(load(tile, 24), u, s3)
        s4, s5 = fma(load(tile, 32), u, s4), fma(load(tile, 40), u, s5)
        s6, s7 = fma(load(tile, 48), u, s6), fma(load(tile, 56), u, s7)
    return sums_of_eight(s0, s1, s2, s3, s4, s5, s6, s7)


@inlined
def rescale(margin: Margin, vector: int, sums: Vector) -> Vector:
    at = vector * LANES
    scaling = load(margin.weights, at) / maximum(sums, TINY_SUM)
    store(margin.scaling, at, scaling)
    store(margin.highest, at, maximum(load(margin.highest, at), scaling))
    return scaling


@routine
def note_peaks(problem: Problem) -> None:
    for margin, length in ((problem.rows, problem.band.n), (problem.columns, problem.band.m)):
        for at in range(0, length, LANES):
            log = log_ceiling(minimum(load(margin.highest, at), LARGEST_SCALING))
            store(margin.peak, at, maximum(load(margin.peak, at), load(margin.absorbed, at) + log))
            store(margin.highest, at, splat(0.0))


@routine
def scaling_to_shift(margin: Margin, length: int) -> None:
    for index in range(length):
        margin.shift[index] = math.log(margin.scaling[index])
        margin.scaling[index] = 1.0


@routine
def absorb(problem: Problem) -> None:
    """Add both sides' shifts to the log-kernel. In place, it stays exact where the mass is."""
    band, rows, columns = problem.band, problem.rows, problem.columns
    for strip in range(band.strips):
        shift = load(rows.shift, strip * LANES)
        for column in range(band.first[strip] * LANES, band.end[strip] * LANES):
            cell = band.origin[strip] + column * LANES
            store(problem.log, cell, (load(problem.log, cell) + shift) + columns.shift[column])
    for margin, length in ((rows, band.n), (columns, band.m)):
        for index in range(length):
            margin.absorbed[index] += margin.shift[index]
            margin.shift[index] = 0.0


@routine
def kernel_by_rows(problem: Problem) -> None:
    """Build the kernel with 1 as each row's largest entry."""
    band, log = problem.band, problem.log
    for strip in range(band.strips):
        start, end = (
            band.origin[strip] + band.first[strip] * TILE,
            band.origin[strip] + band.end[strip] * TILE,
        )
        even = odd = splat(LOWEST_LOG)
        for cell in range(start, end, 2 * LANES):
            even, odd = maximum(load(log, cell), even), maximum(load(log, cell + LANES), odd)
        largest = maximum(even, odd)
        for cell in range(start, end, 2 * LANES):
            even, odd = load(log, cell) - largest, load(log, cell + LANES) - largest
            store(log, cell, even)
            store(log, cell + LANES, odd)
            store(problem.kernel, cell, exp(even, LOG_FLOOR))
            store(problem.kernel, cell + LANES, exp(odd, LOG_FLOOR))
        store(problem.rows.absorbed, strip * LANES, load(problem.rows.absorbed, strip * LANES) - largest)


@routine
def kernel_by_columns(problem: Problem, floor: float) -> None:
    """Build the kernel under the rows' shift, and set the columns' so that their largest entries are 1."""
    band, row_shift = problem.band, problem.rows.shift
    for column in range(band.m):
        top, bottom = band.top[column // LANES], band.bottom[column // LANES]
        largest = splat(LOWEST_LOG)
        for strip in range(top, bottom):
            log = load(problem.log, band.origin[strip] + column * LANES) + load(row_shift, strip * LANES)
            largest = maximum(log, largest)
        problem.columns.shift[column] = -lane_max(largest)
    for strip in range(band.strips):
        shift = load(row_shift, strip * LANES)
        for column in range(band.first[strip] * LANES, band.end[strip] * LANES):
            cell = band.origin[strip] + column * LANES
            log = (load(problem.log, cell) + shift) + problem.columns.shift[column]
            store(problem.kernel, cell, exp(log, floor))


@routine
def _sweep_in_waves(problem: Problem, count: int) -> bool:
    """The same sums in another order: several sweeps move down the band, each just behind the one before.

    Gives up, with False, at a scaling that is too large.
    """
    band = problem.band
    for done in range(0, count, WAVE_SWEEPS):
        for front in range(0, band.strips, WAVE_STRIPS):
            start, end, largest = front, front + WAVE_STRIPS, splat(0.0)
            for _ in range(min(WAVE_SWEEPS, count - done)):
                for strip in range(start, min(end, band.strips)):
                    largest = maximum(largest, rescale(problem.rows, strip, row_sums(problem, strip)))
                start, end = band.first[start], band.first[end] if end < band.strips else band.blocks
                for block in range(start, end):
                    largest = maximum(largest, rescale(problem.columns, block, column_sums(problem, block)))
                start, end = band.top[start], band.top[end] if end < band.blocks else band.strips
            if problem.stop[0] or any_less(LARGEST_SCALING, largest):
                return False
    return True


@routine
def _reset_scalings(problem: Problem) -> None:
    for margin, length in ((problem.rows, problem.band.n), (problem.columns, problem.band.m)):
        for at in range(0, length, LANES):
            store(margin.scaling, at, splat(1.0))
            store(margin.highest, at, splat(0.0))


@inlined
def scale_rows(problem: Problem) -> bool:
    """Take the first half of a sweep. Tells whether the kernel had to be built again."""
    band = problem.band
    for second_try in range(2):
        largest = splat(0.0)
        for strip in range(band.strips):
            largest = maximum(largest, rescale(problem.rows, strip, row_sums(problem, strip)))
        if second_try or not any_less(LARGEST_SCALING, largest):
            break
        note_peaks(problem)
        scaling_to_shift(problem.columns, band.m)
        absorb(problem)
        kernel_by_rows(problem)
    return second_try > 0


@inlined
def scale_columns(problem: Problem) -> bool:
    """Take the second half of a sweep. Tells whether the kernel had to be built again."""
    band = problem.band
    for second_try in range(2):
        largest = splat(0.0)
        for block in range(band.blocks):
            largest = maximum(largest, rescale(problem.columns, block, column_sums(problem, block)))
        if second_try or not any_less(LARGEST_SCALING, largest):
            break
        note_peaks(problem)
        scaling_to_shift(problem.rows, band.n)
        kernel_by_columns(problem, LOG_FLOOR)
        absorb(problem)
    return second_try > 0


@routine
def run_sweeps(problem: Problem, count: int) -> None:
    """From scalings of 1."""
    kernel_by_rows(problem)
    if problem.band.cells > CACHED_CELLS:
        if _sweep_in_waves(problem, count):
            count = 0
        else:
            _reset_scalings(problem)
    for _ in range(count):
        if problem.stop[0]:
            return
        scale_rows(problem)
        scale_columns(problem)
    note_peaks(problem)


@routine
def plan_totals(problem: Problem, extra_column: float) -> tuple[float, float, float]:
    """<T, C>, the mass of T, and the L1 error of its row sums with a column of ones at this scaling."""
    band = problem.band
    value = error = mass = splat(0.0)
    for strip in range(band.strips):
        u, sums, paid = load(problem.rows.scaling, strip * LANES), splat(0.0), splat(0.0)
        for column in range(band.first[strip] * LANES, band.end[strip] * LANES):
            cell = band.origin[strip] + column * LANES
            plan = load(problem.kernel, cell) * problem.columns.scaling[column] * u
            sums, paid = sums + plan, fma(plan, load(problem.cost, cell), paid)
        value, mass = value + paid, mass + sums
        error = error + absolute(fma(u, extra_column, sums) - load(problem.rows.weights, strip * LANES))
    return lane_sum(value), lane_sum(mass), lane_sum(error)


@inlined
def value_and_error(problem: Problem) -> tuple[float, float]:
    """<T, C>, and the L1 error of the row sums; the columns were scaled last, and have none."""
    value, mass, error = plan_totals(problem, 0.0)
    # Mass goes missing only where log K itself overflowed.
    return value if abs(mass - 1) < 1e-9 else np.nan, error
