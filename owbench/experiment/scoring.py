"""A fitted fold's metrics, the built-in ones and the plugins', on calibrated probabilities."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial, update_wrapper

import numpy as np

from owbench import registry
from owbench.classifiers.calibration import (
    CALIBRATION_PARTS,
    calibrate,
    calibrates_itself,
    is_balanced,
    learn_calibration,
)
from owbench.classifiers.classification import Classification
from owbench.config.choices import Choice
from owbench.config.config import Config
from owbench.experiment.pipeline import Fit, Fitter
from owbench.metrics import Evaluation, log_loss, roc_auc
from owbench.metrics.evaluation import evaluate_record, parts_to_evaluate
from owbench.model_selection.folds import Folds


@dataclass(frozen=True)
class Score:
    """What a fit said about its test side, and how good that was."""

    record: Classification
    evaluation: Evaluation


def score(
    fitter: Fitter, fit: Fit, config: Config, weights: list[float] | None, is_timed: bool = True
) -> Score:
    """Test a fit. `weights` calibrate its probabilities."""
    metrics = {"log_loss": log_loss, "roc_auc": roc_auc} if config.calibrate else {}
    metrics |= {choice.name: _function(choice, config.seed) for choice in config.metric}
    parts = parts_to_evaluate(metrics.values(), config.map)
    record = fitter.classify(fit, config, parts if weights is None else parts | CALIBRATION_PARTS, is_timed)
    if weights is not None:
        record = calibrate(record, weights)
    return Score(record, evaluate_record(record, np.asarray(fitter.data.y)[fitter.test], metrics, config.map))


def needs_calibration(config: Config) -> bool:
    """Tell whether a run calibrates: on request, and by default whenever it reports probabilities."""
    return uses_probabilities(config.metric) if config.calibrate is None else config.calibrate


def uses_probabilities(metrics: Iterable[Choice]) -> bool:
    """Tell whether any of these metrics is computed from probabilities."""
    return "probabilities" in parts_to_evaluate([metric.component.factory for metric in metrics], False)


def calibration_weights(fitter: Fitter, fit: Fit, config: Config) -> list[float] | None:
    """Learn the weights of `Calibrated`, or return None for a pipeline that calibrates itself.

    Every step is fitted again in each fold, so a supervised reducer never sees a held-out sequence.
    """
    if calibrates_itself([step for _, step in fit.steps]):
        return None

    def classify_fold(train: np.ndarray, held_out: np.ndarray) -> Classification:
        return fitter.held_out(config, fitter.train[train], fitter.train[held_out])

    weights = learn_calibration(
        classify_fold, fitter.labels, fitter.units, config.seed, is_balanced(fit.classifier)
    )
    return list(map(float, weights))


def repeats_of(folds: Folds) -> list[int]:
    """Number each fold's repeat. A new repeat starts when a sequence is tested again."""
    repeats, number, tested = [], 0, set[int]()
    for _, test in folds:
        if not tested.isdisjoint(test.tolist()):
            number, tested = number + 1, set()
        tested.update(test.tolist())
        repeats.append(number)
    return repeats


def commonest_scores(y: np.ndarray, folds: Folds) -> dict[str, float]:
    """Score always answering the commonest training class, as a run's own scores are computed."""
    codes, repeats = np.unique(y, return_inverse=True)[1], np.array(repeats_of(folds))
    hits = [codes[test] == np.bincount(codes[train]).argmax() for train, test in folds]
    balanced = []
    for members in (np.flatnonzero(repeats == repeat) for repeat in np.unique(repeats)):
        true = np.concatenate([codes[folds[member][1]] for member in members])
        is_right = np.concatenate([hits[member] for member in members])
        balanced.append(np.mean([is_right[true == code].mean() for code in np.unique(true)]))
    accuracy = np.mean([fold.mean() for fold in hits])
    return {"accuracy": float(accuracy), "balanced_accuracy": float(np.mean(balanced))}


def is_lower_better(name: str) -> bool:
    """Tell whether the metric of this name is a loss."""
    return name == "marginal_error" or any(
        component.name == name and getattr(component.factory, "lower_is_better", False)
        for component in registry.components("metric")
    )


def _function(metric: Choice, seed: int) -> Callable[..., float]:
    factory = metric.component.factory
    return update_wrapper(partial(factory, **{**metric.component.variant, **metric.arguments(seed)}), factory)
