"""The table that closes a command: the scores, then what was skipped and what failed.

Runs that differ only in their seed or resample share a line, with their mean and standard deviation.
"""

import shlex
import statistics
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from owbench.cli.console import columns, shown
from owbench.experiment.config.options import Config, step_names
from owbench.experiment.execution.runner import Outcome
from owbench.model.model import MODEL_FILE
from owbench.report.published import published_figures
from owbench.results.result import Method, Result
from owbench.words import count

HEADINGS = {"map": "MAP", "f1": "F1", "roc_auc": "ROC AUC", "log_loss": "log loss"}
HEADINGS |= {f"accuracy_k{k}": f"{k}-NN" for k in (1, 3, 5, 15)}
MAX_LISTED_MODELS = 20


@dataclass(frozen=True)
class Scores:
    """What the table needs of a result. Thousands of whole results, with predictions, would fill the memory.

    Attributes
    ----------
    method : Method
        The method that was run, after any tuning.
    metrics, validation : dict
        The test scores, and the validation scores if there are any.
    published : dict
        The papers' figures for this experiment, in percent.
    seconds : float
        The method's time.
    n_folds : int
        The number of folds.
    notes : tuple of str
        Remarks, such as what tuning chose.
    """

    method: Method
    metrics: dict[str, float]
    validation: dict[str, float]
    published: dict[str, float]
    seconds: float
    n_folds: int
    notes: tuple[str, ...]

    @classmethod
    def of(cls, result: Result) -> "Scores":
        """Take the scores of a result."""
        notes = ["dim lowered to the reducer's limit"] if result.dim_lowered else []
        if result.tuned:
            choices = [fold.choice or {} for fold in result.folds]
            chosen = _spelled(choices[0]) or "nothing to choose"
            notes.append(
                f"tuned: {chosen}" if all(c == choices[0] for c in choices) else "tuned in each fold"
            )
        return cls(
            result.method,
            result.metrics,
            result.validation,
            published_figures(result),
            result.method_seconds,
            len(result.folds),
            tuple(notes),
        )


@dataclass(frozen=True)
class Row:
    """A job that has ended.

    Attributes
    ----------
    dataset : str
        The name of its data set.
    method : Method
        The method as it was asked for.
    config : dict
        Its whole config.
    outcome : Outcome
        How it ended.
    scores : Scores or None
        Its scores, if it finished.
    """

    dataset: str
    method: Method
    config: Config
    outcome: Outcome
    scores: Scores | None


def closing_table(rows: list[Row], chosen: Iterable[Row] = ()) -> str:
    """Write the closing table.

    Parameters
    ----------
    rows : list of Row
        The jobs, in order.
    chosen : iterable of Row
        The winners of searches, which are marked.

    Returns
    -------
    str
        The text.
    """
    rows = _with_distinct_names(rows)
    with_dataset = len({row.dataset for row in rows}) > 1
    by_folder: dict[str | None, Row] = {}
    for row in rows:
        if row.scores:
            by_folder.setdefault(row.outcome.folder, row)
    runs = list(by_folder.values())
    parts = (
        [_score_table(_repeats(runs), with_dataset, {row.outcome.folder for row in chosen})] if runs else []
    )
    for status in ("skipped", "failed"):
        if ended := [row for row in rows if row.outcome.status == status]:
            lines = [f"  {_title(same, with_dataset)}: {same[0].outcome.reason}" for same in _repeats(ended)]
            parts.append("\n".join([f"{status.capitalize()} ({len(ended):,}):", *lines]))
    files = ((row, Path(str(row.outcome.folder)) / MODEL_FILE) for row in runs)
    if models := [f"  {_title([row], with_dataset)}: {shown(file)}" for row, file in files if file.exists()]:
        if len(models) > MAX_LISTED_MODELS:
            models[MAX_LISTED_MODELS:] = [
                f"  and {len(models) - MAX_LISTED_MODELS:,} more, in their runs' folders"
            ]
        parts.append("\n".join(["Saved models, for `owbench apply MODEL DATA`:", *models]))
    return "\n\n".join(parts)


def _with_distinct_names(rows: list[Row]) -> list[Row]:
    """Name data sets by their paths where different files have the same name."""
    paths: dict[str, set[str]] = {}
    for row in rows:
        paths.setdefault(row.dataset, set()).add(str(row.config["dataset"].get("path")))
    return [
        replace(row, dataset=str(row.config["dataset"].get("path"))) if len(paths[row.dataset]) > 1 else row
        for row in rows
    ]


def _repeats(rows: list[Row]) -> list[list[Row]]:
    """Group the rows that differ only in their seed or resample."""
    groups: dict[str, list[Row]] = {}
    for row in rows:
        config = row.config | {"seed": None, "split": row.config["split"] | {"index": None}}
        groups.setdefault(repr([config, row.outcome.reason]), []).append(row)
    return list(groups.values())


def _method(repeats: list[Row]) -> Method:
    """The method that these runs share, without the settings in which they differ."""
    methods = [row.scores.method if row.scores else row.method for row in repeats]
    if len({replace(method, settings={}).label for method in methods}) > 1:  # tuning chose differently
        methods = [row.method for row in repeats]
    settings = _common([method.settings for method in methods])
    if settings.get("dataset.problem") == repeats[0].dataset:
        del settings["dataset.problem"]
    return replace(methods[0], settings=settings)


def _title(repeats: list[Row], with_dataset: bool) -> str:
    title = _method(repeats).label + (f" on {repeats[0].dataset}" if with_dataset else "")
    return title + (f" ({count(len(repeats), 'job')})" if len(repeats) > 1 else "")


def _score_table(groups: list[list[Row]], with_dataset: bool, chosen: set[str | None]) -> str:
    runs = [row for group in groups for row in group]
    scores, is_summary = _scores_of(runs), len(runs) > len(groups)
    names, shared = _name_columns(groups, with_dataset, is_summary or with_dataset)
    # The metrics on request are shown as they are, not in percent.
    requested = (name for row in runs for name in step_names(row.config["metric"]))
    extra = dict.fromkeys([*requested, "log_loss", "roc_auc"])
    published = [name for score in scores for name in score.published if name != "accuracy_k1"]
    metrics = dict.fromkeys(["accuracy", "map", "f1", *published, *extra])
    validated = dict.fromkeys(
        row.config["tuning"]["metric"] for row in runs if row.scores and row.scores.validation
    )

    figures = {"runs": [str(len(group)) for group in groups]} if is_summary else {}
    for part, listed in (("validation", validated), ("metrics", metrics)):
        for name in listed:
            heading = ("validation " if part == "validation" else "") + HEADINGS.get(name, name)
            cells = [_figure(_scores_of(group), part, name, name not in extra) for group in groups]
            if set(cells) != {"-"}:
                figures[heading] = cells
    figures["seconds"] = [f"{statistics.mean(s.seconds for s in _scores_of(group)):.1f}" for group in groups]
    notes = [_note(group, chosen) for group in groups]
    named_columns = [*names.items(), *figures.items(), *([("note", notes)] if any(notes) else [])]
    table = list(zip(*([heading, *cells] for heading, cells in named_columns), strict=True))

    unscaled = [heading for name in extra if (heading := HEADINGS.get(name, name)) in figures]
    legend = (
        f"Scores other than {', '.join(unscaled)} are in percent" if unscaled else "Scores are in percent"
    )
    if is_summary:
        legend += ", as mean ± standard deviation over seeds and resamples; seconds are for one run"
    elif any(score.n_folds > 1 for score in scores):
        legend += ", as mean ± standard deviation over the folds"
    if any(score.published for score in scores):
        legend += "; the published figure is in brackets"
    heading = f"{'All runs' if len(runs) > 1 else 'Settings'}: {_spelled(shared)}\n" if shared else ""
    return f"{heading}{columns(table, len(names), len(names) + len(figures))}\n{legend}."


def _name_columns(
    groups: list[list[Row]], with_dataset: bool, is_big: bool
) -> tuple[dict[str, list[str]], dict[str, Any]]:
    """The columns that say what was run, and the settings that all lines share."""
    methods = [_method(group) for group in groups]
    shared = _common([method.settings for method in methods])
    cells = {
        "dataset": [group[0].dataset if with_dataset else "" for group in groups],
        "features": ["" if method.features == "auto" else method.features for method in methods],
        **{
            key: [str(getattr(method, key) or "") for method in methods]
            for key in ("reducer", "dim", "distance", "encoder", "classifier")
        },
        "settings": [_spelled({k: v for k, v in m.settings.items() if k not in shared}) for m in methods],
        "output_dir": [group[0].config["output_dir"] for group in groups],
    }
    if len(set(cells["output_dir"])) == 1:
        del cells["output_dir"]
    cells = {key: column for key, column in cells.items() if any(column)}
    if is_big and len(groups) > 1:
        constant = {key: column[0] for key, column in cells.items() if len(set(column)) == 1}
        shared, cells = constant | shared, {key: cells[key] for key in cells if key not in constant}
    return {key: [cell or "-" for cell in column] for key, column in cells.items()}, shared


def _figure(scores: list[Scores], part: str, name: str, as_percent: bool) -> str:
    found = [getattr(score, part) for score in scores]
    if any(name not in metrics for metrics in found):
        return "-"
    if len(found) > 1:
        values = [summary([m[name] for m in found]) for summary in (statistics.mean, statistics.stdev)]
    else:
        keys = (name, f"{name}_std") if part == "metrics" else (name,)
        values = [found[0][key] for key in keys if key in found[0]]
    text = " ± ".join(f"{100 * value:.2f}" if as_percent else f"{value:.4g}" for value in values)
    published = scores[0].published if part == "metrics" else {}
    return f"{text} ({published[name]:.2f})" if name in published else text


def _note(repeats: list[Row], chosen: set[str | None]) -> str:
    notes = ["best by validation"] if any(row.outcome.folder in chosen for row in repeats) else []
    if n_reused := sum(row.outcome.status == "reused" for row in repeats):
        notes.append("reused" if n_reused == len(repeats) else f"{n_reused} reused")
    scores = _scores_of(repeats)
    notes += [note for note in scores[0].notes if all(note in score.notes for score in scores)]
    if repeats[0].config["tune"] and not any(note.startswith("tuned") for note in notes):
        notes.append("tuned in each run")
    return "; ".join(notes)


def _scores_of(rows: list[Row]) -> list[Scores]:
    return [row.scores for row in rows if row.scores]


def _common(settings: list[dict[str, Any]]) -> dict[str, Any]:
    return {k: v for k, v in settings[0].items() if all(k in other and other[k] == v for other in settings)}


def _spelled(settings: dict[str, Any]) -> str:
    words = (f"{key}={value}" for key, value in settings.items())
    return " ".join(shlex.quote(word) if " " in word else word for word in words)
