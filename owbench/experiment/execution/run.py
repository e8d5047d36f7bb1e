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
from owbench.experiment.config.settings import changed, effective
from owbench.experiment.execution.job import Job
from owbench.experiment.execution.pipeline import Fit, Fitter
from owbench.experiment.execution.scoring import score, summarise
from owbench.experiment.search.grid import TUNABLE
from owbench.experiment.search.tuning import search_for
from owbench.experiment.search.validation import Changes, Trial, Validation
from owbench.experiment.storage.artifacts import make_artifacts
from owbench.experiment.storage.cache import StageCache
from owbench.experiment.storage.identity import Code
from owbench.experiment.storage.model import MODEL_FILE, Model
from owbench.experiment.storage.result import Fold, Predictions, Result
from owbench.metrics import Evaluation
from owbench.progress import progress

PACKAGES = ("owbench", "numpy", "scipy", "scikit-learn", "numba", "pot", "hydra-core", "mlflow")


@dataclass(frozen=True)
class _Trained:
    fitter: Fitter
    fit: Fit
    choice: Changes
    trials: list[Trial]


def run(job: Job, stages: StageCache, code: Code) -> tuple[Result, dict[str, bytes]]:
    """The result, and the files that go beside it, by name."""
    started, config, data = time.time(), job.config, job.data
    folds, evaluations, spent, uncached = [], [], Counter[str](), Counter[str]()
    with (
        warnings.catch_warnings(record=True) as caught,
        progress(len(job.folds), "Folds", "folds") as advance,
    ):
        for train, test in job.folds:
            trained = _train(job, train, test, stages, code)
            evaluation, metrics = score(trained.fitter, trained.fit, config)
            choice = trained.choice if config["tune"] else None
            folds.append(Fold(len(train), len(test), metrics, choice, list(map(asdict, trained.trials))))
            evaluations.append(evaluation)
            spent.update(trained.fitter.spent)
            uncached.update(trained.fit.seconds)
            if len(folds) == 1:
                first = trained
            advance(1)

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
        predictions=_predictions(job, evaluations),
        versions=versions(),
        warnings=list(dict.fromkeys(str(warning.message) for warning in caught)),
    )
    files = make_artifacts(result, data, first.fit, first.fitter.test)
    if config["save_model"]:
        everything = np.arange(len(data.X))
        final = first if len(folds) == 1 else _train(job, everything, everything[:0], stages, code)
        used = effective(changed(config, final.choice, data.recipe)[0])
        files[MODEL_FILE] = Model.of_run(final.fit.steps, used, data).to_bytes()
    return replace(result, finished=time.time()), files


@cache
def versions() -> dict[str, str]:
    return {"python": python_version()} | {name: version(name) for name in PACKAGES}


def _train(job: Job, train: np.ndarray, test: np.ndarray, stages: StageCache, code: Code) -> _Trained:
    config, fitter = job.config, Fitter(job.data, train, test, stages, code)
    if not config["tune"]:
        return _Trained(fitter, fitter.fit(config), {}, [])
    seconds: dict[str, float] = {}
    with fitter.timed("tuning", seconds, config["seed"]):
        validation = Validation(config, job.data, train, stages, code)
        choice = search_for(config["tune"])(validation)
    fit = fitter.fit(changed(config, choice, job.data.recipe)[0])
    return _Trained(fitter, replace(fit, seconds=seconds | fit.seconds), choice, validation.trials)


def _predictions(job: Job, evaluations: list[Evaluation]) -> Predictions:
    data, tested = job.data, np.concatenate([test for _, test in job.folds])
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
    )
