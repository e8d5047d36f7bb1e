"""The table that compares one study's methods with their baselines."""

from collections.abc import Sequence
from typing import Any

from owbench.report.comparisons import BaselineComparison
from owbench.report.criterion import Criterion
from owbench.report.entries import MAIN_METRICS
from owbench.report.studies import Study
from owbench.report.table import Column, ReportTable


def differences(study: Study, comparisons: Sequence[BaselineComparison], baseline_name: str) -> ReportTable:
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
    headline = [metric.name for metric in study.criterion.headline]
    for name in dict.fromkeys([study.criterion.name, *MAIN_METRICS]):
        columns += [
            Criterion(name).column("difference", f"{name}_difference", f"Δ {Criterion(name).title}"),
            Column(f"{name}_p", "p, uncorrected", "p_value", csv_only=True),
            Column(f"{name}_p_holm", "p", "p_value", csv_only=name not in headline),
        ]
    caption = (
        "Paired differences with 95% intervals, in points where a score is in percent. The p-values are "
        "Holm-corrected within each metric; bold marks those below 0.05."
    )
    title = f"{study.title}: differences from {baseline_name}"
    return ReportTable(f"{study.slug}-differences", title, caption, columns, rows)
