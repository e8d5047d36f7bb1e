"""A fitted fold's metrics, the built-in ones and the plugins', and their mean over folds."""

import math

import numpy as np

from owbench.discovery import find
from owbench.experiment.config.assembly import arguments, input_for
from owbench.experiment.config.options import Config, steps
from owbench.experiment.execution.pipeline import Fit, Fitter
from owbench.metrics import Evaluation, evaluate


def score(fitter: Fitter, fit: Fit, config: Config) -> tuple[Evaluation, dict[str, float]]:
    labels = np.asarray(fitter.data.y)[fitter.test]
    with fitter.timed("evaluate", fit.seconds, config["seed"]):
        evaluation = evaluate(fit.classifier, input_for(fit.classifier, fit.final.test), labels)
    metrics = {name: float(value) for name, value in evaluation.metrics.items()}
    for node in steps(config["metric"]):
        metric = find("metric", node["name"])
        if metric.name in metrics or metric.name.endswith("_std"):
            raise ValueError(f"The metric name {metric.name} is taken by a built-in figure. Rename it.")
        options = {**metric.variant, **arguments(metric, node, config["seed"])}
        metrics[metric.name] = float(metric.factory(labels.copy(), evaluation.predictions.copy(), **options))
    for name, value in metrics.items():
        if not math.isfinite(value):
            raise ValueError(f"The metric {name} came out as {value}.")
    return evaluation, metrics


def summarise(folds: list[dict[str, float]]) -> dict[str, float]:
    """The mean of each metric that all folds have; over several, its sample standard deviation too."""
    columns = {name: [fold[name] for fold in folds] for name in folds[0] if all(name in f for f in folds)}
    summary = {name: float(np.mean(values)) for name, values in columns.items()}
    if len(folds) > 1:
        summary |= {f"{name}_std": float(np.std(values, ddof=1)) for name, values in columns.items()}
    return summary
