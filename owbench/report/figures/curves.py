"""Scores against a number that was swept, as the OWDA paper draws them against the dimension."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from owbench.plots.style import INK, NARROW_WIDTH, add_legend_below, looks, new_figure, styled, wrap
from owbench.report.criterion import Criterion
from owbench.report.curves import Curves, Line

MAX_LINES = 12
# Up to this many lines get their intervals as bands. More would hide each other.
MAX_BANDS = 3
# About this many characters fit along the x axis.
AXIS_CHARACTERS = 40


@styled
def plot_curves(curves: Curves) -> Figure:
    """Draw a line for each method. One without such a number, as no reduction has no `dim`, is level."""
    best_first = sorted(curves.lines, key=lambda label: len(curves.lines[label]) == 1)
    labels = sorted(best_first[:MAX_LINES], key=lambda label: (None in curves.lines[label], label))
    n_curves = sum(None not in curves.lines[label] for label in labels)
    styles = looks(len(labels))
    styles[n_curves : n_curves + 1] = [{"color": INK}] * (n_curves < len(labels))
    figure, axes = new_figure(NARROW_WIDTH, 0.9 + 1.8 * len(curves.metrics), len(curves.metrics), sharex=True)
    for ax, metric in zip(axes, curves.metrics, strict=True):
        handles = [
            _draw_line(ax, curves.lines[label], metric, style, n_curves <= MAX_BANDS)
            for label, style in zip(labels, styles, strict=True)
        ]
        ax.set_ylabel(metric.title + metric.unit)
        ax.grid(axis="y")
    _set_x_axis(axes[-1], np.array(curves.values))
    axes[-1].set_xlabel("Dimensions" if curves.key == "dim" else curves.key)
    figure.suptitle(wrap(curves.title, 48), size=9.5)
    add_legend_below(figure, handles, labels)
    return figure


def _set_x_axis(ax: Axes, values: np.ndarray) -> None:
    """Use a logarithmic axis where it spaces crowded values more evenly, and mark each value if they fit."""
    is_log = values[0] > 0 and _least_gap(values) < min(_least_gap(np.log(values)) / 2, 0.08)
    if is_log:
        ax.set_xscale("log")
        ax.xaxis.set_major_formatter("{x:g}")
        ax.minorticks_off()
    labels = [f"{value:g}" for value in values]
    if _least_gap(np.log(values) if is_log else values) * AXIS_CHARACTERS > max(map(len, labels)):
        ax.set_xticks(values, labels)


def _least_gap(values: np.ndarray) -> float:
    return float(np.diff(values).min() / np.ptp(values))


def _draw_line(ax: Axes, line: Line, metric: Criterion, style: dict, is_banded: bool) -> Line2D:
    scores = {value: found[metric.name] for value, found in line.items() if metric.name in found}
    if None in line:
        level = metric.scale * scores[None].value if scores else np.nan
        return ax.axhline(level, color=style["color"], linestyle="--", linewidth=1.1)
    values = sorted(scores)
    points = np.array([[scores[x].value, scores[x].low, scores[x].high] for x in values], dtype=float)
    means, lows, highs = metric.scale * points.reshape(-1, 3).T
    if is_banded:
        ax.fill_between(values, lows, highs, color=style["color"], alpha=0.12, linewidth=0)
    return ax.plot(values, means, markersize=4, linewidth=1.3, **style)[0]
