"""Banks of dilated filters, whose responses are pooled over time or counted as words.

A bank reads a few signals, each a weighted sum of channels. Its filters share those signals and one
dilation, so the vector lanes run across the filters and are full at any sequence length. A row of `layout`
describes a bank: its number of signals, its dilation, the width of the moving average that smooths its
signals, and the stride between the frames at which it responds.
"""

import numpy as np

from owbench.kernels.compile import inlined, kernel, routine
from owbench.kernels.simd import (
    LANES,
    Pointer,
    Vector,
    absolute,
    add_to_exponent,
    address,
    ahead,
    fma,
    if_less,
    lane_numbers,
    lane_sum,
    load,
    maximum,
    minimum,
    splat,
    square_root,
    store,
)

N_TAPS = 9
N_STATISTICS = 6
# Added to a window's squared norm, so that a nearly flat window correlates with nothing.
FLAT_ENERGY = 1e-3
# Responses are computed at this many frames at once.
UNROLL = 4


@routine
def _running_sums(x: np.ndarray, margin: int, sums: np.ndarray) -> None:
    """Write each channel's cumulative sums, after adding `margin` copies of the first and last frames."""
    for channel in range(x.shape[1]):
        total = 0.0
        for t in range(len(x) + 2 * margin):
            sums[channel, t] = total
            total += x[min(max(t - margin, 0), len(x) - 1), channel]


@inlined
def _add_channel(sums: Pointer, gain: float, width: int, size: int, signal: Pointer) -> None:
    """Add `gain` times a channel's moving average to the signal."""
    for t in range(0, size, LANES):
        store(signal, t, fma(load(sums, t + width) - load(sums, t), gain / width, load(signal, t)))


@inlined
def _add_energy(signal: Pointer, dilation: int, is_centred: bool, length: int, energy: Pointer) -> None:
    """Add the squared norm of the window at each frame."""
    for t in range(0, length, LANES):
        total, squares = splat(0.0), load(energy, t)
        for tap in range(N_TAPS):
            value = load(signal, t + tap * dilation)
            total, squares = total + value, fma(value, value, squares)
        store(energy, t, fma(total * total, -1 / N_TAPS if is_centred else 0.0, squares))


@routine
def _read_signals(
    sums: np.ndarray,
    margin: int,
    length: int,
    is_correlation: bool,
    bank: int,
    layout: np.ndarray,
    channels: np.ndarray,
    gains: np.ndarray,
    work: np.ndarray,
) -> None:
    """Write a bank's signals to `work[3:]`, and its windows' squared norms to `work[2]`.

    For correlations, `work[1]` gets the inverse norms of the centred windows instead.
    """
    n_signals, dilation, width = layout[bank, 0], layout[bank, 1], layout[bank, 2]
    size, start = length + (N_TAPS - 1) * dilation, margin - N_TAPS // 2 * dilation - width // 2
    pitch = work.shape[1]
    energy = ahead(address(work), 2 * pitch)
    for t in range(0, length, LANES):
        store(energy, t, splat(0.0))
    for s in range(n_signals):
        signal = ahead(address(work), (3 + s) * pitch)
        for t in range(0, size, LANES):
            store(signal, t, splat(0.0))
        for k in range(channels.shape[2]):
            if gains[bank, s, k] != 0:
                source = ahead(address(sums), channels[bank, s, k] * pitch + start)
                _add_channel(source, gains[bank, s, k], width, size, signal)
        _add_energy(signal, dilation, is_correlation, length, energy)
    if is_correlation:
        for t in range(0, length, LANES):
            store(address(work), pitch + t, 1.0 / square_root(absolute(load(energy, t)) + FLAT_ENERGY))
            store(energy, t, splat(0.0))


@inlined
def _respond(
    signals: Pointer, pitch: int, n_signals: int, dilation: int, stride: int, weights: Pointer
) -> tuple[Vector, Vector, Vector, Vector]:
    """The products of one vector of filters with the windows at four frames."""
    a = b = c = d = splat(0.0)
    for signal in range(n_signals):
        for tap in range(N_TAPS):
            weight = load(weights, (signal * N_TAPS + tap) * LANES)
            at = ahead(signals, signal * pitch + tap * dilation)
            a, b = fma(weight, at[0], a), fma(weight, at[stride], b)
            c, d = fma(weight, at[2 * stride], c), fma(weight, at[3 * stride], d)
    return a, b, c, d


@inlined
def _accumulate(value: Vector, wave: float, sums: tuple[Vector, ...]) -> tuple[Vector, ...]:
    share, early, outer, excess, peak, changes, before = sums
    on = maximum(minimum(value, 1.0), -1.0)
    return (
        share + on,
        fma(on, wave, early),
        fma(on, wave * wave, outer),
        excess + maximum(value, 0.0),
        maximum(peak, value),
        changes + absolute(on - before),
        on,
    )


@inlined
def _pool(
    work: Pointer,
    pitch: int,
    length: int,
    bank: tuple[int, int, int],
    weights: Pointer,
    slope: Vector,
    threshold: Vector,
    statistics: Pointer,
) -> None:
    """Write the statistics of one vector of filters."""
    n_signals, dilation, stride = bank
    waves, factors, terms, signals = work, ahead(work, pitch), ahead(work, 2 * pitch), ahead(work, 3 * pitch)
    zero, first = splat(0.0), (length - 1) % stride // 2
    sums = (zero, zero, zero, zero, splat(-np.inf), zero, zero)
    for start in range(first, length, UNROLL * stride):
        a, b, c, d = _respond(ahead(signals, start), pitch, n_signals, dilation, stride, weights)
        for t in range(start, min(start + UNROLL * stride, length), stride):
            sums = _accumulate(fma(a, factors[t], fma(slope, terms[t], threshold)), waves[t], sums)
            a, b, c = b, c, d
    scale = 1 / len(range(first, length, stride))
    store(statistics, 0, sums[0] * scale)
    store(statistics, LANES, sums[1] * scale)
    store(statistics, 2 * LANES, (sums[2] + sums[2] - sums[0]) * scale)  # cos 2x = 2 cos² x - 1
    store(statistics, 3 * LANES, sums[3] * scale)
    store(statistics, 4 * LANES, sums[4])
    store(statistics, 5 * LANES, sums[5] * scale)


def workspace(longest: int, n_channels: int, layout: np.ndarray) -> tuple[int, np.ndarray, np.ndarray]:
    """The margin and the two scratch arrays of `pool_responses`, with room for whole vectors at the ends."""
    margin = (N_TAPS // 2 + 1) * int(layout[:, 1].max()) + LANES
    pitch = longest + 2 * margin + UNROLL * int(layout[:, 3].max())
    return margin, np.zeros((n_channels, pitch)), np.zeros((3 + int(layout[:, 0].max()), pitch))


@kernel
def pool_responses(
    frames: np.ndarray,
    offsets: np.ndarray,
    is_correlation: bool,
    layout: np.ndarray,
    channels: np.ndarray,
    gains: np.ndarray,
    weights: np.ndarray,
    slopes: np.ndarray,
    thresholds: np.ndarray,
    margin: int,
    sums: np.ndarray,
    work: np.ndarray,
    statistics: np.ndarray,
    pooled: np.ndarray,
) -> None:
    """Fill `pooled[sequence, statistic, bank, filter]`.

    A filter w responds to a window x by w·x / |x - its mean| if `is_correlation`, and otherwise by
    w·x - |x|²/2, which differs from -|x - w|²/2 by a constant.

    With v = slope · response - threshold, `on` = v clipped to ±1, and t the relative time, the statistics are
    the means of `on`, `on · cos(πt)`, `on · cos(2πt)` and `max(v, 0)`, the maximum of v, and the mean change
    of `on`. `weights[bank, vector, signal, tap, lane]` are already multiplied by the slopes.
    """
    pitch, n_filters = work.shape[1], slopes.shape[1]
    filter_size = weights.shape[2] * N_TAPS
    for i in range(len(offsets) - 1):
        length = offsets[i + 1] - offsets[i]
        _running_sums(frames[offsets[i] : offsets[i + 1]], margin, sums)
        for t in range(length):
            work[0, t], work[1, t], work[2, t] = np.cos(np.pi * (t + 0.5) / length), 1.0, 0.0
        for bank in range(len(layout)):
            n_signals, dilation, stride = layout[bank, 0], layout[bank, 1], layout[bank, 3]
            _read_signals(sums, margin, length, is_correlation, bank, layout, channels, gains, work)
            for first in range(0, n_filters, LANES):
                at = bank * n_filters + first
                _pool(
                    address(work),
                    pitch,
                    length,
                    (n_signals, dilation, stride),
                    ahead(address(weights), at * filter_size),
                    load(address(slopes), at) * -0.5,
                    load(address(thresholds), at) * -1.0,
                    address(statistics),
                )
                for statistic in range(N_STATISTICS):
                    for lane in range(LANES):
                        pooled[i, statistic, bank, first + lane] = statistics[statistic, lane]


@kernel
def count_words(
    frames: np.ndarray,
    offsets: np.ndarray,
    is_correlation: bool,
    layout: np.ndarray,
    channels: np.ndarray,
    gains: np.ndarray,
    weights: np.ndarray,
    thresholds: np.ndarray,
    margin: int,
    sums: np.ndarray,
    work: np.ndarray,
    shares: np.ndarray,
) -> None:
    """Add to `shares[sequence, bank, word]` the share of the windows that spell each word.

    A bank's filters, `weights[bank, signal, tap, k]`, turn a window x into a word. Bit k is set if filter k
    responds by more than `thresholds[bank, k]`: by w·x, divided by |x - its mean| if `is_correlation`.
    """
    pitch, filter_size = work.shape[1], weights.shape[1] * N_TAPS
    signals, factors = ahead(address(work), 3 * pitch), ahead(address(work), pitch)
    bits = add_to_exponent(1.0, lane_numbers(2.0**52))  # 1, 2, 4, ...
    for i in range(len(offsets) - 1):
        length = offsets[i + 1] - offsets[i]
        _running_sums(frames[offsets[i] : offsets[i + 1]], margin, sums)
        for t in range(length):
            factors[t] = 1.0
        for bank in range(len(layout)):
            n_signals, dilation, stride = layout[bank, 0], layout[bank, 1], layout[bank, 3]
            _read_signals(sums, margin, length, is_correlation, bank, layout, channels, gains, work)
            first = (length - 1) % stride // 2
            share = np.float32(1 / len(range(first, length, stride)))
            filters = ahead(address(weights), bank * LANES * filter_size)
            threshold = load(address(thresholds), bank * LANES)
            for start in range(first, length, UNROLL * stride):
                a, b, c, d = _respond(ahead(signals, start), pitch, n_signals, dilation, stride, filters)
                for t in range(start, min(start + UNROLL * stride, length), stride):
                    word = lane_sum(if_less(threshold, a * factors[t], bits, 0.0))
                    shares[i, bank, np.uint8(word)] += share
                    a, b, c = b, c, d


@kernel
def sample_windows(
    frames: np.ndarray,
    offsets: np.ndarray,
    layout: np.ndarray,
    channels: np.ndarray,
    gains: np.ndarray,
    owners: np.ndarray,
    times: np.ndarray,
    windows: np.ndarray,
) -> None:
    """Add to `windows[bank, i, signal, tap]` the window at frame `times[bank, i]` of `owners[bank, i]`."""
    for bank in range(len(layout)):
        n_signals, dilation, width = layout[bank, 0], layout[bank, 1], layout[bank, 2]
        for i in range(owners.shape[1]):
            first, last = offsets[owners[bank, i]], offsets[owners[bank, i] + 1] - 1
            for s in range(n_signals):
                for k in range(channels.shape[2]):
                    channel, gain = channels[bank, s, k], gains[bank, s, k] / width
                    for tap in range(N_TAPS if gain != 0 else 0):
                        start = first + times[bank, i] + (tap - N_TAPS // 2) * dilation - width // 2
                        total = 0.0
                        for t in range(start, start + width):
                            total += frames[min(max(t, first), last), channel]
                        windows[bank, i, s, tap] += gain * total
