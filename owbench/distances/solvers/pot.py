"""The POT backend: dense Sinkhorn sweeps, on batches of pairs with the same lengths."""

from typing import Any

import numpy as np
from scipy.special import logsumexp

from owbench.distances.solvers.base import Solver, row_errors

# Between scalings within e**±200, what underflows in the kernel carries no mass.
SAFE_LOG_SCALING = 200.0
# Cells swept between two looks at the stop flag.
ROUND_CELLS = 2**26
ROUND_SWEEPS = 100
MAX_ROUNDS = 2000
# For the optimum, log K is scaled down to this range and raised fourfold a stage.
EASY_RANGE = 50.0


class PotSolver(Solver):
    """Solves dense problems with POT."""

    def rescaled(self, logs: np.ndarray, a: np.ndarray, b: np.ndarray, stop: np.ndarray) -> np.ndarray:
        """Give the plan of each log-kernel in `(pairs, n, m)`, for these marginals."""
        return np.exp(self._log_plans(logs, a, b, stop))

    def _log_plans(self, logs: np.ndarray, a: np.ndarray, b: np.ndarray, stop: np.ndarray) -> np.ndarray:
        if self.n_sweeps is not None:
            return _sweep(logs, a, b, self.n_sweeps, stop)
        allowed: dict[str, Any] = {"axis": (1, 2), "where": np.isfinite(logs)}
        depths = np.max(logs, initial=-np.inf, **allowed) - np.min(logs, initial=np.inf, **allowed)
        stages = np.ceil(np.log(np.maximum(depths / EASY_RANGE, 1)) / np.log(4))
        logs *= 0.25 ** stages[:, None, None]
        for stage in range(int(stages.max()), 0, -1):
            logs[stages >= stage] = 4 * _sweep(logs[stages >= stage], a, b, ROUND_SWEEPS, stop)
        unsettled = np.arange(len(logs))
        for _ in range(MAX_ROUNDS):
            logs[unsettled] = _sweep(logs[unsettled], a, b, ROUND_SWEEPS, stop)
            unsettled = unsettled[row_errors(np.exp(logs[unsettled]), a) > self.tol / 2]
            if stop[0] or not len(unsettled):
                break
        return logs


def _pot() -> Any:
    import ot.batch  # takes seconds, so only on use

    return ot.batch


def _sweep(logs: np.ndarray, a: np.ndarray, b: np.ndarray, count: int, stop: np.ndarray) -> np.ndarray:
    """The log-plans after `count` sweeps. POT's batch solvers, unlike `ot.sinkhorn`, scale the rows first."""
    while count and not stop[0]:
        sweeps = min(count, max(1, ROUND_CELLS // logs[0].size))
        logs = logs - logs.max(axis=2, keepdims=True)
        scalings = _pot().bregman_projection_batch(np.exp(logs), a, b, max_iter=sweeps, tol=0)["potentials"]
        f, g = map(np.log, scalings)
        safe = np.abs(np.hstack([f, g])).max(axis=1) < SAFE_LOG_SCALING
        logs[safe] += f[safe, :, None] + g[safe, None, :]
        if not safe.all():
            logs[~safe] = _sweep_in_logs(logs[~safe], a, b, sweeps, stop)
        count -= sweeps
    return logs


def _sweep_in_logs(
    logs: np.ndarray, a: np.ndarray, b: np.ndarray, count: int, stop: np.ndarray
) -> np.ndarray:
    for _ in range(count):
        if stop[0]:
            break
        logs = logs - logs.max(axis=2, keepdims=True)
        logs = _pot().bregman_log_projection_batch(logs, a, b, max_iter=1, tol=0)["log_T"]
        # A huge potential rounds a column's weight away; scaling again restores it.
        logs += np.log(b) - logsumexp(logs, axis=1, keepdims=True)
    return logs
