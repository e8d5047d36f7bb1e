"""One run: on each fold, tune if asked, fit, and test once."""

import time
import warnings
from collections import Counter
from dataclasses import asdict, dataclass, replace
from functools import cache
from importlib.metadata import version
from platform import python_version
from typing import Any

import numpy as np

from owbench.experiment.config.naming import describe_method, run_name
from owbench.experiment.config.options import Config
from owbench.experiment.config.settings import changed, effective
from owbench.experiment.execution.calibration import calibration_weights
from owbench.experiment.execution.cautions import data_warnings, describe_duplicates
from owbench.experiment.execution.importance import accuracy_losses, summarise_losses
from owbench.experiment.execution.job import Job
from owbench.experiment.execution.pipeline import Fit, Fitter
from owbench.experiment.execution.scoring import Score, score, summarise
from owbench.experiment.search.grid import TUNABLE
from owbench.experiment.search.tuning import search_for
from owbench.experiment.search.validation import Changes, Trial, Validation
from owbench.experiment.storage.artifacts import make_artifacts
from owbench.experiment.storage.cache import StageCache
from owbench.experiment.storage.identity import Code
from owbench.metrics import Evaluation
from owbench.model.model import MODEL_FILE, Model
from owbench.progress import progress
from owbench.results.result import Fold, Predictions, Result

PACKAGES = ("owbench", "numpy", "scipy", "scikit-learn", "numba", "pot", "hydra-core", "mlflow")


@dataclass(frozen=True)
class _Trained:
    fitter: Fitter
    fit: Fit
    config: Config  # with the settings that tuning chose
    choice: Changes
    trials: list[Trial]


def run(job: Job, stages: StageCache, code: Code) -> tuple[Result, dict[str, bytes]]:
    """Run a job, and return its result and the files that go beside it, by name."""
    with warnings.catch_warnings(record=True) as caught:
        result, first, first_score = _run_folds(job, stages, code)
        files = make_artifacts(result, first.fitter, first.fit, first_score.record)
        if job.config["save_model"]:
            try:
                files[MODEL_FILE] = _model(job, first, first_score).to_bytes()
            except Exception as error:  # The scores are good, whatever a plugin holds or raises here.
                warnings.warn(f"The scores are kept, but the model was not saved: {error}", stacklevel=1)
    messages = list(dict.fromkeys(str(warning.message) for warning in caught))
    return replace(result, finished=time.time(), warnings=messages), files


def _run_folds(job: Job, stages: StageCache, code: Code) -> tuple[Result, _Trained, Score]:
    """Return the result, with the first fold's fit and score."""
    started, config, data = time.time(), job.config, job.data
    folds, evaluations, validations, losses = list[Fold](), [], [], []
    spent, uncached = Counter[str](), Counter[str]()
    with progress(len(job.folds), "Folds", "folds") as advance:
        for train, test in job.folds:
            trained = _train(job, train, test, stages, code)
            fitter, fit = trained.fitter, trained.fit
            scored = score(fitter, fit, trained.config)
            if config["validate"]:
                with fitter.timed("validation", fit.seconds, config["seed"]):
                    validations.append(_validate(trained))
            if config["importance"]:
                with fitter.timed("importance", fit.seconds, config["seed"]):
                    losses.append(accuracy_losses(fitter, fit, scored.record.labels, config["seed"]))
            if not folds:
                first, first_score = trained, scored
            choice = trained.choice if config["tune"] else None
            folds.append(
                Fold(len(train), len(test), scored.metrics, choice, list(map(asdict, trained.trials)))
            )
            evaluations.append(scored.evaluation)
            spent.update(fitter.spent)
            uncached.update(fit.seconds)
            advance(1)

    tested = np.concatenate([test for _, test in job.folds])
    # Where every fold chose alike, the record shows the choice. The method's name takes only its components.
    agreed = first.choice if all(fold.choice == folds[0].choice for fold in folds) else {}
    components = {key: value for key, value in agreed.items() if key in TUNABLE}
    method = describe_method(changed(config, components, data.recipe)[0], data.recipe)
    result = Result(
        identity=job.identity,
        question=job.question,
        name=run_name(data.name, method, config),
        experiments=[config["name"]],
        started=started,
        finished=time.time(),
        config=effective(changed(config, agreed, data.recipe)[0]),
        method=method,
        dataset=data.name,
        data_digest=data.digest,
        split_digest=job.split_digest,
        tuned=bool(config["tune"]),
        n_features=first.fit.reduced.train.n_features,
        metrics=summarise([fold.metrics for fold in folds]),
        seconds={stage: spent[stage] for stage in uncached},
        uncached_seconds=dict(uncached),
        folds=folds,
        predictions=_predictions(job, tested, evaluations),
        versions=versions(),
        requested=job.method,
        validation=summarise(validations) if validations else {},
        importance=summarise_losses(np.concatenate(losses), tested, data) if losses else [],
        code=code.by_component(effective(first.config)),
        data_warnings=list(filter(None, [*data_warnings(job), describe_duplicates(job)])),
    )
    return result, first, first_score


@cache
def versions() -> dict[str, str]:
    return {"python": python_version()} | {name: version(name) for name in PACKAGES}


def _train(job: Job, train: np.ndarray, test: np.ndarray, stages: StageCache, code: Code) -> _Trained:
    config, fitter = job.config, Fitter(job.data, train, test, stages, code)
    if not config["tune"]:
        return _Trained(fitter, fitter.fit(config), config, {}, [])
    seconds: dict[str, float] = {}
    with fitter.timed("tuning", seconds, config["seed"]):
        validation = Validation(config, job.data, train, stages, code)
        choice = search_for(config["tune"])(validation)
    chosen = changed(config, choice, job.data.recipe)[0]
    fit = fitter.fit(chosen)
    return _Trained(fitter, replace(fit, seconds=seconds | fit.seconds), chosen, choice, validation.trials)


def _validate(trained: _Trained) -> dict[str, float]:
    """Score the settings in use by cross-validation inside the training side."""
    fitter = trained.fitter
    validation = Validation(trained.config, fitter.data, fitter.train, fitter.cache, fitter.code)
    metrics = validation.best(validation.score([{}])).metrics
    return {name: value for name, value in metrics.items() if not name.endswith("_std")}


def _model(job: Job, first: _Trained, first_score: Score) -> Model:
    """Return the tested model of a single split, or else one that is fitted on all the data."""
    final, weights = first, first_score.calibration
    if len(job.folds) > 1:
        everything = np.arange(len(job.data.X))
        final, weights = _train(job, everything, everything[:0], first.fitter.cache, first.fitter.code), None
    try:
        weights = weights or calibration_weights(final.fitter, final.fit, final.config)
    except ValueError as error:
        warnings.warn(f"The saved model's probabilities are not calibrated: {error}", stacklevel=1)
    return Model.of_run(final.fit.steps, effective(final.config), job.data, weights, final.fitter.train)


def _predictions(job: Job, tested: np.ndarray, evaluations: list[Evaluation]) -> Predictions:
    data = job.data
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
        fold=[fold for fold, (_, test) in enumerate(job.folds) for _ in test],
        label=column(data.y),
        prediction=joined([evaluation.predictions for evaluation in evaluations]),
        classes=classes,
        group=column(data.groups),
        bundle=column(data.bundles),
        average_precision=joined([evaluation.average_precisions for evaluation in evaluations]),
        class_scores=joined([scores_by_class(evaluation) for evaluation in evaluations]),
        probability=joined([of_predictions(evaluation) for evaluation in evaluations]),
    )
