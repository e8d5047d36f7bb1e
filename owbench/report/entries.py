"""One method's runs on one problem, with their mean scores and the uncertainty of those scores."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean
from typing import Any

import numpy as np

from owbench.report.grouping import grouped
from owbench.report.names import PARTS, MethodName
from owbench.report.statistics.groups import balanced_by_group, precisions_within_groups
from owbench.report.statistics.inference import Estimate, Sample, paired_test, score_interval
from owbench.report.statistics.jackknife import Jackknife, balanced_score, class_ranked_map, mean_score
from owbench.results.result import Result

METRICS = {"accuracy": "Accuracy", "balanced_accuracy": "Balanced accuracy", "map": "MAP"}
HEADLINE_METRICS = {"accuracy": "Accuracy", "map": "MAP"}


@dataclass(frozen=True, eq=False)
class Entry:
    """A method in a study. Its scores are averaged over the seeds of each split, and then over the splits.

    For intervals and tests, the folds of all its runs are treated as the folds of one repeated hold-out.

    Attributes
    ----------
    name : MethodName
        The method.
    label : str
        Its display name, which is unique in the study.
    general_name : str
        Its name over all data sets, such as "lda 1–3 / opw / knn" where its dimension differs between them.
    splits : dict
        Its runs on each split, one for each seed.
    """

    name: MethodName
    label: str
    general_name: str
    splits: dict[Hashable, list[Result]]

    @cached_property
    def results(self) -> list[Result]:
        """All its runs."""
        return [result for runs in self.splits.values() for result in runs]

    @cached_property
    def metrics(self) -> dict[str, float]:
        """The mean of each metric that was measured for every split and seed."""
        by_split = [
            [
                # Runs that differ only in what they measured, as with `metric=kappa`, are one trial.
                {metric: value for result in trial for metric, value in result.metrics.items()}
                for trial in grouped(runs, lambda result: result.config["seed"]).values()
            ]
            for runs in self.splits.values()
        ]
        return {
            metric: fmean(fmean(trial[metric] for trial in trials) for trials in by_split)
            for metric in by_split[0][0]
            if all(metric in trial for trials in by_split for trial in trials)
        }

    @property
    def accuracy(self) -> float:
        """The mean accuracy."""
        return self.metrics["accuracy"]

    @cached_property
    def seconds(self) -> float:
        """The mean time of a run, with cached stages counted in full."""
        return fmean(result.method_seconds for result in self.results)

    @cached_property
    def parts(self) -> dict[str, Any]:
        """The components by kind, and the dimension. A search has no fixed components."""
        if self.name.search:
            return dict.fromkeys(PARTS) | {"dim": self.name.method.dim}
        return {part: getattr(self.name.method, part) for part in PARTS}

    @property
    def settings(self) -> dict[str, Any]:
        """The settings in the method's name."""
        return self.name.method.settings

    @cached_property
    def map_kind(self) -> str | None:
        """Whether MAP is a mean over queries ("query", for k-NN) or over classes ("class").

        The two cannot be compared. It is "mixed" if tuning chose k-NN in some folds only, and None if MAP
        was not measured.
        """
        if "map" not in self.metrics:
            return None
        for kind, column in (("query", "average_precision"), ("class", "class_scores")):
            if all(getattr(result.predictions, column) is not None for result in self._trials):
                return kind
        return "mixed"

    @cached_property
    def classes(self) -> list[Any]:
        """The sorted labels of the data set."""
        return sorted({label for result in self._trials for label in result.predictions.classes})

    @cached_property
    def unit(self) -> str:
        """What was sampled independently: "group", "recording" or "sequence"."""
        predictions = self._trials[0].predictions
        if predictions.group is not None:
            return "group"
        return "sequence" if predictions.bundle is None else "recording"

    @cached_property
    def n_units(self) -> int:
        """The number of distinct units that were tested."""
        return len(np.unique(self._units))

    @cached_property
    def sample(self) -> Sample:
        """The size of the test data."""
        n_sequences = len(np.unique(self._column("index")))
        return Sample(n_sequences, None if self.unit == "sequence" else self.n_units)

    @cached_property
    def estimates(self) -> dict[str, Estimate]:
        """Accuracy, balanced accuracy and MAP, with their intervals."""
        return {metric: Estimate(self.metrics[metric]) for metric in METRICS if metric in self.metrics} | {
            metric: score_interval(score, self.sample, counted=metric != "map")
            for metric, score in self._scores.items()
        }

    def difference(self, other: "Entry", metric: str) -> tuple[Estimate | None, float | None]:
        """Return the lead over another entry of the study and its p-value, or Nones if not comparable."""
        if metric == "map" and (self.map_kind != other.map_kind or "map" not in self._scores):
            return None, None
        return paired_test(self._scores[metric] - other._scores[metric], self.sample, counted=metric != "map")

    def fold_scores(self, metric: str) -> list[float]:
        """Return a metric's value in every fold of every run that measured it."""
        return [f.metrics[metric] for result in self._trials for f in result.folds if metric in f.metrics]

    def confusion(self) -> np.ndarray:
        """Count the predictions of all runs, by true class (rows) and predicted class (columns)."""
        size = len(self.classes)
        predicted = np.searchsorted(self.classes, self._column("prediction"))
        return np.bincount(self._labels * size + predicted, minlength=size**2).reshape(size, size)

    def scores_by_group(self) -> dict[str, dict[Any, float]]:
        """Return each metric for each group, from that group's test sequences alone."""
        names, groups = np.unique(self._units, return_inverse=True)
        design = self._folds, groups
        one_class = np.zeros_like(self._labels)
        values = {
            "accuracy": (self._is_right, one_class),
            "balanced_accuracy": (self._is_right, self._labels),
        }
        if self.map_kind == "query":
            values["map"] = self._column("average_precision"), one_class
        if self.map_kind == "class":
            values["map"] = precisions_within_groups(*self._class_scores(), *design), self._labels
        return {
            metric: dict(zip(names.tolist(), balanced_by_group(*pair, *design).tolist(), strict=True))
            for metric, pair in values.items()
        }

    @cached_property
    def _scores(self) -> dict[str, Jackknife]:
        design = self._folds, self._units
        scores = {
            "accuracy": mean_score(self._is_right, *design),
            "balanced_accuracy": balanced_score(self._is_right, self._labels, *design),
        }
        if self.map_kind == "query":
            scores["map"] = mean_score(self._column("average_precision"), *design)
        if self.map_kind == "class":
            scores["map"] = class_ranked_map(*self._class_scores(), *design)
        # They are centred on the stored figures, so that the report never disagrees with result.json.
        return {metric: replace(score, value=self.metrics[metric]) for metric, score in scores.items()}

    @cached_property
    def _trials(self) -> list[Result]:
        """One run for each split and seed: the one that measured MAP, if there is a choice."""
        return [
            max(trial, key=lambda result: "map" in result.metrics)
            for runs in self.splits.values()
            for trial in grouped(runs, lambda result: result.config["seed"]).values()
        ]

    def _column(self, name: str) -> np.ndarray:
        return np.concatenate([getattr(result.predictions, name) for result in self._trials])

    @cached_property
    def _folds(self) -> np.ndarray:
        starts = np.cumsum([0, *(len(result.folds) for result in self._trials[:-1])])
        return self._column("fold") + starts.repeat([len(each.predictions.fold) for each in self._trials])

    @cached_property
    def _units(self) -> np.ndarray:
        return self._column({"group": "group", "recording": "bundle", "sequence": "index"}[self.unit])

    @cached_property
    def _labels(self) -> np.ndarray:
        """Each true label's position among the classes."""
        return np.searchsorted(self.classes, self._column("label"))

    @cached_property
    def _is_right(self) -> np.ndarray:
        return self._column("label") == self._column("prediction")

    def _class_scores(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the scores, and which class each sequence is in. A class that training lacked has NaN."""
        blocks = []
        for result in self._trials:
            predictions = result.predictions
            block = np.full((len(predictions.index), len(self.classes)), np.nan)
            columns = np.searchsorted(self.classes, predictions.classes)
            block[:, columns] = np.array(predictions.class_scores, dtype=float)
            blocks.append(block)
        return np.concatenate(blocks), self._labels[:, None] == np.arange(len(self.classes))
