"""Recognise copies and overlapping windows from their values alone, in any units."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.spatial import KDTree

# Errors are root mean squares, as a share of the variation. A coarse error is rounding if it ends on a grid.
FINE_ERROR, COARSE_ERROR = 1e-3, 0.3
# A fine error is rounding if other sequences are this many times further away. Rounding is rarely smooth,
# and neighbours in a family of curves are, so a smooth error needs more.
ISOLATION, SMOOTH_ISOLATION = 20, 2000
# A crowd of more near sequences than this is a tight class, unless they are visibly rounded.
MAX_ALIKE, MAX_VERSIONS = 4, 8
N_PROJECTIONS = 6
# Fewer rounded values than these can be on a grid by chance: on that of decimal numbers, and on any.
MIN_DECIMAL_VALUES, MIN_GRID_VALUES = 3, 5
# Fewer frames or distinct values than these can be equal by chance.
MIN_SHARED_FRAMES, MIN_SHARED_VALUES = 3, 8
# The sketches of copies differ by the first at most, or by up to the second if one is coarsely rounded.
SKETCH_TOLERANCE, MAX_SKETCH_TOLERANCE = 1e-3, 0.05

Pair = tuple[int, int]
Following = dict[int, Pair]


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
        if len(members) > 1 and X[members[0]].size >= MIN_DECIMAL_VALUES:
            for one, other in _rounded_pairs([X[index] for index in members], scale):
                yield members[one], members[other]


def _rounded_pairs(X: list[np.ndarray], scale: np.ndarray) -> Iterator[Pair]:
    """Link distinct sequences of one shape, given each channel's spread."""
    # Decimals are the same for all channels, however small their values, so these are not scaled.
    for one, other, _ in _near_pairs(X, np.full_like(scale, scale.max())):
        x, y = X[one], X[other]
        if np.sqrt(np.mean((x - y) ** 2)) <= COARSE_ERROR * scale.max() and _has_fewer_digits(y, x):
            yield one, other
    for one, other, stranger in _near_pairs(X, scale):
        x, y = X[one], X[other]
        errors = (x - y) / scale
        error, variation = np.linalg.norm(errors), np.linalg.norm((x - x.mean(axis=0)) / scale)
        is_rough = 2 * np.linalg.norm(np.diff(errors, axis=0)) > error
        isolation = ISOLATION if is_rough else SMOOTH_ISOLATION
        is_alone = stranger == len(X) or np.linalg.norm((x - X[stranger]) / scale) > isolation * error
        if (is_alone and error <= FINE_ERROR * variation) or (
            is_rough and error <= COARSE_ERROR * variation and _is_on_grid(x, y)
        ):
            yield one, other


def _near_pairs(X: list[np.ndarray], scale: np.ndarray) -> Iterator[tuple[int, int, int]]:
    """Yield pairs that are unusually near in a few random projections, each with a further neighbour."""
    directions = np.random.default_rng(0).normal(size=(N_PROJECTIONS, *X[0].shape)) / scale
    directions = directions.reshape(N_PROJECTIONS, -1)
    points = np.array([directions @ x.ravel() for x in X])
    gaps, neighbours = KDTree(points).query(points, MAX_VERSIONS + 1, eps=1)
    near = [
        (one, int(neighbours[one, place])) for one, place in np.argwhere(3 * gaps < gaps[:, -1:]).tolist()
    ]
    for one, other in {*near, *(pair[::-1] for pair in near)}:
        if other != one:
            yield one, other, neighbours[one, MAX_ALIKE]


def _has_fewer_digits(y: np.ndarray, x: np.ndarray) -> bool:
    """Tell whether `y` is `x` in float32, or with fewer decimals or significant digits in each channel."""
    with np.errstate(all="ignore"):
        if np.array_equal(y, x.astype(np.float32)):
            return True
        if len(set(y[(x != y) & (y != 0)].tolist())) < MIN_DECIMAL_VALUES:
            return False
        for places in (np.ones_like(y), _leading_places(y)):
            # The last digit that was kept is worth twice the error, less what float32 has added to it.
            units = places * 10 ** np.ceil(np.log10(1.9 * (np.abs(x - y) / places).max(axis=0)))
            if ((units == 0) | _is_multiple(y, units)).all():
                return True
    return False


def _leading_places(x: np.ndarray) -> np.ndarray:
    """Give the power of ten of each value's first digit. Zero has 1."""
    return 10 ** np.floor(np.log10(np.where(x == 0, 1, np.abs(x)) * (1 + 1e-7)))


def _is_multiple(x: np.ndarray, units: np.ndarray) -> np.ndarray:
    """Tell which values are whole multiples of their units, even after being stored as float32."""
    counts = np.abs(x / units)
    return np.abs(counts - counts.round()) <= np.minimum(2e-7 * counts, 0.01)


def _is_on_grid(x: np.ndarray, y: np.ndarray) -> bool:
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
    return len(errors) >= MIN_GRID_VALUES


def next_windows(X: Sequence[np.ndarray]) -> Following:
    """Map each sequence to the first other one that starts inside it, and to the frame where it starts."""
    weights = 2 * np.random.default_rng(0).integers(2**62, size=X[0].shape[1], dtype=np.uint64) + 1

    def keys(x: np.ndarray) -> np.ndarray:
        """A hash of the three frames from each position on."""
        frames = np.ascontiguousarray(x, np.float64).view(np.uint64) @ weights
        frames ^= frames >> 29
        return frames[:-2] * 1_000_003 + frames[1:-1] * 998_244_353 + frames[2:]

    long = [index for index, x in enumerate(X) if len(x) >= MIN_SHARED_FRAMES]
    starts, owners = np.unique([keys(X[index][:3])[0] for index in long], return_index=True)
    following = {}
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
                following[index] = other, int(offset)
                break
    return following


def sketch(x: np.ndarray) -> np.ndarray:
    """Summarise frames in 11 numbers that rounding hardly moves. Saved models hold them: never change it."""
    centred = x - x.mean(axis=0)
    spreads = np.where(np.ptp(x, axis=0) > 0, np.sqrt(np.mean(centred**2, axis=0)), 0.0)
    shape = (centred / (spreads + 1e-3 * spreads.max())).ravel() if spreads.any() else np.zeros(x.size)
    # Squares modulo a prime act as random phases, and need no generator whose stream could change.
    squares = np.arange(1, x.size + 1) ** 2 % 1_000_003
    projections = [shape @ np.cos(k * squares) / np.sqrt(x.size / 2) for k in range(1, 9)]
    return np.array([len(x), spreads.max(), x.mean(axis=0) @ np.cos(np.arange(x.shape[1])), *projections])


def matching_sketches(known: np.ndarray, new: np.ndarray, frames: np.ndarray) -> np.ndarray:
    """Mark the rows of `known` that match the sketch `new`, up to the rounding that its `frames` show."""
    tolerance = np.clip(2 * _rounding_error(frames) if new[1] else 0, SKETCH_TOLERANCE, MAX_SKETCH_TOLERANCE)
    gaps = np.abs(np.reshape(known, (-1, len(new))) - new)
    return (
        (gaps[:, 0] == 0)
        & (gaps[:, 1:3].max(axis=1) <= tolerance * new[1])
        & (np.mean(gaps[:, 3:] ** 2, axis=1) <= tolerance**2)
    )


def _rounding_error(x: np.ndarray) -> float:
    """Estimate from their digits how far values were rounded, as a share of their channels' spreads."""
    spreads, sample = x.std(axis=0), x[:: 1 + len(x) // 20]
    places, units = _leading_places(sample), np.zeros_like(sample)
    for first in (np.full_like(sample, places[sample != 0].max(initial=0) or 1), places):
        last = (first / 10**digits for digits in range(7))
        units = np.maximum(units, next((each for each in last if _is_multiple(sample, each).all()), 0))
    shares = np.where((spreads > 0) & (sample != 0), units, 0) / (spreads + 1e-3 * spreads.max())
    return float(np.sqrt(np.mean(shares**2) / 12))
