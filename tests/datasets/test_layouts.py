"""Layouts that were once misread or refused. `test_cases` says what the files in cases/ hold."""

import runpy

import numpy as np
import pytest

from owbench import registry
from owbench.datasets import load, load_recordings
from owbench.datasets.loading import ModelInput
from owbench.model_selection.splits import Auto, KFold
from tests.datasets.helpers import frames, notes
from tests.datasets.test_cases import CASES, LABELS, case, expected, messages

HAR = "channel_matrices/{split}/signals/{part}_{split}.txt"
HAR_OPTIONS = {
    "row": "sequence",
    "labels": CASES / "channel_matrices/{split}/y_{split}.txt",
    "groups": CASES / "channel_matrices/{split}/subject_{split}.txt",
}
SIX = [
    ("glove.csv", {}, 4 * np.array(expected(3))),
    ("comment_names", {}, expected(3)),
    ("comment_names", {"features": "acc_*"}, expected(3)),
    ("manifest/takes/*.csv", {"labels": CASES / "manifest/index.csv"}, expected(3)),
    ("manifest", {"labels": CASES / "manifest/index.csv"}, expected(3)),
    ("intervals/walk.csv", {"labels": CASES / "intervals/walk.segments"}, expected(3)),
    ("intervals/*.csv", {"labels": CASES / "intervals/*.segments"}, expected(3)),
    ("wav_folders", {}, np.tile(expected(1), (1, 8, 1)) * 100 / 32768),
    ("json_takes/{split}/{label}.*.json", {"values": "payload.values"}, expected(3)),
    ("json_takes", {"values": "payload.values", "labels": CASES / "json_takes/info.labels"}, expected(3)),
    ("zipped_folder.zip", {}, expected(3)),
    ("zipped_folder.zip/takes/{label}/*.csv", {}, expected(3)),
    ("short_rows", {"ignore": "Elements", "missing": "drop"}, expected(3)),
    ("repeated_names", {"ignore": "Not Used"}, expected(3)),
    ("label_dot_number/{label}.*.csv", {}, expected(3)),
    ("uneven_clock", {}, np.tile(expected(3), (1, 12, 1))),
    ("start_and_rate_rows", {}, np.tile(expected(3), (1, 8, 1))),
]


@pytest.mark.parametrize(("name", "options", "X"), SIX, ids=[row[0] for row in SIX])
def test_the_six_sequences(name, options, X):
    data = case(name, **options)
    found = sorted(zip(frames(data), data.y.tolist(), strict=True))
    assert found == list(zip(np.array(X).tolist(), LABELS, strict=True))
    assert not [text for text in data.warnings if "only one recording" not in text]


@pytest.mark.parametrize(
    ("name", "options", "rate"),
    [
        ("comment_names", {}, 50),
        ("repeated_names", {"ignore": "Not Used"}, 250),
        ("uneven_clock", {}, 60),
        ("start_and_rate_rows", {}, 32),
        ("label_dot_number/{label}.*.csv", {}, 50),
        ("json_takes/*/{label}.*.json", {"values": "payload.values"}, 62.5),
        ("clock_per_channel", {}, 1000),
        ("edf", {}, 5),
        ("short_events.csv", {}, 50),
        ("glove.csv", {"rate": 90}, 90),
    ],
)
def test_the_rate_is_known(name, options, rate):
    data = case(name, **options)
    assert [data.rate, data.recordings[0].rate] == pytest.approx([rate, rate], rel=1e-3)


@pytest.mark.parametrize(
    ("name", "options", "hint"),
    [
        ("unnamed_label_column", {}, "set dataset.label=3"),
        ("unnamed_label_column/{label}/*.txt", {}, "{group}/*.txt' and set dataset.label=3"),
        ("counter/{group}.csv", {}, "set dataset.label=2"),
        ("class_named_activity.csv", {}, "set dataset.row=sequence"),
        ("empty_frames", {}, "line 4: feature 'x' is missing"),
        ("short_rows", {}, "set dataset.ignore=[Elements]"),
        ("repeated_names", {}, """set 'dataset.ignore=["Not Used"]'"""),
        ("label_dot_number", {}, "label_dot_number/{label}.*.csv'"),
        ("json_takes", {"values": "payload.values"}, "json_takes/{split}/{label}.*.json'"),
        ("json_takes/{split}/{label}.*.json", {}, "set dataset.values=payload.values"),
        ("json_frames", {}, "json_frames/{label}/{sequence}/*_{frame}_keypoints.json'"),
        ("manifest/takes", {}, "dataset.labels"),
        ("categorical_labels.mat", {}, "cellstr(y)"),
    ],
)
def test_a_layout_in_doubt_names_its_option(name, options, hint):
    assert hint in messages(name, **options)


@pytest.mark.parametrize(
    ("name", "hint"),
    [("counter/a.csv", "row=sequence"), ("manifest/takes", "{label}"), ("label_dot_number", "/{label}.csv")],
)
def test_a_hint_that_gives_a_class_for_each_sequence_is_not_offered(name, hint):
    assert hint not in messages(name)


def test_a_drop_out_does_not_split_a_recording():
    data = case("dropouts.csv", window=10)
    takes = data.recordings[0].times[data.spans[:, 1]] // 100
    assert len(set(data.bundles)) == len(set(zip(data.bundles, takes, strict=True))) == 40


def test_patients_are_groups():
    data = case("patients.csv")
    assert data.feature_names == ("x", "y", "z")
    for train, test in Auto().split(data):
        assert not set(data.groups[train]) & set(data.groups[test])


def test_a_counter_is_no_feature_unless_a_model_or_the_user_takes_it():
    def widths(**options):
        return {x.shape for x in case("counter/{group}.csv", label=2, **options).X}

    assert widths() == widths(like=ModelInput(None, 1)) == {(500, 1)}
    assert widths(features=[0, 1]) == widths(like=ModelInput(None, 2)) == {(500, 2)}
    assert case("uneven_clock", like=ModelInput(["PacketCounter", "x"], 2)).feature_names == (
        "PacketCounter",
        "x",
    )


def test_an_unnamed_label_column():
    data = case("unnamed_label_column", label=3)
    assert [x.shape for x in data.X] == [(10, 3)] * 16
    assert (data.classes, sorted(set(data.groups))) == (["0", "1", "2"], ["p1", "p2"])


def test_a_class_may_be_called_activity():
    data = case("class_named_activity.csv", row="sequence")
    assert (frames(data), data.y.tolist()) == (
        expected(1),
        ["rest", "rest", "activity", "activity", "walk", "walk"],
    )


def test_a_row_of_empty_cells_is_a_lost_frame():
    X = np.array(expected(3))
    X[:, 2] = (X[:, 1] + X[:, 3]) / 2
    assert frames(case("empty_frames", missing="interpolate")) == X.tolist()


def test_matlab_structs_and_objects():
    data = case("two_structs.mat")
    assert [x.tolist() for x in data.X_test] == expected(2)[2::3]
    assert (len(data.X), data.classes) == (6, [1, 2])
    data = case("string_variable.mat")
    assert len(data.X) == 8
    assert "variables not used" in notes(data)


@pytest.mark.parametrize("step", [None, 10])
def test_every_fall_gets_a_window_that_is_centred_on_it(step):
    data = case("short_events.csv", window=50, step=step)
    assert {len(x) for x in data.X} == {50}
    falls = [
        data.recordings[index].labels[start:stop] == "fall"
        for index, start, stop in data.spans[data.y == "fall"]
    ]
    assert len({*data.bundles[data.y == "fall"]}) == 40
    assert sum(is_fall.tolist() == [False] * 10 + [True] * 30 + [False] * 10 for is_fall in falls) == 36
    for sides in KFold().split(data):
        train, test = (
            {(k, t) for k, start, stop in data.spans[side] for t in range(start, stop)} for side in sides
        )
        assert not train & test


def test_a_file_for_each_channel():
    data = case(HAR, **HAR_OPTIONS)
    assert [x.tolist() for x in data.X_test] == expected(3)[2::3]
    assert (data.y.tolist(), data.groups.tolist()) == (list("112212"), list("121233"))


def test_a_clock_for_each_channel():
    data = case("clock_per_channel")
    assert {x.shape for x in data.X} == {(5, 2)}
    np.testing.assert_allclose(data.X[0].T, [[3, 0, 4, 1, 7], [0.25, 2.25, 4.25, 2.75, 1.25]])


def test_a_recording_is_brought_to_a_models_rate():
    like = ModelInput(["x"], 1, case("rates/train_50hz.csv", window=50).rate)
    (slow,), (fast,) = (load_recordings(CASES / f"rates/new_{rate}hz.csv", like=like) for rate in (50, 100))
    assert slow.rate == fast.rate == 50
    np.testing.assert_allclose(fast.times, slow.times, atol=1e-9)
    assert np.corrcoef(fast.frames.T, slow.frames.T)[0, 1] > 0.95


def test_json_frames_and_edf():
    for values in (None, "people.0.pose_keypoints_2d", "people[0].pose_keypoints_2d"):
        data = case("json_frames/{label}/{sequence}/*_{frame}_keypoints.json", values=values)
        assert frames(data) == expected(6)[::3]
    assert (frames(data := case("edf")), data.feature_names) == (expected(2)[::3], ("C3", "C4"))


def test_a_reader_plugin_gets_patterns_and_windows(monkeypatch):
    monkeypatch.setattr(
        registry, "_registered", {k: v for k, v in registry._registered.items() if k[0] != "reader"}
    )
    with pytest.raises(ValueError, match="needs a reader plugin"):
        case("bvh/{label}/*.bvh")
    runpy.run_path(CASES.parents[2] / "plugins/bvh.py")
    data = case("bvh")
    assert (frames(data), data.y.tolist(), data.rate) == (expected(6), LABELS, 25)
    data = load(CASES / "bvh/{label}/*.bvh", features="*rotation", window=2)
    assert (len(data.X), data.feature_names[0]) == (12, "Hips Zrotation")
