"""Fits a config's stages on one fold. Everything before the classifier goes through the cache."""

import pickle
import random
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import joblib
import numpy as np
import sklearn
from sklearn.utils.validation import has_fit_parameter

from owbench.classifiers.calibration import CALIBRATION_PARTS
from owbench.classifiers.classification import Classification, classify
from owbench.classifiers.ranking import Ranking, sharing_rankings
from owbench.config.config import Config
from owbench.datasets import Dataset
from owbench.discovery import is_built_in
from owbench.experiment.cache import StageCache, work_seconds
from owbench.experiment.identity import Code, digest
from owbench.features.base import pass_rate
from owbench.model.steps import Steps, apply_step, input_for
from owbench.model_selection.grouping import training_units
from owbench.reducers.base import DimensionError
from owbench.sequences import Sequences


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

    def testing_on(self, X: Sequences) -> "Fit":
        """Give the same fit with other raw sequences as its test side."""
        reduced = X
        for name, estimator in self.final.steps:
            X = apply_step(name, estimator, X)
            reduced = reduced if name == "encoder" else X
        return replace(self, reduced=replace(self.reduced, test=reduced), final=replace(self.final, test=X))


class Fitter:
    """Fits configs on one fold of a data set. `spent` adds up the seconds of the work that was not cached."""

    def __init__(
        self, data: Dataset, train: np.ndarray, test: np.ndarray, cache: StageCache, code: Code
    ) -> None:
        self.data, self.train, self.test, self.cache, self.code = data, train, test, cache, code
        self.labels = np.asarray(data.y)[train]
        self.spent: Counter[str] = Counter()
        self._refits: dict[bytes, tuple[Config, Fit]] = {}

    @cached_property
    def key(self) -> str:
        """A digest of the fold's data."""
        sides = self.train.tolist(), self.test.tolist()
        return digest(self.data.digest, self.data.rate, sides, sklearn.__version__, np.__version__)

    @cached_property
    def units(self) -> np.ndarray:
        """What a hold-out inside the training side must keep together."""
        return training_units(self.data, self.train)

    def on(self, train: np.ndarray, test: np.ndarray) -> "Fitter":
        """Give a fitter for another fold of the same data."""
        return Fitter(self.data, train, test, self.cache, self.code)

    def fit(self, config: Config) -> Fit:
        """Fit the whole pipeline on the training side."""
        final = reduced = self._reduced(config)
        if "encoder" not in config.idle:
            final = self._shared(
                config,
                ("features", "reducer", "dim", "encoder"),
                lambda: self._extended(reduced, "encoder", config.encoder.build(config.seed), config.seed),
            )
        classifier, seconds = config.build_classifier(), dict(final.seconds)
        grouping = {"groups": self.units} if has_fit_parameter(classifier, "groups") else {}
        with self.timed("classifier_fit", seconds, config.seed):
            classifier.fit(_input(config, final.train), self.labels, **grouping)
        return Fit(classifier, reduced, final, seconds)

    def test_sequences(self, config: Config) -> Sequences:
        """Give the raw test side, after the config's perturbation."""
        X = self._raw(self.test)
        if config.perturbation is None:
            return X
        perturbation = config.perturbation.build(config.seed)
        perturbation.fit(input_for(perturbation, self._raw(self.train)))
        return apply_step("perturbation", perturbation, X)

    def perturbed(self, fit: Fit, config: Config) -> Fit:
        """Give a fit whose test side has the config's perturbation."""
        if config.perturbation is None:
            return fit
        return replace(fit.testing_on(self.test_sequences(config)), seconds=dict(fit.seconds))

    def classify(self, fit: Fit, config: Config, parts: Collection[str], is_timed: bool) -> Classification:
        """Classify the test side. Runs that differ only in how neighbours vote share their rankings."""

        def stored(inputs: tuple[Any, ...], compute: Callable[[], Ranking]) -> Ranking:
            try:
                content = joblib.hash(inputs, "sha1")
            except (pickle.PicklingError, TypeError, AttributeError):  # a plugin that holds a lambda, say
                return compute()
            code = self.code.of(choice for _, choice in config.choices(("distance", "classifier")))
            return self.cache.get(digest(self.key, content, code, config.seed), compute)

        _seed_plugins(config.seed)
        timing = {"timed": self.timed("evaluate", fit.seconds, config.seed)} if is_timed else {}
        with sharing_rankings(stored):
            return classify(fit.classifier, _input(config, fit.final.test), parts, **timing)

    def held_out(self, config: Config, train: np.ndarray, test: np.ndarray) -> Classification:
        """Fit every step on a part of the training side, and give what calibration learns from.

        A saved model's thresholds use the same folds as calibration, so the fits are kept for them.
        """
        inner = self.on(train, test)
        known, fit = self._refits.get(train.tobytes(), (None, None))
        if fit is not None and known == config:
            fit = fit.testing_on(inner._raw(test))
        else:
            try:
                fit = inner.fit(config)
            except DimensionError as error:  # A fold has fewer sequences, and perhaps fewer classes.
                if not error.limit:
                    raise
                fit = inner.fit(replace(config, dim=error.limit))
        if config.save_model:
            self._refits[train.tobytes()] = config, fit
        return inner.classify(fit, config, CALIBRATION_PARTS, is_timed=False)

    @contextmanager
    def timed(self, stage: str, seconds: dict[str, float], seed: int) -> Iterator[None]:
        """Add a block's time to `seconds`, with whatever it took from the cache counted in full."""
        _seed_plugins(seed)
        start = work_seconds()
        with self.cache.metered() as meter:
            yield
        elapsed = work_seconds() - start
        seconds[stage] = seconds.get(stage, 0) + elapsed + meter.saved
        self.spent[stage] += elapsed  # type: ignore[assignment]

    def featured(self, config: Config) -> Stage:
        """Give both sides after the feature steps."""

        def compute() -> Stage:
            stage = Stage((), self._raw(self.train), self._raw(self.test) if len(self.test) else None)
            rate = self.data.rate
            for choice in config.features:
                rate = pass_rate(step := choice.build(config.seed), rate)
                stage = self._extended(stage, "features", step, config.seed)
            return stage

        return self._shared(config, ("features",), compute) if config.features else compute()

    def _raw(self, side: np.ndarray) -> Sequences:
        return Sequences.pack([self.data.X[index] for index in side])

    def _shared(self, config: Config, keys: tuple[str, ...], compute: Callable[[], Stage]) -> Stage:
        code = self.code.of(choice for _, choice in config.choices(keys))
        return self.cache.get(digest(self.key, keys, config.fingerprint(keys), code), compute)

    def _reduced(self, config: Config) -> Stage:
        choice, dim, seed = config.reducer, config.size, config.seed
        if choice.name == "none":
            return self.featured(config)

        def check_size(limit: int) -> None:
            if (dim or 0) > limit:
                raise DimensionError(f"{choice.name} gives at most {limit} dimensions here.", limit)

        def fit_in_full() -> Stage:
            return self._fitted(self.featured(config), "reducer", choice.build(seed, n_components=None), seed)

        def compute() -> Stage:
            reducer = choice.build(seed, **({} if dim is None else {"n_components": dim}))
            if dim is not None and getattr(reducer, "is_nested", False):
                full = self._shared(config, ("features", "reducer"), fit_in_full)
                reducer = full.steps[-1][1]
                check_size(reducer.n_components_)
                fitted = replace(full, steps=(*full.steps[:-1], ("reducer", reducer.truncated(dim))))
            else:
                fitted = self._fitted(self.featured(config), "reducer", reducer, seed)
            stage = self._transformed(fitted, self.featured(config), "reducer", seed)
            check_size(stage.train.n_features)
            return stage

        return self._shared(config, ("features", "reducer", "dim"), compute)

    def _extended(self, stage: Stage, kind: str, estimator: Any, seed: int) -> Stage:
        return self._transformed(self._fitted(stage, kind, estimator, seed), stage, kind, seed)

    def _fitted(self, stage: Stage, kind: str, estimator: Any, seed: int) -> Stage:
        """Give a stage with one more step, and no output yet."""
        seconds = dict(stage.seconds)
        grouping = {"groups": self.units} if has_fit_parameter(estimator, "groups") else {}
        with self.timed("reducer_fit" if kind == "reducer" else kind, seconds, seed):
            estimator.fit(input_for(estimator, stage.train), self.labels, **grouping)
        name = f"features{len(stage.steps) + 1}" if kind == "features" else kind
        return Stage((*stage.steps, (name, estimator)), None, None, seconds)

    def _transformed(self, fitted: Stage, source: Stage, kind: str, seed: int) -> Stage:
        seconds, step = dict(fitted.seconds), fitted.steps[-1]
        with self.timed("reducer_transform" if kind == "reducer" else kind, seconds, seed):
            train, test = (None if X is None else apply_step(*step, X) for X in (source.train, source.test))
        return Stage(fitted.steps, train, test, seconds)


def _input(config: Config, X: Any) -> Any:
    """Give the classifier its input. A plugin gets a copy, also inside one of owbench's wrappers."""
    if is_built_in(config.classifier.component.factory):
        return X
    return [x.copy() for x in X] if isinstance(X, Sequences) else X.copy()


def _seed_plugins(seed: int) -> None:
    """For plugins that draw from the global generators: the same draws, whichever stages were cached."""
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
