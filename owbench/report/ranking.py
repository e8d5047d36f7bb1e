"""Choose the methods and data sets that can be ranked together, and rank them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from owbench.report.entries import Entry
from owbench.report.external import ExternalMethod
from owbench.report.grouping import grouped
from owbench.report.names import DisplayNames
from owbench.report.statistics.ranks import RankTest, mean_ranks, rank_test
from owbench.report.studies import Study, intersections


@dataclass(frozen=True, eq=False)
class RankedMethod:
    """A method with its mean accuracy on each data set; None where it has no result.

    `source` is "run" for a method that ran here, which alone has `entries`; otherwise "published" or "added".
    """

    label: str
    source: str
    accuracies: list[float | None]
    entries: Sequence[Entry] = ()

    @property
    def seconds(self) -> float | None:
        """The time of a run, averaged over the data sets."""
        return fmean(entry.seconds for entry in self.entries) if self.entries else None


@dataclass(frozen=True, eq=False)
class Ranking:
    """Methods that all have results on all of `studies`.

    Attributes
    ----------
    studies : list of Study
        One study for each data set.
    methods : list of RankedMethod
        The ranked methods, best first. The arrays of `test` are in this order.
    test : RankTest
        Their ranks and pairwise tests.
    incomplete : list of RankedMethod
        The methods that lack a result on some of the data sets.
    """

    studies: list[Study]
    methods: list[RankedMethod]
    test: RankTest
    incomplete: list[RankedMethod]

    @property
    def best_run(self) -> int:
        """The position of the best method that ran here."""
        return next(index for index, method in enumerate(self.methods) if method.entries)

    def record(self, first: int, second: int) -> tuple[int, int, int]:
        """Return the wins, ties and losses of one method against another, given their positions."""
        wins, losses = int(self.test.wins[first, second]), int(self.test.wins[second, first])
        return wins, len(self.studies) - wins - losses, losses


def rank_methods(studies: Sequence[Study], display: DisplayNames | None = None) -> Ranking | None:
    """Rank the largest complete table of methods by data sets. It needs at least two of each."""
    names, chosen = _largest_table(studies, min_methods=2)
    if not names:
        return None
    everything = sorted({entry.general_name for study in chosen for entry in study.entries})
    return _ranking(chosen, _own_methods(everything, chosen, display or DisplayNames()))


def rank_with_external(
    studies: Sequence[Study], external: Sequence[ExternalMethod], display: DisplayNames | None = None
) -> Ranking | None:
    """Rank the methods that ran here together with those that ran elsewhere.

    It uses as many data sets as any of the latter covers, and all of them that cover those data sets.
    """
    known = {study: {method: method.accuracy(study) for method in external} for study in studies}
    covered = [study for study in studies if any(value is not None for value in known[study].values())]
    names, chosen = _largest_table(covered, min_methods=2)
    if not names:
        names, chosen = _largest_table(covered, min_methods=1)
    coverage = [[study for study in chosen if known[study][method] is not None] for method in external]
    chosen = max(coverage, key=lambda subset: (len(subset), coverage.count(subset)), default=[])
    if len(chosen) < 2:
        return None
    others = [
        RankedMethod(method.label, method.source, [known[study][method] for study in chosen])
        for method in external
        if any(known[study][method] is not None for study in chosen)
    ]
    return _ranking(chosen, [*_own_methods(names, chosen, display or DisplayNames()), *others])


def _largest_table(studies: Sequence[Study], min_methods: int) -> tuple[list[str], list[Study]]:
    """Find the most results that form a complete table. A data set counts once, with its most splits."""
    if not studies:
        return [], []
    names = {study: frozenset(entry.general_name for entry in study.entries) for study in studies}

    def having(methods: frozenset[str]) -> list[Study]:
        complete = grouped(
            (study for study in studies if methods <= names[study]), lambda study: study.origin
        )
        return [max(views, key=_preference) for views in complete.values()]

    tables = [(sorted(methods), having(methods)) for methods in intersections(names.values())]
    tables = [(methods, used) for methods, used in tables if len(methods) >= min_methods and len(used) > 1]
    return max(tables, key=lambda table: (len(table[0]) * len(table[1]), len(table[1])), default=([], []))


def _preference(study: Study) -> tuple[int, float]:
    return study.n_splits, max(result.finished for result in study.results)


def _own_methods(names: Sequence[str], studies: Sequence[Study], display: DisplayNames) -> list[RankedMethod]:
    by_name: list[Mapping[str, Entry]] = [
        {entry.general_name: entry for entry in study.entries} for study in studies
    ]
    return [
        RankedMethod(
            display.of(name, alias=name),
            "run",
            [entries[name].accuracy if name in entries else None for entries in by_name],
            [entries[name] for entries in by_name if name in entries],
        )
        for name in names
    ]


def _ranking(studies: list[Study], methods: Sequence[RankedMethod]) -> Ranking:
    complete = [method for method in methods if None not in method.accuracies]
    scores = np.array([method.accuracies for method in complete], dtype=float).T
    order = np.lexsort([-scores.mean(axis=0), mean_ranks(scores)])
    incomplete = [method for method in methods if None in method.accuracies]
    return Ranking(studies, [complete[index] for index in order], rank_test(scores[:, order]), incomplete)
