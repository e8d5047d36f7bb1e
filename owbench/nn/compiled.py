"""The losses on the CPU. Each function takes padded float64 arrays, and gives values and their gradients."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from owbench.distances.limits import check_workspace
from owbench.distances.solvers.base import row_errors
from owbench.distances.solvers.compiled import FIRST_WORKSPACE, TOO_WIDE, rescaled
from owbench.distances.tasks import QUICK_CELLS, run_stoppable
from owbench.kernels.band import LogKernel
from owbench.kernels.costs import aligned_empty, to_panels
from owbench.kernels.losses import Batch, add_soft_dtw, dense_transport, dense_workspace, transport_losses
from owbench.kernels.simd import LANES
from owbench.kernels.soft_alignment import align_in_place, soft_workspace
from owbench.kernels.transport import index_size

# Each pair's value, and its gradient in each of the arrays that were given.
Outcome = tuple[np.ndarray, list[np.ndarray]]

# The gradient at the optimum is only as exact as the marginals.
OPTIMUM_TOL = 1e-10
_SHORTEN = "Resample the sequences to fewer frames."


@dataclass(frozen=True, eq=False)
class Pairs:
    """The two lengths of each pair in a batch, and the number of threads that may work on it."""

    n: np.ndarray
    m: np.ndarray
    threads: int = 1

    def run(self, work: Callable[[range, np.ndarray], None]) -> None:
        """Call `work(pairs, stop)` for one run of pairs on each thread."""
        cells, count = int(self.n @ self.m), len(self.n)
        size = -(-count // min(self.threads, 1 + cells // QUICK_CELLS))
        runs = [range(first, min(first + size, count)) for first in range(0, count, size)]
        run_stoppable(work, runs, cells, self.threads)

    def indices(self) -> np.ndarray:
        """Allocate the integers that lay out any pair's band."""
        return np.empty(index_size(int(max(self.n.max(), self.m.max()))), np.int64)


def transport_of_frames(
    x: np.ndarray, y: np.ndarray, pairs: Pairs, shape: LogKernel, n_sweeps: int, differentiate: bool
) -> Outcome:
    """Transport on a band, without a matrix of all costs."""
    left, right = _batch(x, pairs.n, differentiate), _batch(y, pairs.m, differentiate)
    values = np.empty(len(x))

    def work(run: range, stop: np.ndarray) -> None:
        first, room = run.start, FIRST_WORKSPACE
        while first < run.stop:
            check_workspace(room, pairs.n[first], pairs.m[first], TOO_WIDE)
            memory = aligned_empty(room + room // 4), pairs.indices()
            first, room = transport_losses(
                left, right, first, run.stop, shape, n_sweeps, *memory, stop, values
            )

    pairs.run(work)
    return values, [side.gradients[..., : x.shape[2]] for side in (left, right)]


def transport_of_matrices(
    logs: np.ndarray,
    costs: np.ndarray,
    marginals: tuple[np.ndarray, np.ndarray],
    pairs: Pairs,
    n_sweeps: int | None,
    tol: float,
) -> Outcome:
    """`<T, costs>` for the rescaling T of `exp(logs)`."""
    values, gradients = np.empty(len(logs)), [np.zeros(logs.shape), np.zeros(logs.shape)]
    room = dense_workspace(logs.shape[1], logs.shape[2], n_sweeps or 0)
    check_workspace(room, logs.shape[1], logs.shape[2], _SHORTEN)

    def work(run: range, stop: np.ndarray) -> None:
        memory = aligned_empty(room), pairs.indices()
        for pair in run:
            n, m = pairs.n[pair], pairs.m[pair]
            log, cost = logs[pair, :n, :m].copy(), costs[pair, :n, :m].copy()
            a, b = marginals[0][pair, :n], marginals[1][pair, :m]
            if n_sweeps is None:
                values[pair], log, cost = _optimum(log, cost, a, b, tol, stop)
            else:
                values[pair] = dense_transport(log, cost, a, b, n_sweeps, *memory, stop)
            gradients[0][pair, :n, :m], gradients[1][pair, :n, :m] = log, cost

    pairs.run(work)
    return values, gradients


def soft_dtw_of_frames(
    x: np.ndarray, y: np.ndarray, pairs: Pairs, cost: int, gamma: float, differentiate: bool
) -> Outcome:
    """The divergence, with one pair's costs in memory at a time."""
    left, right = _batch(x, pairs.n, differentiate), _batch(y, pairs.m, differentiate)
    values, longest = np.zeros(len(x)), int(max(pairs.n.max(), pairs.m.max()))
    room = (longest + LANES) ** 2 + soft_workspace(longest, longest)
    check_workspace(room, longest, longest, _SHORTEN)

    def work(run: range, stop: np.ndarray) -> None:
        memory = aligned_empty(room), pairs.indices()
        for one, other, weight in ((left, right, 1.0), (left, left, -0.5), (right, right, -0.5)):
            add_soft_dtw(one, other, run.start, run.stop, cost, gamma, weight, *memory, stop, values)

    pairs.run(work)
    return values, [side.gradients[..., : x.shape[2]] for side in (left, right)]


def soft_dtw_of_matrices(costs: np.ndarray, pairs: Pairs, gamma: float) -> Outcome:
    """Soft-DTW itself."""
    values, alignments = np.empty(len(costs)), np.array(costs, order="C")

    def work(run: range, stop: np.ndarray) -> None:
        workspace = np.empty(soft_workspace(costs.shape[1], costs.shape[2]))
        for pair in run:
            if not stop[0]:
                values[pair] = align_in_place(
                    alignments[pair], pairs.n[pair], pairs.m[pair], gamma, workspace
                )

    pairs.run(work)
    return values, [alignments]


def _batch(padded: np.ndarray, lengths: np.ndarray, differentiate: bool) -> Batch:
    count, longest, features = padded.shape
    real = padded[np.arange(longest) < lengths[:, None]]
    if not np.isfinite(real).all():
        raise ValueError("The sequences hold NaN or infinity. If that is padding, give their lengths.")
    frames = aligned_empty(count * longest * -(-features // LANES) * LANES).reshape(count, longest, -1)
    frames[..., :features], frames[..., features:] = padded, 0
    return Batch(to_panels(real, lengths), frames, np.zeros(frames.shape if differentiate else (0, 0, 0)))


def _optimum(
    log: np.ndarray, costs: np.ndarray, a: np.ndarray, b: np.ndarray, tol: float, stop: np.ndarray
) -> tuple[float, np.ndarray, np.ndarray]:
    """Give the value and its derivatives in the log-kernel and the costs, from the fixed point.

    The scalings move so that the marginals stay. That removes from the costs their best fit by a row term
    plus a column term, under the weights of the plan.
    """
    plan = rescaled(log, a, b, None, min(tol, OPTIMUM_TOL), stop)
    if not row_errors(plan[None], a)[0] <= tol:
        return np.nan, plan, plan
    shares = plan / plan.sum(axis=0)
    centred = costs - np.sum(shares * costs, axis=0)
    links = shares @ plan.T
    np.fill_diagonal(links, 0)
    rows = np.linalg.lstsq(np.diag(links.sum(axis=1)) - links, np.sum(plan * centred, axis=1))[0]
    return np.sum(plan * costs), plan * (centred - rows[:, None] + rows @ shares), plan
