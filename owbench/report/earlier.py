"""Work out, from its predictions, what a result of format 1 or 2 lacks or scored in a misleading way."""

from collections import Counter
from dataclasses import replace

import numpy as np

from owbench.report.statistics.jackknife import CLASS_METRICS, class_ranked_map, class_score
from owbench.results.result import Result

SPLITS_THAT_IGNORE_GROUPS = ("holdout", "repeated_holdout", "kfold", "resample")
POOLED = (
    "An earlier release scored each fold by itself. Balanced accuracy, precision, recall, F1 and "
    "class-ranked MAP were computed again, over the predictions of all folds."
)


def brought_up_to_date(result: Result) -> Result:
    """Return a result with the scores and facts that a run records today. Its file is not changed."""
    if result.format_version >= 3:
        return result
    from owbench.model_selection.folds import is_uneven  # It takes seconds to import.

    found, metrics, notes = result.predictions, dict(result.metrics), []
    labels, predicted = (np.searchsorted(found.classes, column) for column in (found.label, found.prediction))
    repeats = np.array([fold.repeat for fold in result.folds])[found.fold]
    one_unit = np.zeros_like(labels)

    def scores(answers: np.ndarray) -> dict[str, float]:
        return {name: class_score(name, labels, answers, repeats, one_unit).value for name in CLASS_METRICS}

    if len(set(repeats)) < len(result.folds):
        pooled = scores(predicted)
        if found.class_scores:
            is_member = labels[:, None] == np.arange(len(found.classes))
            pooled["map"] = class_ranked_map(
                np.array(found.class_scores, float), is_member, repeats, one_unit
            ).value
        metrics = {
            key: value for key, value in metrics.items() if key.removesuffix("_std") not in pooled
        } | pooled
        notes.append(POOLED)
    if found.class_scores and {score for row in found.class_scores for score in row} <= {0, 1, None}:
        metrics = {key: value for key, value in metrics.items() if key.removesuffix("_std") != "map"}
    # The training labels were not stored, so the test labels stand in for them.
    commonest = np.full_like(labels, np.bincount(labels).argmax())
    # A random split that ignores groups separates the sequences of a group.
    sizes = Counter(dict(zip(found.index, found.group or (), strict=False)).values()).values()
    ignores_groups = result.config["split"]["name"] in SPLITS_THAT_IGNORE_GROUPS
    shared = {
        "groups": sum(size for size in sizes if size > 1) * ignores_groups,
        "copies": sum("also found in training" in text for text in (*result.data_warnings, *result.warnings)),
    }
    return replace(
        result,
        metrics=metrics,
        data_warnings=[*result.data_warnings, *notes],
        shared={kind: number for kind, number in shared.items() if number},
        commonest=scores(commonest) | {"accuracy": float(np.mean(labels == commonest))},
        is_uneven=is_uneven(labels),
        lower_is_better=["log_loss", "marginal_error"],
    )
