"""Tables of one study's scores."""

import json
from collections.abc import Mapping, Sequence
from operator import attrgetter
from typing import Any

from owbench.report.comparisons import Difference
from owbench.report.criterion import Criterion
from owbench.report.display import DisplayNames
from owbench.report.entries import MAIN_METRICS, Entry
from owbench.report.external import CREDIT, ExternalMethod, official_apart, own_by_resample
from owbench.report.grouping import grouped
from owbench.report.published import published_figures
from owbench.report.statistics.inference import Estimate
from owbench.report.statistics.ranks import TIE
from owbench.report.studies import ROUNDING, Study
from owbench.report.table import MARK, Column, ReportTable
from owbench.results.names import PARTS, resample_number
from owbench.words import natural_key

METHOD = Column("method", "Method")
FILES = Column("folder", "Run", "link")
RANK = Column("rank", "#", "count")
APART_COLUMNS = (
    Column("official_split", "Official split", "value"),
    Column("other_resamples", "Other resamples", "value"),
)
SPREAD = ", as the mean ± standard deviation over the splits, or else over the seeds or folds"
# The leaderboard has these in its CSV file only, as it has k-NN's accuracy at each k.
MINOR_METRICS = ("precision", "recall", "f1", "marginal_error")
# Further groups are in the CSV file only.
MAX_GROUP_COLUMNS = 40
# The columns of the OPW paper's tables, by classifier and metric.
PAPER_COLUMNS = {
    ("nearest_mean", "accuracy"): "NM accuracy",
    ("nearest_mean", "map"): "NM MAP",
    ("knn", "map"): "NN MAP",
    **{("knn", f"accuracy_k{k}"): f"{k}-NN" for k in (1, 3, 5, 15)},
}


def leaderboard(study: Study, behind_best: Mapping[Entry, Difference]) -> ReportTable:
    """List the methods in order, and mark those that cannot be told apart from the best."""
    metrics, best_in = _shown_metrics(study), _best_in(study)
    commonest = {
        f"commonest_{name}": value for name, value in study.commonest.items() if name in MAIN_METRICS
    }
    rows: list[dict[str, Any]] = []
    for entry in study.entries:
        gap = behind_best.get(entry)
        is_close = gap is not None and gap.p_holm is not None and not gap.sign
        rows.append(
            _leaderboard_row(entry)
            | {each.name: entry.estimate(each.name) for each in metrics if each.name in entry.metrics}
            | {"rank": study.rank(entry), "strong": best_in[entry], **commonest}
            | {"marked": is_close, "tied_with_best": is_close, "p_holm_against_best": gap and gap.p_holm}
        )
    has_f1 = study.criterion.name == "f1"
    columns = [
        METHOD,
        RANK,
        *(each.column("score") for each in metrics),
        Column("map_kind", "MAP by", csv_only=len({entry.map_kind for entry in study.entries} - {None}) < 2),
        *([] if has_f1 else [Column("f1", "F1", "value", not any("published_f1" in row for row in rows))]),
        Column("published_accuracy", "Published accuracy", "value"),
        Column("published_map", "Published MAP", "value"),
        Column("published_f1", "Published F1", "value"),
        Column("seconds", "Seconds", "decimal"),
        Column("runs", "Runs", "count", csv_only=all(row["runs"] == 1 for row in rows)),
        FILES,
    ]
    details = sorted({metric for entry in study.entries for metric in entry.metrics})
    details += sorted({key for row in rows for key in row if key.startswith(("published_", "commonest_"))})
    details += ["tied_with_best", "p_holm_against_best", *PARTS, "tuned", "tuning_chose", "run", "identity"]
    shown = {column.key for column in columns}
    columns += [Column(key, key, csv_only=True) for key in details if key not in shown]
    caption = (
        "Test scores with 95% intervals. Accuracies and MAP are in percent. The best of each kind is bold."
    )
    if any(row["marked"] for row in rows):
        caption += (
            f" {MARK} marks the methods whose {study.criterion.word} cannot be told apart from the best."
        )
    footer = [
        {"method": "Always the commonest class"} | {name: Estimate(x) for name, x in study.commonest.items()}
    ]
    is_uneven = study.best.results[0].is_uneven
    title = f"{study.title}: leaderboard"
    return ReportTable(f"{study.slug}-leaderboard", title, caption, columns, rows, footer=footer * is_uneven)


def deviations(study: Study) -> ReportTable | None:
    """List each score as a mean and a standard deviation, if the runs were repeated."""
    metrics, best_in = _shown_metrics(study), _best_in(study)
    spreads = [{m.name: e.spread(m.name) for m in metrics if m.name in e.metrics} for e in study.entries]
    if all(spread.std is None for row in spreads for spread in row.values()):
        return None
    rows = [
        {"method": e.label, "strong": best_in[e], **row}
        for e, row in zip(study.entries, spreads, strict=True)
    ]
    columns = [METHOD, *(each.column("spread") for each in metrics)]
    title = f"{study.title}: means and standard deviations"
    return ReportTable(f"{study.slug}-deviations", title, f"Test scores{SPREAD}.", columns, rows)


def single_runs(study: Study) -> ReportTable:
    """List the runs that the leaderboard averages."""
    rows = [
        {**result.metrics, "method": entry.label, "resample": resample_number(result)}
        | {"seed": result.config["seed"], "seconds": result.method_seconds}
        | {"folder": result.folder, "identity": result.identity}
        for entry in study.entries
        for result in entry.results
    ]
    columns = [
        METHOD,
        Column("resample", "Resample", "count", csv_only=study.split_noun != "resample"),
        Column("seed", "Seed", "count"),
        *(each.column("value") for each in _shown_metrics(study)),
        Column("seconds", "Seconds", "decimal"),
        FILES,
        Column("identity", "identity", csv_only=True),
    ]
    return ReportTable(
        f"{study.slug}-runs", f"{study.title}: every run", "The test scores of each run.", columns, rows
    )


def beside_papers(study: Study) -> ReportTable:
    """Set the figures of the OPW and OWDA papers beside the runs that repeat their experiments."""
    rows = [
        {"method": entry.label, "metric": metric, "measured": score, "published": figure}
        | {"difference": Estimate(score - figure)}
        for entry in study.entries
        for metric, figure in _published_fractions(entry).items()
        if (score := entry.metrics.get(metric)) is not None
    ]
    columns = [
        METHOD,
        Column("metric", "Metric"),
        Column("measured", "Measured", "value"),
        Column("published", "Published", "value"),
        Column("difference", "Difference", "difference"),
    ]
    title = f"{study.title}: measured and published figures"
    caption = "Scores are in percent, and differences in percentage points."
    return ReportTable(f"{study.slug}-published", title, caption, columns, rows)


def beside_external(study: Study, external: Sequence[ExternalMethod]) -> ReportTable | None:
    """List the study's methods and then the published and added ones, if any has results on its resamples."""
    rows: list[dict[str, Any]] = [
        {"method": method.label, "source": method.source, "accuracy": method.accuracy(study)}
        | official_apart([found])
        for method in external
        if (found := method.by_resample(study))
    ]
    if not rows:
        return None
    notes = [CREDIT] if any(row["source"] == "published" for row in rows) else []
    rows += [
        {"method": entry.label, "source": "run", "accuracy": entry.metrics["accuracy"]}
        | {"strong": {"method", "accuracy"}, **official_apart([own_by_resample(entry)])}
        for entry in study.entries
    ]
    rows.sort(key=lambda row: (row["source"] != "run", -row["accuracy"]))
    for row in rows:
        row["rank"] = 1 + sum(other["accuracy"] > row["accuracy"] + TIE for other in rows)
    columns = [
        METHOD,
        RANK,
        Column("source", "Source", csv_only=True),
        Column("accuracy", "Accuracy", "value"),
        *APART_COLUMNS,
    ]
    caption = "Mean accuracy in percent on the same resamples. The methods that ran here come first."
    title = f"{study.title}: beside results from elsewhere"
    return ReportTable(f"{study.slug}-external", title, caption, columns, rows, notes)


def distances_by_classifier(study: Study, display: DisplayNames) -> list[ReportTable]:
    """Lay out distances with nearest mean and k-NN as the OPW paper does: a row for each distance."""

    def shared(entry: Entry) -> str:
        own = [key for key in entry.settings if key.startswith("distance.")]
        return entry.name.label(own, distance=None, classifier="")

    def distance(entry: Entry) -> str:
        return display.shown(" ".join(entry.component("distance")))

    classifiers = {classifier for classifier, _ in PAPER_COLUMNS}
    # In the order in which they ran, which is the paper's order for a preset.
    entries = sorted(study.entries, key=lambda entry: min(result.started for result in entry.results))
    entries = [entry for entry in entries if entry.parts["classifier"] in classifiers]
    tables: list[ReportTable] = []
    for setting, members in grouped(entries, shared).items():
        rows = [_paper_row(name, pair) for name, pair in grouped(members, distance).items()]
        if len(rows) < 2 or {entry.parts["classifier"] for entry in members} != classifiers:
            continue
        columns = [Column("_".join(key), title, "spread") for key, title in PAPER_COLUMNS.items()]
        for column in columns:
            scored = [row for row in rows if column.key in row]
            for row in scored:
                if row[column.key].mean > max(other[column.key].mean for other in scored) - 1e-12:
                    row["strong"].add(column.key)
        spread = SPREAD * (members[0].spread("accuracy").std is not None)
        caption = f"Percent{spread}. NM is the nearest mean classifier, and NN the nearest neighbours."
        name = f"{study.slug}-distances" + f"-{len(tables) + 1}" * bool(tables)
        title = f"{study.title}: distances" + f" after {setting}" * (setting != "none")
        tables.append(ReportTable(name, title, caption, [Column("distance", "Distance"), *columns], rows))
    return tables


def group_scores(study: Study) -> list[ReportTable]:
    """Make a table for each metric, with a column for each group."""
    scores = {entry.label: entry.scores_by_group() for entry in study.entries}
    groups = sorted(scores[study.best.label]["accuracy"], key=natural_key)
    columns = [
        Column(f"group {group}", str(group), "value", csv_only=place >= MAX_GROUP_COLUMNS)
        for place, group in enumerate(groups)
    ]
    order = sorted(MAIN_METRICS, key=lambda name: name != study.criterion.name)
    rest = f" The CSV file has all {len(groups)} groups." * (len(groups) > MAX_GROUP_COLUMNS)
    return [
        ReportTable(
            f"{study.slug}-groups-{metric}",
            f"{study.title}: {title} by group",
            f"{title} in percent on each group's test sequences.{rest}",
            [METHOD, *columns],
            [
                {"method": label} | {f"group {group}": found[metric][group] for group in groups}
                for label, found in scores.items()
                if metric in found
            ],
        )
        for metric, title in ((name, Criterion(name).title) for name in order)
        if any(metric in found for found in scores.values())
    ]


def _shown_metrics(study: Study) -> list[Criterion]:
    """Return the study's criterion, the main metrics, and any further ones that the runs asked for."""
    lower = {name for run in study.results for name in run.lower_is_better}
    further = [
        name
        for entry in study.entries
        for name in entry.metrics
        if name not in MINOR_METRICS and not name.startswith("accuracy_k") and not name.endswith("_std")
    ]
    names = dict.fromkeys([study.criterion.name, *MAIN_METRICS, *further])
    return [Criterion(name, name in lower) for name in names]


def _best_in(study: Study) -> dict[Entry, set[str]]:
    """Return the metrics in which each method is the best of several. Each kind of MAP has its own best."""
    found: dict[Entry, set[str]] = {entry: set() for entry in study.entries}
    # A swept parameter's further values do not compete.
    rivals = [entry for entry in study.entries if entry in study.rivals or not study.criterion.scores(entry)]
    for metric in _shown_metrics(study) if rivals[1:] else ():
        merits = {e: metric.sign * e.metrics[metric.name] for e in rivals if metric.name in e.metrics}
        for alike in grouped(merits, attrgetter("map_kind") if metric.name == "map" else bool).values():
            highest = max(merits[entry] for entry in alike)
            for entry in alike:
                found[entry] |= {metric.name} if merits[entry] > highest - ROUNDING else set()
    return found


def _leaderboard_row(entry: Entry) -> dict[str, Any]:
    first, is_single = entry.results[0], len(entry.results) == 1
    choices = [fold.choice for result in entry.results for fold in result.folds]
    return {
        **entry.metrics,
        **{f"published_{metric}": figure for metric, figure in _published_fractions(entry).items()},
        **({part: getattr(first.method, part) for part in PARTS} if is_single else entry.parts),
        "method": entry.label,
        "map_kind": entry.map_kind,
        "seconds": entry.seconds,
        "runs": len(entry.results),
        "tuned": entry.name.tuned,
        "tuning_chose": json.dumps(choices) if entry.name.tuned else None,
        **({"run": first.name, "identity": first.identity, "folder": first.folder} if is_single else {}),
    }


def _paper_row(distance: str, entries: Sequence[Entry]) -> dict[str, Any]:
    row: dict[str, Any] = {"distance": distance, "strong": set()}
    for entry in entries:
        for classifier, metric in PAPER_COLUMNS:
            if classifier == entry.parts["classifier"] and metric in entry.metrics:
                row[f"{classifier}_{metric}"] = entry.spread(metric)
    return row


def _published_fractions(entry: Entry) -> dict[str, float]:
    figures = published_figures(entry.results[0]) if len(entry.splits) == 1 else {}
    return {metric: round(figure / 100, 6) for metric, figure in figures.items() if metric != "accuracy_k1"}
