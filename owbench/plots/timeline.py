"""Predicted and true labels over time."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from owbench.plots.style import INK, MUTED, PAGE_WIDTH, add_legend, colours, new_figure, shorten, styled
from owbench.words import natural_key

MAX_RECORDINGS = 8
MAX_LEGEND_LABELS = 40
# The signal is drawn as its range in each of this many slices.
N_SLICES = 1000
# The lower edge and the height of each row.
SIGNAL, NOVEL, PREDICTED, TRUE = (1.7, 1.0), (1.55, 0.1), (0.5, 1.0), (0.0, 0.35)
NOVEL_LABEL = "unlike training"


@styled
def plot_timelines(recordings: Sequence[Any], timelines: Sequence[Any]) -> Figure:
    """Draw each recording's signal, its predicted segments and its own labels.

    A predicted segment is as high as its probability, and "unknown" is hatched. Unmarked frames are blank.
    A black strip marks the frames that are unlike anything in training.

    Parameters
    ----------
    recordings : list of Recording
        Only the first eight are drawn.
    timelines : list of Timeline
        The predictions for each recording.

    Returns
    -------
    matplotlib.figure.Figure
        The figure.

    Examples
    --------
    >>> from owbench.datasets import Recording
    >>> from owbench.streaming import Timeline
    >>> recording = Recording("walk", np.zeros((2, 1)), np.arange(2))
    >>> timeline = Timeline(np.array(["slow", "fast"]), np.array([0.9, 0.6]), np.zeros(2, bool))
    >>> plot_timelines([recording], [timeline]).axes[0].get_xlabel()
    'Frame'
    """
    pairs = list(zip(recordings, timelines, strict=True))[:MAX_RECORDINGS]
    rows = [(timeline.segments(), _true_segments(recording)) for recording, timeline in pairs]
    segments = [segment for row in rows for part in row for segment in part]
    names = sorted({str(label) for *_, label, height in segments if not np.isnan(height)}, key=natural_key)
    styles: dict[Any, dict[str, Any]] = {
        name: {"facecolor": colour} for name, colour in zip(names, colours(len(names)), strict=True)
    }
    if any(np.isnan(height) for *_, height in segments):
        styles[None] = {"facecolor": "white", "edgecolor": MUTED, "hatch": "////"}

    figure, axes = new_figure(1.4 * PAGE_WIDTH, 0.5 + 1.5 * len(pairs), len(pairs))
    for ax, (recording, timeline), (predicted, true) in zip(axes, pairs, rows, strict=True):
        edges, unit = _frame_edges(recording)
        _draw_signal(ax, recording, edges)
        _draw_segments(ax, predicted, edges, PREDICTED, styles)
        _draw_segments(ax, true, edges, TRUE, styles)
        novel = np.flatnonzero(np.diff(timeline.is_novel, prepend=False, append=False)).reshape(-1, 2)
        _draw_segments(ax, [(*ends, "", 1.0) for ends in novel], edges, NOVEL, {"": {"facecolor": INK}})
        ax.ticklabel_format(axis="x", style="plain", useOffset=False)
        ax.locator_params(axis="x", nbins=6)
        ticks = {"Signal": SIGNAL, "Predicted, by\nprobability": PREDICTED} | ({"True": TRUE} if true else {})
        ax.set_yticks([bottom + height / 2 for bottom, height in ticks.values()], list(ticks))
        ax.set(xlim=(edges[0, 0], edges[-1, 1]), ylim=(-0.1 if true else 0.4, sum(SIGNAL)))
        ax.set_title(shorten(recording.name, 80), loc="left")
        ax.spines["left"].set_visible(False)
        ax.tick_params(axis="y", length=0)
    axes[-1].set_xlabel(unit)
    if len(recordings) > len(pairs):
        figure.suptitle(f"The first {len(pairs)} of {len(recordings):,} recordings")
    if len(styles) <= MAX_LEGEND_LABELS:
        handles = [Patch(linewidth=0, **style) for style in styles.values()]
        labels = ["unknown" if name is None else name for name in styles]
        if any(timeline.is_novel.any() for _, timeline in pairs):
            handles, labels = [*handles, Patch(facecolor=INK)], [*labels, NOVEL_LABEL]
        add_legend(figure, handles, labels, rows=min(10 * len(pairs), 20))
    return figure


def _true_segments(recording: Any) -> list[tuple[int, int, Any, float]]:
    if (labels := recording.labels) is None:
        return []
    marked = np.ones(len(labels), bool) if recording.marked is None else recording.marked
    changes = np.flatnonzero((labels[1:] != labels[:-1]) | (marked[1:] != marked[:-1])) + 1
    borders = np.union1d([0, *recording.gaps, len(labels)], changes)
    return [(start, stop, labels[start], 1.0) for start, stop in pairwise(borders) if marked[start]]


def _frame_edges(recording: Any) -> tuple[np.ndarray, str]:
    """Return the times at which each frame starts and ends, and the title of their axis."""
    times, unit = recording.times, "Time" if recording.has_clock else "Frame"
    if times.dtype.kind in "mM":
        times, unit = (times - times[0]) / np.timedelta64(1, "s"), "Seconds from the start"
    steps = np.diff(times.astype(float))
    usual = np.median(steps[steps > 0]) if steps.any() else 1.0
    steps = np.append(steps, usual)
    steps[np.array(recording.gaps, int) - 1] = usual
    return np.column_stack([times, times + steps]), unit


def _draw_signal(ax: Axes, recording: Any, edges: np.ndarray) -> None:
    """Draw the range of all features, each measured from its own mean in its own standard deviations."""
    frames = recording.frames
    mean, scale = frames.mean(axis=0), frames.std(axis=0)
    starts = np.union1d(np.arange(0, len(frames), -(-len(frames) // N_SLICES)), (0, *recording.gaps))
    low, high = (
        extreme.reduce((extreme.reduceat(frames, starts) - mean) / np.where(scale > 0, scale, 1), axis=1)
        for extreme in (np.minimum, np.maximum)
    )
    bottom, height = SIGNAL
    reach = np.quantile(np.maximum(high, -low), 0.99) or 1.0
    low, high = (bottom + height * (1 + np.clip(values / reach, -1, 1)) / 2 for values in (low, high))
    for part in np.split(np.arange(len(starts)), np.searchsorted(starts, recording.gaps)):
        ax.fill_between(edges[starts[part], 0], low[part], high[part], color=INK, alpha=0.55, linewidth=0.4)


def _draw_segments(
    ax: Axes, segments: list[Any], edges: np.ndarray, row: tuple[float, float], styles: dict[Any, Any]
) -> None:
    boxes: dict[Any, list[Any]] = {}
    for start, stop, label, height in segments:
        name, height = (None, 1.0) if np.isnan(height) else (str(label), height)
        left, right, top = edges[start, 0], edges[stop - 1, 1], row[0] + row[1] * height
        boxes.setdefault(name, []).append([(left, row[0]), (left, top), (right, top), (right, row[0])])
    for name, own in boxes.items():
        ax.add_collection(PolyCollection(own, linewidth=0, **styles[name]))
