"""Fits a config's stages on one fold. Everything before the classifier goes through the cache."""

import pickle
import random
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import joblib
import numpy as np
import sklearn
from sklearn.utils.validation import has_fit_parameter

from owbench.classifiers.classification import Classification, add_missing_parts, first_pass
from owbench.classifiers.ranking import Ranking, sharing_rankings
from owbench.datasets import Dataset
from owbench.discovery import is_built_in
from owbench.experiment.config.assembly import build, build_classifier, input_for
from owbench.experiment.config.options import Config, Node, steps
from owbench.experiment.config.settings import effective
from owbench.experiment.storage.cache import StageCache
from owbench.experiment.storage.clock import work_seconds
from owbench.experiment.storage.identity import Code, digest
from owbench.features.base import FeatureStep
from owbench.model_selection.splits import units_to_hold_out
from owbench.reducers.base import DimensionError, Reducer
from owbench.reducers.pca import PCA
from owbench.sequences import Sequences, check_sequences

Steps = tuple[tuple[str, Any], ...]


@dataclass(frozen=True)
class Stage:
    """The steps fitted so far, their output for both sides, and the seconds that each part first took."""

    steps: Steps
    train: Any
    test: Any  # None for a fit on all the data
    seconds: dict[str, float] = field(default_factory=dict)

    @property
    def nbytes(self) -> int:
        return sum(getattr(getattr(X, "frames", X), "nbytes", 0) for X in (self.train, self.test))


@dataclass(frozen=True)
class Fit:
    """The fitted classifier, the sequences that the reducer gave, and the classifier's own input."""

    classifier: Any
    reduced: Stage
    final: Stage
    seconds: dict[str, float]

    @property
    def steps(self) -> Steps:
        return (*self.final.steps, ("classifier", self.classifier))


class Fitter:
    """Fits configs on one fold of a data set. `spent` adds up the seconds of the work that was not cached."""

    def __init__(
        self, data: Dataset, train: np.ndarray, test: np.ndarray, cache: StageCache, code: Code
    ) -> None:
        self.data, self.train, self.test, self.cache, self.code = data, train, test, cache, code
        self.labels = np.asarray(data.y)[train]
        self.spent: Counter[str] = Counter()
        self._key = digest(data.digest, train.tolist(), test.tolist(), sklearn.__version__, np.__version__)

    def fit(self, config: Config) -> Fit:
        config = effective(config)
        final = reduced = self._reduced(config)
        if config["encoder"]:
            encode = partial(self._extended, reduced, "encoder", config["encoder"], config["seed"])
            final = self._shared(config, ("features", "reducer", "dim", "encoder"), encode)
        classifier, seconds = build_classifier(config), dict(final.seconds)
        with self.timed("classifier_fit", seconds, config["seed"]):
            classifier.fit(input_for(classifier, final.train), self.labels, **self._grouping(classifier))
        return Fit(classifier, reduced, final, seconds)

    @contextmanager
    def timed(self, stage: str, seconds: dict[str, float], seed: int) -> Iterator[None]:
        """Add a block's time to `seconds`, with whatever it took from the cache counted in full."""
        # For plugins that draw from the global generators: the same draws, whichever stages were cached.
        random.seed(seed)
        np.random.seed(seed)  # noqa: NPY002
        start = work_seconds()
        with self.cache.metered() as meter:
            yield
        elapsed = work_seconds() - start
        seconds[stage] = seconds.get(stage, 0) + elapsed + meter.saved
        self.spent[stage] += elapsed  # type: ignore[assignment]

    def classify(self, fit: Fit, config: Config, parts: Collection[str]) -> Classification:
        """Classify the test side in one pass. Runs that differ only in how neighbours vote share it."""
        classifier, seed = fit.classifier, config["seed"]
        X = input_for(classifier, fit.final.test)

        def stored(inputs: tuple[Any, ...], compute: Callable[[], Ranking]) -> Ranking:
            try:
                content = joblib.hash(inputs, "sha1")
            except (pickle.PicklingError, TypeError, AttributeError):  # a plugin that holds a lambda, say
                return compute()
            code = self.code.of({key: config[key] for key in ("distance", "classifier")})
            return self.cache.get(digest(self._key, content, code, seed), compute)

        with self.timed("evaluate", fit.seconds, seed), sharing_rankings(stored):
            record = first_pass(classifier, X, parts)
        # Asking a classifier again for its scores is the cost of a metric, and not of the method.
        return add_missing_parts(record, classifier, X, parts)

    def units(self) -> np.ndarray | None:
        """Return what a cross-validation inside the training side must keep together, if anything."""
        return units_to_hold_out(self.data, self.train)

    def _grouping(self, classifier: Any) -> dict[str, np.ndarray]:
        units = self.units()
        return {"groups": units} if units is not None and has_fit_parameter(classifier, "groups") else {}

    def _shared(self, config: Config, keys: tuple[str, ...], compute: Callable[[], Stage]) -> Stage:
        part = {key: config[key] for key in (*keys, "seed")}
        return self.cache.get(digest(self._key, part, self.code.of(part)), compute)

    def featured(self, config: Config) -> Stage:
        """Both sides after the feature steps."""

        def compute() -> Stage:
            train, test = ([self.data.X[index] for index in side] for side in (self.train, self.test))
            stage = Stage((), Sequences.pack(train), Sequences.pack(test) if test else None)
            for node in steps(config["features"]):
                stage = self._extended(stage, "features", node, config["seed"])
            return stage

        return self._shared(config, ("features",), compute) if steps(config["features"]) else compute()

    def _reduced(self, config: Config) -> Stage:
        node, dim, seed = config["reducer"], config["dim"], config["seed"]
        if node["name"] == "none":
            return self.featured(config)
        size = {} if dim is None else {"n_components": dim}

        def fit_in_full() -> Stage:
            featured = self.featured(config)
            return self._fitted(featured, "reducer", build("reducer", node, seed, n_components=None), seed)

        def compute() -> Stage:
            reducer = build("reducer", node, seed, **size)
            if dim is not None and isinstance(reducer, Reducer) and reducer.is_nested:
                full = self._shared(config, ("features", "reducer"), fit_in_full)
                reducer = full.steps[-1][1]
                _check_size(node, dim, reducer.n_components_)
                fitted = replace(full, steps=(*full.steps[:-1], ("reducer", reducer.truncated(dim))))
            else:
                fitted = self._fitted(self.featured(config), "reducer", reducer, seed)
            stage = self._transformed(fitted, self.featured(config), "reducer", seed)
            _check_size(node, dim or 0, stage.train.n_features)
            return stage

        return self._shared(config, ("features", "reducer", "dim"), compute)

    def _extended(self, stage: Stage, kind: str, node: Node, seed: int) -> Stage:
        return self._transformed(self._fitted(stage, kind, build(kind, node, seed), seed), stage, kind, seed)

    def _fitted(self, stage: Stage, kind: str, estimator: Any, seed: int) -> Stage:
        """A stage with one more step, and no output yet."""
        seconds = dict(stage.seconds)
        with self.timed("reducer_fit" if kind == "reducer" else kind, seconds, seed):
            estimator.fit(input_for(estimator, stage.train), self.labels)
        name = f"features{len(stage.steps) + 1}" if kind == "features" else kind
        return Stage((*stage.steps, (name, estimator)), None, None, seconds)

    def _transformed(self, fitted: Stage, source: Stage, kind: str, seed: int) -> Stage:
        seconds, step = dict(fitted.seconds), fitted.steps[-1]
        with self.timed("reducer_transform" if kind == "reducer" else kind, seconds, seed):
            train, test = (None if X is None else apply_step(*step, X) for X in (source.train, source.test))
        return Stage(fitted.steps, train, test, seconds)


def calibrates_itself(steps: Iterable[Any]) -> bool:
    """Tell whether the probabilities of fitted steps, the last being the classifier, need no calibration.

    A classifier cannot hold a sequence out from the steps before it, so those must not have used its label.
    """
    *earlier, classifier = steps
    return bool(getattr(classifier, "is_calibrated", False)) and all(
        is_built_in(type(step)) and isinstance(step, FeatureStep | PCA) for step in earlier
    )


def apply_step(name: str, estimator: Any, X: Sequences) -> Any:
    """A fitted step's checked output: a 2-D array from the encoder, sequences from the others."""
    output, who = estimator.transform(input_for(estimator, X)), type(estimator).__name__
    if name == "encoder":
        output = np.asarray(output, dtype=np.float64)
        if output.ndim != 2 or not np.isfinite(output).all():
            raise ValueError(
                f"{who} must give one finite vector for each sequence; got shape {output.shape}."
            )
    else:
        output = check_sequences(output, name=f"{who}'s output sequence")
    if len(output) != len(X):
        raise ValueError(f"{who} gave {len(output)} results for {len(X)} sequences.")
    return output


def _check_size(reducer: Node, dim: int, limit: int) -> None:
    if dim > limit:
        raise DimensionError(f"{reducer['name']} gives at most {limit} dimensions here.", limit)
