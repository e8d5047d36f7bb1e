"""A stored result with its scores' uncertainty."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from owbench.experiment.storage.result import Result
from owbench.report.statistics.groups import balanced_by_group, precisions_within_groups
from owbench.report.statistics.inference import Estimate, paired_test, score_interval
from owbench.report.statistics.jackknife import Jackknife, balanced_score, class_ranked_map, mean_score

METRICS = {"accuracy": "Accuracy", "balanced_accuracy": "Balanced accuracy", "map": "MAP"}
HEADLINE_METRICS = {"accuracy": "Accuracy", "map": "MAP"}
PARTS = ("features", "reducer", "dim", "distance", "encoder", "classifier")


@dataclass(frozen=True, eq=False)
class Run:
    """`label` is unique in the run's study; `settings` are those that it names."""

    result: Result
    label: str
    settings: dict[str, Any]

    @property
    def accuracy(self) -> float:
        return self.result.metrics["accuracy"]

    @property
    def seconds(self) -> float:
        """What the run would take alone, whichever stages it found in the cache."""
        return sum(self.result.uncached_seconds.values())

    @cached_property
    def parts(self) -> dict[str, Any]:
        return {part: getattr(self.result.method, part) for part in PARTS}

    @property
    def map_kind(self) -> str:
        """k-NN's MAP is a mean over queries, any other classifier's over classes. They don't compare.

        It is "mixed" where tuning chose k-NN in some folds only.
        """
        predictions = self.result.predictions
        if predictions.average_precision is not None:
            return "query"
        return "mixed" if predictions.class_scores is None else "class"

    @property
    def search(self) -> str | None:
        """The name of the search that chose this run's components, such as "best"."""
        return self.result.method.settings.get("tune")

    @cached_property
    def n_sequences(self) -> int:
        return len(set(self.result.predictions.index))

    @cached_property
    def units(self) -> tuple[str, np.ndarray]:
        """The name of what was sampled independently, and each prediction's unit."""
        predictions = self.result.predictions
        if predictions.group is not None:
            return "group", np.asarray(predictions.group)
        if predictions.bundle is not None:
            return "block", np.asarray(predictions.bundle)
        return "sequence", np.asarray(predictions.index)

    @cached_property
    def estimates(self) -> dict[str, Estimate]:
        """The stored metrics with their intervals."""
        return {"map": Estimate(self.result.metrics["map"])} | {
            metric: score_interval(score, self.n_sequences, counted=metric != "map")
            for metric, score in self._scores.items()
        }

    def difference(self, other: "Run", metric: str) -> tuple[Estimate | None, float | None]:
        """This run's lead over another on the same split, and its p-value; None where they don't compare."""
        if metric == "map" and (self.map_kind != other.map_kind or self.map_kind == "mixed"):
            return None, None
        difference = self._scores[metric] - other._scores[metric]
        return paired_test(difference, self.n_sequences, counted=metric != "map")

    def scores_by_group(self) -> dict[str, dict[Any, float]]:
        """By metric and group, from that group's test sequences alone."""
        names, groups = np.unique(self.units[1], return_inverse=True)
        design = np.asarray(self.result.predictions.fold), groups
        right, labels = self._answers
        one_class = np.zeros_like(labels)
        values = {"accuracy": (right, one_class), "balanced_accuracy": (right, labels)}
        if self.map_kind == "query":
            values["map"] = np.asarray(self.result.predictions.average_precision), one_class
        if self.map_kind == "class":
            values["map"] = precisions_within_groups(*self._class_scores, *design), labels
        return {
            metric: dict(zip(names.tolist(), balanced_by_group(*pair, *design).tolist(), strict=True))
            for metric, pair in values.items()
        }

    @cached_property
    def _scores(self) -> dict[str, Jackknife]:
        design = np.asarray(self.result.predictions.fold), self.units[1]
        right, labels = self._answers
        scores = {
            "accuracy": mean_score(right, *design),
            "balanced_accuracy": balanced_score(right, labels, *design),
        }
        if self.map_kind == "query":
            scores["map"] = mean_score(np.asarray(self.result.predictions.average_precision), *design)
        if self.map_kind == "class":
            scores["map"] = class_ranked_map(*self._class_scores, *design)
        # Centred on the stored figures, so that the report never disagrees with result.json.
        return {metric: replace(score, value=self.result.metrics[metric]) for metric, score in scores.items()}

    @cached_property
    def _answers(self) -> tuple[np.ndarray, np.ndarray]:
        """Whether each prediction is right, and each label's place among the classes."""
        predictions = self.result.predictions
        labels = np.asarray(predictions.label)
        return labels == np.asarray(predictions.prediction), np.searchsorted(predictions.classes, labels)

    @cached_property
    def _class_scores(self) -> tuple[np.ndarray, np.ndarray]:
        """The scores, and which class each sequence is in. A class that training lacked has NaN."""
        scores = np.array(self.result.predictions.class_scores, dtype=float)
        is_member = self._answers[1][:, None] == np.arange(scores.shape[1])
        return scores, is_member
