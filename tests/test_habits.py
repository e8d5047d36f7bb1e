"""What users of scikit-learn and pandas expect of the estimators."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from owbench.classifiers import KNN, SVM, Calibrated, KernelBlend, NearestMean
from owbench.distances import DTW, OPW
from owbench.encoders import LogCovariance
from owbench.reducers import LDA, PCA
from owbench.sequences import check_labels, check_sequence, check_sequences

Y = np.arange(18) % 3
X = np.random.default_rng(0).normal(size=(18, 6, 3)) * (1 + 4 * np.eye(3)[Y, None]) + 5 * np.eye(3)[Y, None]


def tables(columns=("a", "b", "c")):
    return [pd.DataFrame(x, columns=columns) for x in X]


def reordered(frames):
    return [frame[frame.columns[[2, 0, 1]]] for frame in frames]


@pytest.mark.parametrize("columns", [["a", "b", "c"], None])
@pytest.mark.parametrize(
    "model",
    [
        KNN(DTW()),
        NearestMean(DTW()),
        KernelBlend(DTW(), n_filters=20),
        Calibrated(KNN(DTW())),
        make_pipeline(PCA(2), KNN(DTW())),
        make_pipeline(LogCovariance(), SVM(C=1)),
    ],
    ids=type,
)
def test_dataframes_are_matched_by_name(model, columns):
    expected = clone(model).fit(X, Y).predict_proba(X)
    frames = tables(columns)
    model.fit(frames[:5] + reordered(frames[5:]), Y)
    for given in (reordered(frames), check_sequences(reordered(frames)), X):
        assert_allclose(model.predict_proba(given), expected, atol=1e-6)


@pytest.mark.parametrize(
    ("columns", "message"), [(["a", "b", "z"], "lacks c and also has z"), (["b", "a", "a"], "lacks c")]
)
def test_other_columns_are_refused(columns, message):
    with pytest.raises(ValueError, match=message):
        PCA(2).fit(tables()).transform(tables(columns))


def test_unnamed_columns_go_by_position_and_a_new_fit_forgets_the_names():
    model = PCA(2).fit(tables())
    assert model.feature_names_in_.tolist() == ["a", "b", "c"]
    assert_array_equal(model.transform(tables(None)), model.transform(X))
    assert not hasattr(model.fit(X), "feature_names_in_")


def test_the_svm_refuses_reordered_columns():
    table = pd.DataFrame(X[:, 0], columns=["a", "b", "c"])
    with pytest.raises(ValueError, match="same order"):
        SVM(C=1).fit(table, Y).predict(table[["c", "a", "b"]])


def test_a_padded_sequence_may_be_given_alone():
    padded = np.pad(X, [(0, 0), (0, 2), (0, 0)], constant_values=np.nan)
    assert DTW()(padded[0], padded[1]) == DTW()(X[0], X[1])
    assert_array_equal(PCA(2).fit(padded).transform([padded[3]]), PCA(2).fit(X).transform([X[3]]))
    padded[0, 2] = np.nan
    with pytest.raises(ValueError, match="frame 2"):
        check_sequence(padded[0])
    with pytest.raises(ValueError, match="frame 6"):
        check_sequences([padded[1]], allow_padding=False)


@pytest.mark.parametrize("model", [KNN(), NearestMean()])
def test_a_grid_search_reaches_the_default_distance(model):
    search = GridSearchCV(model, {"distance__sigma": [2, 3]}, cv=2, error_score="raise").fit(X, Y)
    assert search.best_estimator_.distance_.get_params() == OPW(sigma=2).get_params()
    assert model.distance is None


@pytest.mark.parametrize("model", [KNN(DTW()), NearestMean(DTW()), KernelBlend(), LDA(1), SVM()], ids=type)
def test_a_continuous_target_is_refused(model):
    with pytest.raises(ValueError, match="continuous"):
        model.fit(X[:, 0] if isinstance(model, SVM) else X, X[:, 0, 0])


def test_the_hints_in_errors_work():
    assert len(check_labels(X[:, 0, 0].astype(str), 18)[0]) == 18
    assert check_labels(Y / 2, 18)[0].tolist() == [0, 0.5, 1]
    table = tables()[0]
    with pytest.raises(ValueError, match="pass") as error:
        check_sequences(table)
    hint = str(error.value).rpartition("pass ")[2].removesuffix(".")
    assert check_sequences(eval(hint, {"np": np, "X": table})).lengths.tolist() == [3] * 6


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize(
    "model",
    [
        SVM(C=1),
        pytest.param(SVM(), marks=pytest.mark.slow),
        pytest.param(SVM(kernel="rbf", C=1), marks=pytest.mark.slow),
    ],
)
def test_the_svm_passes_the_checks_of_scikit_learn(model):
    results = check_estimator(model, on_fail=None)
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}


@pytest.mark.parametrize("distance", [DTW(), OPW()], ids=repr)
def test_a_distance_matches_columns_by_name(distance):
    x = pd.DataFrame({"a": [0.0, 1, 2], "b": [9.0, 7, 8]})
    distance, swapped = clone(distance).fit([x]), x[["b", "a"]]
    expected = distance(x.to_numpy(), x.to_numpy())
    assert distance(swapped, x) == distance(x.to_numpy(), swapped) == expected
    assert distance.pairwise([swapped], [x]) == distance.nearest([x], [swapped])[0] == expected
    assert distance.align(swapped, x).value == pytest.approx(expected)
    assert DTW().pairwise([swapped], [x]) == DTW()(swapped, x) == 0
    with pytest.raises(ValueError, match="matched by name"):
        distance(x.rename(columns={"a": "c"}), x)
