"""Files in the manner of real devices and labelling tools."""

import json

import edfio
import numpy as np
import pandas as pd
import pytest

from owbench.datasets import from_dataframe, load
from tests.datasets.helpers import frames, notes

ROW = np.arange(200)
X = np.random.default_rng(0).normal(size=200).round(3)


def text(sep=",", **columns):
    return pd.DataFrame(columns | {"x": X}).to_csv(index=False, sep=sep)


@pytest.mark.parametrize("name", ["timestamp", "SampleTimeFine"])
def test_a_clock_that_wraps_keeps_the_frames_in_order(write, name):
    data = load(write(text(label="a", **{name: (64_000 + 20 * ROW) % 2**16})))
    assert (frames(data), data.rate) == ([X[:, None].tolist()], 50)


@pytest.mark.parametrize("times", [ROW % 128, ROW % 100 * 20 + ROW // 100 * 3], ids=["same", "shifted"])
@pytest.mark.parametrize("key", [{}, {"sequence": 1}])
def test_a_clock_that_starts_again_does_not_shuffle_the_frames(times, key):
    rows = pd.DataFrame({"time": times, "label": "a", "x": X} | key)
    with pytest.raises(ValueError, match=r"order is right, set dataset.ignore=\[time\]"):
        from_dataframe(rows)


def test_rows_that_were_stored_apart_are_sorted():
    rows = pd.DataFrame({"time": ROW, "label": "a", "x": X})
    assert frames(from_dataframe(pd.concat([rows[::2], rows[1::2]]))) == [X[:, None].tolist()]


def test_times_of_arrival_may_be_out_of_order():
    rows = pd.DataFrame({"label": "a", "host time": 10 * ROW + 7 * X[::-1], "x": X})
    assert from_dataframe(rows).feature_names == ("x",)


@pytest.mark.parametrize("form", ["10:15:{:02}:{:03}", "2024-03-01T10:15:{:02}.{:03}"])
def test_timestamps_under_any_name_are_the_time(write, form):
    stamps = [form.format(*divmod(20 * row, 1000)) for row in ROW]
    data = load(write(text(label="a", logged=stamps, again=stamps)))
    assert (data.feature_names, data.rate, "features: again" in notes(data)) == (("x",), 50, True)


def test_a_name_between_tabs_may_have_spaces(write, tmp_path):
    write(text("\t", **{"Time (s)": ROW / 50, "Acc y": X}), "a/take.txt")
    assert load(tmp_path).feature_names == ("Acc y", "x")


@pytest.mark.parametrize(
    ("title", "rate"),
    [("Sampling frequency: 1.25e+003", 1250), ("OutputRate: 60Hz", 60), ("A: rate 9 Hz\nB: rate 3 Hz", None)],
)
def test_stated_rates(write, title, rate):
    assert load(write(f"{title}\n{text(label='a')}")).rate == rate


def test_a_slower_clock_may_be_padded_with_zeros(write, tmp_path):
    write("X[s],a,X[s],b\n0,5,0,2\n0.1,1,0.2,6\n0.2,4,0,0\n", "walk/take.csv")
    assert frames(load(tmp_path)) == [[[5, 2], [1, 4], [4, 6]]]


def test_a_hint_keeps_the_columns_that_are_ignored_already(write):
    with pytest.raises(ValueError, match=r"set dataset.ignore=\[a,b,c\]"):
        load(write(text(label="p", a="on", b="off", c="low")), ignore="a")


def test_no_hint_gives_only_one_class(write):
    with pytest.raises(ValueError, match=r"dataset\.label=kind") as caught:
        load(write(text(kind=ROW // 100, dead=0)))
    assert "label=dead" not in str(caught.value)


@pytest.mark.parametrize(
    ("clock", "labels", "options"),
    [
        ({"t": ROW / 50}, "start,end,label\n0,1,a\n1,4,b\n", {}),
        ({"t_ms": ROW * 20}, "start,end,label\n0,1000,a\n1000,4000,b\n", {}),
        ({"time_ms": ROW * 20}, "start_s,end_s,label\n0,1,a\n1,4,b\n", {}),
        ({"time": 1_700_000_000 + ROW / 50}, "start_ms,end_ms,label\n0,999,a\n999,4000,b\n", {}),
        ({"time": ROW / 50}, "start_frame,end_frame,label\n0,50,a\n50,200,b\n", {}),
        ({"c": ROW}, "start,end,label\n0,1,a\n1,4,b\n", {"rate": 50}),
        ({}, "start_ms,end_ms,label\n0,1000,a\n1000,4000,b\n", {"rate": 50}),
        ({}, "0.0\t1.0\ta\n\\\t100.0\t900.0\n1.0\t4.0\tb\n", {"rate": 50}),
        ({}, "0,0\t1,0\ta\t\n1,0\t4,0\tb\t\n", {"rate": 50}),
        ({}, "Begin Time (s)\tEnd Time (s)\tAnnotation\n0\t1\ta\n1\t4\tb\n", {"rate": 50}),
    ],
)
def test_starts_and_ends_in_any_unit(write, clock, labels, options):
    data = load(write(text(**clock), "a.csv"), labels=write(labels, "labels.txt"), **options)
    assert (data.y.tolist(), frames(data)) == (["a", "b"], [X[:50, None].tolist(), X[50:, None].tolist()])


def test_starts_and_ends_in_an_unknown_unit_are_refused(write):
    with pytest.raises(ValueError, match="unit of the time column"):
        load(write(text(time=ROW * 20)), labels=write("start,end,label\n0,1,a\n1,4,b\n", "labels.txt"))


def test_annotations_as_labels(tmp_path):
    annotations = [edfio.EdfAnnotation(0, 1, "rest"), edfio.EdfAnnotation(1, 3, "left")]
    edfio.Edf([edfio.EdfSignal(X, 50)], annotations=annotations).write(path := tmp_path / "a.edf")
    data = load(path, labels=path)
    assert (data.y.tolist(), list(map(len, data.X))) == (["rest", "left"], [50, 150])


def test_manifests(write, tmp_path):
    def read(labels, **options):
        return load(tmp_path / "*.csv", labels=write(labels, "index.txt"), **options)

    for name in "pq":
        write(text(), f"{name}.csv")
    assert read('{"q.csv": "b", "p.csv": "a"}').y.tolist() == ["a", "b"]
    assert read("file,label,is_test\nq,b,1\np,a,0\n").is_test.tolist() == [False, True]
    with pytest.raises(ValueError, match="no column named label"):
        read("file,subject\np.csv,1\nq.csv,2\n")
    with pytest.raises(ValueError, match=r"'id' names none of the files.*ignore=\[id\]"):
        read("id,label\nclip_q,b\nclip_p,a\n")
    assert read("id,label\nclip_p,a\nclip_q,b\n", ignore="id").y.tolist() == ["a", "b"]


def test_landmarks_and_a_person_in_nested_json(write, tmp_path):
    records = [{"points": [{"x": x, "y": 2}, {"x": 3, "y": 4}]} for x in (7, 1)]
    write(json.dumps({"meta": {"subject": "s1"}, "frames": records}), "wave/take.json")
    data = load(tmp_path)
    assert (frames(data), data.groups.tolist()) == ([[[7, 2, 3, 4], [1, 2, 3, 4]]], ["s1"])


def test_a_group_does_not_divide_a_person():
    rows = pd.DataFrame({"label": "a", "group": ROW // 100, "subject": ROW // 50 % 2 + 7, "x": X})
    assert set(from_dataframe(rows).groups) == {7, 8}
    assert set(from_dataframe(rows.assign(subject=ROW // 50)).groups) == {0, 1}


def test_a_column_of_text_may_name_people(write):
    with pytest.raises(ValueError, match=r"set dataset\.group=who"):
        load(write(text(label="a", who=np.where(ROW < 100, "p", "q"))))


def test_a_signal_that_settles_keeps_its_first_rows():
    rows = pd.DataFrame({"label": "a", "x": 50 * np.exp(-2.0 * ROW) + X / 1000})
    assert len(from_dataframe(rows).X[0]) == len(ROW)


def test_jitter_is_no_other_rate():
    times = np.random.default_rng(0).uniform(0.01, 0.03, (40, 50)).cumsum(axis=1)
    rows = pd.DataFrame({"sequence": np.arange(2000) // 50, "time": times.ravel(), "x": np.tile(X, 10)})
    data = from_dataframe(rows.assign(label="a"))
    assert ({len(x) for x in data.X}, round(data.rate)) == ({50}, 50)
