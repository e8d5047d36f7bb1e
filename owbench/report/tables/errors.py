"""Tables of the errors of one of a study's methods."""

import numpy as np

from owbench.report.entries import Entry
from owbench.report.studies import Study
from owbench.report.table import Column, ReportTable

MAX_CONFUSED_PAIRS = 10


def confused_pairs(study: Study, entry: Entry, confusion: np.ndarray) -> ReportTable:
    """List the most frequent errors, by true and predicted class."""
    classes = entry.classes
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
        Column("share_of_class", "% of the class", "value"),
        Column("share_of_errors", "% of all errors", "value"),
        Column("reverse_count", "Times the other way", "count"),
    ]
    caption = f"The most confused pairs of classes under {entry.label}."
    return ReportTable(
        f"{study.slug}-confused-pairs", f"{study.title}: most confused pairs", caption, columns, rows
    )


def class_scores(study: Study, entry: Entry, confusion: np.ndarray) -> ReportTable:
    """List recall, precision and F1 for each class."""
    right, tested, predicted = np.diag(confusion), confusion.sum(axis=1), confusion.sum(axis=0)

    def ratio(top: int, bottom: int) -> float | None:
        return float(top / bottom) if bottom else None

    rows = [
        {"class": str(entry.classes[index]), "tested": int(tested[index])}
        | {"recall": ratio(right[index], tested[index]), "precision": ratio(right[index], predicted[index])}
        | {"f1": ratio(2 * right[index], tested[index] + predicted[index])}
        for index in np.flatnonzero(tested + predicted)
    ]
    columns = [
        Column("class", "Class"),
        Column("tested", "Tested", "count"),
        *(Column(key, key.capitalize(), "value") for key in ("recall", "precision", "f1")),
    ]
    caption = f"Scores of {entry.label} by class, in percent, over all its predictions."
    return ReportTable(f"{study.slug}-classes", f"{study.title}: scores by class", caption, columns, rows)
