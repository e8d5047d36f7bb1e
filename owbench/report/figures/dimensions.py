"""Accuracy and MAP against dimension, as in the OWDA paper."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from owbench.plots.style import PAGE_WIDTH, add_legend, new_figure, shorten, styled
from owbench.report.figures.looks import Look, Looks, reducer_settings, reducer_variant
from owbench.report.runs import HEADLINE_METRICS, Run
from owbench.report.studies import Study, grouped, method_label

# Up to this many lines get their intervals as bands; more would hide each other.
MOST_BANDS = 3
MOST_TICKS = 10


def dimension_sweeps(study: Study) -> dict[str, list[Run]]:
    """Runs that differ only in reducer and dimension, by what they share; the most accurate sweep first."""

    def shared(run: Run) -> str:
        settings = {key: value for key, value in run.settings.items() if key not in reducer_settings(run)}
        return method_label(run.result, reducer="", dim=None, settings=settings)

    sweeps = grouped((run for run in study.runs if not run.search), shared)
    return {name: runs for name, runs in sweeps.items() if len(_dims(runs)) > 1}


@styled
def plot_dimensions(runs: Sequence[Run], title: str, looks: Looks) -> Figure:
    """A line per reducer. One without a dimension, such as none, is a level dashed line."""
    figure, axes = new_figure(PAGE_WIDTH, 2.8, 1, len(HEADLINE_METRICS))
    lines = dict(sorted(grouped(runs, reducer_variant).items(), key=lambda line: line[0] == "none"))
    banded = len(lines.keys() - {"none"}) <= MOST_BANDS
    dims = _dims(runs)
    for ax, (metric, name) in zip(axes, HEADLINE_METRICS.items(), strict=True):
        handles = [_draw_line(ax, line, metric, looks.reducers[key], banded) for key, line in lines.items()]
        ax.set(xlabel="Dimensions", ylabel=f"{name} (%)")
        ax.grid(axis="y")
        if min(np.diff(dims)) * MOST_TICKS >= dims[-1] - dims[0]:
            ax.set_xticks(dims)
        else:
            ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    figure.suptitle(shorten(title, 90), size=9.5)
    add_legend(figure, handles, list(lines), rows=14)
    return figure


def _dims(runs: Sequence[Run]) -> list[int]:
    return sorted({run.parts["dim"] for run in runs} - {None})


def _draw_line(ax: Axes, runs: Sequence[Run], metric: str, look: Look, banded: bool) -> Line2D:
    if not _dims(runs):
        return ax.axhline(
            100 * runs[0].result.metrics[metric], color=look.colour, linestyle="--", linewidth=1.1
        )
    runs = sorted(runs, key=lambda run: run.parts["dim"])
    dims = [run.parts["dim"] for run in runs]
    estimates = [run.estimates[metric] for run in runs]
    values, lows, highs = 100 * np.array([[each.value, each.low, each.high] for each in estimates], float).T
    if banded:
        ax.fill_between(dims, lows, highs, color=look.colour, alpha=0.12, linewidth=0)
    return ax.plot(dims, values, color=look.colour, marker=look.marker, markersize=4, linewidth=1.3)[0]
