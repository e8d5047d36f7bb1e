"""The recurrences of the warping distances.

A recurrence is a named tuple of its parameters. The driver in `warping` is compiled once for each type.

``step(cell)``
    Returns the cell's total, a *note* that its neighbours can read, and the move that reached it.
``gap(extra)``, optional
    The cost of skipping a frame before the first match. Without it, a path starts at the first cell.
``detour()``, optional
    The least cost of a move that is not diagonal, which lets a search drop cells sooner.
``prepare(table, n, lengths)``, optional
    Fills a table, with room for a vector a frame, for a query of n frames, and references of these lengths.
``result(total, note)``, optional
    The value of a path, if that is not its total.
``keeps_notes()``, optional
    Must return true if `step` or `result` reads a note.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba.extending import overload

from owbench.kernels.compile import inlined
from owbench.kernels.elementary import exp, log_from_1_to_3
from owbench.kernels.simd import (
    Pointer,
    Vector,
    absolute,
    address,
    fma,
    if_less,
    lanes_for,
    load,
    maximum,
    minimum,
    splat_for,
)

# DOWN advances only the query, and ACROSS only the reference.
# MISMATCH is a diagonal move between frames that do not match.
DIAGONAL, DOWN, ACROSS, MISMATCH = 0, 1, 2, 3

Recurrence = Any


class Cell(NamedTuple):
    """What a recurrence knows at frame i of the query x and frame j of the references y."""

    diagonal: Vector  # the total at (i - 1, j - 1)
    above: Vector  # at (i - 1, j)
    left: Vector  # at (i, j - 1)
    diagonal_note: Vector
    above_note: Vector
    left_note: Vector
    cost: Vector
    x_extra: Vector
    y_extra: Vector
    x: Pointer  # the frame's values: numbers for x, and vectors for y
    y: Pointer
    lag: int  # |i - j|
    table: Pointer


@inlined
def _cheapest(diagonal: Vector, above: Vector, left: Vector) -> tuple[Vector, Vector]:
    """Return the smallest total and its move. Ties go to the diagonal, and then to the cell above."""
    move = if_less(left, minimum(above, diagonal), ACROSS, if_less(above, diagonal, DOWN, DIAGONAL))
    # The cell above is the last to be ready, so it takes part in only one operation.
    return minimum(minimum(left, diagonal), above), move


@inlined
def _along_best_path(cell: Cell, amount: Vector) -> tuple:
    """Take DTW's step, and keep the sum of `amount` along the best path as the note."""
    best, move = _cheapest(cell.diagonal, cell.above, cell.left)
    note = if_less(cell.above, cell.diagonal, cell.above_note, cell.diagonal_note)
    note = if_less(cell.left, minimum(cell.above, cell.diagonal), cell.left_note, note)
    return best + cell.cost, note + amount, move


class Warp(NamedTuple):
    """DTW."""

    def step(self, cell: Cell) -> tuple:
        best, move = _cheapest(cell.diagonal, cell.above, cell.left)
        return best + cell.cost, cell.cost, move


class MeanWarp(NamedTuple):
    """DTW, divided by the number of cells on its path."""

    def keeps_notes(self) -> bool:
        return True

    def step(self, cell: Cell) -> tuple:
        return _along_best_path(cell, 1.0)

    def result(self, total: float, note: float) -> float:
        return total / note


class ShapeWarp(NamedTuple):
    """shapeDTW: the path follows the costs of whole spans, and the value adds those of their centres."""

    reach: int
    features: int

    def keeps_notes(self) -> bool:
        return True

    def step(self, cell: Cell) -> tuple:
        centre = splat_for(cell.y, 0.0)
        for at in range(self.reach * self.features, (self.reach + 1) * self.features):
            difference = load(cell.y, at * lanes_for(cell.y)) - cell.x[at]
            centre = fma(difference, difference, centre)
        return _along_best_path(cell, centre)

    def result(self, total: float, note: float) -> float:
        return note


class SoftWarp(NamedTuple):
    """Soft-DTW."""

    gamma: float

    def step(self, cell: Cell) -> tuple:
        low, high = minimum(cell.left, cell.diagonal), maximum(cell.left, cell.diagonal)
        least, middle = minimum(low, cell.above), maximum(low, cell.above)
        rate = 1 / self.gamma
        total = 1.0 + exp((least - middle) * rate, -40.0) + exp((least - high) * rate, -40.0)
        return fma(log_from_1_to_3(total), -self.gamma, least) + cell.cost, cell.cost, cell.cost


class WeightedWarp(NamedTuple):
    """WDTW. For L the longer length, a cell's weight is `weights[2 lag - L + origin]`."""

    weights: np.ndarray
    origin: int

    def prepare(self, table: Pointer, n: int, lengths: Pointer) -> None:
        lanes, weights = lanes_for(table), address(self.weights)
        for lane in range(lanes):
            longer = max(n, lengths[lane])
            for lag in range(longer):
                table[lag * lanes + lane] = weights[2 * lag - longer + self.origin]

    def step(self, cell: Cell) -> tuple:
        best, move = _cheapest(cell.diagonal, cell.above, cell.left)
        return best + cell.cost * load(cell.table, cell.lag * lanes_for(cell.table)), cell.cost, move


class AmercedWarp(NamedTuple):
    """ADTW."""

    penalty: float

    def detour(self) -> float:
        return self.penalty

    def step(self, cell: Cell) -> tuple:
        warped = cell.cost + self.penalty
        total, move = _cheapest(cell.diagonal + cell.cost, cell.above + warped, cell.left + warped)
        return total, cell.cost, move


class RealPenalty(NamedTuple):
    """ERP. A frame's extra is its distance from the gap value."""

    def gap(self, extra: Vector) -> Vector:
        return extra

    def step(self, cell: Cell) -> tuple:
        match = cell.diagonal + cell.cost
        total, move = _cheapest(match, cell.above + cell.x_extra, cell.left + cell.y_extra)
        return total, cell.cost, move


class Edits(NamedTuple):
    """EDR and LCSS. Two frames match if their cost is below the larger of their extras."""

    substitution: float

    def detour(self) -> float:
        return 1.0

    def gap(self, extra: Vector) -> float:
        return 1.0

    def step(self, cell: Cell) -> tuple:
        penalty = if_less(cell.cost, maximum(cell.x_extra, cell.y_extra), 0.0, self.substitution)
        total, move = _cheapest(cell.diagonal + penalty, cell.above + 1.0, cell.left + 1.0)
        return total, cell.cost, if_less(move, DOWN, if_less(0.0, penalty, MISMATCH, DIAGONAL), move)


class TimeWarpEdit(NamedTuple):
    """TWE. A frame's extra is the cost of deleting it, and a cell's note is its cost."""

    stiffness: float
    penalty: float  # the part of an extra that all frames share

    def detour(self) -> float:
        return self.penalty

    def keeps_notes(self) -> bool:
        return True

    def prepare(self, table: Pointer, n: int, lengths: Pointer) -> None:
        for lane in range(lanes_for(table)):
            n = max(n, lengths[lane])
        for lag in range(n):
            table[lag] = 2 * self.stiffness * lag

    def step(self, cell: Cell) -> tuple:
        match = cell.diagonal + (cell.cost + cell.diagonal_note + cell.table[cell.lag])
        total, move = _cheapest(match, cell.above + cell.x_extra, cell.left + cell.y_extra)
        return total, cell.cost, move


@inlined
def _overshoot(change: Vector, difference: Vector) -> Vector:
    """Measure how far a value lies outside the interval between two others, from its differences to them."""
    return absolute(minimum(maximum(difference, minimum(change, 0.0)), maximum(change, 0.0)))


class MoveSplitMerge(NamedTuple):
    """MSM on one feature. A frame's extra is its change from the frame before."""

    c: float

    def detour(self) -> float:
        return self.c

    def step(self, cell: Cell) -> tuple:
        difference = cell.x[0] - load(cell.y, 0)
        down = _overshoot(cell.x_extra, difference) + self.c
        across = _overshoot(0.0 - cell.y_extra, difference) + self.c
        total, move = _cheapest(cell.diagonal + absolute(difference), cell.above + down, cell.left + across)
        return total, difference, move


@inlined
def _outside_ball(to_first: Vector, to_second: Vector, diameter: Vector) -> Vector:
    """Return 0 for a point in the ball that two others span, or else its cost to the nearer of them."""
    return if_less(diameter, to_first + to_second, minimum(to_first, to_second), 0.0)


class DependentMoveSplitMerge(NamedTuple):
    """MSM on whole frames. A frame's extra is its cost to the frame before, and a cell's note is its cost."""

    c: float

    def detour(self) -> float:
        return self.c

    def keeps_notes(self) -> bool:
        return True

    def step(self, cell: Cell) -> tuple:
        down = _outside_ball(cell.x_extra, cell.cost, cell.above_note) + self.c
        across = _outside_ball(cell.y_extra, cell.cost, cell.left_note) + self.c
        total, move = _cheapest(cell.diagonal + cell.cost, cell.above + down, cell.left + across)
        return total, cell.cost, move


def _dispatched(default: Callable[..., Any]) -> Any:
    """Make compiled calls go to the recurrence's method of this name, or to `default` if it has none."""

    @overload(default, strict=False, jit_options={"forceinline": True, "error_model": "numpy"})
    def _(*arguments: Any) -> Any:
        return getattr(arguments[0].instance_class, default.__name__, default)

    return default


@_dispatched
def step(recurrence: Recurrence, cell: Cell) -> tuple:
    raise NotImplementedError


@_dispatched
def gap(recurrence: Recurrence, extra: Vector) -> Vector:
    return np.inf


@_dispatched
def detour(recurrence: Recurrence) -> float:
    return 0.0


@_dispatched
def prepare(recurrence: Recurrence, table: Pointer, n: int, lengths: Pointer) -> None:
    pass


@_dispatched
def result(recurrence: Recurrence, total: float, note: float) -> float:
    return total


@_dispatched
def keeps_notes(recurrence: Recurrence) -> bool:
    return False
