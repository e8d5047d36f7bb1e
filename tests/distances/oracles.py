"""The formulas in a few plain lines, dense and in long double."""

import numpy as np


def squared_distances(x, y):
    x, y = (np.asarray(z, np.longdouble).reshape(len(z), -1) for z in (x, y))
    return ((x[:, None] - y[None]) ** 2).sum(axis=2)


def offsets(n, m):
    return (np.arange(1, n + 1)[:, None] * m - np.arange(1, m + 1) * n) / np.longdouble(n * m)


def opw_log_kernel(costs, lambda1=50, lambda2=0.1, sigma=1, cost_scale=1):
    n, m = costs.shape
    t, spread = offsets(n, m), 1 / np.longdouble(n * n) + 1 / np.longdouble(m * m)
    return (lambda1 / (t**2 + 1) - costs / cost_scale) / lambda2 - t**2 / (2 * sigma**2 * spread)


def scale(log, weights, axis):
    log = log - log.max(axis=axis, keepdims=True)
    return log - np.log(np.exp(log).sum(axis=axis, keepdims=True)) + np.expand_dims(np.log(weights), axis)


def swept_plan(log, n_sweeps=20, a=None, b=None):
    n, m = log.shape
    a, b = np.full(n, 1 / n) if a is None else a, np.full(m, 1 / m) if b is None else b
    for _ in range(n_sweeps):
        log = scale(scale(log, a, axis=1), b, axis=0)
    return np.exp(log)


def opw(x, y, n_sweeps=20, **parameters):
    costs = squared_distances(x, y)
    return float((swept_plan(opw_log_kernel(costs, **parameters), n_sweeps) * costs).sum())


def dtw(x, y, allowed=None):
    """The least total, and the cells on its path."""
    costs = squared_distances(x, y).astype(float)
    best = {(-1, -1): (0.0, 0)}
    for i, j in np.ndindex(costs.shape):
        if allowed is None or allowed[i, j]:
            before = [best.get(cell, (np.inf, 0)) for cell in ((i - 1, j - 1), (i - 1, j), (i, j - 1))]
            total, cells = min(before, key=lambda entry: entry[0])
            best[i, j] = total + costs[i, j], cells + 1
    return best[len(x) - 1, len(y) - 1]
