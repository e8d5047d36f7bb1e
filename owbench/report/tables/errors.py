"""Tables of the errors of a study's most accurate method."""

import numpy as np

from owbench.report.studies import Study
from owbench.report.table import Column, Table

MAX_CONFUSED_PAIRS = 10


def confused_pairs(study: Study, confusion: np.ndarray) -> Table:
    """List the most frequent errors, by true and predicted class."""
    classes = study.best.classes
    errors = confusion - np.diag(np.diag(confusion))
    pairs = sorted(np.argwhere(errors).tolist(), key=lambda pair: -errors[pair[0], pair[1]])
    rows = [
        {"true_class": str(classes[true]), "predicted_class": str(classes[predicted])}
        | {"count": int(errors[true, predicted]), "reverse_count": int(errors[predicted, true])}
        | {"share_of_class": float(errors[true, predicted] / confusion[true].sum())}
        | {"share_of_errors": float(errors[true, predicted] / errors.sum())}
        for true, predicted in pairs[:MAX_CONFUSED_PAIRS]
    ]
    columns = [
        Column("true_class", "True class"),
        Column("predicted_class", "Predicted as"),
        Column("count", "Times", "count"),
        Column("share_of_class", "% of the class", "percent"),
        Column("share_of_errors", "% of all errors", "percent"),
        Column("reverse_count", "Times the other way", "count"),
    ]
    caption = f"The most confused pairs of classes under {study.best.label}."
    return Table(
        f"{study.slug}-confused-pairs", f"{study.title}: most confused pairs", caption, columns, rows
    )


def class_scores(study: Study, confusion: np.ndarray) -> Table:
    """List recall, precision and F1 for each class, lowest recall first."""
    right, tested, predicted = np.diag(confusion), confusion.sum(axis=1), confusion.sum(axis=0)

    def ratio(top: int, bottom: int) -> float | None:
        return float(top / bottom) if bottom else None

    present = np.flatnonzero(tested + predicted)
    rows = [
        {"class": str(study.best.classes[index]), "tested": int(tested[index])}
        | {"recall": ratio(right[index], tested[index]), "precision": ratio(right[index], predicted[index])}
        | {"f1": ratio(2 * right[index], tested[index] + predicted[index])}
        for index in sorted(present, key=lambda index: right[index] / tested[index] if tested[index] else 2)
    ]
    columns = [
        Column("class", "Class"),
        Column("tested", "Tested", "count"),
        *(Column(key, key.capitalize(), "percent") for key in ("recall", "precision", "f1")),
    ]
    caption = f"Scores of {study.best.label} by class, in percent, over all its predictions."
    return Table(f"{study.slug}-classes", f"{study.title}: scores by class", caption, columns, rows)
