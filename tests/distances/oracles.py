"""The formulas in a few plain lines, dense and in long double."""

import numpy as np
from scipy.spatial.distance import cdist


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


def in_window(n, m, window):
    if window is None or min(n, m) == 1:
        return np.ones((n, m), bool)
    gaps = np.abs(np.linspace(0, 1, n)[:, None] - np.linspace(0, 1, m))
    return gaps <= max(int(window * max(n, m) + 1e-9) / (max(n, m) - 1), 0.5 / (min(n, m) - 1)) + 1e-12


def cheapest(x, y, window, steps, x_gaps=None, y_gaps=None):
    """`steps(i, j)` gives the costs of entering a cell diagonally, from above and from the left."""
    totals = np.full((len(x) + 1, len(y) + 1), np.inf)
    totals[0, 0] = 0
    if x_gaps is not None:
        totals[1:, 0], totals[0, 1:] = np.cumsum(x_gaps), np.cumsum(y_gaps)
    for i, j in np.argwhere(in_window(len(x), len(y), window)).tolist():
        diagonal, down, across = steps(i, j)
        totals[i + 1, j + 1] = min(
            totals[i, j] + diagonal, totals[i, j + 1] + down, totals[i + 1, j] + across
        )
    return totals[-1, -1]


def adtw(x, y, window=None, warp_penalty=1.0, frame_cost="sqeuclidean"):
    D = cdist(x, y, frame_cost)
    return cheapest(x, y, window, lambda i, j: (D[i, j], D[i, j] + warp_penalty, D[i, j] + warp_penalty))


def plain_dtw(x, y, window=None, frame_cost="sqeuclidean"):
    return adtw(x, y, window, 0, frame_cost)


def wdtw(x, y, window=None, g=0.05, frame_cost="sqeuclidean"):
    lags = np.abs(np.arange(len(x))[:, None] - np.arange(len(y)))
    D = cdist(x, y, frame_cost) / (1 + np.exp(-g * (lags - max(len(x), len(y)) / 2)))
    return cheapest(x, y, window, lambda i, j: [D[i, j]] * 3)


def ddtw(x, y, window=None):
    def slopes(z):
        inner = [(z[i] - z[i - 1] + (z[i + 1] - z[i - 1]) / 2) / 2 for i in range(1, len(z) - 1)]
        return np.array(inner or [z[-1] - z[0]])

    return plain_dtw(slopes(x), slopes(y), window)


def shape_dtw(x, y, window=None, reach=15):
    def shapes(z):
        padded = np.pad(z, [(reach, reach), (0, 0)], "edge")
        return np.array([padded[i : i + 2 * reach + 1].ravel() for i in range(len(z))])

    shape_costs, costs = cdist(shapes(x), shapes(y), "sqeuclidean"), cdist(x, y, "sqeuclidean")
    best = {(-1, -1): (0.0, 0.0)}
    for i, j in np.argwhere(in_window(len(x), len(y), window)).tolist():
        total, value = min(best.get(cell, (np.inf, 0)) for cell in ((i - 1, j - 1), (i - 1, j), (i, j - 1)))
        best[i, j] = total + shape_costs[i, j], value + costs[i, j]
    return best[len(x) - 1, len(y) - 1][1]


def erp(x, y, window=None, g=0.0):
    D, a, b = cdist(x, y), np.linalg.norm(x - g, axis=1), np.linalg.norm(y - g, axis=1)
    return cheapest(x, y, window, lambda i, j: (D[i, j], a[i], b[j]), a, b)


def edr(x, y, window=None, epsilon=None):
    D = cdist(x, y)
    differ = ((max(x.std(), y.std()) / 4 if epsilon is None else epsilon) <= D) & (D > 0)
    edits = cheapest(x, y, window, lambda i, j: (differ[i, j], 1, 1), np.ones(len(x)), np.ones(len(y)))
    return edits / max(len(x), len(y))


def lcss(x, y, window=None, epsilon=1.0):
    gains = -1.0 * (cdist(x, y) <= epsilon)
    matches = -cheapest(x, y, window, lambda i, j: (gains[i, j], 0, 0), np.zeros(len(x)), np.zeros(len(y)))
    return 1 - matches / min(len(x), len(y))


def twe(x, y, window=None, nu=0.001, lmbda=1.0):
    u, v = (np.vstack([0 * z[:1], z]) for z in (x, y))
    D, (a, b) = cdist(u, v), (np.linalg.norm(np.diff(z, axis=0), axis=1) + nu + lmbda for z in (u, v))
    return cheapest(x, y, window, lambda i, j: (D[i + 1, j + 1] + D[i, j] + 2 * nu * abs(i - j), a[i], b[j]))


def msm(x, y, window=None, independent=True, c=1.0):
    if independent and x.shape[1] > 1:
        return sum(msm(a[:, None], b[:, None], window, True, c) for a, b in zip(x.T, y.T, strict=True))

    def move(a, b):
        return abs(a[0] - b[0]) if independent else (a - b) @ (a - b)

    def split(new, a, b):
        return c if (new - a) @ (new - b) <= 0 else c + min(move(new, a), move(new, b))

    return cheapest(
        x,
        y,
        window,
        lambda i, j: (move(x[i], y[j]), split(x[i], x[i - 1], y[j]), split(y[j], y[j - 1], x[i])),
    )


def euclidean(x, y):
    times = np.linspace(0, 1, max(len(x), len(y)))
    x, y = ([np.interp(times, np.linspace(0, 1, len(z)), column) for column in z.T] for z in (x, y))
    return np.linalg.norm(np.subtract(x, y))
