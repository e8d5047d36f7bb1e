"""The parts' arithmetic, against scikit-learn, SciPy or the plain formula."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.linalg import logm
from scipy.special import softmax
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import Ridge
from sklearn.utils.class_weight import compute_sample_weight

from owbench.classifiers.auto import moments
from owbench.classifiers.auto.dictionary import DictionaryView
from owbench.classifiers.auto.filters import FilterView, both_forms
from owbench.classifiers.auto.held_out import Targets, solve_dual, solve_primal
from owbench.classifiers.auto.models import ForestPart
from owbench.classifiers.auto.preparation import resampled
from owbench.classifiers.auto.vote import Vote
from owbench.kernels.convolution import FLAT_ENERGY, N_TAPS
from owbench.kernels.spikes import running_medians
from owbench.sequences import Sequences


def random_sequences(lengths, n_channels=3):
    rng = np.random.default_rng(0)
    return Sequences.pack([rng.normal(size=(length, n_channels)) for length in lengths])


def at(x, times):
    return x[np.clip(times, 0, len(x) - 1)]


@pytest.mark.parametrize("units", [np.arange(20), np.repeat(range(5), [1, 2, 2, 3, 12])])
def test_held_out_scores_equal_fitting_again(units):
    X, targets = np.random.default_rng(0).normal(size=(20, 5)), Targets(np.arange(20) % 7 % 3, units, 3)
    expected, ridge = np.empty((20, 3)), Ridge(0.7, fit_intercept=False)
    weights = compute_sample_weight("balanced", targets.codes)
    for unit in set(units):
        out = units == unit
        expected[out] = ridge.fit(X[~out], targets.one_hot()[~out], weights[~out]).predict(X[out])
    (duals, by_dual), (primals, by_primal) = solve_dual(X @ X.T, 0.7, targets), solve_primal(X, 0.7, targets)
    np.testing.assert_allclose([by_dual, by_primal], [expected] * 2, atol=1e-10)
    np.testing.assert_allclose([X.T @ duals, primals], [ridge.fit(X, targets.one_hot(), weights).coef_.T] * 2)


def windows_of(view, bank, x):
    n_signals, dilation, width, stride = view.layout[bank]
    times = np.arange((len(x) - 1) % stride // 2, len(x), stride)
    signals = np.sum(x[:, view.channels[bank]] * view.gains[bank], axis=2)[:, :n_signals]
    taps = times[:, None] + (np.arange(N_TAPS) - N_TAPS // 2) * dilation
    return times, at(signals, taps[..., None] + np.arange(width) - width // 2).mean(axis=2)


@pytest.mark.parametrize("is_correlation", [True, False])
@pytest.mark.parametrize("length", [1, 13, 150])
def test_word_counts_equal_the_formula(is_correlation, length):
    view = DictionaryView.learn(random_sequences([290, 310, 300]), is_correlation, np.random.default_rng(0))
    X = random_sequences([length])
    for bank, found in enumerate(view.describe(X).reshape(-1, 256)):
        windows = windows_of(view, bank, both_forms(X))[1]
        values = np.einsum("tks,skf->tf", windows, view.weights[bank, : windows.shape[2]])
        if is_correlation:
            values /= np.sqrt(N_TAPS * windows.var(axis=1).sum(axis=1) + FLAT_ENERGY)[:, None]
        words = (values > view.thresholds[bank]) @ 2 ** np.arange(8)
        np.testing.assert_allclose(found**2, np.bincount(words, minlength=256) / len(words), atol=1e-6)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.lists(st.integers(1, 12), min_size=1, max_size=3))
def test_running_medians_equal_numpys(lengths):
    X = random_sequences(lengths)
    running_medians(X.frames, X.offsets, found := np.empty_like(X.frames))
    rows = [(x, max(min(t - 2, len(x) - 5), 0) + np.arange(5)) for x in X for t in range(len(x))]
    np.testing.assert_array_equal(found, [np.median(x[five % len(x)], axis=0) for x, five in rows])


@pytest.mark.parametrize("is_correlation", [True, False])
@pytest.mark.parametrize("length", [1, 13, 150])
def test_pooled_responses_equal_the_formula(is_correlation, length):
    view = FilterView.learn(random_sequences([90, 110, 100]), is_correlation, np.random.default_rng(0))
    X = random_sequences([length])
    found, x = view.describe(X).reshape(6, *view.slopes.shape), both_forms(X)
    for bank in range(0, len(view.layout), 7):
        times, windows = windows_of(view, bank, x)
        n_signals = windows.shape[2]
        weights = np.moveaxis(view.weights[bank], -1, 1).reshape(view.slopes.shape[1], -1, N_TAPS)
        values = np.einsum("tks,fsk->tf", windows, weights[:, :n_signals])
        if is_correlation:
            values /= np.sqrt(N_TAPS * windows.var(axis=1).sum(axis=1) + FLAT_ENERGY)[:, None]
        else:
            values -= np.outer(np.sum(windows**2, axis=(1, 2)) / 2, view.slopes[bank])
        values -= view.thresholds[bank]
        on, angles = values.clip(-1, 1), np.pi * (times[:, None] + 0.5) / length
        expected = [
            *((on * np.cos(k * angles)).mean(axis=0) for k in range(3)),
            np.sqrt(values.clip(0).mean(axis=0)),
            values.max(axis=0),
            np.abs(np.diff(on, axis=0, prepend=0)).mean(axis=0),
        ]
        np.testing.assert_allclose(found[:, bank], expected, rtol=1e-5, atol=1e-5)


def test_moments_equal_the_formula():
    X = random_sequences([50, 3, 70])
    view = moments.MomentView.learn(X, False, np.random.default_rng(0))
    for x, found in zip(X, view.describe(X), strict=True):
        t = np.arange(len(x))
        slopes = view.slope_factor * sum(lag * (at(x, t + lag) - at(x, t - lag)) for lag in view.slope_lags)
        waves = np.cos(np.pi * np.outer(t + 0.5, range(view.n_waves)) / len(x))
        responses = [
            sum(at(x, t + (tap - 1) * lag) @ view.filters[tap, :, k] for tap in range(3))
            for k, lag in enumerate(view.filter_lags)
        ]
        joined = np.hstack([x, slopes, waves, 2 * np.abs(responses).T ** 0.5])
        matrix = joined.T @ joined / len(x) + moments.RIDGE * np.eye(joined.shape[1])
        expected = logm(view.whitening @ matrix @ view.whitening)
        assert np.linalg.norm(found) == pytest.approx(np.linalg.norm(expected))
        np.testing.assert_allclose(found[1 : len(matrix)], expected[0, 1:] * np.sqrt(2), atol=1e-8)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.integers(1, 30), st.integers(1, 30))
def test_resampling_averages_down_and_interpolates_up(length, steps):
    X = random_sequences([length], 1)
    if steps <= length:
        expected = np.repeat(X[0], steps).reshape(steps, length).mean(axis=1)
    else:
        expected = np.interp((np.arange(steps) + 0.5) * length / steps - 0.5, range(length), X[0][:, 0])
    np.testing.assert_allclose(resampled(X, steps).ravel(), expected, atol=1e-12)


class FirstFrame:
    def describe(self, X):
        return X.frames.astype(np.float32)


def test_the_forest_is_as_good_as_extra_trees_and_its_held_out_scores_are_honest():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(900, 70))
    y = (X[:, 3] + 0.5 * rng.normal(size=900) > 0) + 2 * (X[:, 40] > 0)
    train, test = Sequences.pack(X[:300, None]), Sequences.pack(X[300:, None])
    part, held_out = ForestPart.fit(FirstFrame(), train, Targets(y[:300], np.arange(300), 4), rng)
    accuracy = np.mean(part.scores(test).argmax(axis=1) == y[300:])
    peer = ExtraTreesClassifier(50, max_features=None, random_state=0).fit(X[:300], y[:300])
    assert accuracy > peer.score(X[300:], y[300:]) - 0.04
    assert np.mean(held_out.argmax(axis=1) == y[:300]) == pytest.approx(accuracy, abs=0.07)


def test_the_vote_recovers_the_model_that_made_the_labels():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(3, 6000, 3))
    total = 2 * scores[0] + 0.5 * scores[1]
    truth = softmax(total + np.outer(total[:, 0], [0, 0.4, -0.4]) + [0.5, 0, -0.5], axis=1)
    vote = Vote.fit(scores, (rng.random((6000, 1)) > truth.cumsum(axis=1)).sum(axis=1))
    np.testing.assert_allclose(vote.weights / vote.weights[0], [1, 0.25, 0], atol=0.05)
    assert np.abs(softmax(vote.logits(scores), axis=1) - truth).mean() < 0.015
