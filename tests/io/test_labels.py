"""Labels in another file."""

import numpy as np
import pytest

from owbench.datasets import load
from tests.datasets.helpers import frames, notes


@pytest.fixture
def takes(write, tmp_path):
    """A function that reads three files, which hold the numbers 1, 2 and 3, with this list of labels."""
    for number in (1, 2, 3):
        write(f"x\n{number}\n", f"takes/{number}.csv")
    return lambda text, **options: load(tmp_path / "takes/*.csv", labels=write(text, "index.txt"), **options)


@pytest.mark.parametrize(
    "text",
    [
        "file,label\n3.csv,b\n1.csv,sit down\n2.csv,b\n",
        "Exported today\n\nlabel;path\nb;takes/3.csv\nsit down;./takes/1.csv\nb;takes\\2.csv\n",
        "3.csv,b\n1.csv,sit down\n2.csv,b\n",
        "clip,species\n3.csv,b\n1.csv,sit down\n2.csv,b\n",
        "clip,species\n3.csv,b\n1.csv,sit down\n2.csv,b\n4.csv,c\n",
        "id,target,quality\n3,b,1\n1,sit down,2\n2,b,3\n",
        "file,label\nC:\\data\\takes\\3.csv,b\n/old/1.csv,sit down\nraw/2.csv,b\n",
        "sit down\nb\nb\n",
        "file,label\n3.wav,b\n1.wav,sit down\n2.wav,b\n",
        "label\nsit down\nb\nb\n",
        "species\nsit down\nb\nb\n",
    ],
)
def test_lists_of_labels(takes, text):
    assert takes(text).y.tolist() == ["sit down", "b", "b"]


def test_a_list_whose_labels_have_spaces_or_usual_names(takes):
    for labels in (["walk", "sit down", "stand up"], ["activity", "rest", "rest"]):
        assert takes("\n".join(labels)).y.tolist() == labels
    assert takes("3.csv b\n1.csv a\n2.csv a\n").y.tolist() == ["a", "a", "b"]


def test_groups_and_sides_come_with_the_labels(takes):
    data = takes(
        "file,kind,Speaker,set,gain\n1,a,p,train,7\n2,b,q,test,7\n3,b,p,train,7\n9,c,r,test,7\n", label="kind"
    )
    assert (data.groups.tolist(), data.is_test.tolist()) == (list("pqp"), [False, True, False])
    assert "not used: gain" in notes(data)
    assert "1 row of the labels file that named no recording" in notes(data)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("file,label\n1.csv,a\n2.csv,b\n", r"no row for 3\.csv.*missing=drop"),
        ("file,label\n1.csv,a\n2.csv,b\n3.csv,b\n3.csv,c\n", r"line 5: 3\.csv has several values"),
        ("file,label\n1.csv,a\n2.csv,\n3.csv,b\n", "line 3: column 'label' has no value"),
        ("file,label\n7.wav,a\n8.wav,b\n9.wav,b\n", r"'file' names none of the files"),
        ("a\nb\nb\na\nb\n", "5 rows for 3 sequences"),
        ("file,kind,place\n1.csv,a,u\n2.csv,b,u\n3.csv,b,v\n", "set dataset.label=kind"),
        ("start,end,label\n0,1,a\n", "no column that names one of the 3 recordings"),
    ],
)
def test_faults(takes, text, message):
    with pytest.raises(ValueError, match=message):
        takes(text)


def test_a_file_without_a_row_can_be_dropped(takes):
    data = takes("file,label\n1.csv,a\n3.csv,b\n", missing="drop")
    assert (frames(data), "does not list: 2.csv" in notes(data)) == ([[[1]], [[3]]], True)


def test_one_name_in_two_folders_is_not_guessed(write, tmp_path):
    for folder in "pq":
        write("x\n1\n", f"{folder}/take.csv")
    with pytest.raises(ValueError, match="fits several files"):
        load(tmp_path / "*/take.csv", labels=write("file,label\ntake.csv,a\n", "index.txt"))
    labels = write("file,label\nq/take.csv,b\np/take.csv,a\n", "index.txt")
    assert load(tmp_path / "*/take.csv", labels=labels).y.tolist() == ["a", "b"]


def test_a_label_for_each_frame_follows_its_row(write):
    data = load(write("time,x\n2,7\n0,5\n1,3\n"), labels=write("b\na\na\n", "y.txt"))
    assert (frames(data), data.y.tolist()) == ([[[5], [3]], [[7]]], ["a", "b"])


def test_labels_by_sequence_key_and_from_an_array(write, tmp_path):
    path = write("sequence,x\n7,1\n7,2\n9,3\n")
    assert load(path, labels=write("sequence,label\n9,b\n7,a\n", "y.csv")).y.tolist() == ["a", "b"]
    np.save(tmp_path / "X.npy", np.ones((2, 9, 1)))
    np.save(tmp_path / "y.npy", [4, 5])
    assert load(tmp_path / "X.npy", labels=tmp_path / "y.npy").y.tolist() == [4, 5]


X = "x\n5\n3\n8\n1\n9\n2\n"
DATED = "time,x\n" + "".join(f"2024-03-01 10:00:0{t},{x}\n" for t, x in enumerate(X.split()[1:]))


@pytest.mark.parametrize(
    ("data", "labels", "options"),
    [
        (X, "start,end,label\n3,5,b\n0,2,a\n", {}),
        (X, "0\t0.2\ta\n0.3\t0.5\tb\n", {"rate": 10}),
        (X, "0 2 a\n3 5 b\n", {"rate": 10}),
        (X, "onset\tduration\ttrial_type\n0\t0.2\ta\n0.3\t0.2\tb\n", {"rate": 10}),
        (X, "file,start,end,label\ndata.csv,0,2,a\nother.csv,1,4,c\ndata.csv,3,5,b\n", {}),
        (
            DATED,
            "Start time,End time,Activity\n2024-03-01 10:00:00,2024-03-01 10:00:02,a\n2024-03-01 "
            "10:00:03,2024-03-01 10:00:05,b\n",
            {},
        ),
        (DATED, "start,end,label\n0,2,a\n3,5,b\n", {}),
    ],
)
def test_starts_and_ends(write, data, labels, options):
    data = load(write(data), labels=write(labels, "labels.txt"), **options)
    assert (frames(data), data.y.tolist()) == ([[[5], [3]], [[1], [9]]], ["a", "b"])
    assert "dropped 2 rows without a label" in notes(data)


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ("0,3,a\n2,5,b\n", "line 3 overlaps line 2"),
        ("3,1,a\n", "line 2: expected a start"),
        ("70,90,a\n", "unit of the time"),
    ],
)
def test_faulty_starts_and_ends(write, labels, message):
    with pytest.raises(ValueError, match=message):
        load(write(X), labels=write(f"start,end,label\n{labels}", "labels.txt"))


def test_groups_and_sides_may_change_from_one_interval_to_the_next(write):
    labels = write(
        "start,end,label,subject,split\n0,2,a,p,train\n2,3,b,p,train\n4,6,a,q,test\n", "labels.txt"
    )
    data = load(write(X), labels=labels)
    assert frames(data) == [[[5], [3]], [[8]], [[9], [2]]]
    assert (data.groups.tolist(), data.is_test.tolist()) == (list("ppq"), [False, False, True])


def test_starts_and_ends_that_mean_something_else_can_be_ignored(takes):
    text = "file,start,end,label\n1.csv,30,40,a\n2.csv,50,60,b\n3.csv,70,80,b\n"
    assert takes(text, ignore=["start", "end"]).y.tolist() == ["a", "b", "b"]


def test_rows_that_may_be_whole_sequences_get_a_warning(write):
    data = load(write("1,5,2,4\n3,0,7,1\n6,2,1,0\n"), labels=write("a\nb\nb\n", "y.txt"))
    assert "set dataset.row=sequence" in data.warnings[0]
