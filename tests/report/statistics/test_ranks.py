import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from owbench.report.statistics.ranks import datasets_needed, rank_test


@pytest.mark.parametrize("seed", range(3))
def test_friedmans_test_equals_scipy_with_ties(seed):
    scores = np.random.default_rng(seed).integers(5, size=(8, 4)) + np.arange(4.0)
    assert rank_test(scores).friedman_p == pytest.approx(stats.friedmanchisquare(*scores.T).pvalue)


@pytest.mark.parametrize("n_datasets", [3, 12, 26])
def test_wilcoxons_test_equals_scipy_and_holm_spans_all_pairs(n_datasets):
    scores = np.random.default_rng(0).random((n_datasets, 4)) + 0.25 * np.arange(4)
    test, pairs = rank_test(scores), np.triu_indices(4, 1)
    expected = stats.wilcoxon(scores[:, pairs[0]], scores[:, pairs[1]], method="exact").pvalue
    np.testing.assert_allclose(test.p_values[pairs], expected)
    assert test.p_holm[pairs].min() == pytest.approx(min(1, 6 * expected.min()))
    np.testing.assert_array_equal(test.p_holm, test.p_holm.T)


@given(st.lists(st.integers(-3, 3), min_size=2, max_size=9))
def test_with_ties_wilcoxons_test_equals_trying_every_change_of_sign(leads):
    leads = np.array(leads)
    test = rank_test(np.column_stack([0.3 + leads / 10, np.full(len(leads), 0.3)]))
    kept = leads[leads != 0]
    ranks = stats.rankdata(np.abs(kept))
    sums = [abs(ranks @ signs) for signs in itertools.product([-1, 1], repeat=len(kept))]
    assert test.p_values[0, 1] == pytest.approx(np.mean(np.array(sums) >= abs(ranks @ np.sign(kept))))
    assert (test.wins[0, 1], test.wins[1, 0]) == (np.sum(leads > 0), np.sum(leads < 0))


def test_the_best_score_ranks_first_and_a_rounded_figure_ties_with_the_exact_one():
    scores = np.array([[0.9, 0.5, 0.1], [157 / 180, 0.872222, 0.1]])
    assert rank_test(scores).mean_ranks.tolist() == [1.25, 1.75, 3]


def test_equal_scores_show_no_difference():
    test = rank_test(np.ones((3, 4)))
    assert (test.friedman_p, test.p_holm.min(), test.cliques) == (1, 1, [(0, 3)])


@pytest.mark.parametrize("n_methods", [2, 3, 7, 24])
def test_a_method_that_always_wins_is_significant_from_the_stated_number_of_data_sets(n_methods):
    rng, needed = np.random.default_rng(0), datasets_needed(n_methods)
    scores = rng.random((needed, n_methods)) - np.arange(n_methods)
    assert rank_test(scores).signs[0, 1] == 1
    assert not rank_test(scores[1:]).signs.any()


def test_cliques_are_the_longest_stretches_without_a_clear_difference():
    zigzag = np.resize([1.0, -1.0], 12) * (1 + np.arange(12) / 100)
    # The middle method is near both of its neighbours, which clearly differ from each other.
    scores = np.column_stack([np.full(12, 0.2), 0.1 + zigzag, np.zeros(12), np.full(12, -5.0)])
    assert rank_test(scores).cliques == [(0, 1), (1, 2)]
