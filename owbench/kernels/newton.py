"""The optimum of a transport problem, by Newton's method on the semi-dual.

The unknown is the rows' log-scaling; the columns are scaled exactly at every point. The Hessian,
diag(T 1) - T diag(1/b) Tᵀ, is banded like T. Its upper half lies row by row, each row starting at
its own strip.
"""

import math

from owbench.kernels.band import Band, LogKernel, Problem, fill
from owbench.kernels.compile import inlined, routine
from owbench.kernels.costs import Frames
from owbench.kernels.elementary import exp
from owbench.kernels.simd import (
    LANES,
    Pointer,
    absolute,
    ahead,
    fma,
    if_less,
    lane_max,
    lane_numbers,
    lane_sum,
    load,
    maximum,
    splat,
    store,
)
from owbench.kernels.sweeps import (
    absorb,
    column_sums,
    kernel_by_columns,
    rescale,
    row_sums,
    run_sweeps,
    scaling_to_shift,
)

WARM_UP_SWEEPS = 20
DIRECT_STEPS = 30
STAGE_STEPS = 200
# Where Newton stalls, log K is scaled down to this range and raised fourfold a stage.
EASY_RANGE = 50.0
# Plans are normalised here, so entries below e**-70 carry no mass.
PLAN_FLOOR = -70.0
# Within this much of the shift that it was built at, a kernel is rescaled without new exponentials.
LARGEST_DRIFT = 15.0
DAMPING = 0.01


@inlined
def _hessian_stride(band: Band) -> int:
    reach = 1
    for block in range(band.blocks):
        reach = max(reach, band.bottom[block] - band.top[block])
    return reach * LANES


@routine
def spare_size(band: Band) -> int:
    return band.strips * LANES * (_hessian_stride(band) + 5)


@routine
def _follow_shift(problem: Problem, built: Pointer, applied: Pointer) -> None:
    """Bring the kernel, which was `built` at one shift and has had another `applied`, to the rows' shift."""
    band, shift = problem.band, problem.rows.shift
    drift = splat(0.0)
    for at in range(0, band.n, LANES):
        drift = maximum(drift, absolute(load(shift, at) - load(built, at)))
    if lane_max(drift) < LARGEST_DRIFT:
        for strip in range(band.strips):
            factor = exp(load(shift, strip * LANES) - load(applied, strip * LANES), PLAN_FLOOR)
            for column in range(band.first[strip] * LANES, band.end[strip] * LANES):
                cell = band.origin[strip] + column * LANES
                store(problem.kernel, cell, load(problem.kernel, cell) * factor)
    else:
        kernel_by_columns(problem, PLAN_FLOOR)
        for at in range(0, band.n, LANES):
            store(built, at, load(shift, at))
    for at in range(0, band.n, LANES):
        store(applied, at, load(shift, at))


@routine
def _evaluate(problem: Problem, sums: Pointer, built: Pointer, applied: Pointer) -> tuple[float, float]:
    """Build the plan at the rows' shift, and its row sums. Returns the semi-dual and the L1 error."""
    band, rows, columns = problem.band, problem.rows, problem.columns
    _follow_shift(problem, built, applied)
    for block in range(band.blocks):
        rescale(columns, block, column_sums(problem, block))
    for strip in range(band.strips):
        store(sums, strip * LANES, row_sums(problem, strip))
    objective = error = 0.0
    for j in range(band.m):
        objective += columns.weights[j] * (columns.shift[j] + math.log(columns.scaling[j]))
    for i in range(band.n):
        objective += rows.weights[i] * rows.shift[i]
        error += abs(rows.weights[i] - sums[i])
    return objective, error


@routine
def _couplings(problem: Problem, hessian: Pointer, stride: int) -> None:
    """Write -T diag(1/b) Tᵀ."""
    band, columns = problem.band, problem.columns
    for strip in range(band.strips):
        if problem.stop[0]:
            return
        for offset in range(0, stride, LANES):
            other = strip + offset // LANES
            s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = splat(0.0)
            if other < band.strips:
                for j in range(band.first[other] * LANES, min(band.end[strip] * LANES, band.m)):
                    k = ahead(problem.kernel, band.origin[strip] + j * LANES)
                    weight = -columns.scaling[j] * columns.scaling[j] / columns.weights[j]
                    w = load(problem.kernel, band.origin[other] + j * LANES) * weight
                    s0, s1, s2, s3 = fma(w, k[0], s0), fma(w, k[1], s1), fma(w, k[2], s2), fma(w, k[3], s3)
                    s4, s5, s6, s7 = fma(w, k[4], s4), fma(w, k[5], s5), fma(w, k[6], s6), fma(w, k[7], s7)
            for lane, total in enumerate((s0, s1, s2, s3, s4, s5, s6, s7)):
                store(hessian, (strip * LANES + lane) * stride + offset, total)


@routine
def _solve(problem: Problem, hessian: Pointer, stride: int, step: Pointer) -> None:
    """Gaussian elimination, which needs no pivoting here. `step` enters as the right-hand side."""
    n = problem.band.n
    for k in range(n):
        if problem.stop[0]:
            return
        base = k - k % LANES
        pivot_row, end = ahead(hessian, k * stride - base), min(base + stride, n)
        inverse = 1 / pivot_row[k]
        for i in range(k + 1, end):
            factor = -pivot_row[i] * inverse
            if factor > 1e-30:
                start = i - i % LANES
                row = ahead(hessian, i * stride - start)
                for at in range(start, end, LANES):
                    store(row, at, fma(load(pivot_row, at), factor, load(row, at)))
                step[i] += factor * step[k]
    for k in range(n - 1, -1, -1):
        base = k - k % LANES
        row = ahead(hessian, k * stride - base)
        known = if_less(k, lane_numbers(base), load(row, base) * load(step, base), 0.0)
        for at in range(base + LANES, min(base + stride, n), LANES):
            known = fma(load(row, at), load(step, at), known)
        step[k] = (step[k] - lane_sum(known)) / row[k]


@routine
def _newton(problem: Problem, goal: float, most_steps: int) -> float:
    """Step until the error is below `goal`, absorb the scalings reached, and return that error."""
    band, rows = problem.band, problem.rows
    padded, stride = band.strips * LANES, _hessian_stride(band)
    sums, step, start = problem.spare, ahead(problem.spare, padded), ahead(problem.spare, 2 * padded)
    built, applied, hessian = ahead(start, padded), ahead(start, 2 * padded), ahead(start, 3 * padded)
    for at in range(0, padded, LANES):
        store(built, at, splat(math.inf))
    objective, error = _evaluate(problem, sums, built, applied)
    damping = DAMPING
    for _ in range(most_steps):
        if error <= goal or problem.stop[0]:
            break
        _couplings(problem, hessian, stride)
        for i in range(padded):
            step[i], start[i] = rows.weights[i] - sums[i], rows.shift[i]
            # The ridge bounds the step where the plan has all but fallen into pieces.
            ridge = (damping * error + 1e-13) * max(rows.weights[i], sums[i])
            hessian[i * stride + i % LANES] += sums[i] + ridge
        _solve(problem, hessian, stride, step)
        length = 1.0
        while True:
            for i in range(band.n):
                rows.shift[i] = start[i] + length * step[i]
            new_objective, new_error = _evaluate(problem, sums, built, applied)
            # Near the optimum, the gain is lost in the objective's rounding.
            level = new_objective >= objective - 1e-13 * (1 + abs(objective))
            if new_objective > objective or (level and new_error < error) or length < 1e-9 or problem.stop[0]:
                break
            length /= 3
        damping = damping / 4 if length == 1 else min(damping / length, 1.0)
        objective, error = new_objective, new_error
    absorb(problem)
    return error


@routine
def _scale_log(problem: Problem, factor: float) -> None:
    for cell in range(0, problem.band.cells, LANES):
        store(problem.log, cell, load(problem.log, cell) * factor)
    for margin, length in ((problem.rows, problem.band.n), (problem.columns, problem.band.m)):
        for index in range(length):
            margin.absorbed[index] *= factor


@inlined
def _depth(problem: Problem) -> float:
    depth = splat(0.0)
    for cell in range(0, problem.band.cells, LANES):
        log = load(problem.log, cell)
        depth = maximum(depth, if_less(-math.inf, log, 0.0 - log, 0.0))
    return lane_max(depth)


@routine
def find_optimum(problem: Problem, shape: LogKernel, x: Frames, y: Frames, tol: float) -> None:
    band = problem.band
    # A further step is cheap, and makes the value as exact as the marginals.
    goal = max(tol / 100, min(tol, 1e-13))
    run_sweeps(problem, WARM_UP_SWEEPS)
    scaling_to_shift(problem.rows, band.n)
    if not _newton(problem, goal, DIRECT_STEPS) <= goal:
        fill(problem, shape, x, y)
        stages = max(0, math.ceil(math.log(_depth(problem) / EASY_RANGE + 1e-9) / math.log(4)))
        _scale_log(problem, 0.25**stages)
        for _ in range(stages):
            _newton(problem, 0.01 / band.m, STAGE_STEPS)
            _scale_log(problem, 4.0)
        _newton(problem, goal, STAGE_STEPS)
    # Only the final plan has to fit in the band.
    for margin, length in ((problem.rows, band.n), (problem.columns, band.m)):
        for index in range(length):
            margin.peak[index] = margin.absorbed[index] + math.log(margin.scaling[index])
