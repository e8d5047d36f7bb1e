"""What a run does unless it is told otherwise, and the studies that it offers."""

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score, balanced_accuracy_score, f1_score

from owbench.classifiers import KNN
from owbench.datasets import Dataset, load
from owbench.distances import DTW
from owbench.experiment import load_model, run
from owbench.perturbations import Noise
from tests.cli.bench import QUICK, TINY, tiny_table
from tests.cli.conftest import untracked  # noqa: F401

pytestmark = pytest.mark.usefixtures("untracked")


def save_uneven(n_rare=8, n_common=72):
    y = np.array(["fall"] * n_rare + ["walk"] * n_common)
    X = np.random.default_rng(0).normal(size=(len(y), 6, 2)) * np.where(y == "fall", 2, 1)[:, None, None]
    np.savez("uneven.npz", X=X, y=y)
    return "dataset=file dataset.path=uneven.npz"


def test_a_classifier_of_whole_sequences_or_clusters_has_no_reducer_unless_one_is_named(bench):
    found = bench.configs("-m classifier=knn,svm,auto,kmeans")
    assert [config["reducer"]["name"] for config in found] == ["owda", "owda", "none", "none"]
    assert bench.configs("classifier=auto reducer=owda")[0]["reducer"]["name"] == "owda"


def test_reported_probabilities_are_calibrated(bench):
    bench.run(f"-m {TINY} reducer=lda distance=dtw metric=log_loss calibrate=null,true,false")
    default, asked, raw = (result.metrics["log_loss"] for result in bench.results())
    assert default == asked != raw


@pytest.mark.parametrize(
    "tuning", ["", "classifier.n_neighbors=1", "tuning.grid.dim=[1,3] tuning.grid.distance=[dtw,gap]"]
)
def test_the_saved_config_of_a_tuned_run_is_the_same_run(bench, tuning):
    bench.add_probes()
    bench.run(f"{TINY} reducer=pca distance=gap tune=true name=1e3 {tuning}")
    (result,) = bench.results()
    assert "reused" in bench.run(f"-cd {result.folder} -cn config").out
    assert bench.results() == [result]


def test_a_key_that_is_kept_from_tuning_is_in_the_methods_name(bench):
    bench.run(f"{QUICK} tune=true distance.window=null")
    (result,) = bench.results()
    assert result.fixed == {"distance.window": None}
    assert result.requested.label == "none / dtw / knn distance.window=None"
    assert "distance.window" not in result.tuned_keys


def test_no_candidate_is_tried_twice(bench):
    bench.add_probes()
    grid = "tuning.grid.distance=[gap,dtw] tuning.grid.distance.power=[1,2,2.0]"
    bench.run(f"{TINY} reducer=none distance=gap tune=true classifier.n_neighbors=1 {grid}")
    assert [trial["changes"]["distance"] for trial in bench.results()[0].folds[0].trials] == [
        "gap",
        "gap",
        "dtw",
    ]


def test_uneven_classes_lead_with_pooled_balanced_accuracy(bench):
    out = bench.run(f"{save_uneven(4, 36)} reducer=none distance=dtw split=kfold").out
    (result,) = bench.results()
    y, answers = result.predictions.label, result.predictions.prediction
    assert result.metrics["f1"] == pytest.approx(f1_score(y, answers, average="macro"))
    assert result.metrics["balanced_accuracy"] == pytest.approx(balanced_accuracy_score(y, answers))
    assert "classifier  balanced accuracy" in out
    assert "scores 50.00 in balanced accuracy and 90.00 in accuracy" in out


def test_any_classifier_takes_class_weights(bench):
    line = f"{save_uneven()} reducer=none encoder=log_cov classifier=sklearn.neighbors.KNeighborsClassifier"
    bench.run(f"-m {line} classifier.n_neighbors=15 classifier.class_weight=null,auto")
    plain, weighted = bench.results()
    assert weighted.config["classifier"]["class_weight"] == "balanced"
    assert weighted.predictions.prediction.count("fall") > plain.predictions.prediction.count("fall")


@pytest.mark.slow
def test_compare_runs_six_methods_and_weights_only_uneven_classes(bench):
    bench.run(f"experiment=compare {save_uneven()}")
    bench.run(f"experiment=compare {TINY}")
    uneven, even = bench.results()[:6], bench.results()[6:]
    assert [result.method.label for result in even] == [
        "none / commonest",
        "none / dtw / knn",
        "none / opw / knn",
        "owda 4 / opw / knn",
        "none / rank_pooling / svm",
        "none / auto",
    ]
    assert [result.config["classifier"]["class_weight"] for result in uneven[1:]] == ["balanced"] * 5
    assert uneven[0].commonest.items() <= uneven[0].metrics.items()


def test_a_sweep_over_levels_fits_once_and_changes_only_the_test_side(bench):
    bench.add_probes()
    line = f"{TINY} reducer=noted distance=gap tune=true cache_gb=0 perturbation=noise"
    bench.run(f"{line} perturbation.level=1 output_dir=one")
    n_fits = bench.fits()
    bench.run(f"-m {line} perturbation.level=0,1,3")
    assert bench.fits() == 2 * n_fits
    assert [result.seconds["tuning"] > 0 for result in bench.results()] == [True, False, False]
    assert len({result.uncached_seconds["tuning"] for result in bench.results()}) == 1

    data, result = (
        load("tiny.csv"),
        run({"reducer": "none", "distance": "dtw", "perturbation": Noise(level=3)}, load("tiny.csv")),
    )
    noisy = Noise(level=3).fit(data.X_train).transform(data.X_test)
    assert result.predictions.prediction == KNN(DTW()).fit(data.X_train, data.y_train).predict(noisy).tolist()
    assert result.method.settings == {"perturbation": "noise", "perturbation.level": 3}
    assert "needs a perturbation" in bench.error(f"{QUICK} perturbation.level=1")


def test_kmeans_is_scored_by_its_clusters(bench):
    from owbench.clustering import KMeans

    bench.run(f"{TINY} distance=dtw classifier=kmeans")
    data = load("tiny.csv")
    clusters = KMeans(3, distance=DTW(), random_state=0).fit(data.X_train).predict(data.X_test)
    assert bench.results()[0].metrics["ari"] == pytest.approx(adjusted_rand_score(data.y_test, clusters))


def test_few_shot_draws_are_repeats(bench):
    bench.run(f"{QUICK} split=few_shot split.shots=2 split.n_repeats=3")
    assert [(fold.n_train, fold.repeat) for fold in bench.results()[0].folds] == [(6, 0), (6, 1), (6, 2)]


def test_a_saved_model_can_be_refitted_and_set_to_a_recall(bench):
    bench.write_table("tiny.csv", tiny_table(48))
    assert "trained on 24 of the 48 sequences" in bench.run(f"{QUICK} save_model=true").out
    line = f"{QUICK} save_model=true refit=true threshold.label=sit threshold.recall=0.9"
    assert "Did you mean 'sit'" in bench.error(line.replace("=sit", "=sitt"))
    assert "threshold.recall must be" in bench.error(line.replace("=0.9", "=90"))
    assert "set to answer sit" in bench.run(line).out
    assert "48 sequences" in load_model(bench.results()[0].folder / "model.skops").describe()
    assert "24 of" not in bench.results()[0].trained_on
    assert "reused" in bench.run(line).out
    assert len(list(bench.outputs.glob("runs/*/model.skops"))) == 2
    assert "save_model=true" in bench.error(f"{QUICK} refit=true")


def test_the_datas_rate_reaches_the_feature_steps_and_the_model(bench):
    data = Dataset(np.random.default_rng(0).normal(size=(12, 64, 1)), np.arange(12) % 2, rate=100)
    settings = {"features": "bandpass", "features.low": 20, "reducer": "none", "distance": "dtw"}
    model = load_model(run(settings | {"save_model": True}, data).folder / "model.skops")
    assert model.pipeline[0].rate == model.rate == 100
