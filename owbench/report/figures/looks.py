"""Each reducer's and classifier's colour and marker, the same in every figure of a report."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from owbench.plots.style import INK, MARKERS, colours
from owbench.report.runs import Run


class Look(NamedTuple):
    colour: Any
    marker: str


class Looks:
    def __init__(self, runs: Sequence[Run]) -> None:
        reducers = {run.parts["reducer"] for run in runs}
        variants = {reducer_variant(run) for run in runs} - reducers
        # No reduction is black, as the mark that the others are measured by.
        self.reducers = _assign([*sorted(reducers - {"none"}), *sorted(variants)]) | {"none": Look(INK, "o")}
        self.classifiers = _assign(sorted({run.parts["classifier"] for run in runs}))


def reducer_settings(run: Run) -> dict[str, Any]:
    return {key: value for key, value in run.settings.items() if key.startswith("reducer.")}


def reducer_variant(run: Run) -> str:
    """For example "owda n_supports=4"."""
    settings = [f"{key.removeprefix('reducer.')}={value}" for key, value in reducer_settings(run).items()]
    return " ".join([run.parts["reducer"], *settings])


def _assign(names: Sequence[str]) -> dict[str, Look]:
    return {
        name: Look(colour, MARKERS[index % len(MARKERS)])
        for index, (name, colour) in enumerate(zip(names, colours(len(names)), strict=True))
    }
