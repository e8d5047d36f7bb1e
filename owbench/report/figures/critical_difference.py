"""The critical-difference diagram of Demšar (2006), with bars from pairwise tests."""

from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from owbench.plots.style import MUTED, NARROW_WIDTH, PALETTE, most_lines, new_figure, styled, wrap
from owbench.report.standings import Standings

MAX_METHODS = 30
# In lines of text.
CLIQUE_HEIGHT = 0.6


@styled
def plot_critical_difference(standings: Standings) -> Figure:
    """Hang the methods from an axis of mean rank, and join those that cannot be told apart with a bar."""
    methods, ranks = standings.methods[:MAX_METHODS], standings.test.mean_ranks[:MAX_METHODS]
    last = len(methods) if len(standings.methods) <= MAX_METHODS else int(ranks[-1]) + 1
    cliques: list[tuple[int, int]] = []
    for start, end in standings.test.cliques:
        # A bar that reaches the last method drawn covers all the bars that start after it.
        if start < len(methods) - 1 and not (cliques and cliques[-1][1] == len(methods) - 1):
            cliques.append((start, min(end, len(methods) - 1)))
    names = [wrap(method.label, 18, 3) for method in methods]
    on_left, row_height = (len(methods) + 1) // 2, most_lines(names) + 1.2
    first_row = CLIQUE_HEIGHT * (len(cliques) + 1) + row_height / 2
    depth = first_row + row_height * (on_left - 0.5)

    figure, (ax,) = new_figure(NARROW_WIDTH, 0.6 + 0.135 * depth)
    ax.set(xlim=(1, last), ylim=(depth, 0), yticks=[])
    ax.set_title("Mean rank", size=8.5)
    ax.spines[:].set_visible(False)
    ax.spines["top"].set_visible(True)
    ax.xaxis.tick_top()
    ticks = MaxNLocator(5, integer=True).tick_values(1, last)
    ax.set_xticks([1, *(tick for tick in ticks if 1 + 0.12 * last < tick <= last)])
    overhang = 0.03 * (last - 1)
    has_external = not all(method.entries for method in standings.methods)
    for index, (method, rank) in enumerate(zip(methods, ranks, strict=True)):
        is_left = index < on_left
        row = first_row + row_height * (index if is_left else len(methods) - 1 - index)
        edge = 1 - overhang if is_left else last + overhang
        ax.plot([rank, rank, edge], [0, row, row], color=MUTED, linewidth=0.8, clip_on=False, in_layout=False)
        weight = "bold" if has_external and method.entries else "normal"
        side = {"xytext": (-3, 0), "ha": "right"} if is_left else {"xytext": (3, 0), "ha": "left"}
        text = f"{names[index]}\n({rank:.2f})"
        style: dict[str, Any] = {"va": "center", "size": 8, "weight": weight, **side}
        ax.annotate(text, (edge, row), textcoords="offset points", annotation_clip=False, **style)
    for level, clique in enumerate(cliques, start=1):
        ends, heights = ranks[list(clique)], [CLIQUE_HEIGHT * level] * 2
        ax.plot(ends, heights, color=PALETTE[0], linewidth=2.5, marker=".", markersize=4, clip_on=False)
    return figure
