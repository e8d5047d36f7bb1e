import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from owbench.barycenters.mean import Barycenter, barycenter
from owbench.distances import OPW, Sinkhorn
from tests.distances import oracles


def plain_barycenter(X, n_supports, **parameters):
    def slices(x):
        edges = [len(x) * k // n_supports for k in range(n_supports + 1)]
        return [x[edges[k] : max(edges[k + 1], edges[k] + 1)].mean(axis=0) for k in range(n_supports)]

    supports = np.mean([slices(x) for x in X], axis=0)
    for _ in range(10):
        logs = [oracles.opw_log_kernel(oracles.squared_distances(supports, x), **parameters) for x in X]
        for _ in range(50):
            logs = [oracles.scale(log, np.full(log.shape[1], 1 / log.shape[1]), axis=0) for log in logs]
            sums = np.array([np.logaddexp.reduce(log, axis=1) for log in logs])
            weights = np.exp(sums.mean(axis=0) - np.logaddexp.reduce(sums.mean(axis=0)))
            logs = [oracles.scale(log, weights, axis=1) for log in logs]
        pulled = sum(np.exp(log) @ x for log, x in zip(logs, X, strict=True))
        supports = 0.2 * supports + 0.8 * pulled / (len(X) * weights[:, None])
    return supports.astype(float), weights.astype(float)


@pytest.mark.parametrize(
    "parameters", [{"cost_scale": 3}, {"cost_scale": 0.05}, {"cost_scale": 9, "sigma": 0.05}]
)
def test_it_equals_the_plain_formula(parameters, monkeypatch):
    for early_stop in ("MOVE_TOLERANCE", "PROJECTION_TOL"):
        monkeypatch.setattr(f"owbench.barycenters.order_preserving.{early_stop}", 0.0)
    rng = np.random.default_rng(0)
    X = [rng.normal(size=(length, 2)).cumsum(axis=0) + 1e4 for length in (3, 11, 16, 30)]
    supports, weights = plain_barycenter(X, 5, **parameters)
    fitted = Barycenter(5, distance=OPW(**parameters)).fit(X)
    np.testing.assert_allclose(fitted.supports_, supports, rtol=0, atol=1e-7)
    np.testing.assert_allclose(fitted.weights_, weights, atol=1e-8)


@given(
    st.lists(st.integers(1, 30), min_size=1, max_size=5),
    st.integers(1, 12),
    st.sampled_from([OPW(), Sinkhorn(), OPW(lambda2=1e-9), OPW(sigma=1e-6), OPW(cost_scale=1e-12)]),
)
def test_plans_share_the_weights_and_supports_stay_among_the_frames(lengths, n_supports, distance):
    rng = np.random.default_rng(sum(lengths))
    X = [rng.normal(size=(length, 2)) for length in lengths]
    mean, frames = barycenter(X, distance.fit(X), n_supports), np.vstack(X)
    assert mean.weights.sum() == pytest.approx(1)
    for plan, x in zip(mean.plans, X, strict=True):
        assert plan.shape == (n_supports, len(x))
        np.testing.assert_allclose(plan.sum(axis=1), mean.weights, atol=1e-12)
    assert (frames.min(axis=0) - 1e-9 <= mean.supports).all()
    assert (mean.supports <= frames.max(axis=0) + 1e-9).all()


def test_supports_follow_the_order_of_time():
    falling = Barycenter().fit([np.linspace(1, 0, length) for length in (20, 35, 50)])
    assert (np.diff(falling.supports_[:, 0]) < 0).all()
