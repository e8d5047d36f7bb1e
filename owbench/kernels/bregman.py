"""Iterated Bregman projections: plans from one set of supports to many sequences, with shared row sums.

A plan is kept as logs, with one column for each frame. The iterations multiply by its exponential, and
absorb their scalings into the logs before underflow could matter.
"""

import math

import numpy as np

from owbench.kernels.compile import kernel, routine
from owbench.kernels.elementary import exp
from owbench.kernels.simd import (
    LANES,
    Pointer,
    address,
    ahead,
    fma,
    lane_max,
    lane_sum,
    load,
    maximum,
    splat,
    store,
)

LARGEST_LOG_SCALING = 100.0
LOG_FLOOR = -460.0
SMALLEST_SUM = 1e-100


@routine
def _absorb(logs: Pointer, plan: Pointer, shift: Pointer, supports: int, width: int) -> None:
    """Move the rows' log-scalings into the logs, and make each column's largest entry 1."""
    for at in range(0, width, LANES):
        largest = splat(-1e308)
        for row in range(supports):
            largest = maximum(load(logs, row * width + at) + shift[row], largest)
        for row in range(supports):
            log = load(logs, row * width + at) + shift[row] - largest
            store(logs, row * width + at, log)
            store(plan, row * width + at, exp(log, LOG_FLOOR))
    for row in range(supports):
        shift[row] = 0.0


@routine
def _scale_columns(plan: Pointer, shift: Pointer, v: Pointer, supports: int, width: int, length: int) -> None:
    for at in range(0, width, LANES):
        store(v, at, splat(1e-300))
    for row in range(supports):
        u = math.exp(shift[row])
        for at in range(0, width, LANES):
            store(v, at, fma(load(plan, row * width + at), u, load(v, at)))
    for at in range(0, width, LANES):
        store(v, at, (1 / length) / load(v, at))


@routine
def _log_row_sum(logs: Pointer, plan: Pointer, v: Pointer, width: int, normalise: bool) -> float:
    """log Σ_j exp(logs_j) v_j. With `normalise`, `plan` gets those terms as shares of their sum."""
    total, largest = splat(0.0), 0.0
    for at in range(0, width, LANES):
        total = fma(load(plan, at), load(v, at), total)
    if normalise or lane_sum(total) < SMALLEST_SUM:
        total, peak = splat(0.0), splat(-1e308)
        for at in range(0, width, LANES):
            peak = maximum(load(logs, at), peak)
        largest = lane_max(peak)
        for at in range(0, width, LANES):
            term = exp(load(logs, at) - largest, LOG_FLOOR) * load(v, at)
            total = total + term
            if normalise:
                store(plan, at, term)
    if normalise:
        for at in range(0, width, LANES):
            store(plan, at, load(plan, at) / lane_sum(total))
    return largest + math.log(lane_sum(total))


def scratch_for(supports: int, lengths: np.ndarray) -> tuple[np.ndarray, ...]:
    cells = supports * int(np.sum(-(-lengths // LANES) * LANES))
    rows = (len(lengths), supports)
    return np.empty(cells), np.empty(cells), np.empty(lengths.max() + LANES), np.empty(rows), np.empty(rows)


@kernel
def project(
    kernels: np.ndarray,
    lengths: np.ndarray,
    votes: np.ndarray,
    most_iterations: int,
    tol: float,
    scratch: tuple,
    weights: np.ndarray,
) -> None:
    """Turn the `(supports, all frames)` log-kernels, in place, into plans: a row sums to 1 a sequence.

    `weights` gets the shared row sums, by which those rows are to be multiplied. `votes` are the
    sequences' weights, which sum to 1.
    """
    supports, count = len(kernels), len(lengths)
    all_logs, all_plans, v = address(scratch[0]), address(scratch[1]), address(scratch[2])
    shifts, log_sums = scratch[3], scratch[4]
    settled = False
    for iteration in range(most_iterations + 1):
        # The last pass repeats the last column step, and writes its plans out.
        finishing = settled or iteration == most_iterations
        cell = frame = 0
        for k in range(count):
            length, width = lengths[k], (lengths[k] + LANES - 1) // LANES * LANES
            logs, plan, shift = (
                ahead(all_logs, cell),
                ahead(all_plans, cell),
                ahead(address(shifts), k * supports),
            )
            drifted = iteration == 0
            for row in range(supports):
                if iteration == 0:
                    shift[row] = 0.0
                    for j in range(width):
                        logs[row * width + j] = kernels[row, frame + j] if j < length else -np.inf
                elif not finishing:
                    shift[row] += weights[row] - log_sums[k, row]
                    drifted |= abs(shift[row]) > LARGEST_LOG_SCALING
            if drifted:
                _absorb(logs, plan, shift, supports, width)
            _scale_columns(plan, shift, v, supports, width, length)
            for row in range(supports):
                at = row * width
                log_sums[k, row] = shift[row] + _log_row_sum(
                    ahead(logs, at), ahead(plan, at), v, width, finishing
                )
                if finishing:
                    for j in range(length):
                        kernels[row, frame + j] = plan[at + j]
            cell, frame = cell + supports * width, frame + length

        error = _geometric_mean(address(log_sums), address(votes), count, supports, address(weights))
        if finishing:
            break
        settled = error < tol
    for row in range(supports):
        weights[row] = math.exp(weights[row])


@routine
def _geometric_mean(
    log_sums: Pointer, votes: Pointer, count: int, supports: int, log_weights: Pointer
) -> float:
    """Write the logs of the normalised geometric mean. Returns the plans' mean L1 distance from it."""
    largest = -np.inf
    for row in range(supports):
        log_weights[row] = 0.0
        for k in range(count):
            log_weights[row] += log_sums[k * supports + row] * votes[k]
        largest = max(largest, log_weights[row])
    total = error = 0.0
    for row in range(supports):
        total += math.exp(log_weights[row] - largest)
    for row in range(supports):
        log_weights[row] = log_weights[row] - largest - math.log(total)
        weight = math.exp(log_weights[row])
        for k in range(count):
            error += abs(math.exp(log_sums[k * supports + row]) - weight) * votes[k]
    return error
