import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from owbench.datasets import Dataset
from owbench.model_selection.splits import (
    Auto,
    ByGroup,
    Given,
    GroupKFold,
    HoldOut,
    KFold,
    LeaveOneGroupOut,
    validation_folds,
)


def dataset(y, **columns):
    return Dataset([np.full((2, 1), k) for k in range(len(y))], np.asarray(y), **columns)


@given(st.integers(0, 2**32 - 1), st.integers(3, 7))
def test_no_split_parts_a_bundle_and_no_split_by_group_parts_a_group(seed, n_groups):
    rng = np.random.default_rng(seed)
    bundles = np.repeat(np.arange(24), rng.integers(1, 4, 24))
    data = dataset(rng.integers(0, 3, 24)[bundles], groups=bundles % n_groups, bundles=bundles)
    by_group = [Auto(0.3, seed), ByGroup(0.5, seed), GroupKFold(3, seed), LeaveOneGroupOut()]
    splits = [(split.split(data), data.groups) for split in by_group]
    splits += [(split.split(data), bundles) for split in (HoldOut(0.3, 2, seed), KFold(4, seed))]
    for folds, kept in [*splits, (validation_folds(data, 5, seed), data.groups)]:
        for train, test in folds:
            assert min(len(train), len(test)) > 0
            assert sorted([*train, *test]) == list(range(len(bundles)))
            assert not set(kept[train]) & set(kept[test])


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
        (HoldOut(1), "below 1"),
        (KFold(9), "too many"),
    ],
)
def test_impossible_splits_say_why(split, words):
    with pytest.raises(ValueError, match=words):
        split.split(dataset([0, 1, 0, 1], groups=[7] * 4))


def test_validation_folds_mix_the_groups_where_each_holds_one_class():
    y = np.arange(24) % 4
    with pytest.warns(UserWarning, match="mix the groups"):
        folds = validation_folds(Dataset(list(np.zeros((24, 2, 1))), y, groups=y), 3, 0)
    assert [set(y[train]) for train, _ in folds] == [{0, 1, 2, 3}] * 3
