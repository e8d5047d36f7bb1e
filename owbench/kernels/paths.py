"""The moves of a group of pairs in two bits each, and the paths that they lead back along."""

from typing import NamedTuple

import numpy as np

from owbench.kernels.compile import inlined, kernel
from owbench.kernels.recurrences import ACROSS, DIAGONAL, DOWN, MISMATCH
from owbench.kernels.simd import LANES, Vector, less_bits


class Paths(NamedTuple):
    """The cells of several paths: each one's pair, its frames of both sides, and the move into it."""

    pairs: np.ndarray
    rows: np.ndarray
    columns: np.ndarray
    moves: np.ndarray


@inlined
def encoded(move: Vector) -> int:
    """Put the low bit of each lane's move in the first byte, and the high bit in the second."""
    high = less_bits(DOWN, move)
    return high << LANES | (less_bits(DIAGONAL, move) ^ high ^ less_bits(MISMATCH - 1, move))


@kernel
def trace(moves: np.ndarray, lengths: np.ndarray, cells: np.ndarray) -> int:
    """Fill the rows of `cells` with the fields of `Paths`, last cell first, and count the cells."""
    count = 0
    for pair in range(len(lengths)):
        group, lane = divmod(pair, LANES)
        i, j = moves.shape[2] - 1, lengths[pair] - 1
        while i >= 0 and j >= 0:
            bits = np.int64(moves[group, j, i]) >> lane
            move = bits & 1 | bits >> (LANES - 1) & 2
            cells[0, count], cells[1, count], cells[2, count], cells[3, count] = pair, i, j, move
            count += 1
            i, j = i - (move != ACROSS), j - (move != DOWN)
        # Frames that are skipped before the first match go with the other side's first frame.
        while i >= 0 or j >= 0:
            if max(i, 0) != cells[1, count - 1] or max(j, 0) != cells[2, count - 1]:
                cells[0, count], cells[1, count], cells[2, count] = pair, max(i, 0), max(j, 0)
                cells[3, count] = ACROSS if i < 0 else DOWN
                count += 1
            i, j = i - 1, j - 1
    return count
