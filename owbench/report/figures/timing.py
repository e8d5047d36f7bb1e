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
    styled,
    wrap,
)
from owbench.report.grouping import grouped
from owbench.report.standings import Standings
from owbench.report.studies import Study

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
    figure = _plot(points, kinds, criterion.sign)
    figure.axes[0].set(xlabel="Seconds", ylabel=criterion.title + criterion.unit, title=wrap(study.title, 42))
    return figure


@styled
def plot_rank_against_time(standings: Standings) -> Figure:
    """Draw a point for each method, with the best rank at the top."""
    points = np.array([[method.seconds for method in standings.methods], standings.test.mean_ranks]).T
    labels = [method.label for method in standings.methods]
    figure = _plot(points, labels, best=-1)
    figure.axes[0].set(xlabel="Mean seconds for a run", ylabel="Mean rank")
    return figure


def _plot(points: np.ndarray, kinds: Sequence[str], best: int) -> Figure:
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
    _draw_front(ax, points, best)
    ax.yaxis.set_inverted(best < 0)
    add_legend_below(figure, handles, list(named))
    return figure


def _draw_front(ax: Axes, points: np.ndarray, best: int) -> None:
    """Join the points that beat every faster one, and set the time axis."""
    seconds, merits = points[:, 0], best * points[:, 1]
    front: list[int] = []
    for index in np.lexsort([-merits, seconds]):
        if not front or merits[index] > merits[front[-1]]:
            front.append(index)
    ax.step(*points[front].T, where="post", color=MUTED, linewidth=0.8, zorder=1)

    ax.set_xscale("log")
    ax.margins(0.08)
    ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if np.ptp(np.log10(seconds)) < 2 else (1,)))
    ax.xaxis.set_major_formatter("{x:g}")
    ax.xaxis.set_minor_locator(NullLocator())
    ax.grid(axis="y")
