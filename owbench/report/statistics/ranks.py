"""Compare methods over several data sets, by their ranks and by Wilcoxon's test with Holm's correction.

References: Demšar (2006), "Statistical comparisons of classifiers over multiple data sets"; Benavoli, Corani
and Mangili (2016), "Should we really use post-hoc tests based on mean-ranks?".
"""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import stats

from owbench.report.statistics.inference import ALPHA, holm

# Scores this close are a tie. Published accuracies are rounded to six decimals.
TIE = 1e-6


@dataclass(frozen=True, eq=False)
class RankTest:
    """The comparison of several methods. Matrices have a row and a column for each method.

    Attributes
    ----------
    mean_ranks : ndarray
        Each method's mean rank; 1 is best.
    friedman_p : float
        The p-value of Friedman's test that all methods are alike.
    wins : ndarray
        On how many data sets the row's method beats the column's.
    p_values, p_holm : ndarray
        Wilcoxon's two-sided p-values, before and after Holm's correction over all pairs.
    signs : ndarray
        1 where the row's method is clearly better, -1 where it is clearly worse, and 0 otherwise.
    """

    mean_ranks: np.ndarray
    friedman_p: float
    wins: np.ndarray
    p_values: np.ndarray
    p_holm: np.ndarray
    signs: np.ndarray

    @property
    def cliques(self) -> list[tuple[int, int]]:
        """The longest stretches of methods in which no two differ, as first and last places in rank order."""
        order = np.argsort(self.mean_ranks, kind="stable")
        differ = self.signs[np.ix_(order, order)] != 0
        cliques: list[tuple[int, int]] = []
        end = 0
        for start in range(len(order)):
            end = max(end, start)
            while end + 1 < len(order) and not differ[start : end + 1, end + 1].any():
                end += 1
            if end > start and (not cliques or end > cliques[-1][1]):
                cliques.append((start, end))
        return cliques


def mean_ranks(scores: np.ndarray) -> np.ndarray:
    """Return each method's mean rank, from a (data sets, methods) matrix in which higher is better."""
    return _ranks(-scores).mean(axis=0)


def rank_test(scores: np.ndarray) -> RankTest:
    """Compare the methods of a (data sets, methods) matrix in which higher is better."""
    n_methods = scores.shape[1]
    ranks = _ranks(-scores)
    # SciPy's Friedman test refuses two methods.
    centred = ranks - (n_methods + 1) / 2
    spread = np.sum(centred**2)
    statistic = (n_methods - 1) * np.sum(centred.sum(axis=0) ** 2) / spread if spread else 0.0

    first, second = np.triu_indices(n_methods, 1)
    signs = np.sign(ranks[:, second] - ranks[:, first]).T
    p_values, leads = _wilcoxon(np.abs(scores[:, first] - scores[:, second]).T, signs)
    p_holm = np.array(holm(p_values.tolist()))
    clear = np.where(p_holm < ALPHA, leads, 0)

    def matrix(upper: np.ndarray, lower: np.ndarray, diagonal: float) -> np.ndarray:
        full = np.full((n_methods, n_methods), diagonal)
        full[first, second], full[second, first] = upper, lower
        return full

    return RankTest(
        mean_ranks=ranks.mean(axis=0),
        friedman_p=float(stats.chi2.sf(statistic, n_methods - 1)),
        wins=matrix((signs > 0).sum(axis=1), (signs < 0).sum(axis=1), 0),
        p_values=matrix(p_values, p_values, 1.0),
        p_holm=matrix(p_holm, p_holm, 1.0),
        signs=matrix(clear, -clear, 0),
    )


def datasets_needed(n_methods: int) -> int:
    """Return the fewest data sets on which a method that always wins is significant after the correction."""
    return math.floor(math.log2(2 * math.comb(n_methods, 2) / ALPHA)) + 1


def _ranks(values: np.ndarray) -> np.ndarray:
    """Rank each row from its lowest value. Values within `TIE` of each other share their mean rank."""
    order = np.argsort(values, axis=1)
    ascending = np.take_along_axis(values, order, axis=1)
    levels = np.empty(values.shape)
    np.put_along_axis(levels, order, (np.diff(ascending, prepend=ascending[:, :1]) > TIE).cumsum(axis=1), 1)
    return stats.rankdata(levels, axis=1)


def _wilcoxon(sizes: np.ndarray, signs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the exact two-sided p-value and the leading sign for each row of differences. Ties are dropped.

    SciPy is exact with equal ranks only by trying every permutation, which is too slow for many pairs.
    """
    n_ties = (signs == 0).sum(axis=1, keepdims=True)
    # Doubled, so that shared ranks are whole numbers.
    ranks = np.where(signs == 0, 0, 2 * (_ranks(np.where(signs == 0, -1, sizes)) - n_ties)).astype(int)
    positive, negative = ((ranks * (signs == sign)).sum(axis=1) for sign in (1, -1))
    tails = [
        _rank_sum_distribution(tuple(row))[smaller]
        for row, smaller in zip(np.sort(ranks).tolist(), np.minimum(positive, negative), strict=True)
    ]
    return np.minimum(2 * np.array(tails), 1), np.sign(positive - negative)


@lru_cache(maxsize=1024)
def _rank_sum_distribution(ranks: tuple[int, ...]) -> np.ndarray:
    """Return the cumulative distribution of a sum that includes each rank with probability one half."""
    chances = np.zeros(sum(ranks) + 1)
    chances[0] = 1
    for rank in filter(None, ranks):
        chances[rank:] = chances[rank:] + chances[:-rank]
        chances /= 2
    return chances.cumsum()
