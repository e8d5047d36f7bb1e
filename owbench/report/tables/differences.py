"""Tables that compare one study's methods with their baselines."""

from collections.abc import Sequence
from statistics import median
from typing import Any

from owbench.report.comparisons import Baseline, Comparison, describe_choices, rival_choices
from owbench.report.entries import HEADLINE_METRICS, METRICS
from owbench.report.grouping import grouped
from owbench.report.names import DisplayNames
from owbench.report.statistics.inference import Estimate
from owbench.report.studies import Study
from owbench.report.table import Column, Table


def differences(study: Study, comparisons: Sequence[Comparison], baseline_name: str) -> Table:
    """List each method's paired differences from its baseline."""
    rows = []
    for comparison in comparisons:
        row: dict[str, Any] = {
            "method": comparison.entry.label,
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
    columns = [
        Column("method", "Method"),
        Column("baseline", "Baseline"),
        Column("also_differs_in", "Also differs in"),
    ]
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
    title = f"{study.title}: differences from {baseline_name}"
    return Table(f"{study.slug}-differences", title, caption, columns, rows)


def verdicts(
    study: Study, comparisons: Sequence[Comparison], baseline: Baseline, display: DisplayNames
) -> Table:
    """Count, for each alternative to the baseline, the methods that are clearly better or worse."""

    def rival(comparison: Comparison) -> str:
        return describe_choices(rival_choices(comparison.entry, baseline), display)

    rows = []
    for name, members in sorted(grouped(comparisons, rival).items()):
        row: dict[str, Any] = {"choice": name, "runs": len(members)}
        for metric in HEADLINE_METRICS:
            if found := [each.differences[metric] for each in members if metric in each.differences]:
                row[f"{metric}_better"] = sum(difference.sign > 0 for difference in found)
                row[f"{metric}_worse"] = sum(difference.sign < 0 for difference in found)
                row[f"{metric}_median"] = Estimate(median(each.estimate.value for each in found))
        rows.append(row)
    columns = [Column("choice", "Choice"), Column("runs", "Methods", "count")]
    for metric, title in HEADLINE_METRICS.items():
        columns += [
            Column(f"{metric}_median", f"Median Δ {title}", "difference"),
            Column(f"{metric}_better", "Better", "count"),
            Column(f"{metric}_worse", "Worse", "count"),
        ]
    caption = "The number of methods clearly better or worse than their baseline. Medians are in points."
    title = f"{study.title}: each choice against {describe_choices(baseline, display)}"
    return Table(f"{study.slug}-verdicts", title, caption, columns, rows)
