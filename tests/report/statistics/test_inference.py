import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import expit

from owbench.report.statistics.inference import Estimate, holm, paired_test, score_interval
from owbench.report.statistics.jackknife import class_ranked_map, mean_score

TRIALS = 400


def plain(values, units=None):
    units = np.arange(len(values)) if units is None else units
    return mean_score(np.asarray(values, dtype=float), np.zeros(len(values)), units)


def covers(estimate, truth):
    return estimate.low <= truth <= estimate.high


@pytest.mark.parametrize("right", [0, 1, 185, 361, 370])
def test_independent_answers_get_wilsons_interval(right):
    expected = stats.binomtest(right, 370).proportion_ci(method="wilson")
    estimate = score_interval(plain(np.arange(370) < right), 370, counted=True)
    assert (estimate.low, estimate.high) == pytest.approx(tuple(expected), abs=4e-4)


def test_a_difference_in_map_gets_the_paired_t_test():
    first, second = np.random.default_rng(0).random((2, 40))
    expected = stats.ttest_rel(first, second)
    estimate, p_value = paired_test(plain(first) - plain(second), 40, counted=False)
    assert p_value == pytest.approx(expected.pvalue)
    assert (estimate.low, estimate.high) == pytest.approx(tuple(expected.confidence_interval()))


@pytest.mark.parametrize(("gained", "lost"), [(4, 0), (5, 0), (6, 0), (20, 8), (12, 9), (10, 30)])
def test_a_difference_in_accuracy_agrees_with_mcnemars_exact_test(gained, lost):
    difference = plain(np.repeat([1, -1, 0], [gained, lost, 370 - gained - lost]))
    expected = stats.binomtest(gained, gained + lost).pvalue
    _, p_value = paired_test(difference, 370, counted=True)
    assert p_value == pytest.approx(expected, rel=0.25)
    assert (p_value < 0.05) == (expected < 0.05)


@pytest.mark.parametrize("counted", [True, False])
def test_equal_runs_do_not_differ(counted):
    score = plain(np.arange(30) % 2)
    estimate, p_value = paired_test(score - score, 30, counted=counted)
    assert (estimate.value, p_value) == (0, 1)


def test_one_group_gives_neither_interval_nor_test():
    score = plain([1, 0, 1, 1], units=np.zeros(4))
    assert score_interval(score, 4, counted=True) == Estimate(0.75)
    assert paired_test(score - score, 4, counted=True) == (Estimate(0.0), None)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=12))
def test_holm_equals_its_definition(p_values):
    expected = [min(1, max(q * sum(r >= q for r in p_values) for q in p_values if q <= p)) for p in p_values]
    assert holm(p_values) == pytest.approx(expected)


def test_five_groups_are_covered_where_resampling_sequences_fails():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(5), [30, 45, 55, 60, 80])
    truth = expit(1.2 + 0.8 * rng.normal(size=200_000)).mean()
    covered = []
    for _ in range(TRIALS):
        right = rng.random(len(groups)) < expit(1.2 + 0.8 * rng.normal(size=5))[groups]
        scores = plain(right, groups), plain(right)
        covered.append([covers(score_interval(score, len(groups), counted=True), truth) for score in scores])
    by_group, by_sequence = np.mean(covered, axis=0)
    assert 0.92 <= by_group <= 0.99
    assert by_sequence < 0.75


def test_methods_that_suit_different_groups_equally_are_not_told_apart():
    rng = np.random.default_rng(1)
    groups = np.repeat(np.arange(6), 40)
    rejected = []
    for _ in range(TRIALS):
        first, second = rng.random((2, 240)) < expit(1 + rng.normal(size=(2, 6)))[:, groups]
        differences = [plain(first, units) - plain(second, units) for units in (groups, None)]
        rejected.append([paired_test(difference, 240, counted=True)[1] < 0.05 for difference in differences])
    by_group, by_sequence = np.mean(rejected, axis=0)
    assert 0.02 <= by_group <= 0.075
    assert by_sequence > 0.25


@pytest.mark.parametrize("split", ["k-fold", "repeated hold-out"])
def test_several_folds_keep_the_error_rate(split):
    rng = np.random.default_rng(2)
    rejected = []
    for _ in range(TRIALS):
        if split == "k-fold":
            tests = np.array_split(rng.permutation(120), 3)
        else:
            tests = [rng.permutation(120)[:60] for _ in range(4)]
        index = np.concatenate(tests)
        folds = np.repeat(np.arange(len(tests)), [len(test) for test in tests])
        # A method gets the same sequences wrong in every repeat.
        first, second = (rng.random((2, 120)) < 0.75)[:, index]
        difference = mean_score(first, folds, index) - mean_score(second, folds, index)
        rejected.append(paired_test(difference, len(set(index)), counted=True)[1] < 0.05)
    assert 0.02 <= np.mean(rejected) <= 0.075


def test_class_ranked_map_is_covered_and_keeps_the_error_rate():
    rng = np.random.default_rng(3)
    pairs = []
    for _ in range(TRIALS):
        is_member = rng.integers(3, size=(90, 1)) == np.arange(3)
        scores = 1.5 * is_member + rng.normal(size=(2, 90, 3))
        pairs.append([class_ranked_map(each, is_member, np.zeros(90), np.arange(90)) for each in scores])
    truth = np.mean([second.value for _, second in pairs])
    covered = [covers(score_interval(first, 90, counted=False), truth) for first, _ in pairs]
    rejected = [paired_test(first - second, 90, counted=False)[1] < 0.05 for first, second in pairs]
    assert 0.92 <= np.mean(covered) <= 0.99
    assert 0.02 <= np.mean(rejected) <= 0.075
