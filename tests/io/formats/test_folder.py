import numpy as np
import pytest
from scipy.io import savemat

from owbench.datasets import load
from tests.datasets.helpers import frames, notes

X = [[1.5, 2.0], [3.5, 4.0]]


@pytest.mark.parametrize(
    "text",
    [
        "1.5,2\n3.5,4\n",
        "1,5;2\n3,5;4\n",
        "  1.5   2\n  3.5   4\n",
        "# x y\n1.5 2\n3.5 4\n",
        "First take\n\n1.5,2,\n3.5,4,\n",
        "Device,A\nRate,50 Hz,fast\nx,y\n1.5,2\n3.5,4\n",
        "0,1\n1.5,2.0\n3.5,4.0\n",
        ",0,1\n0,1.5,2\n1,3.5,4\n",
        "time,x,y,label\n900,3.5,4,other\n0,1.5,2,other\n",
    ],
)
def test_a_file_with_or_without_a_header(write, tmp_path, text):
    write(text, "walk/a.txt")
    data = load(tmp_path)
    assert (frames(data), data.y.tolist()) == ([X], ["walk"])


def test_classes_are_folders_and_names_sort_naturally(write, tmp_path):
    write("y,x\n6,5\n", "007/take10.csv")
    write("x,y\n7,8\n", "007/take2.CSV")
    for stray in ("README.txt", "NA/photo.png", "NA/._a.csv", ".git/config.txt"):
        write("not data", stray)
    np.save(tmp_path / "NA/a.npy", np.reshape(X, (2, 1, 2)))
    savemat(tmp_path / "NA/b.mat", {"take": X})
    data = load(tmp_path)
    assert frames(data) == [[[7, 8]], [[5, 6]], X, X]
    assert data.y.tolist() == ["007", "007", "NA", "NA"]
    assert data.ids[0] == "007/take2.CSV"
    assert "skipped 2 other files" in notes(data)


def test_train_and_test_folders_give_the_split(write, tmp_path):
    write("subject,x\ns2,2\n", "test/b/1.csv")
    write("subject,x\ns1,1\n", "train/a/1.csv")
    data = load(tmp_path)
    assert (data.y.tolist(), data.groups.tolist()) == (["a", "b"], ["s1", "s2"])
    assert data.is_test.tolist() == [False, True]


def test_loose_files_have_no_labels(write, tmp_path):
    write("1.5,2\n3.5,4\n", "new.csv")
    data = load(tmp_path, labelled=False)
    assert (frames(data), data.y, data.ids.tolist()) == ([X], None, ["new.csv"])
    with pytest.raises(ValueError, match="a subfolder for each class"):
        load(tmp_path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,2,3\n", r"a\.csv, line 1 has 2, .*b\.csv, line 1 has 3"),
        ("1,oops\n3,4\n5,6\n", r"b\.csv, line 1: 'oops'"),
        ("1,2\n3,\n", r"b\.csv, line 2.*missing"),
        ("", r"b\.csv is empty"),
    ],
)
def test_a_faulty_file_is_named(write, tmp_path, text, message):
    write("1,2\n", "walk/a.csv")
    write(text, "walk/b.csv")
    with pytest.raises(ValueError, match=message):
        load(tmp_path)
