"""OPW between cycles that may start anywhere."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from owbench.classifiers import KNN
from owbench.datasets import load
from owbench.distances import OPW
from tests.distances import oracles


def cycles(seed, count, low=8, high=30):
    """Closed curves in three features, each with its own shape, length and start."""
    rng = np.random.default_rng(seed)
    return [
        np.fft.irfft(rng.normal(size=(4, 3)) + 1j * rng.normal(size=(4, 3)), n, axis=0, norm="forward")
        for n in rng.integers(low, high, count)
    ]


def by_definition(x, y, frame_cost="sqeuclidean", a=None, b=None):
    """The value and the plan."""
    D, (n, m) = cdist(x, y, frame_cost), (len(x), len(y))
    rows = np.ceil(np.arange(1, m + 1) * n / m).astype(int) - 1
    scores = [D[(rows + shift) % n, np.arange(m)].sum() for shift in range(n)]
    plans = []
    for shift in np.argsort(scores)[:3]:
        log = oracles.opw_log_kernel(np.roll(D, -shift, axis=0))
        plan = oracles.swept_plan(log, 20, None if a is None else np.roll(a, -shift), b)
        plans.append(np.roll(plan, shift, axis=0).astype(float))
    return min(((np.sum(plan * D), plan) for plan in plans), key=lambda entry: entry[0])


@pytest.mark.parametrize("backend", ["numba", "pot"])
@settings(max_examples=15)
@given(
    st.integers(0, 999), st.sampled_from(["sqeuclidean", "euclidean", "cityblock", "cosine"]), st.booleans()
)
def test_the_value_and_the_plan_follow_the_definition(backend, seed, frame_cost, is_weighted):
    x, y = cycles(seed, 2, low=1)
    rng = np.random.default_rng(seed)
    weights = [rng.dirichlet(np.full(len(z), 5)) if is_weighted else None for z in (x, y)]
    value, plan = by_definition(x, y, frame_cost, *weights)
    alignment = OPW(cost_scale=1, backend=backend, frame_cost=frame_cost, periodic=True).align(x, y, *weights)
    assert alignment.value == pytest.approx(value, rel=1e-7)
    assert_allclose(alignment.plan, plan, atol=1e-7)


def test_a_matrix_holds_the_pairs_values_wherever_the_queries_start(monkeypatch):
    monkeypatch.setattr("owbench.distances.solvers.periodic.BATCH_VALUES", 2000)
    queries, references = [*cycles(0, 3), *cycles(1, 2, 1, 3)], cycles(2, 5)
    opw = OPW(cost_scale=1, periodic=True)
    matrix = opw.pairwise(queries, references)
    assert_allclose(matrix, [[by_definition(x, y)[0] for y in references] for x in queries], rtol=1e-7)
    assert_array_equal(opw.pairwise([np.roll(x, 5, axis=0) for x in queries], references), matrix)


@pytest.mark.parametrize("shortlist", [None, 2])
def test_a_search_finds_rotated_copies(shortlist):
    references = cycles(0, 80)
    queries = [np.roll(x, len(x) // 2, axis=0) for x in references[:6]]
    opw = OPW(periodic=True).fit(references)
    values, indices = opw.nearest(queries, references, 1, shortlist)
    assert indices[:, 0].tolist() == list(range(6))
    assert_array_equal(values[:, 0], opw.pairwise(queries, references).min(axis=1))


def test_a_failure_is_reported_and_not_passed_over():
    with pytest.raises(ValueError, match="beyond the range"):
        OPW(cost_scale=1e-300, periodic=True)([0, 1e100, 3], [1e120, 2])


@pytest.mark.parametrize(
    "use",
    [
        lambda opw, X: opw.fit(X).log_kernel_terms(3, 4),
        lambda opw, X: opw.set_params(periodic="no").fit(X),
    ],
)
def test_it_is_refused_by_name_where_it_has_no_meaning(use):
    with pytest.raises(ValueError, match="periodic"):
        use(OPW(periodic=True), cycles(0, 4))


@pytest.mark.slow
def test_rotating_libras_costs_under_two_points(real_data):
    data = load("uea", problem="Libras", path=real_data("uea/Libras").parent)
    rng = np.random.default_rng(0)
    rotated = [np.roll(x, rng.integers(len(x)), axis=0) for x in data.X_test]
    plain, periodic = (KNN(OPW(periodic=flag)).fit(data.X_train, data.y_train) for flag in (False, True))
    before = plain.score(data.X_test, data.y_test)
    assert plain.score(rotated, data.y_test) < before - 0.3
    assert periodic.score(rotated, data.y_test) > before - 0.02
