import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from owbench.classifiers import KNN
from owbench.distances import OPW
from owbench.experiment import load_model
from owbench.nn.frame_map import N_SWEEPS, _distances
from owbench.reducers import OWDA, DeepOWDA, DimensionError
from tests.adapters.waves import save_waves, waves

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.slow


def test_training_uses_opw():
    rng = np.random.default_rng(0)
    mapped, supports = rng.normal(size=(3, 16, 5)), rng.normal(size=(2, 8, 5))
    scale = np.mean(np.sum((supports[:, :, None, None] - mapped) ** 2, axis=-1)) / 4
    opw = OPW(cost_scale=scale, n_sweeps=N_SWEEPS)
    found = _distances(*map(torch.tensor, (mapped, supports, opw.log_prior(8, 16))), opw.lambda2)
    assert_allclose(found.T, opw.pairwise(supports, mapped), rtol=1e-9)


def test_it_separates_classes_that_no_linear_map_can_and_ignores_units():
    rng, y = np.random.default_rng(0), np.arange(120) % 2
    X = rng.normal(size=(120, 10, 4)) * 0.2 + rng.choice([-1, 1], (120, 1, 4))
    X[:, :, 1] = X[:, :, 0] * (2 * y[:, None] - 1) + rng.normal(size=(120, 10)) * 0.2

    def accuracy(reducer, unit=1):
        reduced = reducer.fit(unit * X[:60], y[:60]).transform(unit * X)
        return KNN().fit(reduced[:60], y[:60]).score(reduced[60:], y[60:])

    assert accuracy(OWDA(1)) < 0.9
    first, *others = (accuracy(DeepOWDA(1, n_steps=150), unit) for unit in (1, 1e-4, 1e4))
    assert first > 0.95
    assert others == [first, first]


def test_wide_frames_constant_features_and_single_frames():
    rng, state = np.random.default_rng(0), torch.get_rng_state()
    X = [np.pad(rng.normal(size=(n, 40)), [(0, 0), (0, 1)]) for n in (1, 2, 30, 9)]
    with torch.no_grad():
        reduced = DeepOWDA(3, n_steps=5).fit_transform(X, [0, 1, 0, 1])
    assert [z.shape for z in reduced] == [(len(x), 3) for x in X]
    assert np.isfinite(np.concatenate(reduced)).all()
    assert torch.equal(state, torch.get_rng_state())
    with pytest.raises(DimensionError, match="all equal"):
        DeepOWDA().fit([[1, 1], [1]], [0, 1])
    with pytest.raises(DimensionError, match="at most 4"):
        DeepOWDA(5, hidden_size=4).fit(*waves())


def test_it_is_swept_tuned_and_saved(bench):
    data, _, (test, _) = save_waves(bench)
    line = f"{data.replace('reducer=none', 'reducer=deep_owda')} reducer.n_steps=10 distance=euclidean"
    bench.run(f"-m {line} dim=2,4 tune=true save_model=true")
    results = bench.results()
    assert [result.parameters["dim"] for result in results] == [2, 4]
    assert "reducer.noise" in results[0].tuned_keys
    assert_array_equal(
        load_model(results[0].folder / "model.skops").predict(test), results[0].predictions.prediction
    )
