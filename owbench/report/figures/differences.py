"""Paired differences with their intervals, a row per method."""

from collections.abc import Sequence

from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from owbench.plots.style import INK, MUTED, PAGE_WIDTH, PALETTE, new_figure, shorten, styled
from owbench.report.comparisons import BaselineComparison
from owbench.report.criterion import Criterion

MAX_ROWS = 20
# By a difference's sign. The markers differ too, for print in grey.
LOOKS = {
    1: ("clearly better", PALETTE[0], ">"),
    0: ("no clear difference", MUTED, "o"),
    -1: ("clearly worse", PALETTE[1], "<"),
}


@styled
def plot_differences(comparisons: Sequence[BaselineComparison], criterion: Criterion, title: str) -> Figure:
    """Draw each difference with its interval. If they do not all fit, keep the largest gains and losses."""
    rows: list[BaselineComparison | None] = list(comparisons)
    if len(rows) > MAX_ROWS + 1:
        rows[MAX_ROWS // 2 : -MAX_ROWS // 2] = [None]
    metrics = [
        each for each in criterion.headline if any(row and each.name in row.differences for row in rows)
    ]
    figure, axes = new_figure(PAGE_WIDTH, 1.25 + 0.17 * len(rows), 1, len(metrics), sharey=True)
    for ax, metric in zip(axes, metrics, strict=True):
        ax.axvline(0, color=INK, linewidth=0.7)
        for place, row in enumerate(rows):
            if row and metric.name in row.differences:
                difference = row.differences[metric.name]
                estimate = difference.estimate
                _, colour, marker = LOOKS[difference.sign]
                if estimate.low is not None and estimate.high is not None:
                    ends = [metric.scale * estimate.low, metric.scale * estimate.high]
                    ax.plot(ends, [place, place], color=colour, linewidth=1.2)
                ax.plot(metric.scale * estimate.value, place, color=colour, marker=marker, markersize=3.5)
        ax.set_xlabel(f"Δ {metric.title} (points)")
        ax.grid(axis="x")
        ax.spines["left"].set_visible(False)
        ax.tick_params(axis="y", length=0)
    skipped = f"… {len(comparisons) - MAX_ROWS} more …"
    names = [shorten(row.entry.label, 52) if row else skipped for row in rows]
    axes[0].set_yticks(range(len(rows)), names, parse_math=False)
    axes[0].set_ylim(len(rows) - 0.4, -0.6)
    figure.suptitle(shorten(title, 95), size=9.5)
    handles = [
        Line2D([], [], color=colour, marker=marker, markersize=3.5) for _, colour, marker in LOOKS.values()
    ]
    figure.legend(handles, [name for name, _, _ in LOOKS.values()], loc="outside lower center", ncols=3)
    return figure
