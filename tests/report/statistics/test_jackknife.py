import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import average_precision_score, precision_recall_fscore_support

from owbench.report.statistics import jackknife
from owbench.report.statistics.jackknife import CLASS_METRICS, class_ranked_map, class_score, mean_score


def sample(seed, n_folds):
    """Few rows, so that leaving a unit out can empty a class or a fold; whole scores, so that they tie."""
    rng = np.random.default_rng(seed)
    labels, predictions = rng.integers(3, size=(2, 14))
    scores = rng.integers(4, size=(14, 3)).astype(float)
    return labels, predictions, scores, rng.integers(n_folds, size=14), rng.permutation(14) % 4


def by_hand(metric, folds, units):
    """The mean over folds, and the same without each unit, a fold weighing the share of it that is left."""

    def without(unit):
        kept = [(folds == fold) & (units != unit) for fold in np.unique(folds)]
        kept = [rows for rows in kept if rows.any()]
        shares = [rows.sum() / np.sum(folds == folds[rows][0]) for rows in kept]
        return np.average([metric(rows) for rows in kept], weights=shares)

    return without(None), [without(unit) for unit in np.unique(units)]


@given(seed=st.integers(0, 999), n_folds=st.integers(1, 4))
def test_accuracy_equals_recomputing_without_each_unit(seed, n_folds):
    labels, predictions, _, folds, units = sample(seed, n_folds)
    right = labels == predictions
    value, replicates = by_hand(lambda rows: right[rows].mean(), folds, units)
    score = mean_score(right, folds, units)
    np.testing.assert_allclose([score.value, *score.replicates], [value, *replicates], atol=1e-12)


@pytest.mark.parametrize(("seed", "n_folds"), [(0, 1), (1, 2), (2, 3), (3, 5)])
@pytest.mark.parametrize("name", CLASS_METRICS)
def test_scores_by_class_equal_scikit_learn_without_each_unit(name, seed, n_folds):
    labels, predictions, _, folds, units = sample(seed, n_folds)

    def metric(rows):
        found = precision_recall_fscore_support(
            labels[rows], predictions[rows], average=None, zero_division=0
        )
        by_name = dict(zip(("precision", "recall", "f1"), found, strict=False))
        return by_name.get(name, found[1][found[3] > 0]).mean()

    value, replicates = by_hand(metric, folds, units)
    score = class_score(name, labels, predictions, folds, units)
    np.testing.assert_allclose([score.value, *score.replicates], [value, *replicates], atol=1e-12)


@pytest.mark.parametrize(("seed", "n_folds"), [(0, 1), (1, 1), (2, 2), (3, 3), (4, 5)])
def test_class_ranked_map_equals_scikit_learn_without_each_unit(seed, n_folds):
    labels, _, scores, folds, units = sample(seed, n_folds)

    def metric(rows):
        return np.mean(
            [average_precision_score(labels[rows] == c, scores[rows, c]) for c in set(labels[rows])]
        )

    value, replicates = by_hand(metric, folds, units)
    score = class_ranked_map(scores, labels[:, None] == np.arange(3), folds, units)
    assert score.value == pytest.approx(value)
    np.testing.assert_allclose(np.sort(score.replicates), np.sort(replicates), atol=1e-12)


def test_leaving_out_blocks_gives_about_the_variance_of_leaving_out_sequences(monkeypatch):
    rng = np.random.default_rng(0)
    is_member = np.repeat(np.eye(3, dtype=bool), 400, axis=0)
    arguments = (is_member + rng.normal(size=is_member.shape), is_member, np.zeros(1200), np.arange(1200))
    blocked = class_ranked_map(*arguments)
    monkeypatch.setattr(jackknife, "MAX_BLOCKS", 1200)
    exact = class_ranked_map(*arguments)
    assert len(blocked.replicates) < len(exact.replicates)
    assert blocked.variance == pytest.approx(exact.variance, rel=0.2)


def test_leave_one_group_out_gives_the_standard_error_of_the_groups_scores():
    groups = np.repeat(np.arange(5), [3, 10, 7, 20, 5])
    values = np.random.default_rng(0).random(len(groups))
    per_group = [values[groups == group].mean() for group in range(5)]
    score = mean_score(values, groups, groups)
    assert score.value == pytest.approx(np.mean(per_group))
    assert score.variance == pytest.approx(stats.sem(per_group) ** 2)


def test_testing_the_same_sequences_again_adds_no_certainty():
    values, index = np.random.default_rng(0).random(50), np.arange(50)
    once = mean_score(values, np.zeros(50), index)
    tenfold = mean_score(np.tile(values, 10), np.repeat(np.arange(10), 50), np.tile(index, 10))
    assert tenfold.variance == pytest.approx(once.variance)
