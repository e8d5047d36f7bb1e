"""The parts of a report, apart from how they are written out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from owbench.report.answers import Answer
from owbench.report.comparisons import DEFAULT_BASELINE, Baseline
from owbench.report.display import DisplayNames
from owbench.report.entries import Entry
from owbench.report.external import ExternalMethod
from owbench.report.table import ReportTable


@dataclass(frozen=True)
class ReportOptions:
    """The user's choices, as the options of `owbench report` describe them."""

    baseline: Baseline = field(default_factory=lambda: DEFAULT_BASELINE)
    display: DisplayNames = field(default_factory=DisplayNames)
    external: Sequence[ExternalMethod] = ()
    focus: str | None = None
    metric: str | None = None

    def focused(self, entries: Sequence[Entry]) -> Entry | None:
        """Find the method that `focus` names, or else the first that has it as a word of its name."""
        names = {entry: (entry.label, entry.general_name, entry.name.label()) for entry in entries}
        matches = [entry for entry in entries if self.focus in names[entry]]
        matches += [entry for entry in entries if self.focus in " ".join(names[entry]).split()]
        return matches[0] if matches else None


@dataclass(frozen=True)
class Picture:
    """A figure that is drawn only when it is written, so that one is in memory at a time."""

    name: str
    caption: str
    draw: Callable[[], Figure]


@dataclass(frozen=True)
class Topic:
    """A heading and its content.

    The page sets `gallery` side by side, folds `extras` away under `extras_title`, and links to `files`.
    """

    title: str
    items: Sequence[ReportTable | Picture] = ()
    extras: Sequence[ReportTable | Picture] = ()
    extras_title: str = ""
    gallery: Sequence[Picture] = ()
    text: str = ""
    files: Sequence[Path] = ()

    def with_tables(self, **changes: Any) -> "Topic":
        """Return the topic with those fields changed in all its tables."""
        items, extras = (
            [replace(item, **changes) if isinstance(item, ReportTable) else item for item in part]
            for part in (self.items, self.extras)
        )
        return replace(self, items=items, extras=extras)

    def without_figures(self) -> "Topic":
        """Return the topic with its tables only."""
        items, extras = (
            [each for each in part if isinstance(each, ReportTable)] for part in (self.items, self.extras)
        )
        return replace(self, items=items or extras, extras=extras if items else ())


@dataclass(frozen=True)
class Section:
    """One study, or the comparison over all of them. `warnings` are repeated in the terminal.

    The terminal leaves out a section that `is_level` of a perturbation, since a curve's sentence covers it.
    """

    slug: str
    title: str
    facts: str
    answers: list[Answer]
    notes: list[str]
    topics: list[Topic]
    warnings: Sequence[str] = ()
    is_level: bool = False

    @property
    def items(self) -> list[ReportTable | Picture]:
        """All its tables and pictures."""
        return [item for topic in self.topics for item in (*topic.items, *topic.gallery, *topic.extras)]
