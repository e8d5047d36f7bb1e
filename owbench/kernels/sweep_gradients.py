"""The exact gradient of `<T, C>` in the log-kernel, by running the sweeps backwards.

A half-sweep adds one outer product, times the kernel, to that gradient. So only the scalings are recorded,
with the shifts that were absorbed into the kernel at the time.
"""

from typing import NamedTuple

from owbench.kernels.band import Band, Problem
from owbench.kernels.compile import inlined, routine
from owbench.kernels.elementary import exp
from owbench.kernels.simd import LANES, Pointer, ahead, fma, lane_sum, load, maximum, splat, store
from owbench.kernels.sweeps import (
    LOG_FLOOR,
    TINY_SUM,
    absorb,
    column_sums,
    kernel_by_rows,
    note_peaks,
    row_sums,
    scale_columns,
    scale_rows,
)


class Step(NamedTuple):
    """The state after a half-sweep."""

    u: Pointer
    v: Pointer
    row_shift: Pointer
    column_shift: Pointer
    has_new_kernel: Pointer


@inlined
def _step_size(band: Band) -> int:
    return (2 * (band.strips + band.blocks) + 1) * LANES


@routine
def gradient_size(band: Band, count: int) -> int:
    """Count the spare floats: the gradient, then the record of each half-sweep, and room for the adjoints."""
    return band.cells + (2 * count + 1) * _step_size(band)


@inlined
def _step(problem: Problem, index: int) -> Step:
    band = problem.band
    u, rows = ahead(problem.spare, band.cells + index * _step_size(band)), band.strips * LANES
    both = rows + band.blocks * LANES
    return Step(u, ahead(u, rows), ahead(u, both), ahead(u, both + rows), ahead(u, 2 * both))


@routine
def record_sweeps(problem: Problem, count: int) -> None:
    """Sweep from scalings of 1, and record each half-sweep."""
    band, rows, columns = problem.band, problem.rows, problem.columns
    kernel_by_rows(problem)
    for index in range(2 * count):
        if problem.stop[0]:
            return
        step = _step(problem, index)
        step.has_new_kernel[0] = scale_columns(problem) if index % 2 else scale_rows(problem)
        for at in range(0, band.n, LANES):
            store(step.u, at, load(rows.scaling, at))
            store(step.row_shift, at, load(rows.absorbed, at))
        for at in range(0, band.m, LANES):
            store(step.v, at, load(columns.scaling, at))
            store(step.column_shift, at, load(columns.absorbed, at))
    note_peaks(problem)


@routine
def _subtract_products(problem: Problem, first: int, end: int) -> None:
    """Subtract the kernel times the outer products of these steps from the gradient."""
    band, size, start = problem.band, _step_size(problem.band), _step(problem, first)
    for strip in range(band.strips):
        for column in range(band.first[strip] * LANES, min(band.end[strip] * LANES, band.m), 4):
            s0 = s1 = s2 = s3 = splat(0.0)
            for at in range(0, (end - first) * size, size):
                u, v = load(start.u, at + strip * LANES), ahead(start.v, at + column)
                s0, s1, s2, s3 = fma(u, v[0], s0), fma(u, v[1], s1), fma(u, v[2], s2), fma(u, v[3], s3)
            cell = band.origin[strip] + column * LANES
            for total in (s0, s1, s2, s3):
                store(problem.spare, cell, load(problem.spare, cell) - load(problem.kernel, cell) * total)
                cell += LANES


@routine
def _restore_kernel(problem: Problem, step: Step) -> None:
    for i in range(problem.band.n):
        problem.rows.shift[i] = step.row_shift[i] - problem.rows.absorbed[i]
    for j in range(problem.band.m):
        problem.columns.shift[j] = step.column_shift[j] - problem.columns.absorbed[j]
    absorb(problem)
    for cell in range(0, problem.band.cells, LANES):
        store(problem.kernel, cell, exp(load(problem.log, cell), LOG_FLOOR))


@routine
def pull_back(problem: Problem, count: int, direct: float, slope: float) -> None:
    """After `record_sweeps`, start `spare` with `direct · T + slope · d<T, C> / d log K`, tile by tile."""
    band, rows, columns = problem.band, problem.rows, problem.columns
    adjoint = _step(problem, 2 * count)  # of the logs of the scalings
    for j in range(band.blocks * LANES):
        adjoint.v[j] = 0.0
    for strip in range(band.strips):
        u, total = load(rows.scaling, strip * LANES), splat(0.0)
        for column in range(band.first[strip] * LANES, band.end[strip] * LANES):
            cell = band.origin[strip] + column * LANES
            plan = load(problem.kernel, cell) * columns.scaling[column] * u
            paid = plan * load(problem.cost, cell) * slope
            store(problem.spare, cell, fma(plan, direct, paid))
            total = total + paid
            adjoint.v[column] += lane_sum(paid)
        store(adjoint.u, strip * LANES, total)

    end = 2 * count
    for index in range(2 * count - 1, -1, -1):
        if problem.stop[0]:
            return
        step = _step(problem, index)
        if index % 2:
            for at in range(0, band.m, LANES):
                factor = load(adjoint.v, at) / maximum(load(columns.weights, at), TINY_SUM) * load(step.v, at)
                store(step.v, at, factor)
                store(columns.scaling, at, factor)
            for strip in range(band.strips):
                at = strip * LANES
                store(adjoint.u, at, load(adjoint.u, at) - load(step.u, at) * row_sums(problem, strip))
        else:
            for at in range(0, band.n, LANES):
                factor = load(adjoint.u, at) / maximum(load(rows.weights, at), TINY_SUM) * load(step.u, at)
                store(step.u, at, factor)
                store(rows.scaling, at, factor)
                store(adjoint.u, at, splat(0.0))
            for block in range(band.blocks):
                store(
                    adjoint.v, block * LANES, 0.0 - load(step.v, block * LANES) * column_sums(problem, block)
                )
        if index == 0 or step.has_new_kernel[0]:
            _subtract_products(problem, index, end)
            end = index
            if index:
                _restore_kernel(problem, _step(problem, index - 1))
