"""One method's accuracy against another's, with a point for each data set."""

import numpy as np
from matplotlib.figure import Figure

from owbench.plots.style import MUTED, PALETTE, fix_margins, new_figure, shorten, styled
from owbench.report.ranking import Ranking
from owbench.report.statistics.ranks import TIE
from owbench.report.table import cell

# One column of a two-column paper, in inches.
SIDE = 3.1


@styled
def plot_pair(ranking: Ranking, first: int, second: int) -> Figure:
    """Draw two ranked methods, given by their positions. The first wins above the diagonal."""
    ours, theirs = (np.array(ranking.methods[index].accuracies, dtype=float) for index in (first, second))
    outcome = np.where(np.abs(ours - theirs) > TIE, np.sign(ours - theirs), 0)
    figure, (ax,) = new_figure(SIDE, SIDE + 0.15)
    fix_margins(figure, left=0.58, bottom=0.5, right=0.14, top=0.37)
    looks = {1: ("Wins", PALETTE[0], "^"), 0: ("Ties", MUTED, "o"), -1: ("Losses", PALETTE[1], "v")}
    for sign, (name, colour, marker) in looks.items():
        points = 100 * theirs[outcome == sign], 100 * ours[outcome == sign]
        label = f"{name}: {np.sum(outcome == sign)}"
        ax.plot(*points, marker, color=colour, markersize=4.5, alpha=0.85, clip_on=False, label=label)
    low, high = 100 * min(ours.min(), theirs.min()), 100 * max(ours.max(), theirs.max())
    margin = max(0.06 * (high - low), 1)
    limits = (max(low - margin, 0), min(high + margin, 100))
    ax.plot(limits, limits, color=MUTED, linewidth=0.7, zorder=1)
    ax.set(xlim=limits, ylim=limits)
    ax.set_xlabel(shorten(ranking.methods[second].label), size=8)
    ax.set_ylabel(shorten(ranking.methods[first].label), size=8)
    p_value = cell(ranking.test.p_holm[first, second], "p_value").text
    ax.set_title(f"Accuracy (%). Corrected p: {p_value}", size=8, pad=8)
    ax.legend(loc="best", handletextpad=0.1, borderaxespad=0.2)
    return figure
