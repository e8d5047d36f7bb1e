"""Scores against a number that was swept, as the OWDA paper draws them against the dimension."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from owbench.plots.style import INK, PAGE_WIDTH, add_legend_below, looks, new_figure, shorten, styled
from owbench.report.criterion import Criterion
from owbench.report.curves import Curves, Line

MAX_LINES = 12
# Up to this many lines get their intervals as bands. More would hide each other.
MAX_BANDS = 3
MAX_TICKS = 12


@styled
def plot_curves(curves: Curves) -> Figure:
    """Draw a line for each method. One without such a number, as no reduction has no `dim`, is level."""
    best_first = sorted(curves.lines, key=lambda label: len(curves.lines[label]) == 1)
    labels = sorted(best_first[:MAX_LINES], key=lambda label: (None in curves.lines[label], label))
    n_curves = sum(None not in curves.lines[label] for label in labels)
    styles = looks(len(labels))
    styles[n_curves : n_curves + 1] = [{"color": INK}] * (n_curves < len(labels))
    figure, axes = new_figure(PAGE_WIDTH, 2.8, 1, len(curves.metrics))
    values = np.array(curves.values)
    for ax, metric in zip(axes, curves.metrics, strict=True):
        handles = [
            _draw_line(ax, curves.lines[label], metric, style, n_curves <= MAX_BANDS)
            for label, style in zip(labels, styles, strict=True)
        ]
        ax.set(xlabel="Dimensions" if curves.key == "dim" else curves.key, ylabel=metric.title + metric.unit)
        ax.grid(axis="y")
        # A logarithmic axis is used where it spaces crowded values more evenly.
        scale = (
            "log" if values[0] > 0 and _least_gap(values) < min(_least_gap(np.log(values)) / 2, 0.08) else ""
        )
        if scale:
            ax.set_xscale(scale)
            ax.xaxis.set_major_formatter("{x:g}")
            ax.minorticks_off()
        if _least_gap(np.log(values) if scale else values) * MAX_TICKS >= 1:
            ax.set_xticks(values, [f"{value:g}" for value in values])
    figure.suptitle(shorten(curves.title, 90), size=9.5)
    add_legend_below(figure, handles, labels)
    return figure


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
