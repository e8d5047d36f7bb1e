"""Path patterns, with their frames and parts."""

import numpy as np
import pytest

from owbench.datasets import load
from tests.datasets.helpers import frames, notes


@pytest.fixture
def read(write, tmp_path):
    def read_files(files, pattern, **options):
        for name, text in files.items():
            write(text, name)
        return load(tmp_path / pattern, **options)

    return read_files


def test_fields_come_from_folders_and_names(read, tmp_path):
    files = {"test/s10-007.csv": "x\n1\n", "Train/s2-e\u0301.csv": "x\n2\n"}
    strays = dict.fromkeys(["README.csv", "test/s1-a.png", "test/old/s1-a.csv", "test/.s1-a.csv"], "")
    data = read(files | strays, "{split}/{group}-{label}.csv")
    assert (frames(data), data.y.tolist()) == ([[[2]], [[1]]], ["é", "007"])
    assert (data.groups.tolist(), data.is_test.tolist()) == (["s2", "s10"], [False, True])
    assert "skipped 3 other files" in notes(data)
    assert data.name == tmp_path.name


def test_no_sequence_spans_two_files_and_gaps_cut_one(read):
    text = "time,label,x\n0,a,0\n1,a,1\n2,a,2\n90,a,3\n91,b,4\n"
    data = read({"1.csv": text, "2.csv": "time,label,x\n92,b,5\n"}, "*.csv")
    assert [x[:, 0].tolist() for x in data.X] == [[0, 1, 2], [3], [4], [5]]


def test_a_name_that_matches_in_two_ways_gets_a_warning(read):
    data = read({"s1_sit_down.csv": "x\n1\n"}, "{group}_{label}.csv")
    assert data.y.tolist() == ["sit_down"]
    assert "group = s1, label = sit_down" in data.warnings[0]


def test_special_characters_in_a_path_are_literal(read):
    assert read({"a [1] {b}/(x)+walk.csv": "x\n1\n"}, "a [1] {b}/(x)+{label}.csv").y.tolist() == ["walk"]


def test_a_table_of_joints_in_each_frame_file(read):
    files = {f"walk/{take}/f{t}.txt": f"{t} {take}\n7 8\n" for take in (1, 2) for t in (10, 9)}
    data = read(files, "{label}/*/f{frame}.txt")
    assert frames(data) == [[[9, take, 7, 8], [10, take, 7, 8]] for take in (1, 2)]
    assert data.recordings[0].times.tolist() == [9, 10]


def test_parts_with_their_own_clocks_are_joined_by_time(read):
    start = 1_700_000_000_000_000_000

    def part(times, slope):
        return "time,x\n" + "".join(f"{start + t},{slope * t}\n" for t in times)

    files = {"a/acc.csv": part(range(0, 50, 10), 1), "a/gyro.csv": part([35, 5, 20], 2)}
    data = read(files, "{label}/{part}.csv")
    np.testing.assert_allclose(data.X[0], [[10, 20], [20, 40], [30, 60]])
    assert "dropped 2 frames at times that some part does not cover" in notes(data)
    assert read(files, "{label}/{part}.csv", parts=["gyro", "acc"]).feature_names == ("gyro x", "acc x")


def test_a_gap_in_one_part_is_not_filled_in(read):
    files = {
        "a/fast.csv": "time,x\n" + "".join(f"{t},{t}\n" for t in range(15)),
        "a/lost.csv": "time,x\n" + "".join(f"{t},{t}\n" for t in (0, 1, 2, 12, 13, 14)),
    }
    assert [x[:, 1].tolist() for x in read(files, "{label}/{part}.csv").X] == [[0, 1, 2], [12, 13, 14]]


def test_the_labels_may_be_in_one_part(read):
    files = {"1/a.csv": "t,x\n0,0\n1,1\n2,2\n3,3\n", "1/b.csv": "t,kind,y\n0,sit,0\n2,run,4\n3,run,6\n"}
    data = read(files, "{sequence}/{part}.csv", label="kind", time="t")
    assert (frames(data), data.y.tolist()) == ([[[0, 0], [1, 2]], [[2, 4], [3, 6]]], ["sit", "run"])


X, TIMED = "x\n1\n", "time,x\n{},1\n"


@pytest.mark.parametrize(
    ("files", "pattern", "options", "message"),
    [
        ({"a/1.csv": X}, "{lable}/*.csv", {}, "Did you mean 'label'"),
        ({"a/1.csv": X}, "{label}/*.txt", {}, r"No file matches.*a/1\.csv"),
        ({"a/1.csv": X}, "**/*.csv", {}, "for each level"),
        ({"a/1.csv": X}, "{group}/*.csv", {}, r"no labels.*\{label\}"),
        ({"a/1.csv": X}, "{label}/*.csv", {"label": "x"}, "Both the path and dataset.label"),
        ({"a/1.csv": X}, "{label}/*.csv", {"parts": ["x"]}, r"needs \{part\}"),
        ({"a/1.dat": X}, "{label}/*.dat", {}, "dataset.format=table"),
        ({"val/a.csv": X}, "{split}/{label}.csv", {}, "train or test; it is 'val'"),
        ({"a/p.csv": X, "a/q.csv": X, "b/p.csv": X}, "{label}/{part}.csv", {}, "no file for the part 'q'"),
        ({"a/p.csv": X, "a/q.csv": X + "2\n"}, "{label}/{part}.csv", {}, "differ in length"),
        ({"a/p.csv": X}, "{label}/{part}.csv", {"time": "t"}, "No part has a column 't'"),
        ({"a/p.csv": TIMED.format(0), "a/q.csv": TIMED.format(9)}, "{label}/{part}.csv", {}, "no time with"),
        ({"a/1_0_x.csv": X, "a/1_0_y.csv": X}, "{label}/{sequence}_{frame}_*.csv", {}, "the same frame"),
    ],
)
def test_faults(read, files, pattern, options, message):
    with pytest.raises(ValueError, match=message):
        read(files, pattern, **options)
