"""Accuracy and MAP against dimension, as in the OWDA paper."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from owbench.plots.style import PAGE_WIDTH, add_legend, new_figure, shorten, styled
from owbench.report.entries import HEADLINE_METRICS, Entry
from owbench.report.figures.looks import Look, Looks, reducer_settings, reducer_variant
from owbench.report.grouping import grouped
from owbench.report.studies import Study

# Up to this many lines get their intervals as bands. More would hide each other.
MAX_BANDS = 3
MAX_TICKS = 10


def dimension_sweeps(study: Study) -> dict[str, list[Entry]]:
    """Group the methods that differ only in reducer and dimension. The most accurate group comes first."""

    def shared(entry: Entry) -> str:
        own = reducer_settings(entry)
        settings = {key: value for key, value in entry.settings.items() if key not in own}
        return entry.name.label(reducer="", dim=None, settings=settings)

    sweeps = grouped((entry for entry in study.entries if not entry.name.search), shared)
    return {name: entries for name, entries in sweeps.items() if len(_dims(entries)) > 1}


@styled
def plot_dimensions(entries: Sequence[Entry], title: str, looks: Looks) -> Figure:
    """Draw a line for each reducer. One without a dimension, such as none, is a level dashed line."""
    metrics = [metric for metric in HEADLINE_METRICS if any(metric in entry.metrics for entry in entries)]
    figure, axes = new_figure(PAGE_WIDTH, 2.8, 1, len(metrics))
    lines = dict(sorted(grouped(entries, reducer_variant).items(), key=lambda line: line[0] == "none"))
    banded = len(lines.keys() - {"none"}) <= MAX_BANDS
    dims = _dims(entries)
    for ax, metric in zip(axes, metrics, strict=True):
        handles = [_draw_line(ax, line, metric, looks.reducers[key], banded) for key, line in lines.items()]
        ax.set(xlabel="Dimensions", ylabel=f"{HEADLINE_METRICS[metric]} (%)")
        ax.grid(axis="y")
        if min(np.diff(dims)) * MAX_TICKS >= dims[-1] - dims[0]:
            ax.set_xticks(dims)
        else:
            ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    figure.suptitle(shorten(title, 90), size=9.5)
    add_legend(figure, handles, list(lines), rows=14)
    return figure


def _dims(entries: Sequence[Entry]) -> list[int]:
    return sorted({entry.parts["dim"] for entry in entries} - {None})


def _draw_line(ax: Axes, entries: Sequence[Entry], metric: str, look: Look, banded: bool) -> Line2D:
    if not _dims(entries):
        level = 100 * entries[0].metrics.get(metric, np.nan)
        return ax.axhline(level, color=look.colour, linestyle="--", linewidth=1.1)
    scored = {e.parts["dim"]: e.estimates[metric] for e in entries if e.parts["dim"] and metric in e.metrics}
    dims = sorted(scored)
    points = np.array([[scored[dim].value, scored[dim].low, scored[dim].high] for dim in dims], dtype=float)
    values, lows, highs = 100 * points.reshape(-1, 3).T
    if banded:
        ax.fill_between(dims, lows, highs, color=look.colour, alpha=0.12, linewidth=0)
    return ax.plot(dims, values, color=look.colour, marker=look.marker, markersize=4, linewidth=1.3)[0]
