"""Methods ranked over several data sets: Friedman's test and Nemenyi's critical difference (Demšar 2006)."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import stats

from owbench.report.statistics.inference import ALPHA


@dataclass(frozen=True, eq=False)
class RankTest:
    """Each method's mean rank, 1 being best; the p-value that all are alike; the gap that tells two apart."""

    mean_ranks: np.ndarray
    p_value: float
    critical_difference: float

    @property
    def cliques(self) -> list[tuple[float, float]]:
        """The widest spans of mean ranks within which no two methods are told apart."""
        ranks = np.sort(self.mean_ranks)
        # Nemenyi's test follows only where Friedman's has found some difference.
        reach = self.critical_difference if self.p_value < ALPHA else math.inf
        ends = np.searchsorted(ranks, ranks + reach, side="right") - 1
        return [
            (float(ranks[start]), float(ranks[end]))
            for start, end in enumerate(ends)
            if end > start and (start == 0 or end > ends[start - 1])
        ]


def rank_test(scores: np.ndarray) -> RankTest:
    """From a (data sets, methods) matrix in which higher is better. Ties share their mean rank."""
    n_datasets, n_methods = scores.shape
    # Rounded, since equal means over folds can differ in the last bit.
    ranks = stats.rankdata(-scores.round(12), axis=1)
    # SciPy's own test refuses two methods.
    centred = ranks - (n_methods + 1) / 2
    spread = np.sum(centred**2)
    statistic = (n_methods - 1) * np.sum(centred.sum(axis=0) ** 2) / spread if spread else 0.0
    quantile = stats.studentized_range.ppf(1 - ALPHA, n_methods, np.inf)
    return RankTest(
        mean_ranks=ranks.mean(axis=0),
        p_value=float(stats.chi2.sf(statistic, n_methods - 1)),
        critical_difference=float(quantile * math.sqrt(n_methods * (n_methods + 1) / (12 * n_datasets))),
    )
