"""A score, or the mean rank, against time."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator

from owbench.plots.style import (
    MUTED,
    NARROW_WIDTH,
    add_legend_below,
    looks,
    new_figure,
    shorten,
    styled,
    wrap,
)
from owbench.report.grouping import grouped
from owbench.report.standings import Standings
from owbench.report.studies import Study

MAX_NAMED = 6
# Further methods are small grey dots.
MAX_LOOKS = 30
MIN_SECONDS = 1e-3


@styled
def plot_time(study: Study) -> Figure:
    """Draw a point for each method. In a large sweep, a method's dimensions share one look."""
    criterion = study.criterion
    entries = [entry for entry in study.entries if criterion.scores(entry)]
    points = np.array([(entry.seconds, criterion.scale * entry.metrics[criterion.name]) for entry in entries])
    labels = [entry.label for entry in entries]
    kinds = labels if len(labels) <= MAX_LOOKS else [entry.name.label(["dim"]) for entry in entries]
    figure = _plot(points, kinds, labels, criterion.sign)
    figure.axes[0].set(xlabel="Seconds", ylabel=criterion.title + criterion.unit, title=wrap(study.title, 42))
    return figure


@styled
def plot_rank_against_time(standings: Standings) -> Figure:
    """Draw a point for each method, with the best rank at the top."""
    points = np.array([[method.seconds for method in standings.methods], standings.test.mean_ranks]).T
    labels = [method.label for method in standings.methods]
    figure = _plot(points, labels, labels, best=-1)
    figure.axes[0].set(xlabel="Mean seconds for a run", ylabel="Mean rank")
    return figure


def _plot(points: np.ndarray, kinds: Sequence[str], labels: Sequence[str], best: int) -> Figure:
    """Draw times and scores, with a look for each kind. `best` is 1 if higher is better, and otherwise -1."""
    figure, (ax,) = new_figure(NARROW_WIDTH, 3)
    points[:, 0] = np.maximum(points[:, 0], MIN_SECONDS)
    members = list(grouped(range(len(kinds)), kinds.__getitem__).items())
    ax.plot(
        *points[[row for _, rows in members[MAX_LOOKS:] for row in rows]].T, ".", color=MUTED, markersize=3
    )
    named = dict(members[:MAX_LOOKS])
    handles = [
        ax.plot(*points[rows].T, linestyle="", markersize=6, markeredgewidth=0, alpha=0.9, **style)[0]
        for rows, style in zip(named.values(), looks(len(named)), strict=True)
    ]
    _draw_front(ax, points, labels, best)
    ax.yaxis.set_inverted(best < 0)
    add_legend_below(figure, handles, list(named))
    return figure


def _draw_front(ax: Axes, points: np.ndarray, labels: Sequence[str], best: int) -> None:
    """Join the points that beat every faster one, name them, and set the time axis."""
    seconds, merits = points[:, 0], best * points[:, 1]
    front: list[int] = []
    for index in np.lexsort([-merits, seconds]):
        if not front or merits[index] > merits[front[-1]]:
            front.append(index)
    ax.step(*points[front].T, where="post", color=MUTED, linewidth=0.8, zorder=1)

    # Names go above and to the left of the line, where they hide no point, and one line of text apart.
    named = [front[-1]]
    for index in reversed(front[:-1]):
        if merits[named[-1]] - merits[index] >= 0.07 * np.ptp(merits):
            named.append(index)
    for index in named[:MAX_NAMED]:
        name, point = shorten(labels[index], 24), tuple(points[index])
        ax.annotate(name, point, (-4, 3), textcoords="offset points", ha="right", size=8, in_layout=False)

    first, decades = np.log10(seconds.min()), max(np.ptp(np.log10(seconds)), 0.5)
    ax.set_xscale("log")
    ax.set_xlim(10 ** (first - 1.1 * decades), 10 ** (first + 1.1 * decades))
    ax.margins(y=0.1)
    ax.xaxis.set_major_locator(LogLocator(subs=(1, 3) if decades < 1.5 else (1,)))
    ax.xaxis.set_major_formatter("{x:g}")
    ax.xaxis.set_minor_locator(NullLocator())
    ax.grid(axis="y")
