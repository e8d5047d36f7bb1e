"""Scores against a number that was swept: a setting of the methods, or of the problem that they faced."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from statistics import fmean
from typing import Any

from owbench.report.criterion import Criterion
from owbench.report.display import DisplayNames
from owbench.report.entries import Entry, parameter_keys
from owbench.report.grouping import grouped, is_number, sweepable
from owbench.report.statistics.inference import Estimate
from owbench.report.studies import Study, slugify

# Estimates by metric, for each value of the key. A method without such a value has the single value None.
Line = dict[Any, dict[str, Estimate]]
# The methods at each value, by the name of their line.
Points = dict[str, dict[Any, Entry]]


@dataclass(frozen=True)
class Curves:
    """The lines of one figure, by method, best first.

    `subject` is the data, and `scope` is what else all the lines share. `stem` starts the files' names.
    """

    key: str
    stem: str
    subject: str
    scope: str
    lines: dict[str, Line]
    metrics: list[Criterion]
    studies: Sequence[Study]

    @property
    def name(self) -> str:
        """The stem of its files."""
        key = "dimension" if self.key == "dim" else re.sub(r"[^\w.]", "-", self.key, flags=re.ASCII)
        return f"{self.stem}-{key}" + f"-{slugify(self.scope)}" * bool(self.scope)

    @property
    def title(self) -> str:
        """The data and the scope."""
        return ": ".join(filter(None, [self.subject, self.scope]))

    @property
    def values(self) -> list[float]:
        """The values of the key."""
        return sorted({value for line in self.lines.values() for value in line} - {None})


def method_curves(study: Study, display: DisplayNames) -> Iterator[Curves]:
    """Yield the curves against each setting of the methods. For `dim`, each pipeline gets a figure."""
    entries = [entry for entry in study.entries if study.criterion.scores(entry)]
    for key in ["dim", *parameter_keys(entries)]:
        figures: dict[str, Points] = {}
        for rest, members in grouped(entries, partial(_other_components, key)).items():
            if len({entry.number(key) for entry in members} - {None}) > 1:
                points = figures.setdefault(display.shown(rest) if key == "dim" else "", {})
                for entry in members:
                    points.setdefault(display.shown(_line_name(key, entry)), {})[entry.number(key)] = entry
        for scope, points in figures.items():
            for label in [label for label, line in points.items() if None in line and len(line) > 1]:
                points[f"{label}, {key} not given"] = {None: points[label].pop(None)}
            yield from _curves(key, study.slug, study.title, scope, points, [study])


def problem_curves(studies: Sequence[Study], display: DisplayNames) -> Iterator[Curves]:
    """Yield the curves against each setting of the data, the split or the perturbation."""
    for variants in grouped(studies, lambda study: study.origin).values():
        for key in sweepable(key for study in variants for key in study.settings):
            having = [study for study in variants if is_number(study.parameters.get(key))]
            # Of several studies at one point, as after a file was edited, the fullest and latest counts.
            having.sort(key=lambda study: (study.n_splits, study.finished))
            for scope, members in grouped(having, partial(_condition, key, having)).items():
                at = {study.parameters[key]: study for study in members}
                points: Points = {}
                for value in sorted(at, reverse=True):
                    for entry in at[value].entries:
                        points.setdefault(display.shown(entry.general_name), {})[value] = entry
                names = {study.dataset for study in members}
                name = names.pop() if len(names) == 1 else members[0].parameters["dataset"]
                yield from _curves(key, slugify(name), name, scope, points, list(at.values()))


def mean_curves(everything: Sequence[Curves]) -> Iterator[Curves]:
    """Average like curves over data sets, at the points that they all have."""
    for alike in grouped(everything, lambda each: (each.key, each.scope, each.metrics[0])).values():
        members = list({each.studies[0].origin: each for each in alike}.values())
        lines: dict[str, Line] = {}
        for label, line in members[0].lines.items():
            for value, scores in line.items():
                found = [each.lines.get(label, {}).get(value, {}) for each in members]
                if shared := [metric for metric in scores if all(metric in each for each in found)]:
                    means = {
                        metric: Estimate(fmean(each[metric].value for each in found)) for metric in shared
                    }
                    lines.setdefault(label, {})[value] = means
        if len(members) > 1 and any(len(line) > 1 for line in lines.values()):
            studies = [study for each in members for study in each.studies]
            subject = f"Mean over {len(members)} data sets"
            yield replace(members[0], stem="mean", subject=subject, lines=lines, studies=studies)


def _curves(
    key: str, stem: str, subject: str, scope: str, points: Points, studies: list[Study]
) -> list[Curves]:
    """Score the points. The list is empty unless some line has several."""
    criterion, lines = studies[0].criterion, dict[str, Line]()
    has_one_map = len({entry.map_kind for line in points.values() for entry in line.values()} - {None}) == 1
    metrics = criterion.headline if has_one_map else [criterion]
    for label, line in points.items():
        for value in (value for value in line if criterion.scores(line[value])):
            scores = {
                each.name: line[value].estimate(each.name) for each in metrics if each.scores(line[value])
            }
            lines.setdefault(label, {})[value] = scores
    has_curve = any(len(line) > 1 for line in lines.values())
    return [Curves(key, stem, subject, scope, lines, metrics, studies)] if has_curve else []


def _condition(key: str, studies: Sequence[Study], study: Study) -> str:
    """Name a study's perturbation, and the settings besides `key` in which it differs from other studies."""
    return " ".join(
        f"{other}={value}" if "." in other else str(value)
        for other, value in study.settings.items()
        if other == "perturbation" or (other != key and any(s.settings.get(other) != value for s in studies))
    )


def _other_components(key: str, entry: Entry) -> str:
    """Name a method without the component that a key belongs to."""
    kind = "reducer" if key == "dim" else key.partition(".")[0]
    own = [name for name in entry.settings if name.startswith(f"{kind}.")] + ["dim"] * (kind == "reducer")
    return entry.name.label(own, **{kind: "auto" if kind == "features" else ""})


def _line_name(key: str, entry: Entry) -> str:
    values = entry.results[0].parameters
    if key == "dim" and not entry.name.search:
        return " ".join(entry.component("reducer"))
    if entry.number(key) is not None:
        return entry.name.label([key])
    if key not in values or key in entry.settings:
        return entry.name.label()
    return f"{entry.name.label()} {key}={'tuned' if entry.is_tuned_in(key) else values[key]}"
