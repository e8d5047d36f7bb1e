"""A method gives through an adapter what it gives when it is called directly."""

import importlib.util
import pkgutil

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import balanced_accuracy_score

from owbench.adapters import AdaptedClassifier, AdaptedDistance, AdaptedEncoder, AdaptedTransformer
from owbench.datasets import load
from owbench.experiment import load_model
from tests.adapters.waves import save_waves, waves

pytestmark = pytest.mark.slow


def imported(path):
    pytest.importorskip(path.partition(".")[0])
    return pkgutil.resolve_name(path)


def in_own_order(path, X):
    return np.array(X) if path.startswith("tslearn") else np.array([x.T for x in X])


MINIROCKET = "aeon.classification.convolution_based.MiniRocketClassifier"
CLASSIFIERS = [
    ("minirocket", MINIROCKET, {"n_kernels": 168}),
    ("multirocket", "aeon.classification.convolution_based.MultiRocketClassifier", {"n_kernels": 168}),
    (
        "multirocket_hydra",
        "aeon.classification.convolution_based.MultiRocketHydraClassifier",
        {"n_groups": 4},
    ),
    ("quant", "aeon.classification.interval_based.QUANTClassifier", {}),
    ("rdst", "aeon.classification.shapelet_based.RDSTClassifier", {"max_shapelets": 50}),
    ("drcif", "aeon.classification.interval_based.DrCIFClassifier", {"n_estimators": 2}),
    (None, MINIROCKET, {"n_kernels": 168}),
    (None, "sktime.classification.feature_based.SummaryClassifier", {}),
    (None, "tslearn.svm.TimeSeriesSVC", {"C": 10.0}),
]


@pytest.mark.parametrize(("name", "path", "parameters"), CLASSIFIERS)
def test_a_run_predicts_what_the_classifier_does_with_the_same_seed(bench, name, path, parameters):
    direct = imported(path)(random_state=3, **parameters)
    data, (train, y), (test, _) = save_waves(bench)
    settings = " ".join(f"classifier.{key}={value}" for key, value in parameters.items())
    bench.run(f"{data} classifier={name or path} {settings} seed=3")
    expected = direct.fit(in_own_order(path, train), y).predict(in_own_order(path, test))
    predictions = bench.results()[0].predictions
    assert predictions.prediction == expected.tolist()
    if name in ("minirocket", "multirocket", "multirocket_hydra", "rdst"):  # MAP needs more than the labels
        assert len(np.unique(predictions.class_scores)) > len(test)
        assert (
            np.take(predictions.classes, np.argmax(predictions.class_scores, 1)).tolist() == expected.tolist()
        )


def test_minirocket_is_perfect_on_basic_motions(real_data):
    data = load("uea", problem="BasicMotions", path=real_data("uea/BasicMotions").parent)
    model = AdaptedClassifier(imported(MINIROCKET)(random_state=0)).fit(data.X_train, data.y_train)
    assert model.score(data.X_test, data.y_test) == 1
    probabilities = model.predict_proba(data.X_test)
    assert (model.classes_[probabilities.argmax(axis=1)] == data.y_test).all()
    assert probabilities.max() < 1


@pytest.mark.parametrize(
    ("lengths", "words"),
    [((8,), "minimum length, so sequences are resampled to 9"), ((12, 20), "equal lengths")],
)
def test_lengths_that_a_classifier_cannot_take_are_resampled_with_a_warning(bench, lengths, words):
    imported(MINIROCKET)
    data = save_waves(bench, lengths=lengths)[0]
    assert words in bench.run(f"{data} classifier=minirocket classifier.n_kernels=168").err


@pytest.mark.parametrize(
    ("path", "parameters"),
    [
        ("aeon.distances.msm_distance", {"c": 0.3}),
        ("sktime.dists_kernels._numba_distances.dtw_distance", {}),
        ("tslearn.metrics.dtw", {"sakoe_chiba_radius": 2}),
    ],
)
def test_a_distance_gets_each_pair_in_its_own_axis_order(path, parameters):
    function, (X, _) = imported(path), waves(5, lengths=(7, 9))
    own = [in_own_order(path, [x])[0] for x in X]
    expected = [[function(x, y, **parameters) for y in own[2:]] for x in own[:2]]
    assert_allclose(AdaptedDistance(path, parameters=parameters).pairwise(X[:2], X[2:]), expected)


@pytest.mark.parametrize(
    ("path", "parameters"),
    [
        (
            "aeon.transformations.collection.convolution_based.MiniRocket",
            {"n_kernels": 84, "random_state": 0},
        ),
        ("sktime.transformations.series.summarize.SummaryTransformer", {}),
        ("tslearn.piecewise.PiecewiseAggregateApproximation", {"n_segments": 4}),
    ],
)
def test_an_encoder_gives_the_transformers_vectors(path, parameters):
    transformer, (X, y) = imported(path)(**parameters), waves()
    expected = np.asarray(transformer.fit_transform(in_own_order(path, X), y)).reshape(len(X), -1)
    assert_allclose(AdaptedEncoder(transformer).fit_transform(X, y), expected, rtol=1e-6)


@pytest.mark.parametrize(
    "path",
    ["aeon.transformations.collection.Normalizer", "tslearn.preprocessing.TimeSeriesScalerMeanVariance"],
)
def test_a_feature_step_works_along_time(path):
    X = waves(4, lengths=(7, 9))[0]
    for x, scaled in zip(X, AdaptedTransformer(imported(path)()).fit_transform(X), strict=True):
        assert_allclose(scaled, (x - x.mean(axis=0)) / x.std(axis=0), atol=1e-6)


def test_an_adapted_classifier_is_tuned_saved_checked_and_matched_by_name(bench):
    path = "tslearn.neighbors.KNeighborsTimeSeriesClassifier"
    data, (train, y), (test, _) = save_waves(bench)
    bench.run(f"{data} classifier={path} tune=true tuning.grid.classifier.n_neighbors=[1,3] save_model=true")
    (result,) = bench.results()
    assert [trial["changes"]["classifier.n_neighbors"] for trial in result.folds[0].trials] == [1, 3]
    assert result.folder.name.startswith("none-KNeighborsTimeSeriesClassifier-")
    saved = load_model(result.folder / "model.skops", trusted=["tslearn.*"])
    assert saved.predict(test).tolist() == result.predictions.prediction
    bench.run("check tslearn.metrics.dtw")

    model = AdaptedClassifier(imported(path)()).fit([pd.DataFrame(x, columns=[*"abc"]) for x in train], y)
    reordered = [pd.DataFrame(x, columns=[*"abc"])[[*"cab"]] for x in test]
    assert model.predict(reordered).tolist() == model.predict(test).tolist()


@pytest.mark.parametrize(("name", "extra"), [("minirocket", "aeon"), (MINIROCKET, "aeon"), ("gru", "torch")])
def test_a_missing_extra_is_named(bench, name, extra):
    if importlib.util.find_spec(extra):
        pytest.skip(f"needs an environment without {extra}")
    assert f"[{extra}]" in bench.run(f"classifier={name}", status=2).err


def test_aeons_knn_with_the_euclidean_distance_sees_whole_sequences():
    knn = imported("aeon.classification.distance_based.KNeighborsTimeSeriesClassifier")(distance="euclidean")
    # Cut to the three frames of the query, the second training sequence would be the nearer.
    X = [np.array([0.0, 0, 0, 5, 9, 9]), np.array([0.0, 5, 9, 5, 0])]
    with pytest.warns(UserWarning, match="needs equal lengths"):
        assert AdaptedClassifier(knn).fit(X, ["rise", "peak"]).predict([np.array([0.0, 5, 9])]) == ["rise"]


@pytest.mark.parametrize("n_neighbors", [1, 7])
def test_class_weights_act_on_an_adapted_classifier(n_neighbors):
    knn = imported("tslearn.neighbors.KNeighborsTimeSeriesClassifier")(n_neighbors, metric="euclidean")
    y = np.arange(1600) % 16 == 0
    X = np.random.default_rng(0).normal(size=(1600, 2, 1)) + 1.5 * y[:, None, None]
    plain, weighted = (
        balanced_accuracy_score(y[800:], model.fit(X[:800], y[:800]).predict(X[800:]))
        for model in (AdaptedClassifier(knn), AdaptedClassifier(knn, class_weight="balanced"))
    )
    assert weighted > plain + 0.05
