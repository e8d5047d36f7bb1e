import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from sklearn.metrics import log_loss

from owbench.adapters import GRU, LSTM
from owbench.experiment import load_model
from tests.adapters.waves import save_waves, waves

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.slow


@pytest.mark.parametrize("kind", [GRU, LSTM])
def test_padding_is_masked(kind):
    X, y = waves(lengths=(3, 11, 30))
    model = kind(hidden_size=5, bidirectional=True, max_epochs=2).fit(X, y)
    weights = {name: torch.tensor(values).double() for name, values in model.weights_.items()}

    def mean_state(x, direction):
        network = getattr(torch.nn, kind.__name__)(3, 5).double()
        network.load_state_dict({name: weights[f"{direction}.{name}"] for name in network.state_dict()})
        return network(torch.tensor((x - model.mean_) / model.scale_))[0].mean(0).detach()

    states = torch.stack(
        [torch.cat([mean_state(x, "forwards"), mean_state(x[::-1], "backwards")]) for x in X]
    )
    expected = softmax((states @ weights["output.weight"].T + weights["output.bias"]).numpy(), axis=1)
    assert_allclose(model.predict_proba(X), expected, atol=1e-9)


def test_training_stops_early_on_whole_groups_and_keeps_the_best_weights():
    (X, y), groups = waves(90), np.arange(90) // 9
    model = GRU(hidden_size=16, patience=4).fit(X, y, groups)
    held_out, losses = model.validation_indices_, model.validation_losses_
    assert not set(groups[held_out]) & set(np.delete(groups, held_out))
    assert len(losses) == model.n_epochs_ + 4 < 200
    kept = log_loss(y[held_out], model.predict_proba([X[index] for index in held_out]))
    assert kept == pytest.approx(losses.min(), abs=2e-3)
    assert model.score(*waves(90, seed=1)) > 0.7


def test_a_run_after_a_reducer_is_seeded_and_saved(bench):
    data, _, (test, _) = save_waves(bench)
    line = f"{data.replace('reducer=none', 'reducer=lda')} classifier=gru classifier.max_epochs=3"
    bench.run(f"-m {line} seed=0,1")
    first, other = (result.predictions.class_scores for result in bench.results())
    bench.run(f"{line} force=true save_model=true")
    again = bench.results()[-1]
    assert again.predictions.class_scores == first != other
    assert_array_equal(load_model(again.folder / "model.skops").predict(test), again.predictions.prediction)


def test_an_absent_device_is_refused():
    with pytest.raises(ValueError, match="cannot use device='cuda:99'"):
        GRU(device="cuda:99").fit(*waves())


def test_a_model_of_the_first_release_predicts_as_it_did(tmp_path):
    with zipfile.ZipFile(Path(__file__).with_name("gru-2.zip")) as archive:
        expected = json.loads(archive.read("expected.json"))
        model = load_model(archive.extract("model.skops", tmp_path))
    assert_allclose(model.predict_proba(expected["X"]), expected["probabilities"], atol=1e-9)
    assert model.predict(expected["X"]).tolist() == expected["labels"]


def test_class_weights_find_a_rare_class():
    rng, y = np.random.default_rng(0), np.arange(400) % 10 == 0
    X = rng.normal(size=(400, 4, 1)) + 0.6 * y[:, None, None]
    models = [GRU(hidden_size=4, max_epochs=8, class_weight=weight) for weight in (None, "balanced")]
    plain, balanced = (model.fit(X[:200], y[:200]).predict(X[200:][y[200:]]).mean() for model in models)
    assert balanced > plain + 0.3


def test_copies_are_held_out_together():
    X, y = waves(30)
    held_out = GRU(hidden_size=2, max_epochs=1).fit(X + X, np.tile(y, 2)).validation_indices_
    assert set(np.bincount(held_out % 30)) == {0, 2}
