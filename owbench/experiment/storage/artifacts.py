"""The files that go beside a run's record: its config, tables, projection and pictures."""

import io
from collections.abc import Iterator
from dataclasses import astuple
from typing import Any

import numpy as np
from omegaconf import OmegaConf

from owbench.classifiers.classification import Classification
from owbench.datasets import Dataset
from owbench.experiment.execution.importance import reducer_loadings
from owbench.experiment.execution.mistakes import worst_mistakes
from owbench.experiment.execution.pipeline import Fit, Fitter
from owbench.io.csv_text import csv_bytes
from owbench.results.mistakes import MISTAKES_FILE, mistakes_bytes
from owbench.results.result import Result

# The file's array names, and the reducer's attributes that they come from.
PROJECTION = {"matrix": "components_", "mean": "mean_", "eigenvalues": "eigenvalues_"}


def make_artifacts(result: Result, fitter: Fitter, fit: Fit, record: Classification) -> dict[str, bytes]:
    """Return the files by name. `fitter`, `fit` and `record` are the first fold's."""
    data, classes, matrix = fitter.data, result.predictions.classes, _confusion(result)
    files = {
        "config.yaml": OmegaConf.to_yaml(result.config).encode(),
        "predictions.csv": _predictions(result, data),
        "confusion.csv": csv_bytes(
            [["true \\ predicted", *classes], *([c, *row] for c, row in zip(classes, matrix, strict=True))]
        ),
    }
    if arrays := _projection(dict(fit.steps).get("reducer")):
        np.savez(buffer := io.BytesIO(), allow_pickle=False, **arrays)
        files["projection.npz"] = buffer.getvalue()
    if any(fold.trials for fold in result.folds):
        files["tuning.csv"] = _trials(result)
    loadings = None
    if result.importance:
        files["importance.csv"] = csv_bytes(
            [list(vars(result.importance[0])), *map(astuple, result.importance)]
        )
        if loadings := reducer_loadings(fitter, fit, result.config):
            header = ["feature", *(f"dimension {number + 1}" for number in range(loadings[1].shape[1]))]
            files["loadings.csv"] = csv_bytes(
                [header, *([name, *row] for name, row in zip(*loadings, strict=True))]
            )
    if result.config["pictures"]:
        files[MISTAKES_FILE] = mistakes_bytes(worst_mistakes(fitter, fit, record))
        figures = _figures(result, matrix, fit.reduced.test, np.asarray(data.y)[fitter.test], loadings)
        files |= {name: _png(figure) for name, figure in figures}
    return files


def _figures(
    result: Result,
    confusion: np.ndarray,
    X: Any,
    y: np.ndarray,
    loadings: tuple[list[str], np.ndarray] | None,
) -> Iterator[tuple[str, Any]]:
    from owbench import plots

    found = result.predictions
    yield "confusion.png", plots.plot_confusion(confusion, found.classes)
    yield "sequences.png", plots.plot_trajectories(X, y)
    if found.probability is not None:
        is_right = [
            label == predicted for label, predicted in zip(found.label, found.prediction, strict=True)
        ]
        yield "reliability.png", plots.plot_reliability(found.probability, is_right)
    if result.importance:
        yield "importance.png", plots.plot_importance(*zip(*map(astuple, result.importance), strict=True))
    if loadings:
        yield "loadings.png", plots.plot_loadings(*loadings)


def _confusion(result: Result) -> np.ndarray:
    predictions = result.predictions
    position = {label: index for index, label in enumerate(predictions.classes)}
    matrix = np.zeros((len(position), len(position)), int)
    for label, prediction in zip(predictions.label, predictions.prediction, strict=True):
        if prediction not in position:
            raise ValueError(f"The classifier predicted {prediction!r}, which is not one of the labels.")
        matrix[position[label], position[prediction]] += 1
    return matrix


def _predictions(result: Result, data: Dataset) -> bytes:
    predictions = result.predictions
    columns = {
        "index": predictions.index,
        "sequence": None if data.ids is None else data.ids[predictions.index].tolist(),
        "fold": predictions.fold,
        "group": predictions.group,
        "label": predictions.label,
        "prediction": predictions.prediction,
        "probability": predictions.probability,
    }
    present: dict[str, list[Any]] = {name: values for name, values in columns.items() if values is not None}
    return csv_bytes([present, *zip(*present.values(), strict=True)])


def _trials(result: Result) -> bytes:
    rows = [
        {"fold": number, "chosen": trial["changes"] == fold.choice, **trial["changes"]}
        | trial["metrics"]
        | {"skipped": trial["skipped"]}
        for number, fold in enumerate(result.folds)
        for trial in fold.trials
    ]
    settings = [key for fold in result.folds for trial in fold.trials for key in trial["changes"]]
    header = list(dict.fromkeys(["fold", "chosen", *settings, *(key for row in rows for key in row)]))
    return csv_bytes([header, *([row.get(key) for key in header] for row in rows)])


def _projection(reducer: Any) -> dict[str, np.ndarray]:
    reducer = getattr(reducer, "transformer_", reducer)
    found = {name: getattr(reducer, attribute, None) for name, attribute in PROJECTION.items()}
    if hasattr(reducer, "barycenter_labels_"):
        found["barycenters"] = np.array(reducer.barycenters_)
        found["barycenter_labels"] = np.array(np.asarray(reducer.barycenter_labels_).tolist())
    return {
        name: array
        for name, array in found.items()
        if isinstance(array, np.ndarray) and array.dtype != object
    }


def _png(figure: Any) -> bytes:
    figure.savefig(buffer := io.BytesIO(), format="png")
    return buffer.getvalue()
