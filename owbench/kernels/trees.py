"""Randomised decision trees that score a block of neighbouring columns at once.

A tree is three arrays over its nodes. An inner node sends a row to `children[node]` if the row's value in
`columns[node]` is at most `cuts[node]`, and otherwise to the node after that. A leaf has the column -1, and
`children` holds its class.
"""

import numpy as np

from owbench.kernels.compile import inlined, kernel

BLOCK = 64
_ZERO, _ONE = np.float32(0), np.float32(1)
_TINY = np.float32(1e-9)


@inlined
def _draw(state: np.ndarray, count: int) -> np.int64:
    """A random integer below `count`, from a linear congruential generator."""
    state[0] = state[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return np.int64(state[0] >> np.uint64(33)) % count


@kernel
def grow_tree(
    X: np.ndarray,
    codes: np.ndarray,
    rows: np.ndarray,
    n_blocks: int,
    seed: int,
    columns: np.ndarray,
    cuts: np.ndarray,
    children: np.ndarray,
) -> int:
    """Grow a tree on `rows`, which are sorted by class, until its leaves are pure. Returns its size.

    Each node tries one cut in every column of `n_blocks` random blocks, and keeps the purest.
    """
    width = min(BLOCK, X.shape[1])
    state, spare = np.full(1, seed, np.uint64), np.empty_like(rows)
    trial, count, size = np.empty(width, np.float32), np.empty(width, np.float32), np.empty(width, np.float32)
    left, right = np.empty(width, np.float32), np.empty(width, np.float32)
    spans = np.empty((2 * len(rows), 2), np.int64)
    spans[0, 0], spans[0, 1] = 0, len(rows)
    node, n_nodes = 0, 1
    while node < n_nodes:
        start, stop = spans[node, 0], spans[node, 1]
        total = np.float32(stop - start)
        best, column, cut = _ZERO, -1, _ZERO
        for attempt in range(4 * n_blocks if codes[rows[start]] != codes[rows[stop - 1]] else 0):
            if attempt >= n_blocks and column >= 0:
                break
            first = _draw(state, X.shape[1] - width + 1)
            # Cuts lie between two rows of different classes, so that outliers do not attract them.
            one, other = rows[start + _draw(state, stop - start)], rows[start + _draw(state, stop - start)]
            while codes[one] == codes[other]:
                other = rows[start + _draw(state, stop - start)]
            share = np.float32((_draw(state, 1000) + 0.5) / 1000)
            low, high = X[one, first : first + width], X[other, first : first + width]
            for f in range(width):
                trial[f] = low[f] + share * (high[f] - low[f])
                count[f] = size[f] = left[f] = right[f] = 0
            members = _ZERO
            for i in range(start, stop):
                row, base = rows[i], np.uint64(first)
                for f in range(width):
                    count[f] += _ONE if X[row, base + np.uint64(f)] <= trial[f] else _ZERO
                members += _ONE
                if i + 1 == stop or codes[rows[i + 1]] != codes[row]:
                    for f in range(width):
                        size[f] += count[f]
                        left[f] += count[f] * count[f]
                        right[f] += (members - count[f]) * (members - count[f])
                        count[f] = 0
                    members = _ZERO
            for f in range(width):  # The higher this is, the lower the Gini impurity.
                purity = left[f] / (size[f] + _TINY) + right[f] / (total - size[f] + _TINY)
                left[f] = purity if size[f] * (total - size[f]) > _ZERO else _ZERO
            for f in range(width):
                if left[f] > best:
                    best, column, cut = left[f], first + f, trial[f]
        columns[node], cuts[node] = column, cut
        if column < 0:
            children[node] = codes[rows[start + _draw(state, stop - start)]]
        else:
            middle, n_right = start, 0
            for i in range(start, stop):
                if X[rows[i], column] <= cut:
                    rows[middle] = rows[i]
                    middle += 1
                else:
                    spare[n_right] = rows[i]
                    n_right += 1
            for i in range(n_right):
                rows[middle + i] = spare[i]
            children[node] = n_nodes
            spans[n_nodes, 0], spans[n_nodes, 1] = start, middle
            spans[n_nodes + 1, 0], spans[n_nodes + 1, 1] = middle, stop
            n_nodes += 2
        node += 1
    return n_nodes


@kernel
def add_votes(
    X: np.ndarray,
    rows: np.ndarray,
    roots: np.ndarray,
    columns: np.ndarray,
    cuts: np.ndarray,
    children: np.ndarray,
    votes: np.ndarray,
) -> None:
    """Add one vote for each of `rows` from each tree. The trees lie end to end, and start at `roots`."""
    for root in roots:
        for row in rows:
            node = root
            while columns[node] >= 0:
                node = root + children[node] + (X[row, columns[node]] > cuts[node])
            votes[row, children[node]] += 1
