"""The report's tables."""

import json
from collections.abc import Sequence
from statistics import median
from typing import Any

from owbench.report.comparisons import Baseline, Comparison, describe_baseline, rival_name
from owbench.report.published import published_figures
from owbench.report.ranking import Ranking
from owbench.report.runs import HEADLINE_METRICS, METRICS, PARTS, Run
from owbench.report.statistics.inference import Estimate
from owbench.report.studies import Study, grouped
from owbench.report.table import Column, Table

METHOD = Column("method", "Method")


def leaderboard(study: Study) -> Table:
    rows = [_leaderboard_row(run, study.runs) for run in study.runs]
    columns = [
        Column("rank", "#", "count"),
        METHOD,
        *(Column(metric, title, "score") for metric, title in METRICS.items()),
        Column("map_kind", "MAP by", csv_only=len({run.map_kind for run in study.runs}) == 1),
        Column("f1", "F1", "percent", csv_only=not any("published_f1" in row for row in rows)),
        Column("published_accuracy", "Published accuracy", "percent"),
        Column("published_map", "Published MAP", "percent"),
        Column("published_f1", "Published F1", "percent"),
        Column("seconds", "Seconds", "decimal"),
    ]
    metrics = sorted({metric for run in study.runs for metric in run.result.metrics})
    printed = sorted({key for row in rows for key in row if key.startswith("published_")})
    details = [*metrics, *printed, *PARTS, "tuned", "tuning_chose", "run", "identity"]
    columns += [Column(key, key, csv_only=True) for key in details if key not in [c.key for c in columns]]
    caption = "Test scores in percent, with 95% intervals. The highest of each kind is bold."
    return Table(f"{study.slug}-leaderboard", f"{study.title}: leaderboard", caption, columns, rows)


def beside_published(study: Study) -> Table:
    rows = [
        {"method": run.label, "metric": metric, "measured": score, "published": figure}
        | {"difference": Estimate(score - figure)}
        for run in study.runs
        for metric, figure in _published_fractions(run).items()
        if (score := run.result.metrics.get(metric)) is not None
    ]
    columns = [
        METHOD,
        Column("metric", "Metric"),
        Column("measured", "Measured", "percent"),
        Column("published", "Published", "percent"),
        Column("difference", "Difference", "difference"),
    ]
    title = f"{study.title}: measured and published figures"
    return Table(f"{study.slug}-published", title, "Percent, and percentage points.", columns, rows)


def differences(study: Study, comparisons: Sequence[Comparison], baseline: Baseline) -> Table:
    rows = []
    for comparison in comparisons:
        row: dict[str, Any] = {
            "method": comparison.run.label,
            "baseline": comparison.baseline.label,
            "also_differs_in": ", ".join(comparison.confounders) or None,
            "strong": {
                f"{metric}_difference" for metric, each in comparison.differences.items() if each.sign
            },
        }
        for metric, difference in comparison.differences.items():
            row[f"{metric}_difference"] = difference.estimate
            row[f"{metric}_p"], row[f"{metric}_p_holm"] = difference.p_value, difference.p_holm
        rows.append(row)
    columns = [METHOD, Column("baseline", "Baseline"), Column("also_differs_in", "Also differs in")]
    for metric, title in METRICS.items():
        columns += [
            Column(f"{metric}_difference", f"Δ {title}", "difference"),
            Column(f"{metric}_p", "p, uncorrected", "p_value", csv_only=True),
            Column(f"{metric}_p_holm", "p", "p_value", csv_only=metric not in HEADLINE_METRICS),
        ]
    caption = (
        "Paired differences in percentage points, each with its own 95% interval. The p-values are "
        "Holm-corrected within each metric; bold marks those below 0.05."
    )
    title = f"{study.title}: differences from {describe_baseline(baseline)}"
    return Table(f"{study.slug}-differences", title, caption, columns, rows)


def verdicts(study: Study, comparisons: Sequence[Comparison], baseline: Baseline) -> Table:
    rows = []
    for rival, members in sorted(grouped(comparisons, lambda each: rival_name(each.run, baseline)).items()):
        row: dict[str, Any] = {"choice": rival, "runs": len(members)}
        for metric in HEADLINE_METRICS:
            if found := [each.differences[metric] for each in members if metric in each.differences]:
                row[f"{metric}_better"] = sum(difference.sign > 0 for difference in found)
                row[f"{metric}_worse"] = sum(difference.sign < 0 for difference in found)
                row[f"{metric}_median"] = Estimate(median(each.estimate.value for each in found))
        rows.append(row)
    columns = [Column("choice", "Choice"), Column("runs", "Runs", "count")]
    for metric, title in HEADLINE_METRICS.items():
        columns += [
            Column(f"{metric}_median", f"Median Δ {title}", "difference"),
            Column(f"{metric}_better", "Better", "count"),
            Column(f"{metric}_worse", "Worse", "count"),
        ]
    caption = "How many runs are clearly better or worse than their baseline; medians in percentage points."
    title = f"{study.title}: each choice against {describe_baseline(baseline)}"
    return Table(f"{study.slug}-verdicts", title, caption, columns, rows)


def group_scores(study: Study) -> list[Table]:
    """A table per metric, with a column per group."""
    scores = {run.label: run.scores_by_group() for run in study.runs}
    groups = list(scores[study.runs[0].label]["accuracy"])
    columns = [METHOD, *(Column(f"group {group}", str(group), "percent") for group in groups)]
    return [
        Table(
            f"{study.slug}-groups-{metric}",
            f"{study.title}: {title} by group",
            f"{title} in percent on each group's test sequences.",
            columns,
            [
                {"method": label} | {f"group {group}": found[metric][group] for group in groups}
                for label, found in scores.items()
                if metric in found
            ],
        )
        for metric, title in METRICS.items()
        if any(metric in found for found in scores.values())
    ]


def overview(studies: Sequence[Study]) -> Table:
    rows = [
        {"dataset": study.title, "runs": len(study.runs), "method": study.runs[0].label}
        | study.runs[0].estimates
        for study in studies
    ]
    columns = [
        Column("dataset", "Data set"),
        Column("runs", "Runs", "count"),
        Column("method", "Most accurate run"),
        *(Column(metric, METRICS[metric], "score") for metric in ("accuracy", "balanced_accuracy")),
    ]
    caption = "Percent, with 95% intervals."
    return Table("overview", "The most accurate run on each data set", caption, columns, rows)


def mean_ranks(ranking: Ranking) -> Table:
    rows = [
        {"method": method, "mean_rank": float(rank)}
        | {
            f"accuracy {study.slug}": float(score)
            for study, score in zip(ranking.studies, scores, strict=True)
        }
        for method, rank, scores in zip(
            ranking.methods, ranking.test.mean_ranks, ranking.accuracies.T, strict=True
        )
    ]
    columns = [
        METHOD,
        Column("mean_rank", "Mean rank", "decimal"),
        *(Column(f"accuracy {study.slug}", study.title, "percent") for study in ranking.studies),
    ]
    caption = "Mean rank by accuracy (1 is best), and the accuracy in percent on each data set."
    return Table("ranks", "Ranks over the data sets", caption, columns, rows)


def _leaderboard_row(run: Run, runs: Sequence[Run]) -> dict[str, Any]:
    def beaten_by(metric: str) -> int:
        rivals = [other for other in runs if metric != "map" or other.map_kind == run.map_kind]
        return sum(other.result.metrics[metric] > run.result.metrics[metric] + 1e-12 for other in rivals)

    return {
        **run.result.metrics,
        **run.estimates,
        **{f"published_{metric}": figure for metric, figure in _published_fractions(run).items()},
        **run.parts,
        "rank": 1 + beaten_by("accuracy"),
        "method": run.label,
        "map_kind": run.map_kind,
        "seconds": run.seconds,
        "tuned": run.result.tuned,
        "tuning_chose": json.dumps([fold.choice for fold in run.result.folds]) if run.result.tuned else None,
        "run": run.result.name,
        "identity": run.result.identity,
        "strong": {metric for metric in METRICS if len(runs) > 1 and not beaten_by(metric)},
    }


def _published_fractions(run: Run) -> dict[str, float]:
    return {metric: round(figure / 100, 6) for metric, figure in published_figures(run.result).items()}
