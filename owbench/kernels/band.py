"""The band of a transport problem: which 8 × 8 tiles are kept, where they lie, and whether they suffice.

Eight rows form a *strip* and eight columns a *block*. A tile holds one vector for each of its columns,
with the rows in the lanes. As the lanes belong to one pair, they fill whatever the lengths are, and no
pair can affect another.
"""

import math
from typing import NamedTuple

import numpy as np

from owbench.kernels.compile import inlined, routine
from owbench.kernels.costs import SQUARED, TILE, Frames, cost_tile, panel_at
from owbench.kernels.simd import (
    LANES,
    Pointer,
    absolute,
    ahead,
    fma,
    if_less,
    lane_max,
    lane_numbers,
    load,
    splat,
    store,
)

# The plan may lose this much mass to the cells outside the band.
LOST_MASS = 1e-9


class LogKernel(NamedTuple):
    """log K = -attraction t² / (1 + t²) - stiffness t² / (1/N² + 1/M²) - sharpness C.

    Here t = i/N - j/M, and the cost is C = D (1 + tilt |t|). The first two terms are the *prior*.
    """

    attraction: float
    stiffness: float
    sharpness: float
    tilt: float
    cost: int = SQUARED  # the kind of D
    mass: float = 1.0  # the share that is transported


class Prior(NamedTuple):
    """Whether a table replaces the prior of `LogKernel`, and that table, as `tabulate` lays it out."""

    is_tabulated: bool
    table: Pointer


class Band(NamedTuple):
    n: int
    m: int
    strips: int
    blocks: int
    first: Pointer  # a strip holds the blocks first[strip] to end[strip] - 1
    end: Pointer
    origin: Pointer  # tile (strip, block) starts at origin[strip] + block * TILE
    top: Pointer  # a block holds the strips top[block] to bottom[block] - 1
    bottom: Pointer
    cells: int


class Margin(NamedTuple):
    """What is kept for each row, or for each column. The plan is `scaling[i] kernel[i, j] scaling[j]`."""

    weights: Pointer
    scaling: Pointer
    absorbed: Pointer  # the log-scaling that has been moved into the log-kernel
    highest: Pointer  # the largest scaling since `absorbed` last changed
    peak: Pointer  # a bound on the whole log-scaling before that
    shift: Pointer  # a log-scaling on its way into the log-kernel


class Problem(NamedTuple):
    band: Band
    cost: Pointer
    log: Pointer
    kernel: Pointer
    rows: Margin
    columns: Margin
    prior: Prior
    spare: Pointer
    stop: Pointer  # another thread sets it to end the work


def tabulate(prior: np.ndarray, scaling: float) -> tuple[np.ndarray, float]:
    """Lay out a prior by whole columns, followed by each tile's peak. Also give its `width_for`."""
    n, m = prior.shape
    prior = prior - prior.max()
    columns = np.full((-(-m // LANES) * LANES, -(-n // LANES) * LANES), -np.inf)
    columns[:m, :n] = prior.T
    peaks = columns.reshape(-1, LANES, columns.shape[1]).max(axis=1).reshape(-1, LANES).max(axis=1)
    # Every row and every column keeps its best cell.
    least = min(prior.max(axis=0).min(), prior.max(axis=1).min()) + math.log(LOST_MASS / (n * m)) - scaling
    i, j = np.nonzero(prior >= least)
    return np.append(columns, peaks), max(np.abs((i + 1) / n - (j + 1) / m).max(), 1 / min(n, m))


@inlined
def vectors_for(length: int) -> int:
    return (length + LANES - 1) // LANES


@inlined
def _curvature(shape: LogKernel, n: int, m: int) -> float:
    return shape.stiffness / (1 / (n * n) + 1 / (m * m))


@routine
def width_for(shape: LogKernel, n: int, m: int, scaling: float) -> float:
    """The |t| beyond which the prior outweighs a log-scaling of this size."""
    drop, curvature = scaling - math.log(LOST_MASS / (n * m)), _curvature(shape, n, m)
    if drop >= shape.attraction / 2 + curvature:
        return 1.0
    linear = shape.attraction + curvature - drop
    square = 2 * drop / (linear + math.hypot(linear, 2 * math.sqrt(curvature * drop)))
    return max(math.sqrt(square), 1 / min(n, m))


@routine
def lay_out(n: int, m: int, width: float, indices: Pointer) -> Band:
    """The tiles that cover |t| ≤ width."""
    strips, blocks = vectors_for(n), vectors_for(m)
    first, end, origin = indices, ahead(indices, strips), ahead(indices, 2 * strips)
    top, bottom = ahead(indices, 3 * strips), ahead(indices, 3 * strips + blocks)
    cells = covered = 0
    for strip in range(strips):
        low = ((strip * LANES + 1) / n - width) * m - 1
        high = (min(strip * LANES + LANES, n) / n + width) * m - 1
        first[strip] = int(max(low, 0.0)) // LANES
        end[strip] = int(min(high + 1e-6, m - 1.0)) // LANES + 1
        origin[strip] = cells - first[strip] * TILE
        cells += (end[strip] - first[strip]) * TILE
        for block in range(covered, end[strip]):
            top[block] = strip
        covered = end[strip]
    covered = blocks
    for strip in range(strips - 1, -1, -1):
        for block in range(first[strip], covered):
            bottom[block] = strip + 1
        covered = first[strip]
    return Band(n, m, strips, blocks, first, end, origin, top, bottom, cells)


@routine
def fill(problem: Problem, shape: LogKernel, x: Frames, y: Frames) -> None:
    """Write the costs and the log-kernel, with nothing absorbed. Padding gets log K = -inf."""
    band = problem.band
    n, m = band.n, band.m
    curvature, unit = _curvature(shape, n, m), 1 / (n * m)
    for strip in range(band.strips):
        if problem.stop[0]:
            return
        rows = lane_numbers(strip * LANES + 1)
        padding = if_less(n, rows, -np.inf, 0.0)
        origin = band.origin[strip]
        for block in range(band.first[strip], band.end[strip]):
            tile = ahead(problem.cost, origin + block * TILE)
            cost_tile(shape.cost, panel_at(x, strip), panel_at(y, block), x.features, tile)
            for column in range(block * LANES, block * LANES + LANES):
                cell = origin + column * LANES
                # From whole numbers, so that cells equally far from the diagonal tie exactly.
                t = fma(rows, m, -(column + 1) * n) * unit
                square = t * t
                cost = load(problem.cost, cell)
                if shape.tilt:
                    cost = cost * fma(absolute(t), shape.tilt, 1.0)
                    store(problem.cost, cell, cost)
                if problem.prior.is_tabulated:
                    prior = load(problem.prior.table, (column * band.strips + strip) * LANES)
                else:
                    prior = fma(square, -shape.attraction / (square + 1.0) - curvature, padding)
                store(problem.log, cell, fma(cost, -shape.sharpness, prior) if column < m else splat(-np.inf))
    start_margins(problem)


@routine
def start_margins(problem: Problem) -> None:
    band = problem.band
    for strip in range(band.strips):
        store(problem.rows.absorbed, strip * LANES, splat(0.0))
        store(problem.rows.peak, strip * LANES, splat(-np.inf))
    for block in range(band.blocks):
        store(problem.columns.absorbed, block * LANES, splat(0.0))
        store(problem.columns.peak, block * LANES, splat(0.0))


@inlined
def _highest(margin: Margin, vector: int, length: int) -> float:
    return lane_max(if_less(lane_numbers(vector * LANES), length, load(margin.peak, vector * LANES), -np.inf))


@routine
def width_needed(problem: Problem, shape: LogKernel) -> float:
    """The largest |t| at which a tile outside the band might have held mass; 0 if there is none.

    Costs are never negative, so the prior and the scalings' peaks bound every such cell.
    """
    band = problem.band
    n, m = band.n, band.m
    if band.cells == band.strips * band.blocks * TILE:
        return 0.0
    curvature, negligible = _curvature(shape, n, m), math.log(LOST_MASS / (n * m))
    highest_column = -np.inf
    for block in range(band.blocks):
        highest_column = max(highest_column, _highest(problem.columns, block, m))
    needed = 0.0
    for strip in range(band.strips):
        row_peak = _highest(problem.rows, strip, n)
        for direction in (-1, 1):
            block = band.first[strip] - 1 if direction < 0 else band.end[strip]
            while 0 <= block < band.blocks:
                if direction < 0:
                    t = (strip * LANES + 1) / n - (block * LANES + LANES) / m
                else:
                    t = (block * LANES + 1) / m - min(strip * LANES + LANES, n) / n
                if problem.prior.is_tabulated:
                    bound = row_peak + problem.prior.table[(band.blocks * TILE + block) * band.strips + strip]
                else:
                    bound = row_peak - t * t * (shape.attraction / (1 + t * t) + curvature)
                    if bound + highest_column <= negligible:
                        break
                if bound + _highest(problem.columns, block, m) > negligible:
                    needed = max(needed, t)
                block += direction
    return needed
