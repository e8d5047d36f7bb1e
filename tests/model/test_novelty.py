import numpy as np
import pytest

from owbench.datasets import load
from owbench.model.novelty import NoveltyDetector


@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_real_test_data_is_familiar_and_faults_are_not_in_any_unit(unit):
    data = load("japanese_vowels")
    detector = NoveltyDetector(allows_changes=True).fit([unit * x for x in data.X_train], data.y_train)
    X = [unit * x for x in data.X_test]
    assert detector.is_novel(X).mean() < 0.01
    for gains in (0, 1000, np.arange(12) > 0):
        assert detector.is_novel([x * gains for x in X]).all()


def test_silence_is_novel_beside_a_very_quiet_class_unless_it_is_a_class():
    X, y = np.random.default_rng(0).normal(size=(60, 40, 3)), np.arange(60) % 2
    for gain, expected in [(0.01, True), (0, False)]:
        detector = NoveltyDetector(allows_changes=True).fit(X * np.where(y, 1, gain)[:, None, None], y)
        assert detector.is_novel([0 * X[0]]).tolist() == [expected]


def test_a_window_that_straddles_a_change_of_class_is_familiar():
    rng, y = np.random.default_rng(0), np.arange(90) % 3
    gains, levels = np.array([0.1, 5, 1]), np.array([0, 0, 20])
    X = rng.normal(size=(90, 100, 2)) * gains[y, None, None] + levels[y, None, None]
    mixed = [
        np.concatenate([X[a][:n], X[b][n:]]) for a, b in [(0, 1), (0, 2), (2, 1)] for n in range(5, 99, 9)
    ]
    assert NoveltyDetector().fit(X, y).is_novel(mixed).mean() > 0.3
    detector = NoveltyDetector(allows_changes=True).fit(X, y)
    assert not detector.is_novel(mixed).any()
    assert detector.is_novel([0 * X[0], 1000 * X[1], X[2] * [1, 0], X[0] - 50]).all()


def test_a_window_with_part_of_a_wave_is_familiar():
    rng, t = np.random.default_rng(0), np.arange(50) / 50
    walk, fall = np.sin(4 * np.pi * t), 5 * np.sin(8 * np.pi * t)
    X = np.tile([walk, fall], (20, 1)) + 0.1 * rng.normal(size=(40, 50))
    detector = NoveltyDetector(allows_changes=True).fit(list(X), np.arange(40) % 2)
    assert not detector.is_novel([np.append(walk[n:], fall[:n]) for n in range(50)]).any()
    assert detector.is_novel([walk + 2, fall + 10]).all()


def test_one_constant_sequence_for_each_class_is_enough():
    detector = NoveltyDetector().fit([[[1, 0]], [[2, 0]]], ["a", "b"])
    assert detector.is_novel([[[1.1, 0]], [[50, 0]]]).tolist() == [False, True]
