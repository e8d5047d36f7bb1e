"""One method's runs on one problem, with their mean scores and the uncertainty of those scores."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import fmean, stdev
from typing import Any

import numpy as np

from owbench.report.grouping import is_number, sweepable
from owbench.report.statistics.groups import balanced_by_group, precisions_within_groups
from owbench.report.statistics.inference import Estimate, Sample, paired_test, score_interval
from owbench.report.statistics.jackknife import (
    CLASS_METRICS,
    Jackknife,
    class_ranked_map,
    class_score,
    mean_score,
)
from owbench.report.table import Spread
from owbench.results.names import PARTS, MethodName
from owbench.results.result import Result
from owbench.words import natural_key

MAIN_METRICS = ("accuracy", "balanced_accuracy", "map")
# Two values of a parameter are a comparison. This many are a sweep of one method.
MIN_SWEPT_VALUES = 3


@dataclass(frozen=True, eq=False)
class Entry:
    """A method in a study. Its scores are averaged over the seeds of each split, and then over the splits.

    For intervals and tests, all its runs are treated as the repeats of one run.
    `label` is its display name, and `general_name` that of its row over data sets, such as "lda 1–3 / opw /
    knn". `splits` holds its runs on each split, one for each seed.
    """

    name: MethodName
    label: str
    general_name: str
    splits: dict[Hashable, list[Result]]
    _jackknives: dict[str, Jackknife | None] = field(default_factory=dict, repr=False)

    @cached_property
    def results(self) -> list[Result]:
        """All its runs."""
        return [result for runs in self.splits.values() for result in runs]

    @cached_property
    def metrics(self) -> dict[str, float]:
        """The mean of each metric that was measured for every split and seed."""
        shared = [
            metric for metric in self.results[0].metrics if all(metric in r.metrics for r in self.results)
        ]
        return {metric: fmean(self.by_split(metric)) for metric in shared}

    def by_split(self, metric: str) -> list[float]:
        """Return a metric on each split."""
        return [fmean(run.metrics[metric] for run in runs) for runs in self.splits.values()]

    def spread(self, metric: str) -> Spread:
        """Return the mean, with the standard deviation over the splits, or else seeds, or else folds."""
        values = (
            self.by_split(metric) if len(self.splits) > 1 else [run.metrics[metric] for run in self.results]
        )
        return Spread(
            self.metrics[metric], stdev(values) if values[1:] else self.metrics.get(f"{metric}_std")
        )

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

    def number(self, key: str) -> float | None:
        """Return a key's number, given or default. It is None if tuning chose it, or if it is no number."""
        if key == "dim":
            return self.name.method.dim
        value = self.results[0].parameters.get(key)
        return value if is_number(value) and not self.is_tuned_in(key) else None

    def is_tuned_in(self, key: str) -> bool:
        """Whether tuning chose a key's value."""
        return bool(self.name.search) or key in self.results[0].tuned_keys

    def component(self, kind: str) -> list[str]:
        """Return a component's name and its settings, as in ["owda", "n_supports=4"]."""
        own = {
            key.removeprefix(f"{kind}."): self.settings[key]
            for key in self.settings
            if key.startswith(f"{kind}.")
        }
        return [self.parts[kind], *(f"{key}={value}" for key, value in own.items())]

    @cached_property
    def map_kind(self) -> str | None:
        """Whether MAP is a mean over queries ("query", for k-NN) or over classes ("class").

        The two cannot be compared. It is "mixed" if tuning chose k-NN in some folds only, and None if MAP
        was not measured.
        """
        if "map" not in self.metrics:
            return None
        for kind, column in (("query", "average_precision"), ("class", "class_scores")):
            if all(getattr(result.predictions, column) is not None for result in self.results):
                return kind
        return "mixed"

    @cached_property
    def classes(self) -> list[Any]:
        """The labels of the data set, in natural order."""
        return sorted({label for run in self.results for label in run.predictions.classes}, key=natural_key)

    @cached_property
    def unit(self) -> str:
        """What was sampled independently: "group", "recording" or "sequence"."""
        predictions = self.results[0].predictions
        if predictions.group is not None:
            return "group"
        return "sequence" if predictions.bundle is None else "recording"

    @cached_property
    def n_units(self) -> int:
        """The number of distinct units that were tested."""
        return len(np.unique(self._units))

    @cached_property
    def sample(self) -> Sample:
        """The size of the test data and, with few shots, of the training data."""
        n_sequences, run, share = len(np.unique(self._column("index"))), self.results[0], None
        if run.config["split"]["name"] == "few_shot":
            fold = run.folds[0]
            # Where no sequence is left unused, the rest of the pool is the test data.
            share = fold.n_train / (max(run.n_sequences - fold.n_train - fold.n_test, 0) or fold.n_test)
        return Sample(n_sequences, None if self.unit == "sequence" else self.n_units, share)

    def estimate(self, metric: str) -> Estimate:
        """Return a metric's mean, with its interval if the stored predictions give one."""
        if (score := self._jackknife(metric)) is None:
            return Estimate(self.metrics[metric])
        return score_interval(score, self._sample_of(metric), counted=metric != "map")

    def difference(self, other: "Entry", metric: str) -> tuple[Estimate | None, float | None]:
        """Return the lead over another entry of the study and its p-value, or Nones if not comparable."""
        if metric not in self.metrics.keys() & other.metrics.keys():
            return None, None
        if metric == "map" and (self.map_kind != other.map_kind or self.map_kind == "mixed"):
            return None, None
        ours, theirs = self._jackknife(metric), other._jackknife(metric)
        if ours is None or theirs is None:
            return Estimate(self.metrics[metric] - other.metrics[metric]), None
        if self.sample.training_share is None:  # Two methods may have run with different numbers of seeds.
            theirs = replace(theirs, by_fold=ours.by_fold)
        return paired_test(ours - theirs, self._sample_of(metric), counted=metric != "map")

    def confusion(self) -> np.ndarray:
        """Count the predictions of all runs, by true class (rows) and predicted class (columns)."""
        size = len(self.classes)
        return np.bincount(self._labels * size + self._predictions, minlength=size**2).reshape(size, size)

    def scores_by_group(self) -> dict[str, dict[Any, float]]:
        """Return each metric for each group, from that group's test sequences alone."""
        names, groups = np.unique(self._units, return_inverse=True)
        one_class, is_right = np.zeros_like(self._labels), self._labels == self._predictions
        values = {
            "accuracy": (is_right, one_class, self._folds),
            "balanced_accuracy": (is_right, self._labels, self._repeats),
        }
        if self.map_kind == "query":
            values["map"] = self._column("average_precision"), one_class, self._folds
        if self.map_kind == "class":
            precisions = precisions_within_groups(*self._class_scores(), self._repeats, groups)
            values["map"] = precisions, self._labels, self._repeats
        return {
            metric: dict(zip(names.tolist(), balanced_by_group(*columns, groups).tolist(), strict=True))
            for metric, columns in values.items()
        }

    def _sample_of(self, metric: str) -> Sample:
        if metric not in CLASS_METRICS:
            return self.sample
        sizes = np.unique(self._labels, return_counts=True)[1]
        return replace(self.sample, evenness=float(1 / np.mean(1 / sizes) / np.mean(sizes)))

    def _jackknife(self, metric: str) -> Jackknife | None:
        if metric not in self._jackknives:
            score = None
            if metric == "accuracy":
                score = mean_score(self._labels == self._predictions, self._folds, self._units)
            elif metric in CLASS_METRICS:
                score = class_score(metric, self._labels, self._predictions, self._repeats, self._units)
            elif (metric, self.map_kind) == ("map", "query"):
                score = mean_score(self._column("average_precision"), self._folds, self._units)
            elif (metric, self.map_kind) == ("map", "class"):
                score = class_ranked_map(*self._class_scores(), self._repeats, self._units)
            # It is centred on the stored figure, so that the report does not disagree with result.json.
            self._jackknives[metric] = score and replace(score, value=self.metrics[metric])
        return self._jackknives[metric]

    def _column(self, name: str) -> np.ndarray:
        return np.concatenate([getattr(result.predictions, name) for result in self.results])

    @cached_property
    def _folds(self) -> np.ndarray:
        starts = np.cumsum([0, *(len(result.folds) for result in self.results[:-1])])
        return self._column("fold") + starts.repeat([len(each.predictions.fold) for each in self.results])

    @cached_property
    def _repeats(self) -> np.ndarray:
        keys = [(number, fold.repeat) for number, run in enumerate(self.results) for fold in run.folds]
        return np.unique(keys, axis=0, return_inverse=True)[1].ravel()[self._folds]

    @cached_property
    def _units(self) -> np.ndarray:
        return self._column({"group": "group", "recording": "bundle", "sequence": "index"}[self.unit])

    @cached_property
    def _labels(self) -> np.ndarray:
        return self._positions(self._column("label").tolist())

    @cached_property
    def _predictions(self) -> np.ndarray:
        return self._positions(self._column("prediction").tolist())

    def _positions(self, labels: list[Any]) -> np.ndarray:
        position = {label: index for index, label in enumerate(self.classes)}
        return np.array([position[label] for label in labels])

    def _class_scores(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the scores, and which class each sequence is in. A class that training lacked has NaN."""
        blocks = []
        for result in self.results:
            predictions = result.predictions
            block = np.full((len(predictions.index), len(self.classes)), np.nan)
            columns = self._positions(predictions.classes)
            block[:, columns] = np.array(predictions.class_scores, dtype=float)
            blocks.append(block)
        return np.concatenate(blocks), self._labels[:, None] == np.arange(len(self.classes))


def parameter_keys(entries: Sequence[Entry]) -> list[str]:
    """Return the parameters that any of the methods changed."""
    return sweepable(key for entry in entries for key in entry.settings if key.partition(".")[0] in PARTS)


def one_per_method(entries: Sequence[Entry]) -> list[Entry]:
    """Of each sweep over a parameter, keep the default if it ran, and otherwise the middle value.

    Keeping the best value would be tuning on the test data, and would favour the method that was swept.
    """
    for key in parameter_keys(entries):
        lines: dict[str, list[Entry]] = {}
        for entry in entries:
            if not entry.is_tuned_in(key) and is_number(entry.settings.get(key, 0)):
                lines.setdefault(entry.name.label([key]), []).append(entry)
        for line in lines.values():
            if len(line) >= MIN_SWEPT_VALUES:
                line.sort(key=lambda each: each.settings.get(key, 0))
                kept = next((each for each in line if key not in each.settings), line[(len(line) - 1) // 2])
                entries = [each for each in entries if each is kept or each not in line]
    return list(entries)


def rivals_among(entries: Sequence[Entry]) -> list[Entry]:
    """Return the entries that are ranked: one for each method, or all the values if there is one method."""
    methods = one_per_method(entries)
    return methods if methods[1:] else list(entries)
