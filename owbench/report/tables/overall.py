"""Tables that span data sets."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np

from owbench.report.entries import METRICS
from owbench.report.ranking import Ranking
from owbench.report.statistics.ranks import TIE
from owbench.report.studies import Study
from owbench.report.table import MARK, Column, Table, cell

# Further methods are in the CSV file of the accuracies, and further data sets in that of the ranks.
MAX_METHOD_COLUMNS = 30
MAX_DATASET_COLUMNS = 4
MAX_METHODS_IN_PAIRS = 40
TEST = "The p-values are from Wilcoxon's two-sided signed-rank test, with Holm's correction over all pairs"


def overview(studies: Sequence[Study]) -> Table:
    """List the most accurate method of each study."""
    rows = [
        {"dataset": study.title, "runs": len(study.results), "method": study.best.label}
        | study.best.estimates
        for study in studies
    ]
    columns = [
        Column("dataset", "Data set"),
        Column("runs", "Runs", "count"),
        Column("method", "Most accurate method"),
        *(Column(metric, METRICS[metric], "score") for metric in ("accuracy", "balanced_accuracy")),
    ]
    caption = "Percent, with 95% intervals, averaged over resamples and seeds."
    return Table("overview", "The most accurate method on each data set", caption, columns, rows)


def mean_ranks(ranking: Ranking, suffix: str) -> Table:
    """List the methods by mean rank, each with its record against the first."""
    test, rows = ranking.test, []
    for index, method in enumerate(ranking.methods):
        row: dict[str, Any] = {"method": method.label, "source": method.source, "seconds": method.seconds}
        row |= {"mean_rank": float(test.mean_ranks[index]), "mean_accuracy": _mean(method.accuracies)}
        row |= {f"accuracy {s.slug}": a for s, a in zip(ranking.studies, method.accuracies, strict=True)}
        row["marked"] = row["tied_with_best"] = bool(index > 0 and test.signs[index, 0] == 0)
        if index > 0:
            row |= dict(zip(("wins", "ties", "losses"), ranking.record(index, 0), strict=True))
            row["p_holm"] = float(test.p_holm[index, 0])
        if suffix and method.entries:
            row["strong"] = {"method"}
        rows.append(row)
    is_wide = len(ranking.studies) > MAX_DATASET_COLUMNS
    columns = [
        Column("method", "Method"),
        Column("mean_rank", "Mean rank", "decimal"),
        Column("mean_accuracy", "Mean accuracy", "percent"),
        *(Column(key, key.capitalize(), "count") for key in ("wins", "ties", "losses")),
        Column("p_holm", "p", "p_value"),
        Column("seconds", "Seconds", "decimal"),
        *(Column(f"accuracy {study.slug}", study.title, "percent", is_wide) for study in ranking.studies),
        *(Column(key, key, csv_only=True) for key in ("tied_with_best", "source")),
    ]
    caption = (
        f"Mean rank by accuracy (1 is best), and accuracy in percent. Wins, ties, losses and p are against "
        f"the first method; {MARK} marks those that cannot be told apart from it. {TEST}."
    )
    return Table(f"ranks{suffix}", f"Ranks over the data sets{_scope(suffix)}", caption, columns, rows)


def accuracies(ranking: Ranking, suffix: str) -> Table:
    """Tabulate accuracy with a row for each data set and a column for each method."""
    methods = [*ranking.methods, *ranking.incomplete]
    rows = []
    for position, study in enumerate(ranking.studies):
        scores = {
            method.label: score for method in methods if (score := method.accuracies[position]) is not None
        }
        highest = max(scores.values())
        strong = {label for label, score in scores.items() if score > highest - TIE}
        rows.append(scores | {"dataset": study.title, "resamples": study.n_splits, "strong": strong})
    columns = [
        Column("dataset", "Data set"),
        Column(
            "resamples", "Splits", "count", csv_only=len({study.n_splits for study in ranking.studies}) == 1
        ),
        *(
            Column(method.label, method.label, "percent", csv_only=place >= MAX_METHOD_COLUMNS)
            for place, method in enumerate(methods)
        ),
    ]
    ranks = zip(ranking.methods, ranking.test.mean_ranks, strict=True)
    footer: list[dict[str, Any]] = [
        {"dataset": "Mean"} | {method.label: _mean(method.accuracies) for method in ranking.methods},
        {"dataset": "Mean rank"} | {method.label: cell(rank, "decimal") for method, rank in ranks},
    ]
    caption = "Accuracy in percent, averaged over resamples and seeds. The highest on each data set is bold."
    if len(methods) > MAX_METHOD_COLUMNS:
        caption += f" The CSV file has all {len(methods):,} methods."
    title = f"Accuracy by data set and method{_scope(suffix)}"
    return Table(f"accuracy{suffix}", title, caption, columns, rows, footer=footer)


def pairs(ranking: Ranking, suffix: str) -> Table:
    """List wins, ties, losses and the test for each pair of methods of which at least one ran here."""
    methods, test, rows = ranking.methods, ranking.test, []
    for first, second in combinations(range(min(len(methods), MAX_METHODS_IN_PAIRS)), 2):
        if methods[first].entries or methods[second].entries:
            lead = _mean(methods[first].accuracies) - _mean(methods[second].accuracies)
            rows.append(
                {"method": methods[first].label, "against": methods[second].label, "mean_difference": lead}
                | dict(zip(("wins", "ties", "losses"), ranking.record(first, second), strict=True))
                | {"p": float(test.p_values[first, second]), "p_holm": float(test.p_holm[first, second])}
                | {"strong": {"p_holm"} if test.signs[first, second] else ()}
            )
    columns = [
        Column("method", "Method"),
        Column("against", "Against"),
        *(Column(key, key.capitalize(), "count") for key in ("wins", "ties", "losses")),
        Column("mean_difference", "Mean Δ accuracy", "percent"),
        Column("p", "Raw p", "p_value"),
        Column("p_holm", "p", "p_value"),
    ]
    caption = f"Data sets won, tied and lost, and the mean lead in points. {TEST}; bold is below 0.05."
    if len(methods) > MAX_METHODS_IN_PAIRS:
        caption += f" Only the best {MAX_METHODS_IN_PAIRS} methods are listed."
    return Table(f"pairs{suffix}", f"Wins, ties and losses{_scope(suffix)}", caption, columns, rows)


def _mean(scores: Sequence[float | None]) -> float:
    return float(np.mean(np.array(scores, dtype=float)))


def _scope(suffix: str) -> str:
    return ", with results from elsewhere" if suffix else ""
