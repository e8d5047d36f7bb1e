"""What holds for every format: test files, missing values and warnings."""

import numpy as np
import pytest

from owbench.datasets import load
from tests.datasets.helpers import frames, notes

HOLES = "sequence,label,x,y\n1,a,1,10\n\n1,a,,20\n1,a,5,inf\n2,b,NA,1\n3,b,7,8\n"


def test_a_missing_value_is_named_with_its_remedies(write):
    with pytest.raises(
        ValueError, match=r"line 4: feature 'x' .* sequence '1', frame 1.*=drop.*=interpolate"
    ):
        load(write(HOLES))


def test_missing_values_are_dropped(write):
    data = load(write(HOLES), missing="drop")
    assert frames(data) == [[[1, 10]], [[7, 8]]]
    assert data.ids.tolist() == ["1", "3"]
    assert "dropped 2 frames with missing values from 1 sequence" in notes(data)
    assert "dropped 1 sequence without" in notes(data)


def test_missing_values_are_interpolated(write):
    data = load(write(HOLES), missing="interpolate")
    assert frames(data) == [[[1, 10], [3, 20], [5, 20]], [[7, 8]]]
    assert "interpolated 2 missing values in 1 sequence" in notes(data)


def test_nothing_left_is_an_error(write):
    with pytest.raises(ValueError, match="no frame is left"):
        load(write("label,x,y\na,1,\na,,2\n"), missing="drop")


def test_a_test_file_is_matched_by_column_name(write):
    data = load(write("label,x,y\na,1,2\n"), test_path=write("Y,X,label\n4,3,b\n", "new.csv"))
    assert frames(data) == [[[1, 2]], [[3, 4]]]
    assert data.is_test.tolist() == [False, True]


@pytest.mark.parametrize(
    ("test", "message"),
    [
        ("label,x\nb,3\n", r"has 2 \(x, y\).*has 1 \(x\)"),
        ("label,x,y,split\nb,3,4,train\n", "line 2: the file's own split contradicts"),
        ("label,x,y,subject\nb,3,4,s\n", "groups in .*new.csv.* not in .*data.csv"),
        ("label,x,y\nb,3,4\nb,?,4\n", "new.csv, line 3"),
    ],
)
def test_a_test_file_that_does_not_fit(write, test, message):
    with pytest.raises(ValueError, match=message):
        load(write("label,x,y\na,1,2\n"), test_path=write(test, "new.csv"))


def test_one_side_is_no_split(write):
    data = load(write("label,x,split\na,1,train\nb,2,train\n"))
    assert data.is_test is None
    assert "no split" in notes(data)


@pytest.mark.parametrize("unit", [1e-4, 1, 1e4])
@pytest.mark.parametrize(("scale", "is_standardised"), [(1, False), (8, False), (57, True), (0, False)])
def test_uneven_spreads_are_standardised_in_any_unit(tmp_path, unit, scale, is_standardised):
    X = np.random.default_rng(0).normal(size=(4, 200, 3)) * [1, 1, scale] + 0.1
    np.savez(tmp_path / "data.npz", X=unit * X, y=[0, 1, 0, 1])
    data = load(tmp_path / "data.npz")
    assert data.recipe == (("standardise", {}),) * is_standardised
    assert ("features=auto standardises" in data.describe()) == is_standardised


def test_the_test_set_has_no_say_in_standardising(tmp_path):
    X = np.random.default_rng(0).normal(size=(4, 200, 2))
    np.savez(
        tmp_path / "data.npz", X_train=X, y_train=[0, 1, 0, 1], X_test=X * [1, 1000], y_test=[0, 1, 0, 1]
    )
    assert load(tmp_path / "data.npz").recipe == ()


def test_labels_that_look_alike_are_kept_apart_with_a_warning(write):
    data = load(write("label,x\nWalk,1\nwalk,2\n"))
    assert data.y.tolist() == ["Walk", "walk"]
    assert "'Walk' and 'walk'" in data.warnings[0]


@pytest.mark.parametrize("text", ["sequence,x\n1,1\n2,2\n", "sequence,label,x\n1,,1\n2,,2\n"])
def test_unlabelled_data_is_read_on_request(write, text):
    data = load(write(text), labelled=False, label="label", group="patient")
    assert (frames(data), data.y, data.groups) == ([[[1]], [[2]]], None, None)
    with pytest.raises(ValueError, match="label"):
        load(write(text))
