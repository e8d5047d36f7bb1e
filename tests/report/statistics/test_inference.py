import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import expit

from owbench.report.statistics.inference import Estimate, Sample, holm, paired_test, score_interval
from owbench.report.statistics.jackknife import Jackknife, class_ranked_map, mean_score

TRIALS = 400


def plain(values, units=None):
    units = np.arange(len(values)) if units is None else units
    return mean_score(np.asarray(values, dtype=float), np.zeros(len(values)), units)


def covers(estimate, truth):
    return estimate.low <= truth <= estimate.high


@pytest.mark.parametrize("right", [0, 1, 185, 361, 370])
def test_independent_answers_get_wilsons_interval(right):
    expected = stats.binomtest(right, 370).proportion_ci(method="wilson")
    estimate = score_interval(plain(np.arange(370) < right), Sample(370), counted=True)
    assert (estimate.low, estimate.high) == pytest.approx(tuple(expected), abs=4e-4)


def test_a_difference_in_map_gets_the_paired_t_test():
    first, second = np.random.default_rng(0).random((2, 40))
    expected = stats.ttest_rel(first, second)
    estimate, p_value = paired_test(plain(first) - plain(second), Sample(40), counted=False)
    assert p_value == pytest.approx(expected.pvalue)
    assert (estimate.low, estimate.high) == pytest.approx(tuple(expected.confidence_interval()))


@pytest.mark.parametrize(("gained", "lost"), [(4, 0), (5, 0), (6, 0), (20, 8), (12, 9), (10, 30)])
def test_a_difference_in_accuracy_agrees_with_mcnemars_exact_test(gained, lost):
    difference = plain(np.repeat([1, -1, 0], [gained, lost, 370 - gained - lost]))
    expected = stats.binomtest(gained, gained + lost).pvalue
    _, p_value = paired_test(difference, Sample(370), counted=True)
    assert p_value == pytest.approx(expected, rel=0.25)
    assert (p_value < 0.05) == (expected < 0.05)


@pytest.mark.parametrize("counted", [True, False])
def test_equal_runs_do_not_differ(counted):
    score = plain(np.arange(30) % 2)
    estimate, p_value = paired_test(score - score, Sample(30), counted=counted)
    assert (estimate.value, p_value) == (0, 1)


def test_one_group_gives_neither_interval_nor_test():
    score = plain([1, 0, 1, 1], units=np.zeros(4))
    assert score_interval(score, Sample(4, 1), counted=True) == Estimate(0.75)
    assert paired_test(score - score, Sample(4, 1), counted=True) == (Estimate(0.0), None)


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
        scores = (plain(right, groups), Sample(len(groups), 5)), (plain(right), Sample(len(groups)))
        covered.append([covers(score_interval(*score, counted=True), truth) for score in scores])
    by_group, by_sequence = np.mean(covered, axis=0)
    assert by_group >= 0.95
    assert by_sequence < 0.75


def group_means(rng, chances, size=100):
    """The jackknife of the accuracy on groups of equal size, each with its own chance of a right answer."""
    means = rng.binomial(size, chances) / size
    return Jackknife(means.mean(), (means.sum() - means) / (len(means) - 1))


@pytest.mark.parametrize("n_groups", [2, 5, 10, 20, 30, 60])
@pytest.mark.parametrize(("usual", "rare"), [(0.95, 0.3), (0.99, 0.0), (0.6, 0.1), (0.2, 0.9)])
def test_a_score_is_covered_where_one_group_in_ten_is_unlike_the_rest(n_groups, usual, rare):
    rng, sample = np.random.default_rng(0), Sample(100 * n_groups, n_groups)
    scores = [group_means(rng, np.where(rng.random(n_groups) < 0.1, rare, usual)) for _ in range(TRIALS)]
    truth = 0.9 * usual + 0.1 * rare
    assert np.mean([covers(score_interval(score, sample, counted=True), truth) for score in scores]) >= 0.92
    if n_groups == 5:
        without_allowance = [score_interval(score, Sample(500), counted=True) for score in scores]
        assert np.mean([covers(estimate, truth) for estimate in without_allowance]) < 0.9


@pytest.mark.parametrize("n_groups", [3, 5, 10, 40])
def test_a_gain_is_not_believed_where_it_is_lost_again_on_one_group_in_ten(n_groups):
    rng, sample = np.random.default_rng(0), Sample(100 * n_groups, n_groups)
    rejected = []
    for _ in range(TRIALS):
        brittle = group_means(rng, np.where(rng.random(n_groups) < 0.1, 0.45, 0.95))
        steady = group_means(rng, np.full(n_groups, 0.9))
        estimate, p_value = paired_test(brittle - steady, sample, counted=True)
        assert covers(estimate, 0) == (p_value >= 0.05)
        rejected.append(p_value < 0.05)
    assert np.mean(rejected) <= 0.075


def test_the_allowance_fades_with_more_groups_and_spares_a_large_gain():
    rng = np.random.default_rng(0)
    many = group_means(rng, np.full(100, 0.9))
    allowed, plain_interval = (score_interval(many, Sample(10_000, n), counted=True) for n in (100, None))
    assert allowed.low == pytest.approx(plain_interval.low, abs=1e-3)
    for n_groups, gain in [(5, 0.2), (25, 0.04)]:
        better, worse = (group_means(rng, np.full(n_groups, 0.95 - loss)) for loss in (0, gain))
        assert paired_test(better - worse, Sample(100 * n_groups, n_groups), counted=True)[1] < 0.05


def test_methods_that_suit_different_groups_equally_are_not_told_apart():
    rng = np.random.default_rng(1)
    groups = np.repeat(np.arange(6), 40)
    rejected = []
    for _ in range(TRIALS):
        first, second = rng.random((2, 240)) < expit(1 + rng.normal(size=(2, 6)))[:, groups]
        tests = [
            paired_test(plain(first, units) - plain(second, units), sample, counted=True)
            for units, sample in [(groups, Sample(240, 6)), (None, Sample(240))]
        ]
        rejected.append([p_value < 0.05 for _, p_value in tests])
    by_group, by_sequence = np.mean(rejected, axis=0)
    assert by_group <= 0.05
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
        rejected.append(paired_test(difference, Sample(len(set(index))), counted=True)[1] < 0.05)
    assert 0.02 <= np.mean(rejected) <= 0.075


def test_class_ranked_map_is_covered_and_keeps_the_error_rate():
    rng = np.random.default_rng(3)
    pairs = []
    for _ in range(TRIALS):
        is_member = rng.integers(3, size=(90, 1)) == np.arange(3)
        scores = 1.5 * is_member + rng.normal(size=(2, 90, 3))
        pairs.append([class_ranked_map(each, is_member, np.zeros(90), np.arange(90)) for each in scores])
    truth = np.mean([second.value for _, second in pairs])
    covered = [covers(score_interval(first, Sample(90), counted=False), truth) for first, _ in pairs]
    rejected = [paired_test(first - second, Sample(90), counted=False)[1] < 0.05 for first, second in pairs]
    assert 0.92 <= np.mean(covered) <= 0.99
    assert 0.02 <= np.mean(rejected) <= 0.075


@pytest.mark.parametrize(("shots", "n_draws", "pool"), [(1, 10, 30), (3, 10, 30), (3, 3, 30), (5, 30, 15)])
def test_few_shot_intervals_cover_the_expected_accuracy(shots, n_draws, pool):
    """Nearest mean on three Gaussian classes, with a new pool and new test sequences in each trial."""
    rng, labels, centres = np.random.default_rng(0), np.arange(300) % 3, 2 * np.eye(3, 4)
    folds, index = np.repeat(np.arange(n_draws), 300), np.tile(np.arange(300), n_draws)
    scores = []
    for _ in range(TRIALS // 2):
        pools, tests = centres + rng.normal(size=(pool, 3, 4)), centres[labels] + rng.normal(size=(300, 4))
        means = np.array([pools[rng.choice(pool, shots, replace=False)].mean(axis=0) for _ in range(n_draws)])
        answers = np.argmin((means**2).sum(axis=2, keepdims=True) - 2 * means @ tests.T, axis=1)
        scores.append(mean_score((answers == labels).ravel(), folds, index))
    truth = np.mean([score.value for score in scores])
    with_draw, without = (
        np.mean([covers(score_interval(score, sample, counted=True), truth) for score in scores])
        for sample in (Sample(300, None, shots / (pool - shots)), Sample(300))
    )
    assert with_draw >= 0.92
    assert without < (0.9 if shots == 1 or n_draws == 3 else 1)


def test_the_draw_never_narrows_the_interval_of_two_test_groups():
    right = np.random.default_rng(0).random((10, 24)) < np.linspace(0.3, 0.8, 10)[:, None]
    score = mean_score(right.ravel(), np.repeat(np.arange(10), 24), np.tile(np.arange(24) // 12, 10))
    drawn, fixed = (score_interval(score, Sample(24, 2, share), counted=True) for share in (0.1, None))
    assert drawn.low <= fixed.low < fixed.high <= drawn.high
