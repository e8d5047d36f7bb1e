"""What a run measures and keeps, beside its accuracy."""

import csv
import json
import time
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import LeaveOneGroupOut, cross_val_score
from sklearn.pipeline import make_pipeline

from owbench.classifiers import KNN, Calibrated
from owbench.datasets import load
from owbench.distances import DTW
from owbench.experiment import Result, load_model, read_results
from owbench.experiment.cache import StageCache
from owbench.reducers import PCA
from owbench.results.mistakes import read_mistakes
from tests.cli.bench import QUICK, TINY, tiny_table

pytestmark = pytest.mark.slow

COUNTED = """
import time
import numpy as np
from owbench import register
from owbench.distances import Distance

@register("distance", "counted")
class Counted(Distance):
    '''Notes each matrix.'''

    def pairwise(self, queries, references=None):
        with open("fits.log", "a") as log:
            log.write("1\\n")
        time.sleep(0.05)
        return np.array([[np.abs(x.mean(0) - y.mean(0)).sum() for y in references] for x in queries])
"""


def test_one_matrix_serves_every_number_of_neighbours_and_counts_in_each_time(bench):
    bench.write("plugins/counted.py", COUNTED)
    bench.run(f"-m {TINY} reducer=none distance=counted classifier.n_neighbors=1,3,5")
    results = bench.results()
    assert bench.fits() == 1
    for result, k in zip(results, (1, 3, 5), strict=True):
        assert result.method_seconds >= 0.05
        assert result.metrics["accuracy"] == results[0].metrics[f"accuracy_k{k}"]


def test_the_cache_reports_what_it_saved_once_for_each_entry(tmp_path, monkeypatch):
    now = [0.0]
    monkeypatch.setattr(time, "perf_counter", lambda: now[0])

    def work(seconds):
        now[0] += seconds

    def use(cache, key, seconds):
        cache.get(key, lambda: (cache.get("shared", lambda: work(10)), work(seconds)))

    cache = StageCache(tmp_path, 1e6, "first")
    with cache.metered() as meter:
        use(cache, "a", 1), use(cache, "b", 2), use(cache, "a", 1)
    assert (now[0], meter.saved) == (13, 0)
    cache = StageCache(tmp_path, 1e6, "second")
    with cache.metered() as meter:
        use(cache, "a", 1), use(cache, "b", 2), use(cache, "c", 4)
    assert (now[0], meter.saved) == (17, 13)


def test_a_run_without_map_predicts_the_same(bench):
    bench.run(f"-m {QUICK} map=true,false")
    full, quick = bench.results()
    assert ("map" in full.metrics, "map" in quick.metrics) == (True, False)
    assert quick.predictions.prediction == full.predictions.prediction
    assert "map=false" in bench.run(f"{QUICK} map=false tune=true tuning.metric=map", status=2).text


def test_pictures_can_be_left_out_and_are_made_when_asked_for_later(bench):
    bench.run(f"{QUICK} pictures=false")
    assert not list(bench.outputs.glob("runs/*/*.png"))
    assert "reused" not in bench.run(QUICK).out
    assert len(list(bench.outputs.glob("runs/*/*.png"))) == 2
    assert "reused" in bench.run(f"{QUICK} pictures=false").out


def test_calibration_in_a_run_is_that_of_the_wrapper_and_is_saved(bench):
    bench.write_table("tiny.csv", tiny_table(60))
    printed = bench.run(
        f"{TINY} reducer=pca dim=2 distance=dtw calibrate=true save_model=true pictures=false"
    ).out
    (result,), data = bench.results(), load("tiny.csv")
    wrapper = Calibrated(make_pipeline(PCA(2), KNN(DTW())))
    expected = wrapper.fit(data.X_train, data.y_train, data.groups[~data.is_test]).predict_proba(data.X_test)
    assert result.metrics["log_loss"] == pytest.approx(log_loss(data.y_test, expected))
    assert f" {result.metrics['log_loss']:.4g} " in printed
    assert result.metrics["roc_auc"] == pytest.approx(roc_auc_score(data.y_test, expected, multi_class="ovr"))
    np.testing.assert_allclose(result.predictions.probability, expected.max(axis=1), atol=1e-6)
    np.testing.assert_allclose(load_model(result.folder / "model.skops").calibration, wrapper.weights_)


def test_tuning_minimises_a_loss(bench):
    bench.write_table("tiny.csv", tiny_table(60))
    grid = "tuning.grid.classifier.n_neighbors=[1,5] distance.window=0.5"
    bench.run(f"{QUICK} metric=log_loss tune=true tuning.metric=log_loss {grid} pictures=false")
    (fold,) = bench.results()[0].folds
    losses = {t["changes"]["classifier.n_neighbors"]: t["metrics"]["log_loss"] for t in fold.trials}
    assert losses[1] != losses[5]
    assert fold.choice["classifier.n_neighbors"] == min(losses, key=losses.get)


def test_validation_stays_inside_the_training_part(bench):
    bench.run(f"{QUICK} validate=true")
    (result,), data = bench.results(), load("tiny.csv")
    folds = list(LeaveOneGroupOut().split(data.X_train, groups=data.groups[~data.is_test]))
    expected = cross_val_score(KNN(DTW()), data.X_train, data.y_train, cv=folds).mean()
    assert result.validation["accuracy"] == pytest.approx(expected)
    assert result.method_seconds < sum(result.uncached_seconds.values())


@pytest.mark.usefixtures("real_figures")
def test_only_the_channel_that_carries_the_class_matters(bench):
    y = np.arange(120) % 2
    X = np.random.default_rng(0).normal(size=(120, 6, 3))
    X[:, :, 1] += 4 * y[:, None]
    X[:, :, 2] *= 1e-3  # a small unit gives a large raw weight
    rows = [[i, y[i], *frame] for i in range(120) for frame in X[i]]
    bench.write_table("tiny.csv", [["sequence", "label", "a", "b", "c"], *rows])
    bench.run(f"{TINY} reducer=lda dim=1 distance=dtw importance=true calibrate=true split=kfold")
    (result,) = bench.results()
    a, b, c = result.importance
    assert (a.channel, a.loss, c.loss) == ("a", 0, 0)
    assert 0.3 < b.low < 0.52 < b.high < 0.7
    header, *rows = csv.reader((result.folder / "loadings.csv").read_text("utf-8-sig").splitlines())
    assert header == ["feature", "dimension 1"]
    assert {name: round(abs(float(value))) for name, value in rows} == {"a": 0, "b": 1, "c": 0}
    assert {"importance", "loadings", "reliability"} < {path.stem for path in result.folder.glob("*.png")}


def test_a_mistake_is_kept_beside_the_neighbour_that_caused_it(bench):
    rows = [[row[0], "sit", *row[2:]] if row[0] == "s3" else row for row in tiny_table()]
    bench.write_table("tiny.csv", rows)
    bench.run(QUICK)
    mistakes, data = read_mistakes(bench.results()[0].folder), load("tiny.csv")
    (mistake,) = [mistake for mistake in mistakes if mistake.sequence.name == "s3"]
    nearest = DTW().pairwise([data.X[3]], data.X_train).argmin()
    assert mistake.nearest_predicted.name == data.ids[~data.is_test][nearest]
    assert (mistake.nearest_predicted.label, mistake.nearest_true.label) == (mistake.prediction, "sit")
    columns = [list(data.feature_names).index(name) for name in mistake.channels]
    np.testing.assert_array_equal(mistake.sequence.frames, data.X[3][:, columns])


def test_a_model_that_cannot_be_saved_leaves_the_scores(bench):
    plugin = """
        from owbench import register
        from owbench.classifiers import KNN

        @register("classifier", "clingy")
        class Clingy(KNN):
            '''Holds a generator.'''

            def fit(self, X, y):
                self.numbers_ = (number for number in range(3))
                return super().fit(X, y)
    """
    bench.write("plugins/clingy.py", plugin)
    assert "the model was not saved" in bench.run(f"{QUICK} classifier=clingy save_model=true").err
    (result,) = bench.results()
    assert not (result.folder / "model.skops").exists()


def test_an_incomplete_record_is_left_out_and_computed_again(bench):
    line = f"{QUICK} metric=roc_auc pictures=false"
    bench.run(line)
    path = bench.results()[0].folder / "result.json"
    whole = path.read_text()
    damages = [
        lambda record: record["predictions"]["label"].pop(),
        lambda record: record["metrics"].update(f1=None),
        lambda record: record["folds"][0]["metrics"].pop("accuracy"),
        *(lambda record, name=name: record["metrics"].pop(name) for name in json.loads(whole)["metrics"]),
    ]
    for damage in damages:
        damage(record := json.loads(whole))
        path.write_text(json.dumps(record))
        with pytest.warns(UserWarning, match="not a complete record"):
            assert read_results(bench.outputs) == []
    assert "reused" not in bench.run(line).out
    assert Result.read(path).metrics == json.loads(whole)["metrics"]


def test_a_summary_is_read_without_the_predictions_however_the_file_is_laid_out(bench):
    bench.run(QUICK)
    (whole,) = bench.results()
    path = whole.folder / "result.json"
    text = path.read_text()
    for changed in (text.splitlines()[0] + "\nnot read", json.dumps(json.loads(text), indent=2)):
        path.write_text(changed)
        assert replace(Result.read(path, predictions=False), predictions=whole.predictions) == whole


@pytest.mark.parametrize("reducer", ["lda", "pca"])
def test_the_automatic_classifier_is_calibrated_after_any_reducer(bench, reducer):
    rng, y = np.random.default_rng(0), np.arange(160) % 4
    X = rng.normal(size=(160, 6, 100))  # LDA separates this noise on the training side
    np.savez("noise.npz", X_train=X[:80], y_train=y[:80], X_test=X[80:], y_test=y[80:])
    method = f"reducer={reducer} dim=3 classifier=auto classifier.parts=[moments,trend]"
    bench.run(f"dataset=file dataset.path=noise.npz {method} calibrate=true save_model=true pictures=false")
    (result,) = bench.results()
    assert result.metrics["log_loss"] < 1.1 * np.log(4)
    model = load_model(result.folder / "model.skops")
    assert model.is_calibrated
    assert replace(model, calibration=None).is_calibrated == (reducer == "pca")
