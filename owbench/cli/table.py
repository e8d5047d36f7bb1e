"""The table that closes a command: the scores, then what was skipped and what failed.

Runs that differ only in their seed or resample share a line, with their mean and standard deviation.
"""

import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from statistics import mean, stdev
from typing import Any

from owbench.cli.console import columns, shown
from owbench.experiment.session import Outcome
from owbench.report.published import published_figures
from owbench.results.records import MODEL_FILE
from owbench.results.result import Method, Result
from owbench.words import count

HEADINGS = {
    "map": "MAP",
    "f1": "F1",
    "roc_auc": "ROC AUC",
    "log_loss": "log loss",
    "ari": "ARI",
    "nmi": "NMI",
}
HEADINGS |= {"balanced_accuracy": "balanced accuracy"} | {f"accuracy_k{k}": f"{k}-NN" for k in (1, 3, 5, 15)}
MAX_LISTED_MODELS = 20


@dataclass(frozen=True)
class Line:
    """Jobs that ended alike, and differ only in their seed or resample."""

    dataset: str
    outcomes: list[Outcome]

    @property
    def results(self) -> list[Result]:
        return [outcome.result for outcome in self.outcomes if outcome.result]

    @property
    def method(self) -> Method:
        """The method that these runs share, without the settings in which they differ."""
        methods = [result.method for result in self.results]
        if len({replace(method, settings={}).label for method in methods}) != 1:  # tuning chose differently
            methods = [outcome.job.method for outcome in self.outcomes]
        settings = _common([method.settings for method in methods])
        if settings.get("dataset.problem") == self.dataset:
            del settings["dataset.problem"]
        return replace(methods[0], settings=settings)

    def title(self, with_dataset: bool) -> str:
        title = self.method.label + (f" on {self.dataset}" if with_dataset else "")
        return title + (f" ({count(len(self.outcomes), 'job')})" if len(self.outcomes) > 1 else "")


def closing_table(outcomes: Sequence[Outcome], winners: Iterable[Outcome] = ()) -> str:
    """Write the table of these outcomes. The `winners` of searches are marked."""
    runs = list({outcome.folder: outcome for outcome in reversed(outcomes) if outcome.result}.values())[::-1]
    lines = _lines([*runs, *(outcome for outcome in outcomes if not outcome.result)])
    with_dataset, scored = len({line.dataset for line in lines}) > 1, [line for line in lines if line.results]
    parts = [_score_table(scored, with_dataset, {winner.folder for winner in winners})] if scored else []
    for status in ("skipped", "failed"):
        if ended := [line for line in lines if line.outcomes[0].status == status]:
            reasons = [f"  {line.title(with_dataset)}: {line.outcomes[0].reason}" for line in ended]
            parts.append(
                "\n".join([f"{status.capitalize()} ({sum(len(e.outcomes) for e in ended):,}):", *reasons])
            )
    return "\n\n".join(parts + _saved_models(scored, with_dataset))


def _lines(outcomes: list[Outcome]) -> list[Line]:
    paths: dict[str, set[str]] = {}
    for job in (outcome.job for outcome in outcomes):
        paths.setdefault(job.problem.dataset, set()).add(str(job.config.dataset.values.get("path")))
    lines: dict[str, Line] = {}
    for outcome in outcomes:
        config, name = outcome.job.config.as_dict(), outcome.job.problem.dataset
        name = str(config["dataset"].get("path")) if len(paths[name]) > 1 else name  # files of one name
        key = repr([config | {"seed": None, "split": config["split"] | {"index": None}}, outcome.reason])
        lines.setdefault(key, Line(name, [])).outcomes.append(outcome)
    return list(lines.values())


def _saved_models(lines: list[Line], with_dataset: bool) -> list[str]:
    models, is_partial = [], False
    for line in lines:
        for outcome in line.outcomes:
            if outcome.result and outcome.folder and (file := outcome.folder / MODEL_FILE).exists():
                trained_on = f"\n    {outcome.result.trained_on}" if outcome.result.trained_on else ""
                models.append(
                    f"  {replace(line, outcomes=[outcome]).title(with_dataset)}: {shown(file)}{trained_on}"
                )
                is_partial |= len(outcome.result.folds) == 1 and not outcome.job.config.refit
    if len(models) > MAX_LISTED_MODELS:
        models[MAX_LISTED_MODELS:] = [
            f"  and {len(models) - MAX_LISTED_MODELS:,} more, in their runs' folders"
        ]
    hint = ["To fit a model on all the data, add refit=true."] * is_partial
    return ["\n".join(["Saved models, for `owbench apply MODEL DATA`:", *models, *hint])] if models else []


def _score_table(lines: list[Line], with_dataset: bool, winners: set[Any]) -> str:
    results = [result for line in lines for result in line.results]
    is_summary = len(results) > len(lines)
    names, shared = _name_columns(lines, with_dataset, is_summary or with_dataset)
    published = [published_figures(line.results[0]) for line in lines]
    # The metrics on request are shown as they are, not in percent.
    requested = (metric.name for line in lines for metric in line.outcomes[0].job.config.metric)
    extra = dict.fromkeys([*requested, "log_loss", "roc_auc"])
    leading = ["balanced_accuracy"] * any(result.is_uneven for result in results)
    papers = [name for figures in published for name in figures if name != "accuracy_k1"]
    validated = [result.config["tuning"]["metric"] for result in results if result.validation]

    figures = {"runs": [str(len(line.results)) for line in lines]} if is_summary else {}
    for name in validated:
        cells = [_figure([r.validation for r in line.results], name, name in extra, False) for line in lines]
        figures[f"validation {HEADINGS.get(name, name)}"] = cells
    for name in dict.fromkeys([*leading, "accuracy", "map", "f1", *papers, *extra]):
        cells = [_figure([r.metrics for r in line.results], name, name in extra, True) for line in lines]
        if set(cells) != {"-"}:
            figures[HEADINGS.get(name, name)] = [
                f"{cell} ({paper[name]:.2f})" if name in paper and cell != "-" else cell
                for cell, paper in zip(cells, published, strict=True)
            ]
    figures["seconds"] = [f"{mean(result.method_seconds for result in line.results):.1f}" for line in lines]
    notes = [_note(line, winners) for line in lines]
    named_columns = [*names.items(), *figures.items(), *([("note", notes)] if any(notes) else [])]
    table = list(zip(*([heading, *cells] for heading, cells in named_columns), strict=True))

    unscaled = [heading for name in extra if (heading := HEADINGS.get(name, name)) in figures]
    legend = (
        f"Scores other than {', '.join(unscaled)} are in percent" if unscaled else "Scores are in percent"
    )
    if is_summary:
        legend += ", as mean ± standard deviation over seeds and resamples; seconds are for one run"
    elif any(len(result.folds) > 1 for result in results):
        legend += "; ± is the standard deviation over the folds or repeats"
    if any(published):
        legend += "; the published figure is in brackets"
    above = [f"{'All runs' if len(results) > 1 else 'Settings'}: {_spelled(shared)}"] * bool(shared)
    body = columns(table, len(names), len(names) + len(figures))
    return "\n".join([*above, body, f"{legend}.", *_uneven_notes(lines)])


def _uneven_notes(lines: list[Line]) -> list[str]:
    baselines: dict[str, dict[str, dict[str, float]]] = {}
    for line in lines:
        for result in line.results:
            if result.is_uneven:
                baselines.setdefault(line.dataset, {})[result.split_digest] = result.commonest
    return [
        f"The classes of {dataset} are very uneven. Always answering the commonest class scores "
        f"{100 * mean(scores['balanced_accuracy'] for scores in splits):.2f} in balanced accuracy and "
        f"{100 * mean(scores['accuracy'] for scores in splits):.2f} in accuracy."
        for dataset, splits in ((name, found.values()) for name, found in baselines.items())
    ]


def _name_columns(
    lines: list[Line], with_dataset: bool, is_big: bool
) -> tuple[dict[str, list[str]], dict[str, Any]]:
    """Give the columns that say what was run, and the settings that all lines share."""
    methods = [line.method for line in lines]
    shared = _common([method.settings for method in methods])
    folders = [line.outcomes[0].job.config.output_dir for line in lines]
    cells = {
        "dataset": [line.dataset if with_dataset else "" for line in lines],
        "features": ["" if method.features == "auto" else method.features for method in methods],
        **{
            key: [str(getattr(method, key) or "") for method in methods]
            for key in ("reducer", "dim", "distance", "encoder", "classifier")
        },
        "settings": [_spelled({k: v for k, v in m.settings.items() if k not in shared}) for m in methods],
        "output_dir": folders if len(set(folders)) > 1 else [],
    }
    cells = {key: column for key, column in cells.items() if any(column)}
    if is_big and len(lines) > 1:
        constant = {key: column[0] for key, column in cells.items() if len(set(column)) == 1}
        shared, cells = constant | shared, {key: cells[key] for key in cells if key not in constant}
    return {key: [cell or "-" for cell in column] for key, column in cells.items()}, shared


def _figure(runs: list[dict[str, float]], name: str, is_unscaled: bool, with_spread: bool) -> str:
    if any(name not in metrics for metrics in runs):
        return "-"
    if len(runs) > 1:
        values = [summary([metrics[name] for metrics in runs]) for summary in (mean, stdev)]
    else:
        values = [runs[0][key] for key in [name, *[f"{name}_std"] * with_spread] if key in runs[0]]
    return " ± ".join(f"{value:.4g}" if is_unscaled else f"{100 * value:.2f}" for value in values)


def _note(line: Line, winners: set[Any]) -> str:
    notes = ["best by validation"] * any(outcome.folder in winners for outcome in line.outcomes)
    if n_reused := sum(outcome.status == "reused" for outcome in line.outcomes):
        notes.append("reused" if n_reused == len(line.outcomes) else f"{n_reused} reused")
    if all(result.dim_lowered for result in line.results):
        notes.append("dim lowered to the reducer's limit")
    if line.results[0].tuned:
        first, *others = (fold.choice or {} for result in line.results for fold in result.folds)
        varied = "tuned in each run" if len(line.results) > 1 else "tuned in each fold"
        notes.append(
            f"tuned: {_spelled(first) or 'nothing to choose'}"
            if others.count(first) == len(others)
            else varied
        )
    return "; ".join(notes)


def _common(settings: list[dict[str, Any]]) -> dict[str, Any]:
    return {k: v for k, v in settings[0].items() if all(k in other and other[k] == v for other in settings)}


def _spelled(settings: dict[str, Any]) -> str:
    words = (f"{key}={value}" for key, value in settings.items())
    return " ".join(shlex.quote(word) if " " in word else word for word in words)
