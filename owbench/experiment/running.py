"""One run: on each fold, tune if asked, fit, and test once."""

import time
import warnings
from collections import Counter
from dataclasses import asdict, dataclass, replace
from functools import cache, partial
from importlib.metadata import version
from platform import python_version
from typing import Any

import numpy as np

from owbench.config.config import GROUPS, METHOD_KEYS, Changes, Config
from owbench.datasets import Dataset
from owbench.experiment.artifacts import make_artifacts
from owbench.experiment.identity import digest
from owbench.experiment.importance import accuracy_losses, summarise_losses
from owbench.experiment.job import Job
from owbench.experiment.naming import describe_method, run_name
from owbench.experiment.pipeline import Fit, Fitter
from owbench.experiment.scoring import (
    Score,
    calibration_weights,
    commonest_scores,
    is_lower_better,
    needs_calibration,
    repeats_of,
    score,
)
from owbench.experiment.tuning import search
from owbench.experiment.validation import Trial, Validation
from owbench.experiment.workspace import Workspace
from owbench.metrics import Evaluation
from owbench.metrics.pooling import summarise
from owbench.progress import progress
from owbench.results.records import MODEL_FILE
from owbench.results.result import Fold, Predictions, Result

PACKAGES = ("owbench", "numpy", "scipy", "scikit-learn", "numba", "pot", "hydra-core", "mlflow")


@dataclass(frozen=True)
class _Trained:
    """All that is learned from a training side. `weights` calibrate the probabilities."""

    fit: Fit
    choice: Changes
    trials: list[Trial]
    weights: list[float] | None
    validation: dict[str, float]


def run_job(job: Job, workspace: Workspace, with_model: bool) -> tuple[Result, dict[str, bytes]]:
    """Run a job, and return its result and the files that go beside it, by name."""
    data = workspace.data(job.config)
    if data.digest != job.problem.data_digest:
        raise ValueError(f"{data.name} has changed since the job was planned. A data set needs a fixed seed.")
    whole = Fitter(data, np.arange(len(data.X)), np.arange(0), workspace.cache(job.config), workspace.code)
    with warnings.catch_warnings(record=True) as caught:
        result, fitter, first, first_score = _run_folds(job, whole)
        files = make_artifacts(job, result, fitter, first.fit, first_score.record)
        if with_model:
            try:
                # One split saves the model that it tested. Several folds have no such model.
                if job.config.refit or len(job.problem.folds) > 1:
                    fitter, first = whole, _train(job, whole)
                model = _model(job.config.changed(first.choice), fitter, first)
                files[MODEL_FILE], result = model.to_bytes(), replace(result, trained_on=model.describe())
            except Exception as error:  # The scores are good, whatever a plugin holds or raises here.
                warnings.warn(f"The scores are kept, but the model was not saved: {error}", stacklevel=1)
    messages = list(dict.fromkeys(str(warning.message) for warning in caught))
    return replace(result, finished=time.time(), warnings=messages), files


def _run_folds(job: Job, whole: Fitter) -> tuple[Result, Fitter, _Trained, Score]:
    """Return the result, with the first fold's fitter, fit and score."""
    started, config, problem, data = time.time(), job.config, job.problem, whole.data
    folds, evaluations, validations, losses = list[Fold](), [], [], []
    spent, uncached, repeats = Counter[str](), Counter[str](), repeats_of(problem.folds)
    with progress(len(problem.folds), "Folds", "folds") as advance:
        for (train, test), repeat in zip(problem.folds, repeats, strict=True):
            fitter = whole.on(train, test)
            trained = _train(job, fitter)
            trained = replace(trained, fit=fitter.perturbed(trained.fit, config))
            fit, chosen = trained.fit, config.changed(trained.choice)
            scored = score(fitter, fit, chosen, trained.weights)
            if config.importance:
                with fitter.timed("importance", fit.seconds, config.seed):
                    X = fitter.test_sequences(config)
                    losses.append(
                        accuracy_losses(fit, X, np.asarray(data.y)[test], scored.record.labels, config.seed)
                    )
            if not folds:
                first = fitter, trained, scored
            choice, trials = trained.choice if config.tune else None, list(map(asdict, trained.trials))
            folds.append(Fold(len(train), len(test), scored.evaluation.metrics, choice, trials, repeat))
            evaluations.append(scored.evaluation)
            validations.append(trained.validation)
            spent.update(fitter.spent)
            uncached.update(fit.seconds)
            advance(1)

    tested, labels = np.concatenate([test for _, test in problem.folds]), np.asarray(data.y)
    # Where every fold chose alike, the record shows the choice. The method's name takes only its components.
    agreed = first[1].choice if all(fold.choice == folds[0].choice for fold in folds) else {}
    components = {key: value for key, value in agreed.items() if key in METHOD_KEYS}
    method = describe_method(config.changed(components), job.grid.fixed) if components else job.method
    recorded = config.changed(agreed).as_dict()
    if config.tune:
        recorded["tuning"]["grid"] = job.grid.values
    metrics = summarise(evaluations, repeats)
    coded = config.changed(first[1].choice).choices(
        [kind for kind in GROUPS if kind not in ("dataset", "split")]
    )
    result = Result(
        identity=job.identity,
        question=job.settings_digest,
        name=run_name(data.name, method, config),
        experiments=[config.name],
        started=started,
        finished=time.time(),
        config=recorded,
        method=method,
        dataset=data.name,
        data_digest=problem.data_digest,
        split_digest=problem.split_digest,
        tuned=bool(config.tune),
        n_features=first[1].fit.reduced.train.n_features,
        metrics=metrics,
        seconds={stage: spent[stage] for stage in uncached},
        uncached_seconds=dict(uncached),
        folds=folds,
        predictions=_predictions(data, tested, folds, evaluations),
        dim_lowered=job.dim_lowered,
        versions=versions(),
        requested=job.method,
        validation=_mean(validations),
        importance=summarise_losses(np.concatenate(losses), tested, data) if losses else [],
        code=whole.code.by_component(choice for _, choice in coded),
        data_warnings=list(problem.warnings),
        shared=problem.shared,
        fixed=job.grid.fixed,
        commonest=commonest_scores(labels, problem.folds),
        is_uneven=problem.is_uneven,
        n_sequences=len(data.X),
        lower_is_better=list(filter(is_lower_better, metrics)),
    )
    return result, *first


@cache
def versions() -> dict[str, str]:
    return {"python": python_version()} | {name: version(name) for name in PACKAGES}


def _train(job: Job, fitter: Fitter) -> _Trained:
    """Learn from a fitter's training side. Jobs that differ only in their perturbation share that."""
    config = job.config

    def train() -> _Trained:
        seconds, choice, trials, weights, scores = dict[str, float](), Changes(), [], None, {}
        if config.tune:
            with fitter.timed("tuning", seconds, config.seed):
                validation = Validation(config, fitter)
                choice, trials = search(validation, job.grid), validation.trials
        chosen = config.changed(choice)
        fit = fitter.fit(chosen)
        if needs_calibration(config) and len(fitter.test):
            with fitter.timed("calibration", seconds, config.seed):
                try:
                    weights = calibration_weights(fitter, fit, chosen)
                except ValueError as error:
                    raise ValueError(
                        f"Cannot calibrate: {error} To do without, add calibrate=false."
                    ) from error
        if config.validate and len(fitter.test):
            with fitter.timed("validation", seconds, config.seed):
                scores = Validation(chosen, fitter).scores()
        return _Trained(replace(fit, seconds=seconds | fit.seconds), choice, trials, weights, scores)

    return (
        fitter.cache.get(digest(fitter.key, job.training_digest), train) if config.perturbation else train()
    )


def _model(config: Config, fitter: Fitter, trained: _Trained) -> Any:
    from owbench.model.model import Model

    weights, refit = trained.weights, partial(fitter.held_out, config)
    try:
        weights = weights or calibration_weights(fitter, trained.fit, config)
    except ValueError as error:
        warnings.warn(f"The saved model's probabilities are not calibrated: {error}", stacklevel=1)
    model = Model.of_run(trained.fit.steps, config.as_dict(), fitter.data, weights, fitter.train, refit=refit)
    return model if config.threshold.label is None else model.with_threshold(**vars(config.threshold))


def _mean(folds: list[dict[str, float]]) -> dict[str, float]:
    columns = {name: [fold[name] for fold in folds] for name in folds[0] if all(name in f for f in folds)}
    spreads = {f"{name}_std": float(np.std(v, ddof=1)) for name, v in columns.items() if len(folds) > 1}
    return {name: float(np.mean(values)) for name, values in columns.items()} | spreads


def _predictions(
    data: Dataset, tested: np.ndarray, folds: list[Fold], evaluations: list[Evaluation]
) -> Predictions:
    classes = np.unique(np.asarray(data.y)).tolist()

    def column(values: np.ndarray | None) -> Any:
        return None if values is None else values[tested].tolist()

    def joined(columns: list[Any]) -> Any:
        return None if any(values is None for values in columns) else np.concatenate(columns).tolist()

    def scores_by_class(evaluation: Evaluation) -> np.ndarray | None:
        if evaluation.class_scores is None:
            return None
        scores = np.full((len(evaluation.class_scores), len(classes)), None)
        scores[:, np.searchsorted(classes, evaluation.classes)] = evaluation.class_scores
        return scores

    def of_predictions(evaluation: Evaluation) -> np.ndarray | None:
        if evaluation.probabilities is None:
            return None
        return evaluation.probabilities[evaluation.predictions[:, None] == evaluation.classes]

    return Predictions(
        index=tested.tolist(),
        fold=[number for number, fold in enumerate(folds) for _ in range(fold.n_test)],
        label=column(data.y),
        prediction=joined([evaluation.predictions for evaluation in evaluations]),
        classes=classes,
        group=column(data.groups),
        bundle=column(data.bundles),
        average_precision=joined([evaluation.average_precisions for evaluation in evaluations]),
        class_scores=joined([scores_by_class(evaluation) for evaluation in evaluations]),
        probability=joined([of_predictions(evaluation) for evaluation in evaluations]),
    )
