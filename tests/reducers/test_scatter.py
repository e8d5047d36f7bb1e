import numpy as np
import pytest
import scipy.linalg
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from owbench.reducers.scatter import (
    _solve_by_cholesky,
    _solve_in_span,
    discriminant_directions,
    frame_mean,
    plan_scatter,
    span,
)

seeds = st.integers(0, 10_000)


def scatters(seed, n_features=6, n_within=40, n_between=8, mixing=None):
    rng = np.random.default_rng(seed)
    between, within = rng.normal(size=(n_between, n_features)), rng.normal(size=(n_within, n_features))
    if mixing is not None:
        between, within = between @ mixing, within @ mixing
    return between.T @ between, within.T @ within


def assert_same_lines(directions, expected, tolerance=1e-7):
    expected = expected / np.linalg.norm(expected, axis=1, keepdims=True)
    signs = np.sign(np.sum(directions * expected, axis=1, keepdims=True))
    assert_allclose(directions, signs * expected, atol=tolerance)


@given(seeds)
def test_plan_scatter_equals_the_sum_of_outer_products(seed):
    rng = np.random.default_rng(seed)
    A, B, T = rng.normal(size=(4, 3)), rng.normal(size=(6, 3)), rng.random((4, 6))
    expected = sum(T[i, j] * np.outer(A[i] - B[j], A[i] - B[j]) for i in range(4) for j in range(6))
    assert_allclose(plan_scatter(A, B, T), expected, atol=1e-12)


@given(seeds, st.sampled_from([0, 0.1, 10]), st.sampled_from([1e-12, 1, 1e12]))
def test_directions_equal_scipys(seed, shrinkage, scale):
    between, within = scatters(seed)
    values, vectors = scipy.linalg.eigh(between, within + shrinkage * np.trace(within) / 6 * np.eye(6))
    directions, eigenvalues = discriminant_directions(scale * between, scale * within, shrinkage)
    assert_allclose(eigenvalues, values[::-1], rtol=1e-8)
    assert_same_lines(directions, vectors.T[::-1])
    assert (directions.max(axis=1) == np.abs(directions).max(axis=1)).all()


@given(seeds, st.sampled_from([0, 0.1]))
def test_redundant_features_change_nothing(seed, shrinkage):
    embedding = np.linalg.qr(np.random.default_rng(seed).normal(size=(20, 6)))[0].T
    plain, plain_values = discriminant_directions(*scatters(seed), shrinkage)
    wide, wide_values = discriminant_directions(*scatters(seed, mixing=embedding), shrinkage)
    assert_allclose(wide_values, plain_values, rtol=1e-8)
    assert_same_lines(wide, plain @ embedding)


@pytest.mark.parametrize(("shrinkage", "oracle_shrinkage"), [(0.1, 0.1), (0, 1e-7)])
def test_more_features_than_frames(shrinkage, oracle_shrinkage):
    between, within = scatters(0, n_features=30, n_within=5, n_between=2)
    ridge = oracle_shrinkage * np.trace(within) / 5
    vectors = scipy.linalg.eigh(between, within + ridge * np.eye(30))[1]
    directions, eigenvalues = discriminant_directions(between, within, shrinkage)
    assert len(directions) == 7
    assert np.isfinite(eigenvalues).all()
    assert_same_lines(directions[:2], vectors.T[::-1][:2], 1e-5)


@pytest.mark.parametrize("duplicate", [False, True])
def test_features_in_very_different_units_all_count(duplicate):
    mixing = np.diag([1e-6, 1e6, 1, 1e3, 1e-3, 1])
    mixing = np.hstack([mixing, mixing[:, :1]]) if duplicate else mixing
    plain, expected = discriminant_directions(*scatters(0), 0)
    directions, eigenvalues = discriminant_directions(*scatters(0, mixing=mixing), 0)
    assert_allclose(eigenvalues, expected, rtol=1e-8)
    unmixed = directions @ mixing.T
    assert_same_lines(plain, unmixed, 1e-3)
    assert np.isfinite(discriminant_directions(*scatters(0, mixing=mixing), 0.1)[0]).all()


def test_without_within_scatter_the_directions_are_those_of_between():
    between, within = scatters(0)
    directions, _ = discriminant_directions(between, 0 * within, 0.1, limit=3)
    assert_same_lines(directions, np.linalg.eigh(between)[1].T[::-1][:3])


def test_a_constant_feature_is_outside_the_span():
    frames = np.column_stack([np.random.default_rng(0).normal(size=(37, 2)), np.full(37, 1e6 + 0.1)])
    centred = frames - frame_mean(frames)
    basis = span(centred.T @ centred)
    assert_allclose(basis @ basis.T, np.diag([1, 1, 0]), atol=1e-12)
    assert span(np.zeros((3, 3))).shape == (3, 0)


def with_a_constant_feature(scatter):
    return np.pad(scatter, [(1, 0), (1, 0)])


@given(seeds, st.sampled_from([(40, 0), (40, 0.1), (9, 0.1), (9, 10)]), st.sampled_from([1e-9, 1, 1e9]))
def test_cholesky_factors_give_the_same_solution(seed, case, scale):
    n_within, shrinkage = case
    units = scale * np.diag(np.geomspace(0.1, 10, 20))
    between, within = map(with_a_constant_feature, scatters(seed, 20, n_within, 5, units))
    directions, eigenvalues = _solve_by_cholesky(between, within, shrinkage, 5)
    expected, expected_values = _solve_in_span(between, within, shrinkage, 5)
    assert_allclose(directions, expected, atol=1e-7)
    assert_allclose(eigenvalues, expected_values, rtol=1e-7)


@pytest.mark.parametrize(
    ("n_within", "shrinkage", "limit", "scale"),
    [(9, 0, 5, 1), (9, 1e-12, 5, 1), (40, 0.1, 6, 1), (0, 0.1, 5, 1), (40, 0.1, 5, 0)],
    ids=["singular", "nearly singular", "beyond between's rank", "no within", "no scatter"],
)
def test_cholesky_factors_are_not_used_where_rounding_would_decide(n_within, shrinkage, limit, scale):
    between, within = scatters(0, 20, n_within, 5)
    assert _solve_by_cholesky(scale * between, scale * within, shrinkage, limit) is None


def test_many_features_need_no_large_eigendecomposition(monkeypatch):
    between, within = scatters(0, n_features=260, n_within=100, n_between=4)
    vectors = scipy.linalg.eigh(between, within + 0.1 * np.trace(within) / 100 * np.eye(260))[1]
    monkeypatch.delattr("owbench.reducers.scatter._solve_in_span")
    assert_same_lines(discriminant_directions(between, within, 0.1, 4)[0], vectors.T[::-1][:4])
