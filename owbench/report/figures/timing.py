"""Accuracy against time."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import LogLocator, NullLocator

from owbench.plots.style import MUTED, PAGE_WIDTH, add_legend, new_figure, shorten, styled
from owbench.report.figures.looks import Looks
from owbench.report.runs import Run
from owbench.report.studies import Study, grouped

MOST_NAMED = 6
MOST_LARGE_POINTS = 40
SHORTEST_SECONDS = 1e-3


@styled
def plot_time(study: Study, looks: Looks) -> Figure:
    """A point per run: its colour is the reducer, its shape the classifier. A line joins the unbeaten."""
    figure, (ax,) = new_figure(PAGE_WIDTH, 3.2)
    size = 6 if len(study.runs) <= MOST_LARGE_POINTS else 3.5
    kinds = grouped(study.runs, lambda run: (run.parts["reducer"], run.parts["classifier"]))
    for (reducer, classifier), runs in kinds.items():
        colour, marker = looks.reducers[reducer].colour, looks.classifiers[classifier].marker
        ax.plot(*_points(runs).T, marker, color=colour, markersize=size, markeredgewidth=0, alpha=0.85)
    _draw_front(ax, study.runs)

    ax.set(xscale="log", xlabel="Seconds", ylabel="Accuracy (%)", title=shorten(study.title, 70))
    times = np.log10(_points(study.runs)[:, 0])
    decades = max(np.ptp(times), 0.5)
    # The room on the left is for the names.
    ax.set_xlim(10 ** (times.min() - 0.55 * decades), 10 ** (times.min() + 1.05 * decades))
    ax.margins(y=0.1)
    ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if decades < 2 else (1,)))
    ax.xaxis.set_major_formatter("{x:g}")
    ax.xaxis.set_minor_locator(NullLocator())
    ax.grid(axis="y")

    reducers, classifiers = (list(dict.fromkeys(names)) for names in zip(*kinds, strict=True))
    shapes = [looks.classifiers[name].marker for name in classifiers]
    handles = [
        *(Patch(color=looks.reducers[name].colour) for name in reducers),
        *(Line2D([], [], color=MUTED, marker=shape, linestyle="") for shape in shapes),
    ]
    add_legend(figure, handles, [*reducers, *classifiers], rows=16)
    return figure


def unbeaten(runs: Sequence[Run]) -> list[Run]:
    """The runs that are more accurate than every faster one, fastest first."""
    front: list[Run] = []
    for run in sorted(runs, key=lambda run: (run.seconds, -run.accuracy)):
        if not front or run.accuracy > front[-1].accuracy:
            front.append(run)
    return front


def _draw_front(ax: Axes, runs: Sequence[Run]) -> None:
    """Names go above and to the left of the front, where there is no point to hide."""
    front = unbeaten(runs)
    ax.step(*_points(front).T, where="post", color=MUTED, linewidth=0.8, zorder=1)
    line_height = 0.07 * np.ptp([run.accuracy for run in runs])
    named = [front[-1]]
    for run in reversed(front[:-1]):
        if named[-1].accuracy - run.accuracy >= line_height:
            named.append(run)
    for run in named[:MOST_NAMED]:
        (point,) = _points([run])
        name = shorten(run.label, 32)
        ax.annotate(name, point, (-4, 3), textcoords="offset points", ha="right", size=7, in_layout=False)


def _points(runs: Sequence[Run]) -> np.ndarray:
    return np.array([(max(run.seconds, SHORTEST_SECONDS), 100 * run.accuracy) for run in runs])
