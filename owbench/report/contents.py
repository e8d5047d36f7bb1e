"""The parts of a report, apart from how they are written out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from matplotlib.figure import Figure

from owbench.report.answers import Answer
from owbench.report.comparisons import DEFAULT_BASELINE, Baseline
from owbench.report.external import ExternalMethod
from owbench.report.names import DisplayNames
from owbench.report.table import Table


@dataclass(frozen=True)
class Options:
    """The user's choices.

    Attributes
    ----------
    baseline : dict
        What the other methods are compared with.
    display : DisplayNames
        The names to show.
    external : sequence of ExternalMethod
        The published and added methods.
    focus : str, optional
        The method that the scatter plots set against the others.
    """

    baseline: Baseline = field(default_factory=lambda: DEFAULT_BASELINE)
    display: DisplayNames = field(default_factory=DisplayNames)
    external: Sequence[ExternalMethod] = ()
    focus: str | None = None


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
    items: Sequence[Table | Picture] = ()
    extras: Sequence[Table | Picture] = ()
    extras_title: str = ""
    gallery: Sequence[Picture] = ()
    text: str = ""
    files: Sequence[Path] = ()


@dataclass(frozen=True)
class Section:
    """One study, or the comparison over all of them. `warning` is repeated in the terminal."""

    slug: str
    title: str
    facts: str
    answers: list[Answer]
    notes: list[str]
    topics: list[Topic]
    warning: str | None = None

    @property
    def items(self) -> list[Table | Picture]:
        """All its tables and pictures."""
        return [item for topic in self.topics for item in (*topic.items, *topic.gallery, *topic.extras)]


def with_notes(table: Table, notes: Sequence[str]) -> Table:
    """Return the table with cautions that its exported files must repeat."""
    return replace(table, notes=notes)
