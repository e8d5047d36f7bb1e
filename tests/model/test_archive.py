"""The file of a saved model: what it can hold, how it follows changes of the code, and what it refuses."""

import io
import json
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import BaseEstimator, clone
from sklearn.decomposition import PCA
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.gaussian_process import GaussianProcessClassifier
from sklearn.model_selection import GridSearchCV, ParameterGrid
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from owbench import features
from owbench.base import SequenceTransformer
from owbench.classifiers import KNN
from owbench.distances import DTW
from owbench.experiment import load_model
from owbench.model.archive.classes import Classes
from owbench.model.archive.file import intact_header, read_archive, write_archive
from owbench.sequences import Sequences

X = np.random.default_rng(0).normal(size=(6, 5, 6))
Y = np.array(list("ababab"))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.skops"


def save(path, value):
    path.write_bytes(write_archive({}, {"value": value}))


def read(path, trusted=()):
    return read_archive(path, trusted)[1]["value"]


def edit(path, change, member="owbench.json"):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members[member] = change(members[member])
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def edit_header(path, **changes):
    edit(path, lambda content: json.dumps(json.loads(content) | changes))


def released(name, path):
    with zipfile.ZipFile(Path(__file__).parent / "stored" / "models-1.zip") as archive:
        path.write_bytes(archive.read(f"{name}.skops"))


def test_values_come_back_with_their_types(path):
    value = {
        "plain": [None, True, 3, 0.1, float("inf"), "text", (1, [2])],
        (1, "../a"): np.float32(2),
        (1, "..?a"): np.float32(3),
        np.str_("key"): np.array([["a", None]], dtype=object),
        4: [np.arange(3, dtype=np.uint8), np.array(["é"])],
        "record": Sequences.pack([np.eye(2)]),
        "others": [{1}, slice(2)],
    }
    save(path, value)
    assert repr(read(path)) == repr(value)
    assert not any(".." in name for name in zipfile.ZipFile(path).namelist())


def test_only_other_libraries_estimators_go_through_skops(path):
    trees = ExtraTreesClassifier(2, random_state=0).fit(X[:, 0], Y)
    pipeline = make_pipeline(features.Standardise(), KNN(DTW(n_jobs=1))).fit(X, Y)
    save(path, {"trees": trees, "ours": pipeline})
    names = zipfile.ZipFile(path).namelist()
    assert [name for name in names if name.endswith(".skops")] == ["value/trees.skops"]
    assert "value/ours/standardise/mean_.npy" in names
    loaded = read(path)
    assert loaded["trees"].predict(X[:, 0]).tolist() == loaded["ours"].predict(X).tolist() == Y.tolist()


@pytest.mark.parametrize("source", ["format 1", "format 2", "inside another library's estimator"])
def test_a_class_can_move_be_renamed_and_change_its_parameters_and_state(path, monkeypatch, source):
    fitted = features.Standardise().fit(X)
    if source == "format 1":
        released("features-standardise", path)
        fitted = load_model(path).pipeline[0]
    else:
        save(path, fitted if source == "format 2" else GridSearchCV(fitted, {}))

    class Scale(SequenceTransformer):
        __module__ = "owbench.features.motion"
        state_id, state_version = "Standardise", 2

        def __init__(self, clip=9):
            self.clip = clip

        @classmethod
        def upgrade_state(cls, parameters, state, version):
            state["factor_"] = 1 / state.pop("scale_")

    for name, module in list(sys.modules.items()):
        if name.startswith("owbench.") and "Standardise" in vars(module):
            monkeypatch.delattr(module, "Standardise")
    monkeypatch.setattr(features.motion, "Scale", Scale, raising=False)
    loaded = load_model(path).pipeline[0] if source == "format 1" else read(path)
    loaded = getattr(loaded, "estimator", loaded)
    assert (type(loaded), clone(loaded).get_params()) == (Scale, {"clip": 9})
    np.testing.assert_array_equal(loaded.factor_, 1 / fitted.scale_)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"version": 99}, "newer release"),
        ({"parameters": {"future": 1}}, "does not have here: future"),
        ({"id": "Future"}, "Future, which this owbench does not have"),
        ({"module": "owbench.__main__", "id": "main"}, "does not have"),
        ({"module": "this", "id": "s"}, "not known here: this.s"),
    ],
)
def test_a_step_that_is_not_known_is_refused_by_name(path, change, words):
    save(path, features.Velocity())
    step = read_archive(path, ())[0]["contents"]["value"]
    edit_header(path, contents={"value": step | change})
    with pytest.raises(ValueError, match=words):
        read(path)
    assert not {"this", "owbench.__main__"} & sys.modules.keys()


def test_functions_and_import_paths_need_trust(path, monkeypatch):
    save(path, FunctionTransformer(print))
    with pytest.raises(ValueError, match=r"trusted=builtins\.print"):
        read(path)
    assert read(path, ["builtins.print"]).func is read(path, ["builtins.*"]).func is print

    monkeypatch.setattr(features.Centre, "import_path_attributes", ("scale",), raising=False)
    save(path, features.Centre(scale="math.sqrt"))
    with pytest.raises(ValueError, match=r"trusted=math\.sqrt"):
        read(path)


def test_a_pickled_array_is_refused(path):
    save(path, np.zeros(1))
    pickled = io.BytesIO()
    np.save(pickled, np.array([BaseEstimator()]))
    edit(path, lambda content: pickled.getvalue(), "value.npy")
    assert not intact_header(path)
    with pytest.raises(ValueError, match="damaged"):
        read(path)


def test_what_would_not_load_is_not_saved(path):
    with pytest.raises(ValueError, match=r"cannot be saved.*lambda"):
        save(path, FunctionTransformer(lambda x: x))


def test_another_scikit_learn_is_named_where_it_matters(path, recwarn):
    versions = {"scikit-learn": "0.24.2"}
    save(path, features.Velocity())
    edit_header(path, versions=versions)
    read(path)
    assert not recwarn

    save(path, PCA(1).fit(X[0]))
    edit_header(path, versions=versions)
    with pytest.warns(UserWarning, match="saved with scikit-learn 0.24.2"):
        read(path)
    edit(path, lambda content: b"", "value.skops")
    with pytest.raises(ValueError, match=r"saved with scikit-learn 0\.24\.2") as caught:
        read(path)
    assert "damaged" not in str(caught.value)


def test_format_1_names_another_scikit_learn_too(path):
    released("reducer-framewise", path)
    edit(path, lambda text: text.replace(b"1.9.1", b"0.24.2").replace(b"._pca", b".pca"), "schema.json")
    with pytest.raises(ValueError, match=r"saved with scikit-learn 0\.24\.2"):
        load_model(path)


@pytest.mark.parametrize("format_version", [1, 2])
def test_damage_is_found_without_loading(path, format_version):
    assert not intact_header(path)
    released("classifier-knn", path)
    if format_version == 2:
        path.write_bytes(load_model(path).to_bytes())
    assert intact_header(path)
    whole = path.read_bytes()
    with zipfile.ZipFile(path) as archive:
        middle = max(archive.infolist(), key=lambda member: member.compress_size).header_offset + 200
    for damaged in (b"", whole[:-30], whole[:middle] + bytes(8) + whole[middle + 8 :]):
        path.write_bytes(damaged)
        assert not intact_header(path)
        with pytest.raises(ValueError, match="damaged"):
            load_model(path)


@pytest.mark.parametrize(
    "classifier", [KNeighborsClassifier(1), GaussianProcessClassifier(), ExtraTreesClassifier(2)]
)
def test_the_parts_of_fitted_estimators_are_trusted(path, classifier):
    save(path, classifier.fit(X[:, 0], Y))
    assert read(path).predict(X[:, 0]).tolist() == classifier.predict(X[:, 0]).tolist()


def test_other_classes_of_scikit_learn_are_refused_before_they_are_restored(path, monkeypatch):
    save(path, ParameterGrid({"a": [1]}))
    restored = []
    monkeypatch.setattr(ParameterGrid, "__setstate__", lambda *_: restored.append(1), raising=False)
    with pytest.raises(ValueError, match=r"not known here: sklearn\.model_selection\._search\.ParameterGrid"):
        read(path)
    assert not restored
    with pytest.raises(ValueError, match="not known here"):
        Classes().check_trusted(["sklearn.callback._scoring_monitor.ScoringMonitor"])


def test_a_class_is_found_in_a_module_that_is_not_yet_imported(monkeypatch):
    for name, module in list(sys.modules.items()):
        if name.startswith("owbench.") and "NoveltyDetector" in vars(module):
            monkeypatch.delattr(module, "NoveltyDetector")
    monkeypatch.delitem(sys.modules, "owbench.model.novelty")
    monkeypatch.delattr("owbench.model.novelty")
    assert (
        Classes().find("owbench.classifiers.novelty", "NoveltyDetector").__module__ == "owbench.model.novelty"
    )
