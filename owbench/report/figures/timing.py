"""Accuracy, or mean rank, against time."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import LogLocator, NullLocator

from owbench.plots.style import MARKERS, MUTED, PAGE_WIDTH, add_legend, colours, new_figure, shorten, styled
from owbench.report.entries import Entry
from owbench.report.figures.looks import Looks, component
from owbench.report.grouping import grouped
from owbench.report.ranking import Ranking
from owbench.report.studies import Study

MAX_NAMED = 6
MAX_LARGE_POINTS = 40
MAX_LEGEND_ROWS = 16
MIN_SECONDS = 1e-3


@styled
def plot_time(study: Study, looks: Looks) -> Figure:
    """Draw a point for each method. Its colour shows the reducer, and its shape the classifier."""
    figure, (ax,) = new_figure(PAGE_WIDTH, 3.2)
    size = 6 if len(study.entries) <= MAX_LARGE_POINTS else 3.5

    def points(entries: Sequence[Entry]) -> np.ndarray:
        return np.array([(max(entry.seconds, MIN_SECONDS), 100 * entry.accuracy) for entry in entries])

    kinds = grouped(
        study.entries, lambda entry: (component(entry, "reducer"), component(entry, "classifier"))
    )
    for (reducer, classifier), entries in kinds.items():
        colour, marker = looks.reducers[reducer].colour, looks.classifiers[classifier].marker
        ax.plot(*points(entries).T, marker, color=colour, markersize=size, markeredgewidth=0, alpha=0.85)
    _draw_front(ax, points(study.entries), [entry.label for entry in study.entries], best=1)
    ax.set(xlabel="Seconds", ylabel="Accuracy (%)", title=shorten(study.title, 70))

    reducers, classifiers = (list(dict.fromkeys(names)) for names in zip(*kinds, strict=True))
    shapes = [looks.classifiers[name].marker for name in classifiers]
    handles = [
        *(Patch(color=looks.reducers[name].colour) for name in reducers),
        *(Line2D([], [], color=MUTED, marker=shape, linestyle="") for shape in shapes),
    ]
    add_legend(figure, handles, [*reducers, *classifiers], rows=MAX_LEGEND_ROWS)
    return figure


@styled
def plot_rank_against_time(ranking: Ranking) -> Figure:
    """Draw a point for each method, with the best rank at the top. The legend names the best methods."""
    figure, (ax,) = new_figure(PAGE_WIDTH, 3.2)
    seconds = [max(method.seconds or 0, MIN_SECONDS) for method in ranking.methods]
    points = np.column_stack([seconds, ranking.test.mean_ranks])
    labels = [method.label for method in ranking.methods[:MAX_LEGEND_ROWS]]
    ax.plot(*points[len(labels) :].T, ".", color=MUTED, markersize=3)
    handles = [
        ax.plot(*points[index], MARKERS[index % len(MARKERS)], color=colour, markersize=6)[0]
        for index, colour in enumerate(colours(len(labels)))
    ]
    _draw_front(ax, points, [], best=-1)
    ax.set(xlabel="Seconds for a run, averaged over the data sets", ylabel="Mean rank")
    ax.invert_yaxis()
    add_legend(figure, handles, labels, rows=MAX_LEGEND_ROWS)
    return figure


def _draw_front(ax: Axes, points: np.ndarray, labels: Sequence[str], best: int) -> None:
    """Join the points that beat every faster one, name them if there are labels, and set the time axis.

    `best` is 1 where higher values are better, and -1 where lower ones are.
    """
    seconds, merits = points[:, 0], best * points[:, 1]
    front: list[int] = []
    for index in np.lexsort([-merits, seconds]):
        if not front or merits[index] > merits[front[-1]]:
            front.append(index)
    ax.step(*points[front].T, where="post", color=MUTED, linewidth=0.8, zorder=1)

    # Names go above and to the left of the line, where they hide no point, and one line of text apart.
    named = [front[-1]] if labels else []
    for index in reversed(front[:-1]):
        if named and merits[named[-1]] - merits[index] >= 0.07 * np.ptp(merits):
            named.append(index)
    for index in named[:MAX_NAMED]:
        name, point = shorten(labels[index], 32), tuple(points[index])
        ax.annotate(name, point, (-4, 3), textcoords="offset points", ha="right", size=7, in_layout=False)

    first, decades = np.log10(seconds.min()), max(np.ptp(np.log10(seconds)), 0.5)
    ax.set_xscale("log")
    ax.set_xlim(10 ** (first - (0.55 if labels else 0.05) * decades), 10 ** (first + 1.05 * decades))
    ax.margins(y=0.1)
    ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if decades < 2 else (1,)))
    ax.xaxis.set_major_formatter("{x:g}")
    ax.xaxis.set_minor_locator(NullLocator())
    ax.grid(axis="y")
