"""Each perturbation does what its level says, and nothing else."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from owbench.perturbations import Noise, Outliers, Reorder, Warp

ALL = [Noise, Outliers, Reorder, Warp]
TRAIN = list(np.random.default_rng(0).normal(size=(20, 50, 3)) * [1, 100, 0])
SPREADS = np.concatenate(TRAIN).std(axis=0)


def perturbed(perturbation, X, train=TRAIN):
    return np.array(perturbation.fit(train).transform(X))


@pytest.mark.parametrize("kind", ALL)
def test_level_zero_changes_nothing(kind):
    assert np.array_equal(perturbed(kind(level=0), TRAIN), TRAIN)


@pytest.mark.parametrize("kind", ALL)
def test_the_seed_decides_and_each_sequence_has_its_own_draw(kind):
    first, again, other = (perturbed(kind(random_state=seed), [TRAIN[0]] * 2) for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)
    assert not np.array_equal(first[0], first[1])


@pytest.mark.parametrize("kind", ALL)
def test_the_units_do_not_matter(kind):
    scaled = [1e4 * x for x in TRAIN]
    assert perturbed(kind(), scaled, scaled) == pytest.approx(1e4 * perturbed(kind(), TRAIN))


def test_noise_is_measured_in_the_training_spread():
    noise = perturbed(Noise(level=0.3), np.zeros((1, 20_000, 3)))
    assert noise[0].std(axis=0) == pytest.approx(0.3 * SPREADS, rel=0.02)


@pytest.mark.parametrize("length", [3, 25, 100])
def test_outliers_hit_their_share_of_the_frames(length):
    noise = perturbed(Outliers(level=0.1), np.zeros((2000, length, 3)))
    is_hit = noise.any(axis=2)
    assert is_hit.mean() == pytest.approx(0.1, abs=0.01)
    assert np.ptp(is_hit.sum(axis=1)) <= 1
    assert noise[is_hit].std(axis=0) == pytest.approx(5 * SPREADS, rel=0.1)


def test_a_higher_level_keeps_the_outliers_of_a_lower_one():
    few, many = (perturbed(Outliers(level=level), np.zeros((5, 40, 3))) for level in (0.1, 0.3))
    assert np.array_equal(few[few != 0], many[few != 0])


def test_a_share_above_one_is_refused():
    with pytest.raises(ValueError, match="level must be"):
        Outliers(level=2).fit(TRAIN)


@given(st.integers(1, 80), st.floats(0, 1), st.integers(0, 99))
def test_reordering_is_a_local_permutation(length, level, seed):
    order = Reorder(level=level, random_state=seed).transform([np.arange(length)])[0].ravel()
    assert sorted(order) == list(range(length))
    assert abs(order - np.arange(length)).max() <= level * length


@given(st.integers(1, 80), st.floats(0, 1000), st.integers(0, 99))
def test_a_warp_keeps_the_ends_and_the_order(length, level, seed):
    times = Warp(level=level, random_state=seed).transform([np.arange(length)])[0].ravel()
    assert (len(times), times[0], times[-1]) == (length, 0, length - 1)
    assert (np.diff(times) >= 0).all()


def test_the_level_of_a_warp_is_the_spread_of_its_log_speed():
    speeds = np.diff(Warp(level=0.4).transform([np.arange(50)] * 3000), axis=1)
    assert np.log(speeds[:, 0] / speeds[:, -1]).std() == pytest.approx(0.4 * np.sqrt(2), rel=0.05)
