"""Each reducer's and classifier's colour and marker, the same in every figure of a report."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from owbench.plots.style import INK, MARKERS, colours
from owbench.report.entries import Entry


class Look(NamedTuple):
    """A colour and a marker."""

    colour: Any
    marker: str


class Looks:
    """The looks of all the methods of a report, in `reducers` and `classifiers`, by name."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        reducers = {component(entry, "reducer") for entry in entries}
        variants = {reducer_variant(entry) for entry in entries} - reducers
        # No reduction is black, since the others are measured against it.
        self.reducers = _assign([*sorted(reducers - {"none"}), *sorted(variants)]) | {"none": Look(INK, "o")}
        self.classifiers = _assign(sorted({component(entry, "classifier") for entry in entries}))


def component(entry: Entry, kind: str) -> str:
    """Name a method's reducer or classifier, or the search that chooses it."""
    return entry.parts[kind] or f"tune={entry.name.search}"


def reducer_settings(entry: Entry) -> dict[str, Any]:
    """Return those of a method's settings that belong to its reducer."""
    return {key: value for key, value in entry.settings.items() if key.startswith("reducer.")}


def reducer_variant(entry: Entry) -> str:
    """Name the reducer with its settings, as in "owda n_supports=4"."""
    settings = [f"{key.removeprefix('reducer.')}={value}" for key, value in reducer_settings(entry).items()]
    return " ".join([component(entry, "reducer"), *settings])


def _assign(names: Sequence[str]) -> dict[str, Look]:
    return {
        name: Look(colour, MARKERS[index % len(MARKERS)])
        for index, (name, colour) in enumerate(zip(names, colours(len(names)), strict=True))
    }
