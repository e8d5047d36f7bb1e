"""Tables of one study's scores."""

import json
from collections.abc import Mapping, Sequence
from statistics import fmean, stdev
from typing import Any

from owbench.report.comparisons import Difference
from owbench.report.entries import METRICS, Entry
from owbench.report.external import CREDIT, ExternalMethod
from owbench.report.grouping import grouped, resample_index
from owbench.report.names import PARTS, DisplayNames
from owbench.report.published import published_figures
from owbench.report.statistics.inference import Estimate
from owbench.report.statistics.ranks import TIE
from owbench.report.studies import Study
from owbench.report.table import MARK, Column, Spread, Table

METHOD = Column("method", "Method")
FILES = Column("folder", "Run", "link")
# Further groups are in the CSV file only.
MAX_GROUP_COLUMNS = 40
# The columns of the OPW paper's tables, by classifier and metric.
PAPER_COLUMNS = {
    ("nearest_mean", "accuracy"): "NM accuracy",
    ("nearest_mean", "map"): "NM MAP",
    ("knn", "map"): "NN MAP",
    **{("knn", f"accuracy_k{k}"): f"{k}-NN" for k in (1, 3, 5, 15)},
}


def leaderboard(study: Study, behind_best: Mapping[Entry, Difference]) -> Table:
    """List the methods by accuracy, and mark those that cannot be told apart from the best."""
    highest: dict[tuple[str, str | None], float] = {}
    for entry in study.entries:
        for key in _score_kinds(entry):
            highest[key] = max(highest.get(key, 0), entry.metrics[key[0]])
    rows: list[dict[str, Any]] = []
    for place, entry in enumerate(study.entries, start=1):
        is_tie = bool(rows) and study.entries[place - 2].accuracy - entry.accuracy < 1e-12
        best_in = {key[0] for key in _score_kinds(entry) if highest[key] - entry.metrics[key[0]] < 1e-12}
        gap = behind_best.get(entry)
        is_close = gap is not None and gap.p_holm is not None and not gap.sign
        rows.append(
            _leaderboard_row(entry)
            | {"rank": rows[-1]["rank"] if is_tie else place, "strong": best_in if behind_best else ()}
            | {"marked": is_close, "tied_with_best": is_close, "p_holm_against_best": gap and gap.p_holm}
        )
    columns = [
        Column("rank", "#", "count"),
        METHOD,
        *(Column(metric, title, "score") for metric, title in METRICS.items()),
        Column("map_kind", "MAP by", csv_only=len({entry.map_kind for entry in study.entries} - {None}) < 2),
        Column("f1", "F1", "percent", csv_only=not any("published_f1" in row for row in rows)),
        Column("published_accuracy", "Published accuracy", "percent"),
        Column("published_map", "Published MAP", "percent"),
        Column("published_f1", "Published F1", "percent"),
        Column("seconds", "Seconds", "decimal"),
        Column("runs", "Runs", "count", csv_only=all(row["runs"] == 1 for row in rows)),
        FILES,
    ]
    metrics = sorted({metric for entry in study.entries for metric in entry.metrics})
    printed = sorted({key for row in rows for key in row if key.startswith("published_")})
    details = [*metrics, *printed, "tied_with_best", "p_holm_against_best", *PARTS, "tuned", "tuning_chose"]
    shown = {column.key for column in columns}
    columns += [Column(key, key, csv_only=True) for key in [*details, "run", "identity"] if key not in shown]
    caption = "Test scores in percent, with 95% intervals. The highest of each kind is bold."
    if any(row["marked"] for row in rows):
        caption += f" {MARK} marks the methods whose accuracy cannot be told apart from the best."
    return Table(f"{study.slug}-leaderboard", f"{study.title}: leaderboard", caption, columns, rows)


def single_runs(study: Study) -> Table:
    """List the runs that the leaderboard averages."""
    rows = [
        {**result.metrics, "method": entry.label, "resample": resample_index(result)}
        | {"seed": result.config["seed"], "seconds": result.method_seconds}
        | {"folder": result.folder, "identity": result.identity}
        for entry in study.entries
        for result in entry.results
    ]
    columns = [
        METHOD,
        Column("resample", "Resample", "count"),
        Column("seed", "Seed", "count"),
        *(Column(metric, title, "percent") for metric, title in METRICS.items()),
        Column("seconds", "Seconds", "decimal"),
        FILES,
        Column("identity", "identity", csv_only=True),
    ]
    return Table(f"{study.slug}-runs", f"{study.title}: every run", "Test scores in percent.", columns, rows)


def beside_papers(study: Study) -> Table:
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
        Column("measured", "Measured", "percent"),
        Column("published", "Published", "percent"),
        Column("difference", "Difference", "difference"),
    ]
    title = f"{study.title}: measured and published figures"
    caption = "Scores are in percent, and differences in percentage points."
    return Table(f"{study.slug}-published", title, caption, columns, rows)


def beside_external(study: Study, external: Sequence[ExternalMethod]) -> Table | None:
    """List published and added methods among the study's own, if any has results on its resamples."""
    rows: list[dict[str, Any]] = [
        {"method": method.label, "source": method.source, "accuracy": accuracy}
        for method in external
        if (accuracy := method.accuracy(study)) is not None
    ]
    if not rows:
        return None
    notes = [CREDIT] if any(row["source"] == "published" for row in rows) else []
    rows += [
        {"method": entry.label, "source": "run", "accuracy": entry.accuracy, "strong": {"method", "accuracy"}}
        for entry in study.entries
    ]
    rows.sort(key=lambda row: -row["accuracy"])
    for row in rows:
        row["rank"] = 1 + sum(other["accuracy"] > row["accuracy"] + TIE for other in rows)
    columns = [
        Column("rank", "#", "count"),
        METHOD,
        Column("source", "Source", csv_only=True),
        Column("accuracy", "Accuracy", "percent"),
    ]
    caption = "Mean accuracy in percent on the same resamples. The methods that ran here are bold."
    title = f"{study.title}: beside results from elsewhere"
    return Table(f"{study.slug}-external", title, caption, columns, rows, notes)


def distances_by_classifier(study: Study, display: DisplayNames) -> list[Table]:
    """Lay out distances with nearest mean and k-NN as the OPW paper does: a row for each distance."""

    def shared(entry: Entry) -> str:
        settings = {key: value for key, value in entry.settings.items() if not key.startswith("distance.")}
        return entry.name.label(distance=None, classifier="", settings=settings)

    def distance(entry: Entry) -> str:
        name = entry.parts["distance"]
        own = [
            f"{key.partition('.')[2]}={value}"
            for key, value in entry.settings.items()
            if key.startswith("distance.")
        ]
        return " ".join([display.word(name, name), *own])

    classifiers = {classifier for classifier, _ in PAPER_COLUMNS}
    # In the order in which they ran, which is the paper's order for a preset.
    entries = sorted(study.entries, key=lambda entry: min(result.started for result in entry.results))
    entries = [entry for entry in entries if entry.parts["classifier"] in classifiers]
    tables: list[Table] = []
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
        n_folds = len(members[0].fold_scores("accuracy"))
        spread = f", as the mean (and standard deviation) over {n_folds} folds" * (n_folds > 1)
        caption = f"Percent{spread}. NM is the nearest mean classifier, and NN the nearest neighbours."
        name = f"{study.slug}-distances" + f"-{len(tables) + 1}" * bool(tables)
        title = f"{study.title}: distances" + f" after {setting}" * (setting != "none")
        tables.append(Table(name, title, caption, [Column("distance", "Distance"), *columns], rows))
    return tables


def group_scores(study: Study) -> list[Table]:
    """Make a table for each metric, with a column for each group."""
    scores = {entry.label: entry.scores_by_group() for entry in study.entries}
    groups = list(scores[study.best.label]["accuracy"])
    columns = [
        Column(f"group {group}", str(group), "percent", csv_only=place >= MAX_GROUP_COLUMNS)
        for place, group in enumerate(groups)
    ]
    rest = f" The CSV file has all {len(groups)} groups." * (len(groups) > MAX_GROUP_COLUMNS)
    return [
        Table(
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
        for metric, title in METRICS.items()
        if any(metric in found for found in scores.values())
    ]


def _score_kinds(entry: Entry) -> list[tuple[str, str | None]]:
    return [(metric, entry.map_kind if metric == "map" else None) for metric in entry.estimates]


def _leaderboard_row(entry: Entry) -> dict[str, Any]:
    first, is_single = entry.results[0], len(entry.results) == 1
    choices = [fold.choice for result in entry.results for fold in result.folds]
    return {
        **entry.metrics,
        **entry.estimates,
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
            if classifier == entry.parts["classifier"] and (scores := entry.fold_scores(metric)):
                row[f"{classifier}_{metric}"] = Spread(fmean(scores), stdev(scores) if scores[1:] else None)
    return row


def _published_fractions(entry: Entry) -> dict[str, float]:
    figures = published_figures(entry.results[0]) if len(entry.splits) == 1 else {}
    return {metric: round(figure / 100, 6) for metric, figure in figures.items() if metric != "accuracy_k1"}
