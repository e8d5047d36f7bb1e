"""A saved model in use: probabilities, novel input, tables, timelines, and scores without training data."""

import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from owbench.classifiers import KNN, Calibrated
from owbench.datasets import from_dataframe
from owbench.distances import DTW
from owbench.experiment import Model, load_model
from owbench.model import applying
from owbench.plots import plot_timelines
from owbench.streaming import Timeline

READING = {"window": 8, "drop_labels": ["pause"]}


def session(subject):
    """Three stretches of 42 frames: low, an unmarked pause, and high."""
    frames = np.random.default_rng(subject).normal(size=(126, 2)) + np.repeat(
        [[0, 9], [0, 9], [5, 9]], 42, axis=0
    )
    labels = np.repeat(["low", "pause", "high"], 42)
    known = {"subject": subject, "time": 1000 + 10 * np.arange(126), "label": labels}
    return pd.DataFrame(known | {"x": frames[:, 0], "y": frames[:, 1]})


def read(*tables, **options):
    return from_dataframe(pd.concat(tables), **{"drop_labels": ["pause"], "labelled": False} | options)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """Trained on subjects 0 to 2, of four."""
    data = read(*map(session, range(4)), **READING)
    train = np.flatnonzero(data.groups.astype(int) < 3)
    fitted = Calibrated(KNN(DTW())).fit(data.take(train).X, data.y[train])
    config = {"dataset": {"name": "file", "separator": "tab", **READING}}
    made = Model.of_run((("classifier", fitted.estimator_),), config, data, fitted.weights_.tolist(), train)
    path = tmp_path_factory.mktemp("model") / "model.skops"
    path.write_bytes(made.to_bytes())
    loaded = load_model(path)
    np.testing.assert_allclose(loaded.predict_proba(data.X), fitted.predict_proba(data.X))
    return loaded


def test_dataframes_are_matched_by_name(model):
    high = session(5)[-8:]
    assert model.predict([high[["y", "x"]]]).tolist() == ["high"]
    for method in (model.predict, model.predict_proba, model.transform, model.is_novel):
        with pytest.raises(ValueError, match="lacks y"):
            method([high[["x", "time"]]])


def test_a_table_is_read_with_the_runs_options(model):
    table = session(5)
    X = model.read_table(table[["y", "time", "x"]].assign(z=1.0))
    np.testing.assert_array_equal(X, table[["x", "y"]].to_numpy()[:120].reshape(15, 8, 2))


def test_silence_is_unknown_on_request_and_warned_about_otherwise(model):
    data = read(session(5)[-8:], session(6)[:8].assign(x=0.0, y=0.0))
    assert model.is_novel(data.X).tolist() == [False, True]
    _, real, silent = applying.predictions(model, data, unknown=True).rows
    assert (real[-2], silent[-2:]) == ("high", ["unknown", None])
    assert real[-1] == pytest.approx(model.predict_proba(data.X).max(axis=1)[0], abs=1e-6)
    with pytest.warns(UserWarning, match="1 of 2 sequences"):
        assert applying.predictions(model, data, unknown=False).rows[2][-2] == "low"


@pytest.mark.filterwarnings("ignore:Unlike anything")
@pytest.mark.parametrize(("options", "n_new"), [({"window": 8}, 10), ({"window": 9, "step": 4}, 18), ({}, 2)])
@pytest.mark.parametrize("decimals", [20, 4, 2])
def test_training_data_is_in_no_accuracy_however_it_is_cut_or_rounded(model, options, n_new, decimals):
    wrong = session(3).replace({"label": {"low": "high", "high": "low"}})
    data = read(session(1)[["subject", "time", "label", "y", "x"]].round(decimals), wrong, **options)
    accuracy, training = applying.predictions(model, data, unknown=False).lines
    assert accuracy == f"Accuracy against the data's labels: 0.00% of {n_new} sequences"
    assert training.startswith(f"Training data: {n_new} sequences")


def test_each_side_is_scored_apart_and_an_excerpt_of_training_data_is_recognised(model):
    wrong = session(3)[:16].assign(label="high", split="train")
    data = read(session(0)[:16].assign(split="test"), session(5)[:24].assign(split="test"), wrong, window=8)
    assert applying.predictions(model, data, unknown=False).lines[:2] == [
        "Accuracy on the test side: 100.00% of 3 sequences",
        "Accuracy on the training side: 0.00% of 2 sequences",
    ]


def test_a_timeline_has_the_files_times_ends_at_gaps_and_scores_only_new_frames(model):
    new = session(5)
    new.loc[20:, "time"] += 5000
    data = read(new, session(0))
    output = applying.timelines(model, data)
    first, second, third = (row for row in output.rows if row[0] == data.recordings[0].name)
    assert (first[1:4], second[1::2], third[2:4]) == ([1000, 1190, "low"], [6200, "low"], [7250, "high"])
    assert second[2] + 10 == third[1] == pytest.approx(6840, abs=20)
    assert "of 84 marked frames" in output.lines[1]
    assert output.lines[-1] == "Training data: 84 frames, left out of every score."
    assert not any(each.is_novel.any() for each in output.timelines)  # not even where the label changes
    flagged = [replace(each, is_novel=~each.is_novel) for each in output.timelines]
    legend = plot_timelines(data.recordings, flagged).legends[0]
    assert [text.get_text() for text in legend.get_texts()] == ["high", "low", "unlike training"]


def test_a_stream_gives_the_timeline_with_defaults_from_the_training_data(model):
    table, stream = session(5)[["y", "x"]], model.stream()
    assert (stream.window, stream.step, stream.smoothing, stream.delay) == (8, 2, 21, 27)
    fed = Timeline.join(
        [*(stream.feed(table[start : start + 5]) for start in range(0, 126, 5)), stream.flush()]
    )
    whole = model.timeline(table)
    assert fed.labels.tolist() == whole.labels.tolist()
    np.testing.assert_allclose(fed.probabilities, whole.probabilities)


def test_a_model_of_format_1_says_what_it_lacks(tmp_path):
    with zipfile.ZipFile(Path(__file__).parent / "stored" / "models-1.zip") as archive:
        old = load_model(archive.extract("classifier-knn.skops", tmp_path))
    x = np.ones((20, 6))
    with pytest.warns(UserWarning, match="uncalibrated"):
        assert old.predict_proba([x]).max() == 1
    with pytest.warns(UserWarning, match="uncalibrated"):
        assert len(old.timeline(x, window=8)) == 20
    with pytest.raises(ValueError, match="earlier release"):
        old.assess([x], unknown=True)
    with pytest.raises(ValueError, match="window=N"):
        old.stream()


def test_without_a_record_the_training_side_is_left_out_with_a_warning(model):
    data = read(session(5).assign(split="test"), session(0).assign(split="train"), window=8)
    with pytest.warns(UserWarning, match="does not record"):
        lines = applying.predictions(replace(model, training=None, novelty=None), data, unknown=False).lines
    assert [line.split(":")[0] for line in lines] == ["Accuracy on the test side", "Training data"]
