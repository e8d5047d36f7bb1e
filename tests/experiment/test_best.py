from types import SimpleNamespace

import numpy as np
import pytest

from owbench.datasets import Dataset
from owbench.experiment.search import best
from tests.cli.bench import TINY, tiny_table


@pytest.fixture(autouse=True)
def few_filters(monkeypatch):
    monkeypatch.setitem(best.QUICKER, "classifier.n_filters", 20)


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
    for key in ("features", "reducer", "distance", "classifier"):
        assert len({trial["changes"][key] for trial in first.folds[0].trials}) > 1
    assert "classifier.n_landmarks" not in first.folds[0].choice


def test_best_keeps_the_users_steps_and_lowers_a_dim_that_is_too_large(bench):
    bench.run(f"experiment=best {TINY} dim=6 features=resample features.n_frames=3 save_model=true")
    (result,) = bench.results()
    assert result.n_features <= 6
    assert result.config["features"]["resample"] == {"n_frames": 3}
    scored = [trial["changes"] for trial in result.folds[0].trials if not trial["skipped"]]
    assert {(c["reducer"], c.get("dim")) for c in scored if "deltas" not in c["features"]} == {
        ("owda", 4),
        ("none", None),
    }
    assert not any(c["reducer"] == "none" and "deltas" in c["features"] for c in scored)


def test_naming_a_component_is_refused(bench):
    assert "picks the method itself" in bench.run(f"experiment=best {TINY} reducer=lda", status=2).err


def test_folds_of_long_sequences_are_thinned_and_keep_every_class():
    y = (np.arange(1000) < 10).astype(int)
    folds = [(np.flatnonzero(np.arange(1000) % 5 != k), np.arange(k, 1000, 5)) for k in range(5)]
    validation = SimpleNamespace(
        data=Dataset([np.zeros((1000, 1))] * 1000, y), config={"seed": 0}, folds=folds
    )
    best._thin_folds(validation)
    assert [tuple(map(len, sides)) for sides in validation.folds] == [(50, 50)] * 2
    for thinned, whole in zip(validation.folds, folds, strict=False):
        assert all(set(a) <= set(b) and y[a].any() for a, b in zip(thinned, whole, strict=True))
