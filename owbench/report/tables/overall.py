"""Tables that span data sets."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

from owbench.report.criterion import Criterion
from owbench.report.entries import MAIN_METRICS
from owbench.report.standings import Standings
from owbench.report.statistics.ranks import TIE
from owbench.report.studies import Study, slugify
from owbench.report.table import MARK, Column, ReportTable, cell
from owbench.report.tables.scores import APART_COLUMNS, SPREAD
from owbench.words import listed

# Further methods are in the CSV file of the scores, and further data sets in that of the ranks.
MAX_METHOD_COLUMNS = 30
MAX_DATASET_COLUMNS = 4
MAX_METHODS_IN_PAIRS = 40
TEST = "The p-values are from Wilcoxon's two-sided signed-rank test, with Holm's correction over all pairs"


def overview(studies: Sequence[Study]) -> ReportTable:
    """List the best method of each study."""
    metrics = dict.fromkeys([*(study.criterion.name for study in studies), *MAIN_METRICS[:2]])
    rows = [
        {"dataset": study.title, "runs": len(study.results), "by": study.criterion.word}
        | {
            "method": study.best.label,
            "tied_with": listed([each.label for each in study.winners[1:]], 3) or None,
        }
        | {metric: study.best.estimate(metric) for metric in metrics if metric in study.best.metrics}
        for study in studies
    ]
    columns = [
        Column("dataset", "Data set"),
        Column("runs", "Runs", "count"),
        Column("method", "Best method"),
        Column("tied_with", "Tied with"),
        Column("by", "Chosen by", csv_only=len({row["by"] for row in rows}) == 1),
        *(Criterion(metric).column("score") for metric in metrics),
    ]
    caption = "Scores with 95% intervals, averaged over resamples and seeds."
    return ReportTable("overview", "The best method on each data set", caption, columns, rows)


def mean_ranks(standings: Standings, suffix: str) -> ReportTable:
    """List our methods and then the others, by mean rank, each with its record against the best."""
    test, criterion, rows = standings.test, standings.criterion, []
    for index, method in sorted(enumerate(standings.methods), key=lambda pair: not pair[1].entries):
        row: dict[str, Any] = {"method": method.label, "source": method.source, "seconds": method.seconds}
        row |= {"rank": standings.rank(index), "mean_rank": float(test.mean_ranks[index]), **method.apart}
        row[f"mean_{criterion.name}"] = method.mean
        row |= {
            f"{criterion.name} {s.slug}": x for s, x in zip(standings.studies, method.scores, strict=True)
        }
        row["marked"] = row["tied_with_best"] = bool(index > 0 and test.signs[index, 0] == 0)
        if index > 0:
            row |= dict(zip(("wins", "ties", "losses"), standings.record(index, 0), strict=True))
            row["p_holm"] = float(test.p_holm[index, 0])
        if suffix and method.entries:
            row["strong"] = {"method"}
        rows.append(row)
    is_wide = len(standings.studies) > MAX_DATASET_COLUMNS
    columns = [
        Column("method", "Method"),
        Column("rank", "#", "count"),
        Column("mean_rank", "Mean rank", "decimal"),
        criterion.column("value", f"mean_{criterion.name}", f"Mean {criterion.word}"),
        *(APART_COLUMNS if suffix else ()),
        *(Column(key, key.capitalize(), "count") for key in ("wins", "ties", "losses")),
        Column("p_holm", "p", "p_value"),
        Column("seconds", "Seconds", "decimal"),
        *(
            criterion.column("value", f"{criterion.name} {s.slug}", s.title, is_wide)
            for s in standings.studies
        ),
        *(Column(key, key, csv_only=True) for key in ("tied_with_best", "source")),
    ]
    caption = (
        f"Mean rank by {criterion.word}{criterion.unit}; 1 is best. Wins, ties, losses and p are against "
        f"{standings.methods[0].label}; {MARK} marks those that cannot be told apart from it. {TEST}."
    )
    return ReportTable(f"ranks{suffix}", f"Ranks over the data sets{_scope(suffix)}", caption, columns, rows)


def by_dataset(standings: Standings, suffix: str) -> ReportTable:
    """Tabulate the scores with a row for each data set and a column for each method, ours first."""
    methods = sorted([*standings.methods, *standings.incomplete], key=lambda method: not method.entries)
    criterion, rows = standings.criterion, []
    for place, study in enumerate(standings.studies):
        scores: dict[str, Any] = {each.label: each.scores[place] for each in methods}
        merits = {each.label: criterion.sign * scores[each.label] for each in standings.methods}
        strong = {label for label in merits if merits[label] > max(merits.values()) - TIE}
        own = set(study.entries)
        scores |= {
            m.label: entry.spread(criterion.name) for m in methods for entry in m.entries if entry in own
        }
        rows.append(scores | {"dataset": study.title, "resamples": study.n_splits, "strong": strong})
    varied = {key for row in rows for key, value in row.items() if getattr(value, "std", None) is not None}
    is_even = len({study.n_splits for study in standings.studies}) == 1
    columns = [Column("dataset", "Data set"), Column("resamples", "Splits", "count", csv_only=is_even)]
    columns += [
        criterion.column(
            "spread" if m.label in varied else "value", m.label, m.label, place >= MAX_METHOD_COLUMNS
        )
        for place, m in enumerate(methods)
    ]
    ranks = zip(standings.methods, standings.test.mean_ranks, strict=True)
    complete = [method for method in methods if None not in method.scores]
    footer: list[dict[str, Any]] = [
        {"dataset": "Mean"} | {m.label: cell(m.mean, "value", criterion.scale) for m in complete},
        {"dataset": "Mean rank"} | {method.label: cell(rank, "decimal") for method, rank in ranks},
    ]
    caption = f"{criterion.title}{criterion.unit}{SPREAD * bool(varied)}. The best in each row is bold."
    if len(methods) > MAX_METHOD_COLUMNS:
        caption += f" The CSV file has all {len(methods):,} methods."
    title = f"{criterion.title} by data set and method{_scope(suffix)}"
    return ReportTable(slugify(criterion.name) + suffix, title, caption, columns, rows, footer=footer)


def pairs(standings: Standings, suffix: str) -> ReportTable:
    """List wins, ties, losses and the test for each pair of methods of which at least one ran here."""
    methods, test, rows = standings.methods, standings.test, []
    ours_first = sorted(range(len(methods)), key=lambda place: not methods[place].entries)
    for first, second in combinations(ours_first[:MAX_METHODS_IN_PAIRS], 2):
        if methods[first].entries:
            lead = methods[first].mean - methods[second].mean
            rows.append(
                {"method": methods[first].label, "against": methods[second].label, "mean_difference": lead}
                | dict(zip(("wins", "ties", "losses"), standings.record(first, second), strict=True))
                | {"p": float(test.p_values[first, second]), "p_holm": float(test.p_holm[first, second])}
                | {"strong": {"p_holm"} if test.signs[first, second] else ()}
            )
    columns = [
        Column("method", "Method"),
        Column("against", "Against"),
        *(Column(key, key.capitalize(), "count") for key in ("wins", "ties", "losses")),
        standings.criterion.column("value", "mean_difference", f"Mean Δ {standings.criterion.word}"),
        Column("p", "Raw p", "p_value"),
        Column("p_holm", "p", "p_value"),
    ]
    caption = f"Data sets won, tied and lost, and the mean difference. {TEST}; bold is below 0.05."
    if len(methods) > MAX_METHODS_IN_PAIRS:
        caption += f" Only the best {MAX_METHODS_IN_PAIRS} methods are listed."
    return ReportTable(f"pairs{suffix}", f"Wins, ties and losses{_scope(suffix)}", caption, columns, rows)


def _scope(suffix: str) -> str:
    return ", with results from elsewhere" if suffix else ""
