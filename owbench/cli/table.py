"""The table that closes a command: a row for each run, then what was skipped and what failed."""

from dataclasses import dataclass
from pathlib import Path

from owbench.cli.console import columns, shown
from owbench.experiment.config.options import step_names
from owbench.experiment.execution.runner import Outcome
from owbench.experiment.storage.model import MODEL_FILE
from owbench.experiment.storage.result import Method, Result
from owbench.report.published import published_figures

HEADINGS = {"map": "MAP", "f1": "F1"} | {f"accuracy_k{k}": f"{k}-NN" for k in (1, 3, 5, 15)}


@dataclass(frozen=True)
class Row:
    dataset: str
    method: Method
    outcome: Outcome
    result: Result | None

    def title(self, with_dataset: bool) -> str:
        label = (self.result or self).method.label
        return f"{label} on {self.dataset}" if with_dataset else label


def closing_table(rows: list[Row]) -> str:
    with_dataset = len({row.dataset for row in rows}) > 1
    runs = list({row.outcome.folder: row for row in reversed(rows) if row.result}.values())
    runs.sort(key=rows.index)
    parts = [_scores(runs, with_dataset)] if runs else []
    for status in ("skipped", "failed"):
        if listed := [row for row in rows if row.outcome.status == status]:
            lines = [f"  {row.title(with_dataset)}: {row.outcome.reason}" for row in listed]
            parts.append("\n".join([f"{status.capitalize()} ({len(listed)}):", *lines]))
    models = [
        f"  {row.title(with_dataset)}: {shown(Path(str(row.outcome.folder)) / MODEL_FILE)}"
        for row in runs
        if (Path(str(row.outcome.folder)) / MODEL_FILE).exists()
    ]
    if models:
        parts.append("\n".join(["Saved models, for `owbench apply MODEL DATA`:", *models]))
    return "\n\n".join(parts)


def _scores(rows: list[Row], with_dataset: bool) -> str:
    results = [row.result for row in rows if row.result]
    published = [published_figures(result) for result in results]
    printed = [name for figures in published for name in figures if name != "accuracy_k1"]
    extra = [name for result in results for name in step_names(result.config["metric"])]
    metrics = list(dict.fromkeys(["accuracy", "map", "f1", *printed, *extra]))

    names = [_names(row, with_dataset) for row in rows]
    kept = [key for key in names[0] if any(cells[key] for cells in names)]
    notes = ["note"] if any(_note(row) for row in rows) else []
    table = [[*kept, *(HEADINGS.get(name, name) for name in metrics), "seconds", *notes]]
    for row, result, cells, figures in zip(rows, results, names, published, strict=True):
        scores = [_figure(result, name, figures, as_percent=name not in extra) for name in metrics]
        seconds = f"{result.method_seconds:.1f}"
        table.append([*(cells[key] or "-" for key in kept), *scores, seconds, *(_note(row) for _ in notes)])
    legend = "Scores are in percent"
    if any(len(result.folds) > 1 for result in results):
        legend += ", as mean ± standard deviation over the folds"
    if any(published):
        legend += "; the published figure is in brackets"
    return f"{columns(table, len(kept), len(kept) + len(metrics) + 1)}\n{legend}."


def _names(row: Row, with_dataset: bool) -> dict[str, str]:
    method = row.result.method if row.result else row.method
    return {
        "dataset": row.dataset if with_dataset else "",
        "features": "" if method.features == "auto" else method.features,
        "reducer": method.reducer,
        "dim": str(method.dim or ""),
        "distance": method.distance or "",
        "encoder": method.encoder or "",
        "classifier": method.classifier,
        "settings": " ".join(f"{key}={value}" for key, value in method.settings.items()),
    }


def _figure(result: Result, name: str, published: dict[str, float], as_percent: bool) -> str:
    if name not in result.metrics:
        return "-"
    values = [result.metrics[key] for key in (name, f"{name}_std") if key in result.metrics]
    text = " ± ".join(f"{100 * value:.2f}" if as_percent else f"{value:.4g}" for value in values)
    return f"{text} ({published[name]:.2f})" if name in published else text


def _note(row: Row) -> str:
    notes = ["reused"] if row.outcome.status == "reused" else []
    if row.result and row.result.dim_lowered:
        notes.append("dim lowered to the reducer's limit")
    if row.result and row.result.tuned:
        choices = [fold.choice or {} for fold in row.result.folds]
        chosen = " ".join(f"{key}={value}" for key, value in choices[0].items()) or "nothing to choose"
        notes.append(f"tuned: {chosen}" if all(c == choices[0] for c in choices) else "tuned in each fold")
    return "; ".join(notes)
