from types import SimpleNamespace

import numpy as np
import pytest

from owbench.datasets import Dataset
from owbench.experiment import best, load_model
from tests.cli.bench import TINY, tiny_table

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def one_part(monkeypatch):
    monkeypatch.setitem(best.SEARCH_PARTS, "classifier.parts", ["covariance"])


def test_best_is_one_run_within_dim_whose_choice_ignores_the_test_labels(bench):
    bench.run(f"experiment=best {TINY} dim=2")
    other = {"run": "sit", "sit": "walk", "walk": "run"}
    bench.write_table(
        "tiny.csv", [[r[0], other[r[1]], *r[2:]] if r[3] == "test" else r for r in tiny_table()]
    )
    bench.run(f"experiment=best {TINY} dim=2")
    first, second = bench.results()
    assert first.n_features == 2
    assert first.metrics["accuracy"] > 0.7 > second.metrics["accuracy"]
    assert (first.folds[0].choice, first.folds[0].trials) == (second.folds[0].choice, second.folds[0].trials)
    trials = first.folds[0].trials
    for key in ("features", "reducer"):
        assert len({trial["changes"][key] for trial in trials}) > 1
    winner = min(trials, key=lambda trial: trial["metrics"]["log_loss"])["changes"]
    assert first.folds[0].choice | best.SEARCH_PARTS == winner != first.folds[0].choice
    assert first.method.classifier == "auto"


def test_best_keeps_the_users_steps_and_lowers_a_dim_that_is_too_large(bench, monkeypatch):
    monkeypatch.setattr(best, "MAX_OWDA_CLASSES", 2)  # LDA separates three classes in two dimensions
    steps = "features=resample features.n_frames=3"
    bench.run(f"experiment=best {TINY} dim=3 {steps} tuning.metric=accuracy calibrate=false save_model=true")
    (result,) = bench.results()
    assert result.n_features <= 3
    assert result.config["features"]["resample"] == {"n_frames": 3}
    scored = [trial["changes"] for trial in result.folds[0].trials if not trial["skipped"]]
    assert {(changes["reducer"], changes["dim"]) for changes in scored} == {("lda", 2), ("pca", 3)}
    (path,) = bench.folder.rglob("runs/*/model.skops")
    assert load_model(path).transform([np.ones((9, 4))])[0].shape == (3, result.n_features)


def test_frames_that_fit_within_dim_need_no_search(bench):
    bench.run(f"experiment=best {TINY} dim=4")
    (result,) = bench.results()
    assert (result.method.reducer, result.n_features, result.folds[0].trials) == ("none", 4, [])
    assert result.metrics["accuracy"] > 0.7
    bench.run("report")


def test_naming_a_component_is_refused(bench):
    assert "picks the method itself" in bench.run(f"experiment=best {TINY} reducer=lda", status=2).err


def test_folds_of_long_sequences_are_thinned_and_keep_every_class():
    y = (np.arange(1000) < 10).astype(int)
    folds = [(np.flatnonzero(np.arange(1000) % 5 != k), np.arange(k, 1000, 5)) for k in range(5)]
    validation = SimpleNamespace(
        data=Dataset([np.zeros((1000, 1))] * 1000, y), config=SimpleNamespace(seed=0), folds=folds
    )
    best._thin_folds(validation)
    assert [tuple(map(len, sides)) for sides in validation.folds] == [(25, 25)]
    for thinned, whole in zip(validation.folds, folds, strict=False):
        assert all(set(a) <= set(b) and y[a].any() for a, b in zip(thinned, whole, strict=True))
