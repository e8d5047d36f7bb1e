import numpy as np
import pytest
from sklearn import model_selection

from owbench.datasets import Dataset
from owbench.model_selection.splits import (
    Auto,
    FewShot,
    Given,
    GroupKFold,
    HoldOut,
    KFold,
    LeaveOneGroupOut,
    make_folds,
    validation_folds,
)


def dataset(y, **columns):
    return Dataset([np.full((2, 1), k) for k in range(len(y))], np.asarray(y), **columns)


@pytest.mark.parametrize("split", [KFold(5), GroupKFold(5), LeaveOneGroupOut()])
def test_cross_validation_tests_each_sequence_once_with_even_classes(split):
    data = dataset(np.arange(60) % 3, groups=np.arange(60) // 6)
    tests = [test for _, test in split.split(data)]
    assert sorted(np.concatenate(tests)) == list(range(60))
    assert all(np.ptp(np.bincount(data.y[test])) == 0 for test in tests)


def test_hold_out_is_stratified_seeded_and_trains_on_a_lone_sequence():
    data = dataset([0] * 20 + [1] * 10 + [2])
    (_, first), (_, second) = HoldOut(0.3, n_repeats=2).split(data)
    assert np.bincount(data.y[first], minlength=3).tolist() == [6, 3, 0]
    assert first.tolist() != second.tolist()
    assert Auto().split(data)[0][1].tolist() == first.tolist()
    assert Auto(random_state=1).split(data)[0][1].tolist() != first.tolist()


@pytest.mark.parametrize("seed", range(5))
def test_groups_of_one_class_each_leave_every_class_on_both_sides(seed):
    groups = np.arange(36) // 4
    data = dataset(groups % 3, groups=groups)
    ((train, test),) = Auto(random_state=seed).split(data)
    assert set(data.y[train]) == set(data.y[test]) == {0, 1, 2}


def test_the_given_split_is_the_default():
    data = dataset([0, 1, 0, 1], groups=[1, 1, 2, 2], is_test=np.array([False, True, True, False]))
    assert Auto().split(data)[0][1].tolist() == [1, 2]


@pytest.mark.parametrize(
    ("split", "words"),
    [
        (Given(), "no given split"),
        (Auto(), "only one group"),
        (FewShot(2), "only one group"),
        (KFold(9), "too many"),
    ],
)
def test_impossible_splits_say_why(split, words):
    with pytest.raises(ValueError, match=words):
        split.split(dataset([0, 1, 0, 1], groups=[7] * 4))


def test_validation_folds_mix_the_groups_where_each_holds_one_class():
    y = np.arange(24) % 4
    with pytest.warns(UserWarning, match="mix the groups"):
        folds = validation_folds(dataset(y, groups=y), 3, 0)
    assert [set(y[train]) for train, _ in folds] == [{0, 1, 2, 3}] * 3


def test_a_share_must_leave_something_to_train_on():
    with pytest.raises(ValueError, match=r"split\.test_size must be a number above 0 and below 1"):
        HoldOut(1)


def test_few_shots_are_nested_draws_for_one_test_set():
    data = dataset(np.arange(60) % 3, groups=np.arange(60) // 6)
    one, three = (FewShot(shots, n_repeats=4).split(data) for shots in (1, 3))
    assert len({tuple(test) for _, test in one + three}) == 1
    assert len({tuple(train) for train, _ in three}) == 4
    for (fewer, _), (train, test) in zip(one, three, strict=True):
        assert np.bincount(data.y[train]).tolist() == [3, 3, 3]
        assert set(fewer) < set(train)
        assert not set(data.groups[train]) & set(data.groups[test])
    with pytest.raises(ValueError, match="class 0 has 14 distinct sequences"):
        FewShot(15).split(data)


@pytest.mark.parametrize("name", ["StratifiedKFold", "GroupKFold", "TimeSeriesSplit"])
def test_scikit_learns_splitters_give_their_own_folds_for_separate_sequences(name):
    data, splitter = dataset(np.arange(30) % 3, groups=np.arange(30) // 5), getattr(model_selection, name)(3)
    expected = splitter.split(data.X, data.y, data.groups if name == "GroupKFold" else None)
    np.testing.assert_equal(make_folds(splitter, data), list(expected))


def test_a_splitter_that_counts_sequences_is_refused_where_they_form_recordings():
    data = dataset([0, 0, 1, 1] * 2, bundles=np.arange(8) // 2)
    with pytest.raises(ValueError, match="must deal out 4 recordings"):
        make_folds(model_selection.PredefinedSplit([0, 1] * 4), data)
