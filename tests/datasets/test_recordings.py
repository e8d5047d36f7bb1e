"""Uncut recordings, gaps in time, dropped labels, and what stays on one side of a split."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from owbench.datasets import from_dataframe, load, load_recordings
from tests.datasets.helpers import frames, notes

SESSION = "time,class,x\n10,0,0\n20,0,1\n30,1,2\n40,1,3\n900,1,4\n910,0,5\n920,2,6\n"


def test_a_recording_keeps_its_times_and_every_label(write):
    (recording,) = load_recordings(write(SESSION), drop_labels=[0])
    assert recording.frames[:, 0].tolist() == list(range(7))
    assert recording.times.tolist() == [10, 20, 30, 40, 900, 910, 920]
    assert recording.labels.tolist() == list("0011102")
    assert np.flatnonzero(recording.marked).tolist() == [2, 3, 4, 6]
    assert (recording.stretches(), recording.feature_names) == ([slice(0, 4), slice(4, 7)], ("x",))


def test_labels_and_times_are_optional(write):
    (bare,) = load_recordings(write("x\n5\n6\n"))
    assert (bare.labels, bare.has_clock, bare.times.tolist()) == (None, False, [0, 1])
    (partly,) = load_recordings(write("label,x\na,5\n,6\n"))
    assert (partly.labels.tolist(), partly.marked.tolist()) == (["a", ""], [True, False])
    with pytest.raises(ValueError, match="does not cut windows"):
        load_recordings(write(SESSION), window=2)


@pytest.mark.parametrize("time", [1_700_000_000_000_000_001, "2024-01-31T23:58:58+01:00", 0.25])
def test_times_are_given_as_the_file_has_them(write, time):
    assert load_recordings(write(f"time,x\n{time},1\n"))[0].time_at(0) == time


def test_sequences_and_windows_are_views(write):
    for data in (load(write(SESSION)), load(write(SESSION), window=2, step=1).take([1])):
        for x, (index, start, stop) in zip(data.X, data.spans, strict=True):
            assert np.shares_memory(x, data.recordings[index].frames)
            assert x[:, 0].tolist() == list(range(start, stop))


def test_dropped_labels_still_separate_their_neighbours(write):
    data = load(write("label,x\na,0\n0.0,1\na,2\n"), drop_labels=[0])
    assert frames(data) == [[[0]], [[2]]]
    assert "dropped 1 frame labelled 0.0" in notes(data)
    with pytest.raises(ValueError, match=r"names 'rest', which is not a label here.*0, 1, 2"):
        load(write(SESSION), drop_labels=["rest"])


def test_no_window_bridges_a_short_stretch_of_another_label():
    labels = list("aaabaaa")
    table = pd.DataFrame({"take": 1, "label": labels, "time": range(7), "x": range(7)})
    for key in ("take", ["label", "take"], None):
        data = from_dataframe(table, sequence=key, features="x", window=2, short_events=False)
        assert frames(data) == [[[0], [1]], [[4], [5]]]


def test_no_window_bridges_dropped_frames():
    x = np.r_[0:3, [np.nan] * 9, 12:15]
    data = from_dataframe(pd.DataFrame({"label": "a", "x": x}), missing="drop", window=2)
    assert frames(data) == [[[0], [1]], [[12], [13]]]


def test_the_jitter_of_a_clock_is_no_gap():
    steps = np.random.default_rng(0).choice([1, 2, 3, 4, 18], 2000, p=[0.9, 0.04, 0.03, 0.028, 0.002])
    steps[1500] = 500
    table = pd.DataFrame({"label": "a", "time": steps.cumsum(), "x": 0})
    assert [len(x) for x in from_dataframe(table).X] == [1500, 500]


def test_a_clock_that_runs_in_bursts_gets_a_warning():
    table = pd.DataFrame({"label": "a", "time": np.arange(400) // 4 * 40 + np.arange(400) % 4, "x": 0})
    assert "dataset.gap" in from_dataframe(table).warnings[0]
    assert len(from_dataframe(table, gap=50).X) == 1


@pytest.mark.parametrize(("n_recordings", "n_bundles"), [(5, 10), (1, 10), (2, 4)])
def test_recordings_are_cut_only_where_a_class_has_only_one(n_recordings, n_bundles):
    take = np.repeat(np.arange(2 * n_recordings), 60)
    data = from_dataframe(pd.DataFrame({"sequence": take, "label": take % 2, "x": 0}), window=5)
    assert len(set(data.bundles)) == n_bundles
    assert any("only one recording" in text for text in data.warnings) == (n_recordings == 1)


def test_the_sequences_of_one_file_stay_together(write, tmp_path):
    for number in range(5):
        write(SESSION, f"{number}.csv")
    data = load(tmp_path / "*.csv", drop_labels=[0])
    assert data.bundles.tolist() == np.repeat(range(5), 3).tolist()


@pytest.mark.slow
def test_the_real_emg_recordings():
    folder = Path(os.environ.get("OWBENCH_DATA", ""), "emg_gestures")
    if not folder.is_dir():
        pytest.skip("OWBENCH_DATA has no emg_gestures")
    data = load(folder / "{group}/*.txt", drop_labels=[0])
    assert data.classes == list("123456")
    assert len(data.X) == 12 * len(data.recordings) == 24 * len(set(data.groups))
    assert not any(recording.gaps for recording in data.recordings)
