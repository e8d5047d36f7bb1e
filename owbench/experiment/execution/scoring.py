"""A fitted fold's metrics, the built-in ones and the plugins', and their mean over folds."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, update_wrapper

import numpy as np

from owbench import registry
from owbench.classifiers.calibration import CALIBRATION_PARTS, calibrate
from owbench.classifiers.classification import Classification
from owbench.discovery import find
from owbench.experiment.config.assembly import arguments
from owbench.experiment.config.options import Config, steps
from owbench.experiment.execution.calibration import calibration_weights
from owbench.experiment.execution.pipeline import Fit, Fitter
from owbench.metrics import Evaluation, log_loss, roc_auc
from owbench.metrics.evaluation import evaluate_record, parts_to_evaluate


@dataclass(frozen=True)
class Score:
    """What a fit said about its test side, and how good that was."""

    record: Classification
    evaluation: Evaluation
    calibration: list[float] | None

    @property
    def metrics(self) -> dict[str, float]:
        return self.evaluation.metrics


def score(fitter: Fitter, fit: Fit, config: Config) -> Score:
    """Test a fit. With `calibrate=true`, its probabilities are first calibrated on the training side."""
    labels, metrics, weights = np.asarray(fitter.data.y)[fitter.test], _requested_metrics(config), None
    if config["calibrate"]:
        with fitter.timed("calibration", fit.seconds, config["seed"]):
            weights = calibration_weights(fitter, fit, config)
        metrics = {"log_loss": log_loss} | ({"roc_auc": roc_auc} if len(set(labels)) > 1 else {}) | metrics
    parts = parts_to_evaluate(metrics.values(), config["map"])
    record = fitter.classify(fit, config, parts if weights is None else parts | CALIBRATION_PARTS)
    if weights is not None:
        record = calibrate(record, weights)
    evaluation = evaluate_record(record, labels, metrics, config["map"])
    for name, value in evaluation.metrics.items():
        if not math.isfinite(value):
            raise ValueError(f"The metric {name} came out as {value}.")
    return Score(record, evaluation, weights)


def is_lower_better(name: str) -> bool:
    """Tell whether the metric of this name is a loss."""
    return name == "marginal_error" or any(
        component.name == name and getattr(component.factory, "lower_is_better", False)
        for component in registry.components("metric")
    )


def _requested_metrics(config: Config) -> dict[str, Callable[..., float]]:
    metrics: dict[str, Callable[..., float]] = {}
    for node in steps(config["metric"]):
        metric = find("metric", node["name"])
        options = {**metric.variant, **arguments(metric, node, config["seed"])}
        metrics[metric.name] = update_wrapper(partial(metric.factory, **options), metric.factory)
    return metrics


def summarise(folds: list[dict[str, float]]) -> dict[str, float]:
    """Average each metric that all folds have. With several folds, add its sample standard deviation."""
    columns = {name: [fold[name] for fold in folds] for name in folds[0] if all(name in f for f in folds)}
    summary = {name: float(np.mean(values)) for name, values in columns.items()}
    if len(folds) > 1:
        summary |= {f"{name}_std": float(np.std(values, ddof=1)) for name, values in columns.items()}
    return summary
