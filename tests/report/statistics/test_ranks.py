import numpy as np
import pytest
from scipy import stats

from owbench.report.statistics.ranks import RankTest, rank_test


@pytest.mark.parametrize("seed", range(3))
def test_friedmans_test_equals_scipy_with_ties(seed):
    scores = np.random.default_rng(seed).integers(5, size=(8, 4)) + np.arange(4.0)
    assert rank_test(scores).p_value == pytest.approx(stats.friedmanchisquare(*scores.T).pvalue)


@pytest.mark.parametrize(("n_methods", "q"), [(2, 1.960), (4, 2.569), (10, 3.164)])
def test_the_critical_difference_follows_demsars_table(n_methods, q):
    test = rank_test(np.random.default_rng(0).random((14, n_methods)))
    expected = q * np.sqrt(n_methods * (n_methods + 1) / (6 * 14))
    assert test.critical_difference == pytest.approx(expected, rel=1e-3)


def test_the_best_score_ranks_first_and_ties_share_a_rank():
    scores = np.array([[0.9, 0.5, 0.1], [0.1 + 0.2, 0.3, 0.1]])
    assert rank_test(scores).mean_ranks.tolist() == [1.25, 1.75, 3]


def test_equal_scores_show_no_difference():
    assert rank_test(np.ones((3, 4))).p_value == 1


def test_cliques_are_the_widest_spans_within_the_critical_difference():
    ranks = np.array([2.0, 1.0, 1.5, 2.8, 5.0])
    assert RankTest(ranks, p_value=0.01, critical_difference=1.1).cliques == [(1.0, 2.0), (2.0, 2.8)]
    assert RankTest(ranks, p_value=0.2, critical_difference=1.1).cliques == [(1.0, 5.0)]
