"""Choose the methods and data sets that can be ranked together, and rank them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Any

import numpy as np

from owbench.report.criterion import Criterion
from owbench.report.display import DisplayNames
from owbench.report.entries import Entry, one_per_method, rivals_among
from owbench.report.external import ExternalMethod, official_apart, own_by_resample
from owbench.report.grouping import grouped, is_number
from owbench.report.statistics.ranks import RankTest, mean_ranks, rank_test
from owbench.report.studies import Study, intersections

ACCURACY = Criterion()


@dataclass(frozen=True, eq=False)
class RankedMethod:
    """A method with its mean score on each data set; None where it has no result.

    `source` is "run" for a method that ran here, which alone has `entries`; otherwise "published" or "added".
    `apart` is the result of `official_apart`.
    """

    label: str
    source: str
    scores: list[float | None]
    entries: Sequence[Entry] = ()
    apart: dict[str, float] = field(default_factory=dict)

    @property
    def mean(self) -> float:
        """The mean of its scores."""
        return fmean(score for score in self.scores if score is not None)

    @property
    def seconds(self) -> float | None:
        """The time of a run, averaged over the data sets."""
        return fmean(entry.seconds for entry in self.entries) if self.entries else None


@dataclass(frozen=True, eq=False)
class Standings:
    """Methods that all have results on all of `studies`.

    `methods` are best first, as are the arrays of `test`. The `incomplete` methods lack a result on some of
    the data sets, have the other kind of MAP, or are further values of a swept parameter.
    """

    studies: list[Study]
    methods: list[RankedMethod]
    test: RankTest
    incomplete: list[RankedMethod]
    criterion: Criterion

    def rank(self, position: int) -> int:
        """Return a method's place, which it shares with those of the same mean rank."""
        return 1 + int(np.sum(self.test.mean_ranks < self.test.mean_ranks[position] - 1e-9))

    def record(self, first: int, second: int) -> tuple[int, int, int]:
        """Return the wins, ties and losses of one method against another, given their positions."""
        wins, losses = int(self.test.wins[first, second]), int(self.test.wins[second, first])
        return wins, len(self.studies) - wins - losses, losses


def rank_methods(
    studies: Sequence[Study], display: DisplayNames | None = None, criterion: Criterion = ACCURACY
) -> Standings | None:
    """Rank the largest complete table of methods by data sets. It needs at least two of each."""
    names, chosen = _largest_table(studies, criterion, min_methods=2)
    if not names:
        return None
    measured = {e.general_name for study in chosen for e in study.entries if criterion.name in e.metrics}
    return _standings(
        chosen, _own_methods(sorted(measured), chosen, display, criterion), criterion, rivals_among
    )


def rank_with_external(
    studies: Sequence[Study], external: Sequence[ExternalMethod], display: DisplayNames | None = None
) -> Standings | None:
    """Rank the methods that ran here together with those that ran elsewhere.

    It uses as many data sets as any of the latter covers, and all of them that cover those data sets.
    """
    known = {study: {method: method.accuracy(study) for method in external} for study in studies}
    covered = [study for study in studies if any(value is not None for value in known[study].values())]
    names, chosen = _largest_table(covered, ACCURACY, min_methods=2)
    if not names:
        names, chosen = _largest_table(covered, ACCURACY, min_methods=1)
    coverage = [[study for study in chosen if known[study][method] is not None] for method in external]
    chosen = max(coverage, key=lambda subset: (len(subset), coverage.count(subset)), default=[])
    if len(chosen) < 2:
        return None
    others = [
        RankedMethod(
            method.label,
            method.source,
            [known[study][method] for study in chosen],
            apart=official_apart([method.by_resample(study) for study in chosen]),
        )
        for method in external
        if any(known[study][method] is not None for study in chosen)
    ]
    own = [
        replace(method, apart=official_apart(list(map(own_by_resample, method.entries))))
        for method in _own_methods(names, chosen, display, ACCURACY)
    ]
    return _standings(chosen, [*own, *others], ACCURACY, one_per_method)


def _largest_table(
    studies: Sequence[Study], criterion: Criterion, min_methods: int
) -> tuple[list[str], list[Study]]:
    """Find the most results that form a complete table. A data set counts once, by its plainest variant."""
    if not studies:
        return [], []
    names = {s: frozenset(e.general_name for e in s.entries if criterion.scores(e)) for s in studies}

    def having(methods: frozenset[str]) -> list[Study]:
        complete = grouped(
            (study for study in studies if methods <= names[study]), lambda study: study.origin
        )
        return [max(views, key=_preference) for views in complete.values()]

    tables = [(sorted(methods), having(methods)) for methods in intersections(names.values())]
    tables = [(methods, used) for methods, used in tables if len(methods) >= min_methods and len(used) > 1]
    return max(tables, key=lambda table: (len(table[0]) * len(table[1]), len(table[1])), default=([], []))


def _preference(study: Study) -> tuple[Any, ...]:
    """Prefer the least perturbed, then the most splits, fewest settings, largest numbers and latest runs."""
    level = (study.best.results[0].perturbation or {}).get("level", 0)
    return (
        -abs(level),
        study.n_splits,
        -len(study.settings),
        list(filter(is_number, study.settings.values())),
        study.finished,
    )


def _own_methods(
    names: Sequence[str], studies: Sequence[Study], display: DisplayNames | None, criterion: Criterion
) -> list[RankedMethod]:
    by_name = [{e.general_name: e for e in study.entries if criterion.name in e.metrics} for study in studies]
    return [
        RankedMethod(
            (display or DisplayNames()).of(name, alias=name),
            "run",
            [entries[name].metrics[criterion.name] if name in entries else None for entries in by_name],
            [entries[name] for entries in by_name if name in entries],
        )
        for name in names
    ]


def _standings(
    studies: list[Study],
    methods: Sequence[RankedMethod],
    criterion: Criterion,
    choose_rivals: Callable[[Sequence[Entry]], list[Entry]],
) -> Standings:
    complete = [
        each for each in methods if None not in each.scores and all(map(criterion.scores, each.entries))
    ]
    rivals = choose_rivals([each.entries[0] for each in complete if each.entries])
    complete = [each for each in complete if not each.entries or each.entries[0] in rivals]
    merits = criterion.sign * np.array([method.scores for method in complete], dtype=float).T
    order = np.lexsort([-merits.mean(axis=0), mean_ranks(merits)])
    ranked, incomplete = [complete[index] for index in order], [m for m in methods if m not in complete]
    return Standings(studies, ranked, rank_test(merits[:, order]), incomplete, criterion)
