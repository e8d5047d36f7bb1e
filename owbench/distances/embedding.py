"""Embeddings of sequences as short vectors, and an index that finds the nearest of them."""

import numpy as np

from owbench.kernels.costs import aligned_empty
from owbench.kernels.embedding import CELL, add_slice_means, scan_cells
from owbench.kernels.groups import MAX_LANES
from owbench.sequences import Sequences

# An embedding has about this many values. Few, wide slices tolerate warping best.
EMBEDDING_SIZE, MIN_SLICES, MAX_SLICES = 64, 4, 16
# A search looks at the cells nearest to the query until they hold this many points, or this many for
# each point that is asked for.
MIN_SCANNED, SCANNED_PER_RESULT = 8192, 64
# Scaled queries are clipped to this, so that their squared distances fit in float32.
MAX_COORDINATE = 1e12


def slice_means(sequences: Sequences, n_slices: int | None = None) -> np.ndarray:
    """Average each sequence over overlapping slices of time. The shape is (sequences, slices, features)."""
    n_slices = n_slices or _slice_count(sequences)
    means, frames = np.zeros((len(sequences), n_slices, sequences.n_features)), sequences.frames.view()
    frames.flags.writeable = False  # or writable frames would compile a second time
    add_slice_means(frames, sequences.offsets.copy(), means)
    return means


def moments(sequences: Sequences) -> np.ndarray:
    """Give each feature's mean and standard deviation, which do not depend on the order of the frames."""
    return np.array([[x.mean(axis=0), x.std(axis=0)] for x in sequences])


def amplitudes(sequences: Sequences) -> np.ndarray:
    """Give each feature's mean and the amplitudes of its lowest harmonics, which no rotation changes."""
    points = np.zeros((len(sequences), _slice_count(sequences), sequences.n_features))
    for x, point in zip(sequences, points, strict=True):
        harmonics = np.fft.rfft(x, axis=0, norm="forward")[: len(point)]
        point[0], point[1 : len(harmonics)] = harmonics[0].real, np.sqrt(2) * np.abs(harmonics[1:])
    return points


def _slice_count(sequences: Sequences) -> int:
    return min(max(EMBEDDING_SIZE // sequences.n_features, MIN_SLICES), MAX_SLICES)


class Cells:
    """Points in float32, in cells of consecutive ones."""

    def __init__(self, points: np.ndarray) -> None:
        filled = np.pad(points, [(0, -len(points) % CELL), (0, 0)], constant_values=np.inf)
        self.values = aligned_empty(filled.size, np.float32).reshape(-1, points.shape[1], CELL)
        self.values[:] = filled.reshape(-1, CELL, points.shape[1]).mT

    def nearest(self, points: np.ndarray, count: int, chosen: np.ndarray) -> np.ndarray:
        """Give the positions of the nearest points in each query's `chosen` cells, nearest first."""
        squares, places = (
            np.full((len(points), count), np.inf, np.float32),
            np.zeros((len(points), count), np.int64),
        )
        scan_cells(points, self.values, chosen, np.empty(CELL, np.float32), squares, places)
        return places[np.arange(len(points))[:, None], squares.argsort()]


class EmbeddingIndex:
    """Finds near points in a time that hardly grows with their number.

    Attributes
    ----------
    order : ndarray of shape (n_points,)
        An order in which points that follow each other are similar.
    """

    def __init__(self, points: np.ndarray) -> None:
        self._centre = points.mean(axis=0)
        self._unit = np.abs(points - self._centre).max() or 1.0
        points = self._scaled(points)
        self.order = _similarity_order(points, np.arange(len(points)))
        points, starts = points[self.order], np.arange(0, len(points), CELL)
        centres = np.add.reduceat(points, starts) / np.diff(starts, append=len(points))[:, None]
        self._cells, self._centres = Cells(points), Cells(centres)

    def nearest(self, points: np.ndarray, count: int) -> np.ndarray:
        """Give the indices of `count` near points for each query, nearest first."""
        points = self._scaled(points)
        n_cells = min(max(MIN_SCANNED, SCANNED_PER_RESULT * count) // CELL, len(self._cells.values))
        everywhere = np.tile(np.arange(len(self._centres.values)), (len(points), 1))
        return self.order[
            self._cells.nearest(points, count, self._centres.nearest(points, n_cells, everywhere))
        ]

    def _scaled(self, points: np.ndarray) -> np.ndarray:
        limit = MAX_COORDINATE * self._unit
        return (np.clip(points - self._centre, -limit, limit) / self._unit).astype(np.float32)


def _similarity_order(points: np.ndarray, indices: np.ndarray) -> np.ndarray:
    """Sort the points along their direction of largest spread, and then each half in the same way."""
    centred = points[indices]
    centred -= centred.mean(axis=0)
    # einsum does not use BLAS, whose rounding can depend on the number of threads.
    positions = np.einsum("ij,ij->i", centred, centred)
    direction = centred[positions.argmax()]
    for _ in range(3):
        positions = np.einsum("ij,j->i", centred, direction / (np.abs(direction).max() or 1))
        direction = np.einsum("ij,i->j", centred, positions)
    indices = indices[np.argsort(positions, kind="stable")]
    if len(indices) <= MAX_LANES:
        return indices
    unit = CELL if len(indices) > CELL else MAX_LANES
    half = -(-len(indices) // (2 * unit)) * unit
    return np.concatenate([_similarity_order(points, part) for part in (indices[:half], indices[half:])])
