"""Which methods can be ranked over which data sets, and their ranks."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np

from owbench.report.runs import Run
from owbench.report.statistics.ranks import RankTest, rank_test
from owbench.report.studies import Study, grouped, method_label


@dataclass(frozen=True, eq=False)
class Ranking:
    """Methods that all ran in all of `studies`, best first; `accuracies` has a row per study."""

    studies: list[Study]
    methods: list[str]
    accuracies: np.ndarray
    test: RankTest
    studies_left_out: list[Study]
    n_methods_left_out: int


def rank_methods(studies: Sequence[Study]) -> Ranking | None:
    """Rank the largest complete table of methods by data sets; None without two of each.

    A data set counts once, however many splits of it were run: they are not independent evidence.
    """
    runs = _runs_by_method(studies)
    shared = {frozenset(a.keys() & b.keys()) for a, b in combinations_with_replacement(runs.values(), 2)}
    shared.add(frozenset.intersection(*map(frozenset, runs.values())))

    def having(methods: list[str]) -> list[Study]:
        complete = [study for study in studies if runs[study].keys() >= set(methods)]
        return [splits[0] for splits in grouped(complete, lambda study: study.result.data_digest).values()]

    tables = [(methods, having(methods)) for methods in sorted(map(sorted, shared))]
    tables = [(methods, used) for methods, used in tables if len(methods) > 1 and len(used) > 1]
    if not tables:
        return None
    methods, used = max(tables, key=lambda table: (len(table[0]) * len(table[1]), len(table[1])))
    accuracies = np.array([[runs[study][method].accuracy for method in methods] for study in used])
    test = rank_test(accuracies)
    order = np.argsort(test.mean_ranks, kind="stable")
    return Ranking(
        studies=used,
        methods=[methods[index] for index in order],
        accuracies=accuracies[:, order],
        test=RankTest(test.mean_ranks[order], test.p_value, test.critical_difference),
        studies_left_out=[study for study in studies if study not in used],
        n_methods_left_out=len(set().union(*runs.values())) - len(methods),
    )


def _runs_by_method(studies: Sequence[Study]) -> dict[Study, dict[str, Run]]:
    """Each study's runs, under names that mean the same method in every study."""

    def family(run: Run) -> str:
        return f"tune={run.search} (tuned)" if run.search else method_label(run.result, dim=None)

    dims: dict[str, list[set[int]]] = {}
    for study in studies:
        for key, members in grouped(study.runs, family).items():
            dims.setdefault(key, []).append({run.parts["dim"] for run in members} - {None})

    def name(run: Run) -> str:
        if run.search:
            return family(run)
        # One dimension on each data set is one method, though LDA's limit, say, makes it differ among them.
        by_study = dims[family(run)]
        used = sorted(set().union(*by_study))
        if len(used) > 1 and max(map(len, by_study)) == 1:
            return method_label(run.result, dim=f"{used[0]}–{used[-1]}")
        return method_label(run.result)

    # Of a method's runs under several seeds, the first to finish counts, never the best.
    return {
        study: {name(run): run for run in sorted(study.runs, key=lambda run: -run.result.finished)}
        for study in studies
    }
