"""The files that go beside a run's record: its config, tables, projection and pictures."""

import io
import re
from collections.abc import Iterator
from dataclasses import astuple
from typing import Any

import joblib
import numpy as np
import yaml

from owbench.classifiers.classification import Classification
from owbench.config.config import GROUPS, escaped, remove
from owbench.datasets import Dataset
from owbench.experiment.importance import reducer_loadings
from owbench.experiment.job import Job
from owbench.experiment.mistakes import worst_mistakes
from owbench.experiment.pipeline import Fit, Fitter
from owbench.io.csv_text import csv_bytes
from owbench.results.mistakes import MISTAKES_FILE, mistakes_bytes
from owbench.results.result import Predictions, Result, flatten
from owbench.words import natural_key

# The file's array names, and the reducer's attributes that they come from.
PROJECTION = {"matrix": "components_", "mean": "mean_", "eigenvalues": "eigenvalues_"}

# Jobs that differ only after the reducer show the same sequences, and drawing those is slow.
_last_sequences: dict[str, bytes] = {}


def make_artifacts(
    job: Job, result: Result, fitter: Fitter, fit: Fit, record: Classification
) -> dict[str, bytes]:
    """Return the files by name. `fitter`, `fit` and `record` are the first fold's."""
    data, classes = fitter.data, sorted(result.predictions.classes, key=natural_key)
    matrix = _confusion(result.predictions, classes)
    files = {
        "config.yaml": _config(job, result),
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
        if loadings := reducer_loadings(fitter, fit, job.config.changed(result.folds[0].choice or {})):
            header = ["feature", *(f"dimension {number + 1}" for number in range(loadings[1].shape[1]))]
            files["loadings.csv"] = csv_bytes(
                [header, *([name, *row] for name, row in zip(*loadings, strict=True))]
            )
    if job.config.pictures:
        files[MISTAKES_FILE] = mistakes_bytes(worst_mistakes(fitter, fit, record))
        X, y = fit.reduced.test, np.asarray(data.y)[fitter.test]
        files |= dict(_pictures(result, classes, matrix, X, y, loadings))
    return files


def _config(job: Job, result: Result) -> bytes:
    """Write the config that repeats the run. Tuning keeps a given value, so its keys are left out."""
    config, values = job.config, job.config.as_dict(with_idle=True) if job.config.tune else result.config
    for key in job.grid.values.keys() - {
        "dim",
        *GROUPS,
        *flatten(config.given),
        *flatten(config.tuning.grid),
    }:
        remove(values, key)
    if "classifier" in job.grid.values and "name" not in config.given["reducer"]:
        del values["reducer"]["name"]  # it depends on the classifier that is chosen
    return yaml.dump(escaped(values), Dumper=_Dumper, sort_keys=False, allow_unicode=True).encode()


class _Dumper(getattr(yaml, "CSafeDumper", yaml.SafeDumper)):  # type: ignore[misc]
    """Quotes text such as 1e3, which OmegaConf would read as a number."""


_Dumper.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"[-+]?[\d._]+[eE][-+]?\d+$"), list("-+.0123456789")
)


def _pictures(
    result: Result,
    classes: list[Any],
    confusion: np.ndarray,
    X: Any,
    y: np.ndarray,
    loadings: tuple[list[str], np.ndarray] | None,
) -> Iterator[tuple[str, bytes]]:
    from owbench import plots
    from owbench.plots.png import confusion_png, png_bytes, trajectories_png

    found = result.predictions
    yield "confusion.png", confusion_png(confusion, classes)
    if (key := joblib.hash((X.frames, X.offsets, y))) not in _last_sequences:
        _last_sequences.clear()
        _last_sequences[key] = trajectories_png(X, y)
    yield "sequences.png", _last_sequences[key]
    if found.probability is not None:
        is_right = [label == answer for label, answer in zip(found.label, found.prediction, strict=True)]
        yield "reliability.png", png_bytes(plots.plot_reliability(found.probability, is_right))
    if result.importance:
        yield (
            "importance.png",
            png_bytes(plots.plot_importance(*zip(*map(astuple, result.importance), strict=True))),
        )
    if loadings:
        yield "loadings.png", png_bytes(plots.plot_loadings(*loadings))


def _confusion(predictions: Predictions, classes: list[Any]) -> np.ndarray:
    position = {label: index for index, label in enumerate(classes)}
    matrix = np.zeros((len(position), len(position)), int)
    for label, prediction in zip(predictions.label, predictions.prediction, strict=True):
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
