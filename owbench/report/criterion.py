"""The metric by which methods are put in order, and how each metric is named and written."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from owbench.report.entries import Entry
from owbench.report.table import Column, Kind, number

# These are written in percent, as is k-NN's accuracy at each k.
PERCENTAGES = ("accuracy", "balanced_accuracy", "map", "precision", "recall", "f1", "roc_auc")
ABBREVIATIONS = ("map", "f1", "roc_auc", "ari", "nmi")


@dataclass(frozen=True)
class Criterion:
    """A metric with its direction. The two kinds of MAP cannot be compared, so MAP has a `map_kind`."""

    name: str = "accuracy"
    lower_is_better: bool = False
    map_kind: str | None = None

    @property
    def word(self) -> str:
        """Its name within a sentence."""
        return (self.name.upper() if self.name in ABBREVIATIONS else self.name).replace("_", " ")

    @property
    def title(self) -> str:
        """Its name in a heading."""
        return self.word[0].upper() + self.word[1:]

    @property
    def scale(self) -> int:
        """The factor by which its values are shown: 100 or 1."""
        return 100 if self.name in PERCENTAGES or self.name.startswith("accuracy_k") else 1

    @property
    def unit(self) -> str:
        """What follows its title on an axis or in a caption."""
        return " (%)" if self.scale == 100 else " (lower is better)" * self.lower_is_better

    @property
    def sign(self) -> int:
        """1 if higher is better, and otherwise -1."""
        return -1 if self.lower_is_better else 1

    @property
    def is_accuracy(self) -> bool:
        """Whether it is an accuracy, plain or balanced."""
        return self.name in ("accuracy", "balanced_accuracy")

    @property
    def headline(self) -> list["Criterion"]:
        """The metrics of sentences and figures: this one, and MAP beside an accuracy."""
        return [self, Criterion("map")] if self.is_accuracy else [self]

    def scores(self, entry: Entry) -> bool:
        """Whether a method has this metric, of this kind."""
        return self.name in entry.metrics and self.map_kind in (None, entry.map_kind)

    def text(self, value: float) -> str:
        """Write a value for a sentence."""
        return number(value, self.scale) + "%" * (self.scale == 100)

    def column(self, kind: Kind, key: str = "", title: str = "", csv_only: bool = False) -> Column:
        """Make a column of its values."""
        return Column(key or self.name, title or self.title, kind, csv_only, self.scale)


def choose_criterion(entries: Sequence[Entry], asked: str | None = None) -> Criterion:
    """Return the metric that was asked for if any method has it, or else the one that suits the runs."""
    runs = [run for entry in entries for run in entry.results]
    if asked and any(asked in entry.metrics for entry in entries):
        kinds = Counter(entry.map_kind for entry in entries if entry.map_kind and asked == "map")
        kind = max(sorted(kinds, reverse=True), key=kinds.__getitem__, default=None)
        return Criterion(asked, any(asked in run.lower_is_better for run in runs), kind)
    if any(run.method.classifier == "kmeans" for run in runs):
        for name in ("ari", "nmi"):
            if all(name in entry.metrics for entry in entries):
                return Criterion(name)
    return Criterion("balanced_accuracy" if all(run.is_uneven for run in runs) else "accuracy")
