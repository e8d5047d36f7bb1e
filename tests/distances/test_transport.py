import json
import pickle
from pathlib import Path

import numpy as np
import ot
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.exceptions import NotFittedError

from owbench.distances import OPW, TCOT, Sinkhorn
from owbench.sequences import check_sequences
from tests.distances import oracles

PAIRS = json.loads((Path(__file__).parents[1] / "reference/opw_values.json").read_text())["pairs"]
backends = pytest.mark.parametrize("backend", ["numba", "pot"])
lengths, seeds = st.integers(1, 70), st.integers(0, 2**16)


def walk(rng, length, features=3):
    return rng.normal(size=(length, features)).cumsum(axis=0) / 3


@backends
@pytest.mark.parametrize(("n_sweeps", "key", "rel"), [(21, "after_21_sweeps", 1e-12), (None, "exact", 1e-5)])
def test_opw_equals_the_authors_program(backend, n_sweeps, key, rel):
    for pair in PAIRS:
        for case in pair["cases"]:
            opw = OPW(
                **{name: case[name] for name in ("lambda1", "lambda2", "sigma")},
                cost_scale=1,
                n_sweeps=n_sweeps,
                backend=backend,
            )
            assert opw(pair["query"], pair["reference"]) == pytest.approx(case[key], rel=rel)


@backends
@given(
    n=lengths,
    m=lengths,
    features=st.sampled_from([1, 3, 13, 40]),
    seed=seeds,
    lambda1=st.sampled_from([0, 1, 50, 1e4]),
    lambda2=st.sampled_from([1e-4, 0.1, 5]),
    sigma=st.sampled_from([0.01, 1, 30]),
    cost_scale=st.sampled_from([0.01, 1, 100]),
    n_sweeps=st.sampled_from([1, 20]),
)
def test_opw_equals_the_dense_formula(backend, n, m, features, seed, **parameters):
    rng = np.random.default_rng(seed)
    x, y = walk(rng, n, features), walk(rng, m, features)
    assert OPW(**parameters, backend=backend)(x, y) == pytest.approx(
        oracles.opw(x, y, **parameters), rel=1e-7
    )


def hard_cases():
    rng = np.random.default_rng(0)
    x, y, time = walk(rng, 150), walk(rng, 131), np.arange(200)
    spiked = x.copy()
    spiked[40] += 300
    wide_x, wide_y = walk(rng, 30, 50), walk(rng, 41, 50)
    return {
        "early and late step": (10.0 * (time > 20), 10.0 * (time > 180), {}),
        "late and early step": (30.0 * (time > 170), 30.0 * (time[:150] > 10), {}),
        "spike in the query": (spiked, y, {}),
        "spike in the reference": (y, spiked, {}),
        "common offset": (x + 1e6, y + 1e6, {}),
        "offset between them": (x + 1e3, y, {}),
        "wide frames with an offset": (wide_x + 1e7, wide_y + 1e7, {"cost_scale": 50}),
        "wide frames against themselves": (wide_x, wide_x + 1e-7, {"cost_scale": 1e-3}),
        "2 against 900": (x[:2], walk(rng, 900), {}),
        "900 against 2": (walk(rng, 900), x[:2], {}),
        "3 against 3000": (x[:3], walk(rng, 3000), {}),
        "wide prior": (x, y, {"sigma": 100, "lambda1": 0}),
        "tiny lambda2": (x, y, {"lambda2": 1e-9}),
        "huge lambda1": (x, y, {"lambda1": 1e9}),
        "tiny sigma": (x[:40], y[:25], {"sigma": 1e-6}),
        "values near 1e6": (x * 1e6, y * 1e6, {}),
        "values near 1e-6": (x * 1e-6, y * 1e-6, {}),
        "values near 1e30": (x[:30] * 1e30, y[:20] * 1e30, {}),
        "constant": (np.ones(50), np.zeros(33), {}),
    }


hard = pytest.mark.parametrize(("x", "y", "parameters"), hard_cases().values(), ids=hard_cases())


@backends
@hard
def test_inputs_built_to_break_the_band_and_the_scalings(backend, x, y, parameters):
    parameters = {"cost_scale": 1} | parameters
    expected = oracles.opw(x, y, **parameters)
    assert OPW(**parameters, backend=backend)(x, y) == pytest.approx(expected, rel=1e-6, abs=0)


@pytest.mark.parametrize(
    ("n", "m", "n_sweeps", "step"),
    [(1200, 1301, 23, 0), (2500, 330, 11, 0), (330, 2500, 3, 0), (900, 1001, 20, 9)],
)
def test_bands_too_large_for_the_cache_equal_the_dense_formula(n, m, n_sweeps, step):
    rng = np.random.default_rng(0)
    x = rng.normal(size=n) + step * (np.arange(n) > 0.4 * n)  # a step makes the scalings overflow
    y = rng.normal(size=m) + step * (np.arange(m) > 0.5 * m)
    costs = oracles.squared_distances(x, y)
    plan = oracles.swept_plan(oracles.opw_log_kernel(costs, sigma=2).astype(float), n_sweeps)
    assert OPW(sigma=2, cost_scale=1, n_sweeps=n_sweeps)(x, y) == pytest.approx(
        (plan * costs).sum(), rel=1e-9
    )


def assert_is_the_optimum(x, y, parameters):
    """Only the optimum has both marginals and is a rescaling of K; the dual must match the primal."""
    alignment = OPW(**parameters, n_sweeps=None).align(x, y)
    plan, costs = alignment.plan, oracles.squared_distances(x, y)
    n, m = plan.shape
    assert np.abs(plan.sum(axis=1) - 1 / n).sum() + np.abs(plan.sum(axis=0) - 1 / m).sum() < 1e-6
    assert alignment.value == pytest.approx(float((plan * costs).sum()), rel=1e-9)
    log = oracles.opw_log_kernel(costs, **parameters)
    loss = (log.max() - log).astype(float)
    unit = max(loss.max(), 1.0)
    least = unit * ot.emd2(np.full(n, 1 / n), np.full(m, 1 / m), loss / unit)
    assert (plan * loss).sum() <= least + np.log(min(n, m)) + 1e-5 * unit
    if unit < 1e7:
        # Fit row and column scalings to the cells that hold mass.
        rows, columns = np.nonzero(plan > 1e-12)
        design = np.zeros((len(rows), n + m))
        design[np.arange(len(rows)), rows] = design[np.arange(len(rows)), n + columns] = 1
        scalings = np.log(plan[rows, columns]) + loss[rows, columns]
        fitted = np.linalg.lstsq(design.T @ design, design.T @ scalings)[0]
        np.testing.assert_allclose(design @ fitted, scalings, atol=1e-5, rtol=1e-8)


@hard
def test_the_optimum_of_hard_inputs(x, y, parameters):
    assert_is_the_optimum(x[:400], y[:400], {"cost_scale": 1} | parameters)


@given(
    n=lengths,
    m=lengths,
    seed=seeds,
    lambda1=st.sampled_from([0, 50]),
    lambda2=st.sampled_from([1e-4, 0.1, 5]),
    sigma=st.sampled_from([0.01, 1, 30]),
    cost_scale=st.sampled_from([0.01, 1, 100]),
)
def test_the_optimum_of_random_inputs(n, m, seed, **parameters):
    rng = np.random.default_rng(seed)
    assert_is_the_optimum(walk(rng, n), walk(rng, m), parameters)


@backends
@pytest.mark.parametrize(("kind", "tilt"), [(Sinkhorn, 0), (TCOT, 1)])
@pytest.mark.parametrize("n_sweeps", [20, None])
@pytest.mark.filterwarnings("ignore:Sinkhorn did not converge")
def test_sinkhorn_and_tcot_equal_pot(backend, kind, tilt, n_sweeps):
    rng = np.random.default_rng(1)
    x, y = walk(rng, 19), walk(rng, 27)
    costs = ot.dist(x, y) * (1 + tilt * np.abs(oracles.offsets(19, 27).astype(float)))
    # Transposed, because ot.sinkhorn scales the columns first.
    plan = ot.sinkhorn([], [], costs.T, reg=0.6, numItermax=n_sweeps or 10**5, stopThr=1e-13).T
    alignment = kind(reg=0.2, cost_scale=3, n_sweeps=n_sweeps, backend=backend).align(x, y)
    assert alignment.value == pytest.approx((plan * costs).sum(), rel=1e-6)
    np.testing.assert_allclose(alignment.plan, plan, atol=1e-7)


@backends
@pytest.mark.parametrize("n_sweeps", [20, None])
def test_weights_set_the_marginals(backend, n_sweeps):
    rng = np.random.default_rng(2)
    x, y, a, b = walk(rng, 21), walk(rng, 9), rng.uniform(0.1, 1, 21), rng.uniform(0.1, 1, 9)
    log = oracles.opw_log_kernel(oracles.squared_distances(x, y), lambda1=1, sigma=3, cost_scale=10)
    expected = oracles.swept_plan(log, n_sweeps or 3000, a / a.sum(), b / b.sum()).astype(float)
    opw = OPW(lambda1=1, sigma=3, cost_scale=10, n_sweeps=n_sweeps, backend=backend)
    alignment = opw.align(x, y, a, b)
    np.testing.assert_allclose(alignment.plan, expected, atol=1e-6)
    assert alignment.marginal_error == pytest.approx(np.abs(expected.sum(1) - a / a.sum()).sum(), abs=1e-6)
    with pytest.raises(ValueError, match="x_weights must hold 21"):
        opw.align(x, y, b)


@pytest.mark.parametrize(
    "distance", [OPW(), OPW(n_sweeps=None), OPW(backend="pot"), Sinkhorn(), TCOT()], ids=repr
)
@pytest.mark.parametrize("features", [2, 30])
def test_a_value_does_not_depend_on_its_batch(distance, features):
    rng = np.random.default_rng(3)
    X = [walk(rng, length, features) for length in (1, 2, 9, 9, 9, 17, 40, 90)]
    X[3][4] += 100
    distance.fit(X)
    assert distance.pairwise(X).tolist() == [[distance(x, y) for y in X] for x in X]


def test_a_long_plan_is_built_on_request_and_pickles():
    rng = np.random.default_rng(4)
    x, y = walk(rng, 700), walk(rng, 600)
    alignment = pickle.loads(pickle.dumps(OPW().fit([x, y]).align(x, y)))
    assert "plan" not in vars(alignment)
    assert (alignment.plan * ot.dist(x, y)).sum() == pytest.approx(alignment.value)


def test_auto_scale_is_a_quarter_of_the_mean_squared_distance():
    rng = np.random.default_rng(5)
    X = [walk(rng, 90) + 1e8, walk(rng, 110) + 1e8]
    quarter = float(oracles.squared_distances(np.vstack(X), np.vstack(X)).mean()) / 4
    for cost_scale, factor in [("auto", 1), ("auto*4", 4), ("auto/2.5", 0.4)]:
        assert OPW(cost_scale=cost_scale).fit(X).cost_scale_ == pytest.approx(factor * quarter)
    assert OPW().fit([np.full((7, 3), 0.1)]).cost_scale_ == 1
    assert OPW(sigma="auto").fit(X).sigma_ == 2.5
    assert OPW(sigma="auto").fit([X[0][:9]]).sigma_ == 1


@pytest.mark.parametrize("distance", [OPW(), Sinkhorn(), OPW(sigma="auto", cost_scale=1)], ids=repr)
def test_an_unfitted_auto_names_both_remedies(distance):
    with pytest.raises(NotFittedError, match=r"call fit.*or give \w+ a number"):
        distance([1, 2], [3])


@pytest.mark.parametrize(
    "bad",
    [
        {"sigma": 1e-7},
        {"sigma": "wide"},
        {"lambda2": 0},
        {"lambda1": -1},
        {"cost_scale": 0},
        {"cost_scale": "auto*0"},
        {"n_sweeps": 0},
        {"n_sweeps": 2.5},
        {"tol": float("nan")},
        {"backend": "gpu"},
        {"n_jobs": 0},
    ],
    ids=str,
)
def test_a_bad_parameter_is_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        OPW(**{"cost_scale": 1} | bad)([1, 2], [3])


@backends
@pytest.mark.parametrize("n_sweeps", [20, None])
def test_an_overflowing_kernel_is_an_error_not_a_number(backend, n_sweeps):
    with pytest.raises(ValueError, match="beyond the range"):
        OPW(cost_scale=1e-300, n_sweeps=n_sweeps, backend=backend)([1e9, 2e9], [3e9, 4e9, 0])


def test_a_failed_solve_is_an_error(monkeypatch):
    monkeypatch.setattr("owbench.distances.solvers.pot.MAX_ROUNDS", 1)
    with pytest.raises(ValueError, match="did not converge"):
        OPW(cost_scale=1, n_sweeps=None, tol=1e-12, backend="pot")(PAIRS[0]["query"], PAIRS[0]["reference"])


@pytest.mark.parametrize("length", [1, 5, 150])
@pytest.mark.parametrize("n_sweeps", [20, None])
def test_the_plans_of_many_pairs_are_those_of_each_alone(length, n_sweeps):
    rng = np.random.default_rng(0)
    points, masses = rng.normal(size=(4, length, 3)), rng.uniform(0.1, 1, (4, length))
    opw, pairs = OPW(n_sweeps=n_sweeps).fit(points), np.array([[0, 1], [0, 3], [2, 1], [3, 2]])
    expected = [opw.align(points[a], points[b], masses[a], masses[b]).plan for a, b in pairs]
    both, weights = check_sequences(points), (masses.ravel(), masses.ravel())
    np.testing.assert_array_equal(opw.plans(both, both, pairs, weights), expected)
