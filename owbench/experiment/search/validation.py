"""Cross-validation inside a training set. A search sees nothing else, so it cannot see the test data."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from owbench.datasets import Dataset
from owbench.experiment.config.options import Config
from owbench.experiment.config.settings import changed
from owbench.experiment.execution.pipeline import Fitter
from owbench.experiment.execution.scoring import is_lower_better, score, summarise
from owbench.experiment.storage.cache import StageCache
from owbench.experiment.storage.identity import Code
from owbench.model_selection.splits import validation_folds
from owbench.progress import progress
from owbench.reducers.base import DimensionError
from owbench.results.result import STANDARD_METRICS
from owbench.words import suggest

# Config keys with their new values, such as {"reducer": "pca", "dim": 8, "distance.sigma": "auto"}.
Changes = dict[str, Any]


@dataclass
class Trial:
    """A candidate's mean validation metrics and each fold's, or the reason why it was skipped."""

    changes: Changes
    metrics: dict[str, float] = field(default_factory=dict)
    folds: list[dict[str, float]] = field(default_factory=list)
    skipped: str | None = None
    limit: int | None = None  # the most dimensions that its reducer gives, if skipped for that

    @property
    def ranks_neighbours(self) -> bool:
        """Whether its MAP is k-NN's, which cannot be compared with another classifier's."""
        return "accuracy_k1" in self.metrics


class Validation:
    """Scores candidates on `folds` of `data`, the training part. A search may replace the folds."""

    def __init__(
        self, config: Config, data: Dataset, train: np.ndarray, cache: StageCache, code: Code
    ) -> None:
        self.data = replace(data.take(train), is_test=None)
        # Calibration costs five more fits, and changes no prediction.
        needs_calibration = config["tuning"]["metric"] not in (*STANDARD_METRICS, "map")
        self.config: Config = config | {"calibrate": config["calibrate"] and needs_calibration}
        self.folds = validation_folds(self.data, config["tuning"]["folds"], config["seed"])
        self.trials: list[Trial] = []
        self._cache, self._code = cache, code

    def score(self, candidates: Sequence[Changes]) -> list[Trial]:
        """A trial for each candidate. Those that share their first stages are best given side by side."""
        trials = [Trial(dict(changes)) for changes in candidates]
        configs = [changed(self.config, changes, self.data.recipe)[0] for changes in candidates]
        with progress(len(trials) * len(self.folds), "Tuning", "fits") as advance:
            for train, test in self.folds:  # the outer loop, so that a fold's stages stay in memory
                fitter = Fitter(self.data, train, test, self._cache, self._code)
                for trial, config in zip(trials, configs, strict=True):
                    try:
                        if not trial.skipped:
                            trial.folds.append(score(fitter, fitter.fit(config), config).metrics)
                    except DimensionError as error:
                        trial.skipped, trial.limit = str(error), error.limit
                    except ValueError as error:  # a fold is smaller than the training set, for one
                        trial.skipped = str(error)
                        warnings.warn(f"Tuning left out {trial.changes}: {error}", stacklevel=2)
                    advance(1)
        for trial in trials:
            trial.metrics = {} if trial.skipped else summarise(trial.folds)
        self.trials += trials
        return trials

    def n_features(self, changes: Changes) -> int:
        """A frame's size after a candidate's feature steps."""
        fitter = Fitter(self.data, *self.folds[0], self._cache, self._code)
        return fitter.featured(changed(self.config, changes, self.data.recipe)[0]).train.n_features

    def best(self, trials: Sequence[Trial]) -> Trial:
        """Return the best in `tuning.metric`. Ties go to the higher MAP, then to the earlier one."""
        scored = [trial for trial in trials if not trial.skipped]
        if not scored:
            raise DimensionError(str(trials[0].skipped), max(trial.limit or 0 for trial in trials))
        if len({trial.ranks_neighbours for trial in scored}) == 1:
            return max(scored, key=self.merit)
        if self.config["tuning"]["metric"] == "map":
            raise ValueError("k-NN's MAP cannot be compared with another classifier's. Change tuning.metric.")
        return max(scored, key=lambda trial: self.merit(trial)[0])

    def merit(self, trial: Trial) -> tuple[float, float]:
        """A key that sorts better trials later."""
        if trial.skipped:
            return -math.inf, -math.inf
        metric = self.config["tuning"]["metric"]
        if metric not in trial.metrics:
            raise ValueError(f"Unknown tuning.metric {metric!r}. {suggest(metric, trial.folds[0])}")
        sign = -1 if is_lower_better(metric) else 1
        return sign * round(trial.metrics[metric], 12), trial.metrics.get("map", 0)
