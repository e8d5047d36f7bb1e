"""Paired differences with their intervals, a row per method."""

from collections.abc import Sequence

from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from owbench.plots.style import INK, MUTED, NARROW_WIDTH, PALETTE, most_lines, new_figure, styled, wrap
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
    skipped = f"… {len(comparisons) - MAX_ROWS} more …"
    names = [wrap(row.entry.label, 24, 4) if row else skipped for row in rows]
    height = 1.5 + (0.05 + 0.13 * most_lines(names)) * len(rows)
    figure, axes = new_figure(NARROW_WIDTH, height, 1, len(metrics), sharey=True)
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
        ax.set_xlabel(wrap(f"Δ {metric.title} (points)", 16, 3), size=8)
        ax.grid(axis="x")
        ax.spines["left"].set_visible(False)
        ax.tick_params(axis="y", length=0)
    axes[0].set_yticks(range(len(rows)), names, parse_math=False)
    axes[0].set_ylim(len(rows) - 0.4, -0.6)
    figure.suptitle(wrap(title, 48), size=9.5)
    handles = [
        Line2D([], [], color=colour, marker=marker, markersize=3.5) for _, colour, marker in LOOKS.values()
    ]
    names = [name for name, _, _ in LOOKS.values()]
    figure.legend(handles, names, loc="outside lower center", ncols=3, handlelength=1, columnspacing=1)
    return figure
