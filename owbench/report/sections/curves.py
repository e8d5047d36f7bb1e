"""The topics of curves, which both kinds of section have."""

from collections.abc import Sequence
from functools import partial

from owbench.report.contents import Picture, Topic
from owbench.report.curves import Curves
from owbench.report.figures.curves import MAX_LINES, plot_curves
from owbench.report.grouping import grouped
from owbench.report.notes import sharing_warning
from owbench.report.studies import unique
from owbench.report.table import Column, ReportTable

# The page folds further curves against one key away, and those past the maximum get tables only.
OPEN_FIGURES = 4
MAX_FIGURES = 24


def curve_topics(everything: Sequence[Curves]) -> list[Topic]:
    """Make a topic for each key, with a figure and a table for each set of curves."""
    topics = []
    for key, members in grouped(everything, lambda curves: curves.key).items():
        tables: dict[str, ReportTable] = {}
        pictures = []
        for curves in members:
            name = unique(curves.name, tables)
            tables[name] = _table(curves, name)
            pictures.append(Picture(name, _caption(curves), partial(plot_curves, curves)))
        title = f"Scores against {'dimension' if key == 'dim' else key}"
        extras: list[Picture | ReportTable] = [*pictures[OPEN_FIGURES:MAX_FIGURES], *tables.values()]
        more = "More figures, and the numbers" if pictures[OPEN_FIGURES:] else "The numbers"
        topics.append(Topic(title, pictures[:OPEN_FIGURES], extras, more))
    return topics


def _caption(curves: Curves) -> str:
    return (
        "Bands, where drawn, are 95% intervals."
        + f" A dashed line has no number for {curves.key}."
        * any(None in line for line in curves.lines.values())
        + f" The table has all {len(curves.lines):,} methods." * (len(curves.lines) > MAX_LINES)
        + " Choosing a value from these curves is choosing on test scores."
    )


def _table(curves: Curves, name: str) -> ReportTable:
    rows = [
        {"method": label, curves.key: value} | line[value]
        for label, line in curves.lines.items()
        for value in sorted(line)
    ]
    columns = [Column("method", "Method"), Column(curves.key, curves.key, "count")]
    columns += [metric.column("score") for metric in curves.metrics]
    title = f"{curves.title}: scores against {curves.key}"
    caption = f"{title}. Brackets hold 95% intervals."
    return ReportTable(name, title, caption, columns, rows, warning=sharing_warning(curves.studies))
