"""One method's score against another's, with a point for each data set."""

import numpy as np
from matplotlib.figure import Figure

from owbench.plots.style import MUTED, PALETTE, fix_margins, new_figure, shorten, styled
from owbench.report.standings import Standings
from owbench.report.statistics.ranks import TIE
from owbench.report.table import cell

# One column of a two-column paper, in inches.
SIDE = 3.1


@styled
def plot_pair(standings: Standings, first: int, second: int) -> Figure:
    """Draw two ranked methods, given by their positions. The first wins above the diagonal."""
    ours, theirs = (np.array(standings.methods[index].scores, dtype=float) for index in (first, second))
    criterion, scale = standings.criterion, standings.criterion.scale
    outcome = np.where(np.abs(ours - theirs) > TIE, criterion.sign * np.sign(ours - theirs), 0)
    figure, (ax,) = new_figure(SIDE, SIDE + 0.15)
    fix_margins(figure, left=0.58, bottom=0.5, right=0.14, top=0.37)
    looks = {1: ("Wins", PALETTE[0], "^"), 0: ("Ties", MUTED, "o"), -1: ("Losses", PALETTE[1], "v")}
    for sign, (name, colour, marker) in looks.items():
        points = scale * theirs[outcome == sign], scale * ours[outcome == sign]
        label = f"{name}: {np.sum(outcome == sign)}"
        ax.plot(*points, marker, color=colour, markersize=4.5, alpha=0.85, clip_on=False, label=label)
    low, high = scale * min(ours.min(), theirs.min()), scale * max(ours.max(), theirs.max())
    margin = max(0.06 * (high - low), scale / 100)
    limits = np.clip([low - margin, high + margin], *((0, 100) if scale == 100 else (-np.inf, np.inf)))
    ax.plot(limits, limits, color=MUTED, linewidth=0.7, zorder=1)
    ax.set(xlim=limits[:: criterion.sign], ylim=limits[:: criterion.sign])
    ax.set_xlabel(shorten(standings.methods[second].label), size=8)
    ax.set_ylabel(shorten(standings.methods[first].label), size=8)
    p_value = cell(standings.test.p_holm[first, second], "p_value").text
    ax.set_title(f"{criterion.title}{' (%)' * (scale == 100)}. Corrected p: {p_value}", size=8, pad=8)
    ax.legend(loc="best", handletextpad=0.1, borderaxespad=0.2)
    return figure
