"""A wild value costs almost nothing, unless it is what marks a class."""

import numpy as np
import pytest

from owbench.classifiers import AutoClassifier
from owbench.classifiers.auto.spikes import SpikeFilter
from owbench.datasets import load
from owbench.sequences import Sequences


def spiked(X, rng, height=10):
    """Add `height` standard deviations, of either sign, to one value of each sequence."""
    X = np.array(X)
    frames, channels = rng.integers(X.shape[1], size=len(X)), rng.integers(X.shape[2], size=len(X))
    X[np.arange(len(X)), frames, channels] += rng.choice([-height, height], len(X)) * X.std((0, 1))[channels]
    return X


def walks(count, rng):
    return np.sin(np.arange(50)[:, None] / 4 + rng.uniform(0, 7, (count, 1, 3))) + rng.normal(
        0, 0.2, (count, 50, 3)
    )


@pytest.mark.slow
def test_libras_loses_at_most_a_point_to_wild_values(real_data):
    real_data("uea/Libras")
    data = load("uea", problem="Libras")
    X, y, new, truth = np.array(list(data.X_train)), data.y_train, np.array(list(data.X_test)), data.y_test
    fitted, faulty = AutoClassifier().fit(X, y), X.copy()
    faulty[7, 20, 0] = -9999
    clean = fitted.score(new, truth)
    assert clean > 0.9
    assert fitted.score(spiked(new, np.random.default_rng(0)), truth) >= clean - 0.01
    assert AutoClassifier().fit(faulty, y).score(new, truth) >= clean - 0.01


def test_a_class_that_differs_only_by_one_spike_is_learned():
    def draw(y, height=10):
        X = walks(len(y), rng)
        X[y] = spiked(X[y], rng, height)
        return X

    rng, y, truth = np.random.default_rng(0), np.arange(60) < 30, np.arange(100) < 50
    X = draw(y)
    X[-1, 3, 0] = -9999
    fitted = AutoClassifier().fit(X, y)
    assert fitted.score(draw(truth), truth) > 0.95
    assert fitted.score(draw(truth, height=50), truth) > 0.95


def test_the_spikes_of_a_rare_class_are_kept():
    rng, y = np.random.default_rng(0), np.arange(200) < 3
    X = walks(200, rng)
    X[y] = spiked(X[y], rng)
    packed = Sequences.pack(X)
    np.testing.assert_array_equal(SpikeFilter.learn(packed, y).apply(packed).frames, packed.frames)


@pytest.mark.parametrize("frames", [[0], [49], [20, 21]])
def test_only_the_wild_values_are_replaced(frames):
    clean = walks(20, np.random.default_rng(0))
    clean[:, :, 2] = 0
    clean[:, 30:, 1] += 50  # a step is no spike
    X = clean.copy()
    X[0, frames, 0] = -9999
    packed = Sequences.pack(X)
    found = np.array(list(SpikeFilter.learn(packed, np.arange(20) % 2).apply(packed)))
    np.testing.assert_array_equal(found != X, clean != X)
    np.testing.assert_allclose(found, clean, atol=2.5)
