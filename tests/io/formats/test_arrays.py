""".npz and .mat files."""

import numpy as np
import pytest
from scipy.io import savemat

from owbench.datasets import load
from tests.datasets.helpers import cells, frames

X = [np.arange(6.0).reshape(3, 2), np.array([[6.0, 7.0]])]
PADDED = np.stack([X[0], np.vstack([X[1], np.full((2, 2), np.nan)])])
FRAMES = [x.tolist() for x in X]
Y = np.array(["007", "NA"])


def saved(folder, suffix, variables):
    path = folder / f"data.{suffix}"
    if suffix == "npz":
        np.savez(path, **variables)
    else:
        savemat(path, variables)
    return path


@pytest.mark.parametrize(
    ("suffix", "variables", "options"),
    [
        ("npz", {"X": PADDED, "y": Y}, {}),
        ("npz", {"X": PADDED[:, :, None, :], "labels": Y.astype("S")}, {}),
        ("npz", {"X": np.nan_to_num(PADDED).astype(int), "lengths": [3, 1], "y": Y}, {}),
        ("npz", {"X": np.concatenate(X), "lengths": [3, 1], "y": Y}, {}),
        ("npz", {"X": np.concatenate(X), "offsets": [0, 3, 4], "y": Y}, {}),
        ("npz", {"arr_10": X[1], "arr_2": X[0], "y": Y}, {}),
        ("npz", {"X": PADDED.transpose(0, 2, 1), "y": Y}, {"transpose": True}),
        ("npz", {"a": PADDED, "b": Y, "rate": 50}, {"sequence": "a", "label": "b"}),
        ("mat", {"X": cells(*X), "y": cells(*Y)}, {}),
        ("mat", {"walks": cells(*X)[:, None], "labels": Y, "rate": 50}, {}),
        ("mat", {"study": {"data": cells(*X), "label": cells(*Y)}}, {}),
        ("mat", {"X": cells(*(x.T for x in X)), "y": Y}, {"transpose": True}),
    ],
)
def test_layouts(tmp_path, suffix, variables, options):
    data = load(saved(tmp_path, suffix, variables), **options)
    assert (frames(data), data.y.tolist()) == (FRAMES, ["007", "NA"])


@pytest.mark.parametrize(
    ("suffix", "variables"),
    [
        ("npz", {"X": PADDED, "y": [1, 2], "is_test": [False, True]}),
        ("npz", {"X_train": PADDED[:1], "y_train": [1], "X_test": PADDED[1:], "y_test": [2]}),
        ("mat", {"X": cells(*X), "y": [1.0, 2.0], "split": cells("train", "test")}),
        ("mat", {"trainset": cells(cells(X[0])), "testsetdata": cells(X[1]), "testsetlabel": [2.0]}),
    ],
)
def test_given_splits(tmp_path, suffix, variables):
    data = load(saved(tmp_path, suffix, variables))
    assert (frames(data), repr(data.y.tolist()), data.is_test.tolist()) == (FRAMES, "[1, 2]", [False, True])


def test_a_matrix_has_a_sequence_in_each_row(tmp_path):
    data = load(saved(tmp_path, "npz", {"X": [[1, 2], [3, 4]], "y": Y, "subject": [5, 6]}))
    assert (frames(data), data.groups.tolist()) == ([[[1], [2]], [[3], [4]]], [5, 6])


@pytest.mark.parametrize(
    ("suffix", "variables", "message"),
    [
        ("npz", {"X": cells(*X), "y": Y}, "pickled.*lengths="),
        ("npz", {"X": PADDED}, "no variable y"),
        ("npz", {"a": PADDED, "b": PADDED, "y": Y}, "dataset.sequence.*a, b, y"),
        ("npz", {"X": PADDED, "y": [1, 2, 3]}, "3 values for 2 sequences"),
        ("npz", {"X": PADDED, "y": [1, np.nan]}, "no value for sequence 1"),
        ("npz", {"X": PADDED, "y": Y, "split": [0, 1]}, "train or test"),
        ("npz", {"X": PADDED[:, ::-1], "y": Y}, r"X\[1\].*sequence 1, frame 0"),
        ("npz", {"X": X[0], "lengths": [3, 1], "y": Y}, "does not fit the lengths"),
        ("mat", {"X": cells(*(x.T for x in X)), "y": Y}, "has 3.*has 1.*transpose"),
        ("mat", {"X": cells(X[0], np.empty((0, 2))), "y": Y}, r"X\[1\] is an empty sequence"),
        ("mat", {"X": cells(X[0], "text"), "y": Y}, "not an array of real numbers"),
    ],
)
def test_faults(tmp_path, suffix, variables, message):
    with pytest.raises(ValueError, match=message):
        load(saved(tmp_path, suffix, variables))


@pytest.mark.parametrize("suffix", ["npz", "mat"])
@pytest.mark.parametrize("size", [0, 10, 200])
def test_a_cut_off_file(tmp_path, suffix, size):
    path = saved(tmp_path, suffix, {"X": PADDED, "y": Y})
    path.write_bytes(path.read_bytes()[:size])
    with pytest.raises(ValueError, match="cut off"):
        load(path)
