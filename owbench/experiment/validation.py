"""Cross-validation inside a training side. A search sees nothing else, so it cannot see the test data."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from owbench.config.config import Changes, Config
from owbench.experiment.identity import digest
from owbench.experiment.pipeline import Fitter
from owbench.experiment.scoring import (
    calibration_weights,
    is_lower_better,
    needs_calibration,
    score,
    uses_probabilities,
)
from owbench.metrics import Evaluation
from owbench.metrics.pooling import summarise
from owbench.model_selection.splits import validation_folds
from owbench.progress import progress
from owbench.reducers.base import DimensionError
from owbench.words import suggest


@dataclass
class Trial:
    """A candidate's validation metrics and each fold's, or the reason why it was skipped."""

    changes: Changes
    metrics: dict[str, float] = field(default_factory=dict)
    folds: list[dict[str, float]] = field(default_factory=list)
    skipped: str | None = None
    limit: int | None = None  # the most dimensions that its reducer gives, if skipped for that


class Validation:
    """Scores candidates on `folds` of `data`, a fitter's training side. A search may replace the folds."""

    def __init__(self, config: Config, fitter: Fitter) -> None:
        self.config, self.data = config, replace(fitter.data.take(fitter.train), is_test=None)
        self.folds = validation_folds(self.data, config.tuning.folds, config.seed)
        self._cache, self._code = fitter.cache, fitter.code
        self._trials: dict[str, Trial] = {}

    @property
    def trials(self) -> list[Trial]:
        """Every candidate so far."""
        return list(self._trials.values())

    def scores(self) -> dict[str, float]:
        """Give all the metrics of the config itself."""
        self._fill([(trial := Trial({}), self.config)])
        return {
            name: value for name, value in self.best([trial]).metrics.items() if not name.endswith("_std")
        }

    def score(self, candidates: Sequence[Changes]) -> list[Trial]:
        """Give each candidate's trial. Those that are the same pipeline share one, which is fitted once."""
        found, new = [], []
        for changes in candidates:
            config = self._candidate(changes)
            if (key := digest(config.fingerprint())) not in self._trials:
                self._trials[key] = Trial(dict(changes))
                new.append((self._trials[key], config))
            elif self._trials[key].changes.keys() < changes.keys():  # a later stage's present values
                self._trials[key].changes = dict(changes)
            found.append(self._trials[key])
        self._fill(new)
        return found

    def n_features(self, changes: Changes) -> int:
        """Give a frame's size after a candidate's feature steps."""
        fitter = Fitter(self.data, *self.folds[0], self._cache, self._code)
        return fitter.featured(self.config.changed(changes)).train.n_features

    def best(self, trials: Sequence[Trial]) -> Trial:
        """Return the best in `tuning.metric`. Ties go to the higher MAP, then to the earlier one."""
        scored = [trial for trial in trials if not trial.skipped]
        if not scored:
            raise DimensionError(str(trials[0].skipped), max(trial.limit or 0 for trial in trials))
        if is_map_comparable([trial.metrics for trial in scored], self.config.tuning.metric):
            return max(scored, key=self.merit)
        return max(scored, key=lambda trial: self.merit(trial)[0])

    def merit(self, trial: Trial) -> tuple[float, float]:
        """Give a key that sorts better trials later."""
        if trial.skipped:
            return -math.inf, -math.inf
        metric = self.config.tuning.metric
        if metric not in trial.metrics:
            raise ValueError(f"Unknown tuning.metric {metric!r}. {suggest(metric, trial.folds[0])}")
        sign = -1 if is_lower_better(metric) else 1
        return sign * round(trial.metrics[metric], 12), trial.metrics.get("map", 0)

    def _candidate(self, changes: Changes) -> Config:
        """Calibration costs five more fits, so probabilities are measured only if they decide."""
        config, name = self.config.changed(changes), self.config.tuning.metric
        metrics = tuple(each for each in config.metric if each.name == name or not uses_probabilities([each]))
        decide = name in ("log_loss", "roc_auc") or uses_probabilities(metrics)
        return replace(config, metric=metrics, calibrate=config.calibrate if decide else False)

    def _fill(self, candidates: list[tuple[Trial, Config]]) -> None:
        evaluations: list[list[Evaluation]] = [[] for _ in candidates]
        with progress(len(candidates) * len(self.folds), "Tuning", "fits") as advance:
            for train, test in self.folds:  # the outer loop, so that a fold's stages stay in memory
                fitter = Fitter(self.data, train, test, self._cache, self._code)
                for (trial, config), found in zip(candidates, evaluations, strict=True):
                    try:
                        if not trial.skipped:
                            fit = fitter.fit(config)
                            weights = (
                                calibration_weights(fitter, fit, config)
                                if needs_calibration(config)
                                else None
                            )
                            found.append(score(fitter, fit, config, weights, is_timed=False).evaluation)
                    except DimensionError as error:
                        trial.skipped, trial.limit = str(error), error.limit
                    except ValueError as error:  # a fold is smaller than the training set, for one
                        trial.skipped = str(error)
                        warnings.warn(f"Tuning left out {trial.changes}: {error}", stacklevel=2)
                    advance(1)
        for (trial, _), found in zip(candidates, evaluations, strict=True):
            trial.folds = [evaluation.metrics for evaluation in found]
            trial.metrics = {} if trial.skipped else summarise(found)


def is_map_comparable(scores: Sequence[dict[str, float]], metric: str) -> bool:
    """Tell whether all these MAPs are k-NN's, or none is. If not, `metric` must not be the MAP."""
    is_comparable = len({("accuracy_k1" in each, "map" in each) for each in scores}) == 1
    if metric == "map" and not is_comparable:
        raise ValueError("k-NN's MAP cannot be compared with another classifier's. Change tuning.metric.")
    return is_comparable
