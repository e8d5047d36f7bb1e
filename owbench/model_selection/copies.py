"""Recognise copies and overlapping windows from their values alone, in any units."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.spatial import KDTree

# Errors are root mean squares, as a share of a sequence's own variation. A fine error is rounding if
# other sequences are ISOLATION times further away. A coarse one is rounding if it ends on a grid.
FINE_ERROR, COARSE_ERROR, ISOLATION = 1e-3, 0.3, 20
# A crowd of more near sequences than this, which all differ, is a tight class.
MAX_VERSIONS = 4
N_PROJECTIONS, MIN_ERRORS = 6, 5
# Fewer frames or distinct values than these can be equal by chance.
MIN_SHARED_FRAMES, MIN_SHARED_VALUES = 3, 8
SKETCH_TOLERANCE = 1e-3

Pair = tuple[int, int]


def copy_pairs(X: Sequence[np.ndarray]) -> Iterator[Pair]:
    """Yield enough pairs of indices to link every sequence with its exact and rounded copies."""
    by_shape: dict[tuple[int, ...], list[int]] = defaultdict(list)
    first: dict[int, int] = {}
    for index, x in enumerate(X):
        # Adding zero turns -0.0 into 0.0, which it equals.
        original = first.setdefault(hash((x + 0.0).tobytes()), index)
        if original != index and np.array_equal(X[original], x):
            yield original, index
        else:
            by_shape[x.shape].append(index)
    sample = np.concatenate([X[index][:: 1 + len(X[index]) // 100] for index in range(len(X))[:1000]])
    scale = np.where(np.ptp(sample, axis=0) > 0, sample.std(axis=0), np.maximum(np.abs(sample[0]), 1e-150))
    for members in by_shape.values():
        if len(members) > 1:
            for one, other in _rounded_pairs([X[index] for index in members], scale):
                yield members[one], members[other]


def _rounded_pairs(X: list[np.ndarray], scale: np.ndarray) -> Iterator[Pair]:
    """Search distinct sequences of one shape: first in a few random projections, and then in full."""
    directions = np.random.default_rng(0).normal(size=(N_PROJECTIONS, *X[0].shape)) / scale
    directions = directions.reshape(N_PROJECTIONS, -1)
    points = np.array([directions @ x.ravel() for x in X])
    gaps, neighbours = KDTree(points).query(points, MAX_VERSIONS + 1)
    for one, place in np.argwhere(3 * gaps[:, :-1] < gaps[:, -1:]).tolist():
        other, stranger = neighbours[one, [place, -1]].tolist()
        if other == one:
            continue
        x, y = X[one], X[other]
        error, variation = (np.linalg.norm(part / scale) for part in (x - y, x - x.mean(axis=0)))
        is_alone = stranger == len(X) or np.linalg.norm((x - X[stranger]) / scale) > ISOLATION * error
        if (is_alone and error <= FINE_ERROR * variation) or (
            error <= COARSE_ERROR * variation and _is_rounded(x, y)
        ):
            yield one, other


def _is_rounded(x: np.ndarray, y: np.ndarray) -> bool:
    """Tell whether each channel of `y` holds the points of an even grid that are nearest to `x`."""
    errors: set[float] = set()
    for exact, rounded in zip(x.T, y.T, strict=True):
        levels, error = np.unique(rounded), np.abs(exact - rounded).max()
        if error == 0 or len(levels) == 1:
            continue
        # The grid's step divides the smallest gap, and is at least twice the error.
        gap = np.diff(levels).min()
        most = int(min(gap / (2 * error) * (1 + 1e-6), 1e6))
        steps = gap / np.arange(max(1, most // 8), most + 1)[:2000]
        places = (levels[:50] - levels[0]) / steps[:, None]
        if not (np.abs(places - places.round()).max(axis=1) < 1e-4).any():
            return False
        if len(levels) > 3:
            errors.update(((exact - rounded) / error).round(4).tolist())
    # Quantised sequences that differ by a step here and there can lie on a coarser grid by chance.
    return len(errors) >= MIN_ERRORS


def overlap_pairs(X: Sequence[np.ndarray]) -> Iterator[Pair]:
    """Yield pairs of sequences of which the second starts inside the first, as windows of a recording do."""
    weights = 2 * np.random.default_rng(0).integers(2**62, size=X[0].shape[1], dtype=np.uint64) + 1

    def keys(x: np.ndarray) -> np.ndarray:
        """A hash of the three frames from each position on."""
        frames = np.ascontiguousarray(x, np.float64).view(np.uint64) @ weights
        frames ^= frames >> 29
        return frames[:-2] * 1_000_003 + frames[1:-1] * 998_244_353 + frames[2:]

    long = [index for index, x in enumerate(X) if len(x) >= MIN_SHARED_FRAMES]
    starts, owners = np.unique([keys(X[index][:3])[0] for index in long], return_index=True)
    for index in long:
        x = X[index]
        own = keys(x)
        places = np.minimum(np.searchsorted(starts, own), len(starts) - 1)
        # The nearest later window is enough to chain a recording. A few more allow for chance matches.
        for offset in (np.flatnonzero(starts[places[1:]] == own[1:]) + 1)[:4]:
            other = long[owners[places[offset]]]
            common = x[offset : offset + len(X[other])]
            is_equal = other != index and np.array_equal(common, X[other][: len(common)])
            if is_equal and np.ptp(common, axis=0).any() and len(np.unique(common)) >= MIN_SHARED_VALUES:
                yield index, other
                break


def sketch(x: np.ndarray) -> np.ndarray:
    """Summarise frames in 11 numbers that rounding hardly moves. Saved models hold them: never change it."""
    centred = x - x.mean(axis=0)
    spreads = np.where(np.ptp(x, axis=0) > 0, np.sqrt(np.mean(centred**2, axis=0)), 0.0)
    shape = (centred / (spreads + 1e-3 * spreads.max())).ravel() if spreads.any() else np.zeros(x.size)
    # Squares modulo a prime act as random phases, and need no generator whose stream could change.
    squares = np.arange(1, x.size + 1) ** 2 % 1_000_003
    projections = [shape @ np.cos(k * squares) / np.sqrt(x.size / 2) for k in range(1, 9)]
    return np.array([len(x), spreads.max(), x.mean(axis=0) @ np.cos(np.arange(x.shape[1])), *projections])


def matching_sketches(known: np.ndarray, new: np.ndarray) -> np.ndarray:
    """Mark the rows of `known` that are sketches of the same frames as `new`, up to rounding."""
    gaps = np.abs(np.reshape(known, (-1, len(new))) - new)
    return (
        (gaps[:, 0] == 0)
        & (gaps[:, 1:3].max(axis=1) <= SKETCH_TOLERANCE * new[1])
        & (np.mean(gaps[:, 3:] ** 2, axis=1) <= SKETCH_TOLERANCE**2)
    )
