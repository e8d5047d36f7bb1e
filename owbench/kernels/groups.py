"""Groups of references, side by side in the lanes of a vector.

A warping recurrence is serial along both axes, so the lanes cannot share one pair. Each lane takes another
reference instead. A reference that is shorter than the others of its group repeats its last frame.
"""

from typing import NamedTuple

import numpy as np

from owbench.kernels.compile import inlined, kernel, routine
from owbench.kernels.costs import TILE_ROWS, Rows, fill_costs
from owbench.kernels.simd import LANES, Pointer, address, ahead, keep_apart, keep_small, lanes_for, load
from owbench.sequences import Sequences

# A group's columns are copied into the lanes this many at a time, because a search seldom needs them all.
COLUMN_BATCH = 8
MAX_LANES = 2 * LANES
# The integers at the start of a kernel's index workspace; see `Group`.
GROUP_INDICES = 2 * MAX_LANES + 3
SHORTEST, LONGEST, COPIED = 0, 1, 2


class Packed(NamedTuple):
    """Many sequences. Sequence k has `lengths[k]` positions, from row `starts[k]` of `frames` on.

    A position is compared through `span` consecutive frames. `norms` holds half of their squared norm, and
    `extras` one number that the recurrence may use.
    """

    frames: np.ndarray
    norms: np.ndarray
    extras: np.ndarray
    starts: np.ndarray
    lengths: np.ndarray
    span: int


class Series(NamedTuple):
    """Pointers to the arrays of `Packed`, or to one sequence's part of them."""

    frames: Pointer
    norms: Pointer
    extras: Pointer
    features: int
    span: int


class Group(NamedTuple):
    """References in the lanes. `columns` has a vector wherever `source` has a number."""

    source: Series
    columns: Series
    starts: Pointer
    lengths: Pointer
    counts: Pointer  # at SHORTEST, LONGEST and COPIED


def pack(sequences: Sequences, dtype: type, extras: np.ndarray | float = 0.0, span: int = 1) -> Packed:
    """Copy sequences in this precision. Each must have `span - 1` frames more than it has positions."""
    frames, offsets = sequences.frames, sequences.offsets
    # Tiles of costs read a few frames past the end.
    padded: np.ndarray = np.zeros((len(frames) + TILE_ROWS, frames.shape[1]), dtype)
    norms, padded_extras = np.zeros_like(padded[:, 0]), np.zeros_like(padded[:, 0])
    padded[: len(frames)], padded_extras[: len(frames)] = frames, extras
    _half_norms(padded, span, norms)
    return Packed(padded, norms, padded_extras, offsets[:-1].copy(), np.diff(offsets) - (span - 1), span)


@kernel
def _half_norms(frames: np.ndarray, span: int, norms: np.ndarray) -> None:
    keep_small()
    values, features = address(frames), frames.shape[1]
    for row in range(len(frames) - span + 1):
        total = 0.0
        for at in range(row * features, (row + span) * features):
            total += np.float64(values[at]) * values[at]
        norms[row] = total / 2


def group_size(longest: int, references: Packed) -> int:
    """Count the vectors that a group needs for references of up to this length."""
    return (longest + references.span) * (references.frames.shape[1] + 2)


@inlined
def series_at(packed: Packed, start: int) -> Series:
    features = packed.frames.shape[1]
    frames = ahead(address(packed.frames), start * features)
    norms, extras = ahead(address(packed.norms), start), ahead(address(packed.extras), start)
    return Series(frames, norms, extras, features, packed.span)


@routine
def start_group(
    source: Series,
    starts: Pointer,
    lengths: Pointer,
    chosen: Pointer,
    count: int,
    memory: Pointer,
    indices: Pointer,
) -> Group:
    """Assign the first `count` chosen references to the lanes. Spare lanes repeat the last one."""
    keep_small()
    lanes = lanes_for(memory)
    own_lengths, counts = ahead(indices, MAX_LANES), ahead(indices, 2 * MAX_LANES)
    shortest = longest = lengths[chosen[0]]
    for lane in range(lanes):
        reference = chosen[min(lane, count - 1)]
        indices[lane], own_lengths[lane] = starts[reference], lengths[reference]
        shortest, longest = min(shortest, lengths[reference]), max(longest, lengths[reference])
    counts[SHORTEST], counts[LONGEST], counts[COPIED] = shortest, longest, 0
    size = (longest + source.span) * lanes
    columns = Series(ahead(memory, 2 * size), memory, ahead(memory, size), source.features, source.span)
    return Group(source, columns, indices, own_lengths, counts)


@routine
def _copy_columns(group: Group, end: int) -> None:
    keep_apart()
    keep_small()
    source, columns, features = group.source, group.columns, group.source.features
    lanes = lanes_for(columns.frames)
    for lane in range(lanes):
        for column in range(group.counts[COPIED], end):
            row = group.starts[lane] + min(column, group.lengths[lane] + source.span - 2)
            columns.norms[column * lanes + lane] = source.norms[row]
            columns.extras[column * lanes + lane] = source.extras[row]
            frame, target = ahead(source.frames, row * features), column * features * lanes + lane
            for feature in range(features):
                columns.frames[target + feature * lanes] = frame[feature]
    group.counts[COPIED] = end


@inlined
def column_at(group: Group, column: int) -> Pointer:
    """Return the panel of a column, and copy it into the lanes first if it is not there yet."""
    span, columns = group.source.span, group.columns
    if column + span > group.counts[COPIED]:
        _copy_columns(group, min(column + COLUMN_BATCH, group.counts[LONGEST]) + span - 1)
    return ahead(columns.frames, column * columns.features * lanes_for(columns.frames))


@inlined
def costs_at(
    kind: int, x: Series, row: int, count: int, panel: Pointer, norms: Pointer, tile: Pointer
) -> None:
    """Fill `tile` with the costs between a column and `count` positions of the query, from `row` on."""
    keep_small()
    values = ahead(x.frames, row * x.features)
    rows = Rows(values, ahead(x.norms, row), count, x.features * x.span, x.features, 1)
    fill_costs(kind, panel, load(norms, 0), rows, tile)
