"""The values of OPW and soft-DTW for pairs of sequences, with their gradients in the frames."""

from typing import NamedTuple

import numpy as np

from owbench.kernels.band import Band, LogKernel, Prior, fill, lay_out, start_margins, width_for, width_needed
from owbench.kernels.compile import inlined, kernel, routine
from owbench.kernels.costs import CITYBLOCK, EUCLIDEAN, TILE, Panels, cost_tile, panel_at, sequence_at
from owbench.kernels.simd import LANES, Pointer, absolute, address, ahead, any_less, fma, if_less, load, store
from owbench.kernels.soft_alignment import Grid, expect_alignment, soft_value
from owbench.kernels.sweep_gradients import gradient_size, pull_back, record_sweeps
from owbench.kernels.sweeps import value_and_error
from owbench.kernels.transport import EXPECTED_SCALING, new_problem, problem_size, write_plan

# A cell with a smaller derivative is below the rounding error of those that hold the mass.
NEGLIGIBLE = 1e-20


class Batch(NamedTuple):
    """Sequences in panels, and again in `(sequences, frames, features)` with whole vectors of features.

    `gradients` has that shape too, or is empty if none is wanted.
    """

    panels: Panels
    frames: np.ndarray
    gradients: np.ndarray


@inlined
def _rows(batch: Batch, index: int) -> tuple[Pointer, Pointer]:
    start = index * batch.frames.shape[1] * batch.frames.shape[2]
    return ahead(address(batch.frames), start), ahead(address(batch.gradients), start)


@routine
def _add_frame_gradients(
    kind: int, band: Band, derivatives: Pointer, weight: float, left: tuple, right: tuple, features: int
) -> None:
    """Pass `weight` times the derivatives in the costs on to both sequences' frames."""
    for strip in range(band.strips):
        for j in range(band.first[strip] * LANES, min(band.end[strip] * LANES, band.m)):
            cells = ahead(derivatives, band.origin[strip] + j * LANES)
            if not any_less(NEGLIGIBLE, absolute(load(cells, 0))):
                continue
            y, y_out = ahead(right[0], j * features), ahead(right[1], j * features)
            for i in range(strip * LANES, min(strip * LANES + LANES, band.n)):
                if abs(cells[i % LANES]) <= NEGLIGIBLE:
                    continue
                x, x_out = ahead(left[0], i * features), ahead(left[1], i * features)
                factor = weight * cells[i % LANES] * (1 if kind == CITYBLOCK else 2)
                if kind == EUCLIDEAN:
                    square = 0.0
                    for at in range(features):
                        square += (x[at] - y[at]) ** 2
                    factor = factor / (2 * np.sqrt(square)) if square else 0.0
                for at in range(0, features, LANES):
                    change = load(x, at) - load(y, at)
                    if kind == CITYBLOCK:
                        change = if_less(0.0, change, 1.0, if_less(change, 0.0, -1.0, 0.0))
                    store(x_out, at, fma(change, factor, load(x_out, at)))
                    store(y_out, at, fma(change, -factor, load(y_out, at)))


@kernel
def transport_losses(
    left: Batch,
    right: Batch,
    first: int,
    end: int,
    shape: LogKernel,
    n_sweeps: int,
    workspace: np.ndarray,
    indices: np.ndarray,
    stop: np.ndarray,
    values: np.ndarray,
) -> tuple[int, int]:
    """Do the pairs from `first` to `end`. Returns the first that is not done, and the floats it needs."""
    memory = address(workspace)
    for pair in range(first, end):
        x, y = sequence_at(left.panels, pair), sequence_at(right.panels, pair)
        width = width_for(shape, x.length, y.length, EXPECTED_SCALING)
        while True:
            band = lay_out(x.length, y.length, width, address(indices))
            room = problem_size(band) + gradient_size(band, n_sweeps)
            if room > len(workspace):
                return pair, room
            problem = new_problem(band, memory, memory, memory, False, Prior(False, memory), address(stop))
            fill(problem, shape, x, y)
            record_sweeps(problem, n_sweeps)
            if stop[0]:
                return end, 0
            needed = width_needed(problem, shape)
            if needed == 0:
                break
            width = 1.1 * max(needed, width)
        values[pair] = value_and_error(problem)[0]
        if left.gradients.size:
            pull_back(problem, n_sweeps, 1.0, -shape.sharpness)
            sides, features = (_rows(left, pair), _rows(right, pair)), left.frames.shape[2]
            _add_frame_gradients(shape.cost, band, problem.spare, 1.0, sides[0], sides[1], features)
    return end, 0


def dense_workspace(n: int, m: int, n_sweeps: int) -> int:
    """Count the floats that `dense_transport` needs."""
    n, m = n + LANES, m + LANES
    return 4 * n * m + (4 * n_sweeps + 8) * (n + m + LANES)


@kernel
def dense_transport(
    logs: np.ndarray,
    costs: np.ndarray,
    a: np.ndarray,
    b: np.ndarray,
    n_sweeps: int,
    workspace: np.ndarray,
    indices: np.ndarray,
    stop: np.ndarray,
) -> float:
    """Give `<T, C>`, and replace the log-kernel and the costs by its derivatives in them."""
    (n, m), memory = logs.shape, address(workspace)
    band = lay_out(n, m, 1.0, address(indices))
    problem = new_problem(band, memory, address(a), address(b), True, Prior(False, memory), address(stop))
    for i in range(band.strips * LANES):
        for j in range(band.blocks * LANES):
            cell, is_real = band.origin[i // LANES] + j * LANES + i % LANES, i < n and j < m
            problem.log[cell] = logs[i, j] if is_real else -np.inf
            problem.cost[cell] = costs[i, j] if is_real else 0.0
    start_margins(problem)
    record_sweeps(problem, n_sweeps)
    value = value_and_error(problem)[0]
    write_plan(problem, address(costs), m, 1)
    pull_back(problem, n_sweeps, 0.0, 1.0)
    for i in range(n):
        for j in range(m):
            logs[i, j] = problem.spare[band.origin[i // LANES] + j * LANES + i % LANES]
    return value


@kernel
def add_soft_dtw(
    left: Batch,
    right: Batch,
    first: int,
    end: int,
    kind: int,
    gamma: float,
    weight: float,
    workspace: np.ndarray,
    indices: np.ndarray,
    stop: np.ndarray,
    values: np.ndarray,
) -> None:
    """Add `weight` times soft-DTW, and times its gradients, for the pairs from `first` to `end`."""
    costs = address(workspace)
    for pair in range(first, end):
        if stop[0]:
            return
        x, y = sequence_at(left.panels, pair), sequence_at(right.panels, pair)
        band = lay_out(x.length, y.length, 1.0, address(indices))
        for strip in range(band.strips):
            for block in range(band.blocks):
                tile = ahead(costs, band.origin[strip] + block * TILE)
                cost_tile(kind, panel_at(x, strip), panel_at(y, block), x.features, tile)
        grid = Grid(costs, band.n, band.m, band.blocks * TILE, 1, LANES)
        values[pair] += weight * soft_value(grid, gamma, ahead(costs, band.cells))
        if left.gradients.size:
            expect_alignment(grid, ahead(costs, band.cells))
            features = left.frames.shape[2]
            _add_frame_gradients(kind, band, costs, weight, _rows(left, pair), _rows(right, pair), features)
