"""The page's figures. Each is narrow enough for a phone."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from owbench.datasets import Recording
from owbench.io.clocks import as_numbers
from owbench.plots.style import (
    INK,
    PAGE_WIDTH,
    PALETTE,
    colours,
    fix_margins,
    new_figure,
    shorten,
    styled,
    text_width,
)
from owbench.words import natural_key

WIDTH = 3.0
ROW_HEIGHT = 0.19
MAX_POINTS = 1200
MAX_NAME_LENGTH = 18
MAX_LEGEND_LABELS = 20


@styled
def plot_ranges(names: Sequence[Any], quantiles: np.ndarray, unit: str) -> Figure:
    """Draw a row for each name from its five quantiles: a line, a bar for the middle half, and a dot."""
    figure, (ax,) = new_figure(WIDTH + 0.8, 0.65 + ROW_HEIGHT * len(names))
    rows, (lowest, lower, median, upper, highest) = np.arange(len(names)), quantiles
    ax.hlines(rows, lowest, highest, color=PALETTE[0], linewidth=0.8)
    ax.hlines(rows, lower, upper, color=PALETTE[0], linewidth=5, alpha=0.55)
    ax.plot(median, rows, "o", color=INK, markersize=2.5)
    ax.set_yticks(rows, [shorten(name, MAX_NAME_LENGTH) for name in names])
    ax.set(xlabel=unit, ylim=(len(names) - 0.4, -0.6))
    ax.xaxis.set_major_locator(MaxNLocator(4, integer=unit == "Frames"))
    ax.grid(axis="x")
    return figure


@styled
def plot_examples(title: str, examples: list[np.ndarray], names: list[str], limits: np.ndarray) -> Figure:
    """Draw a few sequences over time, with a lane for each channel. `limits` are the lanes' ends."""
    figure, (ax,) = new_figure(WIDTH, 0.7 + max(0.9, 0.27 * len(names)))
    for x, colour in zip(examples, PALETTE, strict=False):
        _draw_lanes(ax, np.arange(len(x)), x, limits, colour)
    ax.set_title(
        shorten(title if any(map(str.isalpha, title)) else f"Class {title}", 28),
        loc="left",
        fontweight="bold",
    )
    ax.xaxis.set_major_locator(MaxNLocator(4, integer=True))
    fix_margins(figure, _name_lanes(ax, names, "Frame") + 0.15, 0.42, 0.18, 0.28)
    return figure


@styled
def plot_recording(recording: Recording, channels: np.ndarray, names: list[str]) -> Figure:
    """Draw a whole recording, with a colour behind each marked label."""
    figure, (ax,) = new_figure(PAGE_WIDTH, 1.1 + max(0.9, 0.27 * len(names)))
    x, times, unit = (
        recording.frames[:, channels],
        recording.times,
        "Time" if recording.has_clock else "Frame",
    )
    if times.dtype.kind in "mM":
        times, unit = as_numbers(times - times[0]), f"Seconds since {recording.time_at(0)}"
    limits = np.array([x.min(axis=0), x.max(axis=0)])
    stretches = recording.stretches()
    for stretch in stretches if len(stretches) < MAX_POINTS else [slice(None)]:
        _draw_lanes(ax, times[stretch], x[stretch], limits, INK)
    _name_lanes(ax, names, unit)
    if recording.labels is not None and recording.marked is not None:
        labels = recording.labels
        edges = sorted({0, *(np.flatnonzero(labels[1:] != labels[:-1]) + 1), *recording.gaps, len(x)})
        classes = sorted(np.unique(labels[recording.marked]).tolist(), key=natural_key)
        patches = []
        for label, colour in zip(classes, colours(len(classes)), strict=True):
            spans = [(times[a], times[b - 1] - times[a]) for a, b in pairwise(edges) if labels[a] == label]
            ax.broken_barh(spans, (-0.5, len(names)), color=colour, alpha=0.3, linewidth=0)
            patches.append(Patch(color=colour, alpha=0.3, linewidth=0))
        if 0 < len(classes) <= MAX_LEGEND_LABELS:
            texts = [shorten(label, 12) for label in classes]
            figure.legend(patches, texts, loc="outside upper left", ncols=7, columnspacing=1)
    return figure


def _draw_lanes(ax: Axes, times: np.ndarray, x: np.ndarray, limits: np.ndarray, colour: str) -> None:
    low, high = limits
    lanes = np.arange(x.shape[1]) - 0.92 * (x - (low + high) / 2) / np.where(high > low, high - low, 1)
    is_dense = len(x) > MAX_POINTS / 4
    if len(x) > MAX_POINTS:  # Keeping each interval's extremes shows the spikes that skipping would lose.
        starts = np.linspace(0, len(x), MAX_POINTS // 2, endpoint=False).astype(int)
        extremes = np.stack([np.minimum.reduceat(lanes, starts), np.maximum.reduceat(lanes, starts)], axis=1)
        times, lanes = np.repeat(times[starts], 2), extremes.reshape(-1, x.shape[1])
    marker = "." if len(x) == 1 else ""
    ax.plot(times, lanes, color=colour, linewidth=0.45 if is_dense else 0.9, alpha=0.85, marker=marker)


def _name_lanes(ax: Axes, names: list[str], unit: str) -> float:
    """Label the axes, and return the width of the widest name in inches."""
    texts = [shorten(name, MAX_NAME_LENGTH) for name in names]
    ax.set_yticks(range(len(names)), texts)
    ax.set(xlabel=unit, ylim=(len(names) - 0.5, -0.5))
    ax.margins(x=0.01)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    return text_width(texts)
