"""Demšar's critical-difference diagram."""

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import offset_copy

from owbench.plots.style import INK, MUTED, PAGE_WIDTH, PALETTE, new_figure, shorten, styled
from owbench.report.ranking import Ranking

MOST_METHODS = 20
# In rows of text.
CLIQUE_HEIGHT = 0.45


@styled
def plot_critical_difference(ranking: Ranking) -> Figure:
    """Methods hang from an axis of mean rank; a bar joins those that cannot be told apart."""
    ranks = ranking.test.mean_ranks[:MOST_METHODS]
    names = [shorten(name, 38) for name in ranking.methods[:MOST_METHODS]]
    gap = ranking.test.critical_difference
    last = len(ranking.methods) if len(ranking.methods) <= MOST_METHODS else int(ranks[-1]) + 1
    # A clique that reaches past the last method shown holds all those that start after it.
    cliques: list[tuple[float, float]] = []
    for start, end in ranking.test.cliques:
        if start < ranks[-1] and not (cliques and cliques[-1][1] >= ranks[-1]):
            cliques.append((start, min(end, ranks[-1])))
    on_left = (len(names) + 1) // 2
    first_row = CLIQUE_HEIGHT * (len(cliques) + 1) + 0.4
    depth = first_row + on_left - 0.4

    figure, (ax,) = new_figure(PAGE_WIDTH, 0.85 + 0.19 * depth)
    ax.set(xlim=(1, last), ylim=(depth, 0), yticks=[])
    ax.spines[:].set_visible(False)
    ax.spines["top"].set_visible(True)
    ax.xaxis.tick_top()
    ticks = MaxNLocator(8, integer=True).tick_values(1, last)
    ax.set_xticks([1, *(tick for tick in ticks if 1 + 0.07 * last < tick <= last)])
    overhang = 0.03 * (last - 1)
    for index, (name, rank) in enumerate(zip(names, ranks, strict=True)):
        is_left = index < on_left
        row = first_row + (index if is_left else len(names) - 1 - index)
        edge = 1 - overhang if is_left else last + overhang
        ax.plot([rank, rank, edge], [0, row, row], color=MUTED, linewidth=0.8, clip_on=False, in_layout=False)
        text = f"{name}  ({rank:.2f}) " if is_left else f" ({rank:.2f})  {name}"
        ax.text(edge, row, text, ha="right" if is_left else "left", va="center", size=7.5)
    for level, clique in enumerate(cliques, start=1):
        heights = [CLIQUE_HEIGHT * level] * 2
        ax.plot(clique, heights, color=PALETTE[0], linewidth=2.5, marker=".", markersize=4, clip_on=False)

    # The title and the scale bar stand above the ticks, at heights in points.
    ax.set_title(f"Mean rank (critical difference {gap:.2f})", size=8.5, y=1, pad=32)
    if gap <= last - 1:
        above = offset_copy(ax.transData, figure, y=24, units="points")
        ax.plot(
            [1, 1 + gap],
            [0, 0],
            "|-",
            color=INK,
            linewidth=1,
            transform=above,
            clip_on=False,
            in_layout=False,
        )
    return figure
