"""Priors of one's own, and partial transport."""

import numpy as np
import ot
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import ParameterGrid

from owbench.classifiers import KNN
from owbench.distances import OPW, TCOT, Sinkhorn, TransportDistance
from owbench.reducers import OWDA
from owbench.sequences import check_sequences
from tests.distances import oracles
from tests.distances.test_transport import backends, hard, lengths, seeds, walk

PRIORS = {
    "laplace": lambda t: 7 - 900 * np.abs(t),
    "lagging": lambda t: -3000 * (t - 0.2) ** 2,
    "two ridges": lambda t: -2000 * np.minimum(np.abs(t), np.abs(t + 0.6)),
    "window": lambda t: np.where(np.abs(t) <= max(0.2, 1 / min(t.shape)), 0, -np.inf),
}


class Chosen(TransportDistance):
    kind = "laplace"

    def log_prior(self, n, m):
        return PRIORS[self.kind](self.time_offsets(n, m))


class Reversed(OPW):
    def log_prior(self, n, m):
        return super().log_prior(n, m)[:, ::-1]


def partial_plan(log, mass, n_sweeps=20):
    n, m = log.shape
    larger = np.full((n + 1, m + 1), np.sort(log.max(axis=1))[n * round(10 - 10 * mass) // 10])
    larger[:n, :m], larger[n, m] = log, -np.inf
    a, b = (np.append(np.full(k, 1 / k), 1 - mass) for k in (n, m))
    return oracles.swept_plan(larger, n_sweeps, a, b)[:n, :m]


@backends
@given(
    n=lengths,
    m=lengths,
    seed=seeds,
    kind=st.sampled_from(list(PRIORS)),
    scale=st.sampled_from([0.01, 1, 50]),
    mass=st.sampled_from([1, 0.7]),
)
def test_a_prior_gives_the_dense_formula(backend, n, m, seed, kind, scale, mass):
    rng, distance = np.random.default_rng(seed), Chosen(cost_scale=scale, backend=backend, mass=mass)
    x, y, distance.kind = walk(rng, n), walk(rng, m), kind
    costs = oracles.squared_distances(x, y)
    log = distance.log_prior(n, m) - costs / scale / 0.1
    plan = oracles.swept_plan(log) if mass == 1 else partial_plan(log, mass)
    assert distance(x, y) == pytest.approx(float((plan * costs).sum() / plan.sum()), rel=1e-7)
    np.testing.assert_allclose(distance.align(x, y).plan, plan.astype(float), atol=1e-8)


@hard
def test_opws_prior_as_a_table_gives_opw(x, y, parameters):
    class Copy(OPW):
        def log_prior(self, n, m):
            return super().log_prior(n, m)

    parameters = {"cost_scale": 1} | parameters
    assert Copy(**parameters)(x, y) == pytest.approx(OPW(**parameters)(x, y), rel=1e-6, abs=0)


@pytest.mark.parametrize(("n", "m"), [(30, 19), (19, 30)])
def test_the_optimum_under_a_prior_equals_pot(n, m):
    rng, distance = np.random.default_rng(0), Reversed(lambda1=1, sigma=5, cost_scale=9, n_sweeps=None)
    x, y = walk(rng, n), walk(rng, m)
    expected = ot.sinkhorn([], [], ot.dist(x, y) / 0.9 - distance.log_prior(n, m), 1, numItermax=10**5)
    np.testing.assert_allclose(distance.align(x, y).plan, expected, atol=1e-7)


def test_a_prior_acts_on_the_search_and_on_owda():
    rng = np.random.default_rng(0)
    X, y = [walk(rng, n) for n in rng.integers(8, 14, 80)], np.arange(80) % 2
    matrix = Reversed().fit(X).pairwise(X[:9], X)
    np.testing.assert_allclose(matrix, OPW().fit(X).pairwise(X[:9], [x[::-1] for x in X]), rtol=1e-9)
    np.testing.assert_array_equal(KNN(Reversed()).fit(X, y).kneighbors(X[:9])[1][:, 0], matrix.argmin(axis=1))
    mine, plain = (OWDA(distance=distance).fit(X, y) for distance in (Reversed(), OPW()))
    assert not np.allclose(mine.between_scatter_, plain.between_scatter_, rtol=0.01)


def test_a_constructor_may_leave_out_the_shared_parameters():
    class Flat(TransportDistance):
        def __init__(self, height=3):
            self.height = height

        def log_prior(self, n, m):
            return np.full((n, m), self.height)

    X = [walk(np.random.default_rng(seed), 9) for seed in range(3)]
    np.testing.assert_allclose(Flat().fit(X).pairwise(X), Sinkhorn(backend="numba").fit(X).pairwise(X))


@pytest.mark.parametrize("prior", [np.zeros((3, 2)), np.full((2, 3), np.nan), [[0, 0, 0], [-np.inf] * 3]])
def test_a_bad_prior_is_named(prior):
    with pytest.raises(ValueError, match=r"Bad.log_prior\(2, 3\) must give"):
        type("Bad", (TransportDistance,), {"log_prior": lambda *_: prior})(cost_scale=1)([1, 2], [1, 2, 3])


@hard
def test_partial_opw_equals_the_dense_formula(x, y, parameters):
    parameters, costs = {"cost_scale": 1} | parameters, oracles.squared_distances(x, y)
    plan = partial_plan(oracles.opw_log_kernel(costs, **parameters), 0.8)
    expected = float((plan * costs).sum() / plan.sum())
    assert OPW(**parameters, mass=0.8)(x, y) == pytest.approx(expected, rel=1e-5, abs=0)


@pytest.mark.parametrize(("kind", "tilt"), [(Sinkhorn, 0), (TCOT, 1)])
def test_the_partial_optimum_tends_to_pots_linear_program(kind, tilt):
    rng = np.random.default_rng(1)
    x, y = walk(rng, 12), walk(rng, 17)
    costs = ot.dist(x, y) * (1 + tilt * np.abs(oracles.offsets(12, 17).astype(float)))
    least = ot.partial.partial_wasserstein2(np.full(12, 1 / 12), np.full(17, 1 / 17), costs, m=0.6)
    found = kind(reg=1e-4, cost_scale=1, n_sweeps=None, mass=0.6, backend="numba").align(x, y)
    assert (found.value, found.plan.sum()) == pytest.approx((least / 0.6, 0.6), rel=1e-4)
    values = [kind(cost_scale=9, n_sweeps=None, mass=0.6, backend=name)(x, y) for name in ("numba", "pot")]
    assert values[0] == pytest.approx(values[1], rel=1e-5)


def test_partial_transport_leaves_an_outlier_out_on_a_long_band():
    x = np.sin(np.arange(20_000) / 50)
    spiked = np.where(np.arange(20_000) % 100 == 7, 1e3, x)
    assert OPW(cost_scale=0.25, mass=0.8)(spiked, x) < 1e-3


@pytest.mark.parametrize("scale", [1e-4, 1])
def test_partial_plans_and_neighbours_agree_with_single_pairs(scale):
    rng, opw = np.random.default_rng(2), OPW(mass=0.8, cost_scale=scale)
    X, weights = check_sequences([walk(rng, 9) for _ in range(70)]), rng.uniform(0.5, 1, (70, 9))
    np.testing.assert_array_equal(opw.nearest(X[:4], X, k=2)[0], np.sort(opw.pairwise(X[:4], X))[:, :2])
    plans = opw.plans(X, X, np.array([[0, 1], [5, 2]]), (weights.ravel(),) * 2)
    np.testing.assert_array_equal(plans[1], opw.align(X[5], X[2], weights[5], weights[2]).plan)


@pytest.mark.parametrize("length", [10, 160])
def test_opws_tuning_grid_has_both_lambdas_and_no_repeats(length):
    X, grid = [walk(np.random.default_rng(0), length)], ParameterGrid(OPW.tuning_grid)
    assert {"lambda1", "lambda2"} <= set(OPW.tuning_grid)
    assert len({OPW(**candidate).fit(X)._log_kernel() for candidate in grid}) == len(grid)
