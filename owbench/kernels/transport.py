"""Transport problems from end to end: lay out a band, solve it, and widen it until it suffices."""

import numpy as np

from owbench.kernels.band import (
    Band,
    LogKernel,
    Margin,
    Prior,
    Problem,
    fill,
    lay_out,
    vectors_for,
    width_for,
    width_needed,
)
from owbench.kernels.compile import inlined, kernel, routine
from owbench.kernels.costs import Panels, sequence_at
from owbench.kernels.newton import find_optimum, spare_size
from owbench.kernels.partial import run_partial_sweeps
from owbench.kernels.simd import LANES, Pointer, address, ahead, if_less, lane_numbers, splat, store
from owbench.kernels.sweeps import run_sweeps, value_and_error

# The first band allows for log-scalings of this size. It affects the time, not the value.
EXPECTED_SCALING = 100.0
MARGIN_ARRAYS = len(Margin._fields)


def index_size(longest: int) -> int:
    return 5 * (longest // LANES + 1)


@routine
def _margin(memory: Pointer, length: int, weights: Pointer, weighted: bool) -> Margin:
    size = vectors_for(length) * LANES
    margin = Margin(
        memory,
        ahead(memory, size),
        ahead(memory, 2 * size),
        ahead(memory, 3 * size),
        ahead(memory, 4 * size),
        ahead(memory, 5 * size),
    )
    for at in range(0, size, LANES):
        store(margin.weights, at, if_less(lane_numbers(at), length, 1 / length, 0.0))
        store(margin.scaling, at, splat(1.0))
        store(margin.highest, at, splat(0.0))
        store(margin.shift, at, splat(0.0))
    if weighted:
        for index in range(length):
            margin.weights[index] = weights[index]
    return margin


@inlined
def problem_size(band: Band) -> int:
    return 3 * band.cells + MARGIN_ARRAYS * LANES * (band.strips + band.blocks)


@inlined
def new_problem(
    band: Band, memory: Pointer, a: Pointer, b: Pointer, weighted: bool, prior: Prior, stop: Pointer
) -> Problem:
    rows = ahead(memory, 3 * band.cells)
    columns = ahead(rows, MARGIN_ARRAYS * band.strips * LANES)
    return Problem(
        band,
        memory,
        ahead(memory, band.cells),
        ahead(memory, 2 * band.cells),
        _margin(rows, band.n, a, weighted),
        _margin(columns, band.m, b, weighted),
        prior,
        ahead(columns, MARGIN_ARRAYS * band.blocks * LANES),
        stop,
    )


@routine
def write_plan(problem: Problem, plan: Pointer, row_step: int, column_step: int) -> None:
    band = problem.band
    for i in range(band.n):
        strip = i // LANES
        for j in range(band.first[strip] * LANES, min(band.end[strip] * LANES, band.m)):
            entry = problem.kernel[band.origin[strip] + j * LANES + i % LANES]
            plan[i * row_step + j * column_step] = (
                entry * problem.columns.scaling[j] * problem.rows.scaling[i]
            )


@kernel
def solve_pairs(
    queries: Panels,
    references: Panels,
    pairs: np.ndarray,
    shape: LogKernel,
    n_sweeps: int,
    tol: float | None,
    weights: tuple,
    table: tuple,
    width: float,
    workspace: np.ndarray,
    indices: np.ndarray,
    stop: np.ndarray,
    out: np.ndarray,
    plan: np.ndarray,
) -> tuple[int, int, float]:
    """`out[k]` gets the value and the marginal error for the query and the reference in `pairs[k]`.

    With `tol`, the optimum replaces `n_sweeps` sweeps.
    Where each side has one length, `weights` may hold each side's marginals end to end, and `plan` may take
    the pairs' plans one below the other. Otherwise they are empty. So is the prior's `table`, unless it
    is what `tabulate` gives for those lengths, with the shorter side as the rows if there is a `tol`.
    Partial transport takes no `tol`, and gives NaN for a pair that needs the log domain.

    Returns the number of pairs done. If the next does not fit in `workspace`, the floats that it needs
    follow, and its band's `width`, from which another call can go on.
    """
    weighted, prior = len(weights[0]) > 0, Prior(len(table[0]) > 0, address(table[0]))
    for pair in range(len(pairs)):
        x, y = sequence_at(queries, pairs[pair, 0]), sequence_at(references, pairs[pair, 1])
        a = ahead(address(weights[0]), weighted * pairs[pair, 0] * x.length)
        b = ahead(address(weights[1]), weighted * pairs[pair, 1] * y.length)
        row_step, column_step = y.length, 1
        if tol is not None and x.length > y.length:
            # The optimum is symmetric, and Newton's system is as large as the rows are many.
            x, y, a, b, row_step, column_step = y, x, b, a, 1, y.length
        if width == 0:
            # Uneven weights can move the plan anywhere.
            width = 1.0 if weighted else table[1] or width_for(shape, x.length, y.length, EXPECTED_SCALING)

        while True:
            band = lay_out(x.length, y.length, width, address(indices))
            room = problem_size(band)
            if tol is not None:
                room += spare_size(band)
            if room > len(workspace):
                return pair, room, width
            problem = new_problem(band, address(workspace), a, b, weighted, prior, address(stop))
            fill(problem, shape, x, y)
            if stop[0]:
                return len(pairs), 0, 0.0
            if tol is not None:
                find_optimum(problem, shape, x, y, tol)
            elif shape.mass == 1:
                run_sweeps(problem, n_sweeps)
            else:
                out[pair, 0], out[pair, 1] = run_partial_sweeps(problem, n_sweeps, shape.mass)
                if np.isnan(out[pair, 0]):
                    break
            needed = width_needed(problem, shape)
            if needed == 0:
                break
            width = 1.1 * max(needed, width)

        if shape.mass == 1:
            out[pair, 0], out[pair, 1] = value_and_error(problem)
        if plan.size:
            write_plan(problem, ahead(address(plan), pair * x.length * y.length), row_step, column_step)
        width = 0.0
    return len(pairs), 0, 0.0
