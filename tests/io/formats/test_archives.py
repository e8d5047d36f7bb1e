"""The UEA archive's .ts and the UCR archive's .tsv."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

from owbench.datasets import load
from tests.datasets.helpers import frames, notes

TS = """\
# About the data
@problemName Toy
@missing false
@univariate false
@dimensions 2
@equalLength false
@classLabel true Walk NA
@data
1,2,3:4,5,6:Walk
7,8:9,10:NA
"""
FRAMES = [[[1, 4], [2, 5], [3, 6]], [[7, 9], [8, 10]]]


@pytest.mark.parametrize(
    "text",
    [
        TS,
        "\ufeff% more\n\n" + TS.replace("\n", "\r\n\r\n"),
        TS.replace("@classLabel true Walk", "@CLASSLABEL TRUE walk").replace("@data", "@Data\n# rows"),
        TS.replace("7,8:9,10:", "7, 8, ? : 9, 10, NaN : "),
        TS.replace("@data", "@timeStamps true\n@data").replace(
            "7,8:9,10", "(2007-01-01 00:00,7),(2007-01-01 00:01,8):(2007-01-01 00:01,10),(2007-01-01 00:00,9)"
        ),
    ],
)
def test_ts_files(write, text):
    data = load(write(text, "toy.ts"))
    assert (frames(data), data.y.tolist()) == (FRAMES, ["Walk", "NA"])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("@dimensions 2", "@dimensions 3", "line 9: found 2 dimensions, but line 5"),
        ("@dimensions 2", "@dimensions two", "line 5.*whole number"),
        ("@univariate false", "@univariate true", "line 9.*line 4"),
        ("@equalLength false", "@equalLength true", "line 10.*line 6"),
        ("@equalLength false", "@seriesLength 2", "line 9: found 3 frames"),
        ("true Walk NA", "false", "line 7.*no labels"),
        ("@classLabel true Walk NA", "@targetLabel true", "line 7.*regression"),
        (":NA", ":Run", "line 10: found the label 'Run'"),
        (":NA", "", "line 10: there is no label"),
        ("9,10", "9", "line 10: the dimensions differ in length"),
        ("9,10", "9,x", "line 10: 'x' is not a number"),
        ("1,2,3", "1,?,3", "line 9.*sequence 0, frame 1.*interpolate"),
        ("@data\n", "", "line 8: expected a tag"),
    ],
)
def test_a_ts_header_at_odds_with_its_rows(write, old, new, message):
    with pytest.raises(ValueError, match=message):
        load(write(TS.replace(old, new), "toy.ts"))


def test_declared_holes_are_interpolated_unless_refused(write):
    path = write(TS.replace("@missing false", "@missing true").replace("1,2,3", "1,?,3"), "toy.ts")
    assert frames(load(path)) == FRAMES
    assert "interpolated 1 missing value" in notes(load(path))
    with pytest.raises(ValueError, match="line 9"):
        load(path, missing="error")


def test_an_unlabelled_ts_file(write):
    data = load(write("@classLabel false\n@data\n1,2:3,4\n", "new.ts"), labelled=False)
    assert (frames(data), data.y) == ([[[1, 3], [2, 4]]], None)


def test_an_option_for_tables_is_refused(write):
    with pytest.raises(ValueError, match=r"dataset\.label does not apply"):
        load(write(TS, "toy.ts"), label="kind")


@pytest.mark.parametrize(
    "text", ["-1\t1.5\t2\tNaN\n01\t3\t4\t5\n", "Title\n-1\t1,5\t2\r\n\r\n01\t3\t4\t5\r\n"]
)
def test_ucr_files(write, text):
    data = load(write(text, "toy.tsv"))
    assert (frames(data), data.y.tolist()) == ([[[1.5], [2]], [[3], [4], [5]]], ["-1", "01"])


@pytest.mark.parametrize("cell", ["NaN", "oops"])
def test_a_fault_in_the_first_ucr_line_is_not_taken_for_a_header(write, cell):
    with pytest.raises(ValueError, match="line 1"):
        load(write(f"1\t1\t{cell}\t2\n2\t3\t4\t5\n1\t3\t4\t5\n", "toy.tsv"))


@pytest.mark.parametrize(("suffix", "text"), [(".ts", TS), (".tsv", "1\t1\t2\n2\t3\t4\n")])
def test_a_training_file_or_its_folder_finds_the_test_file(write, suffix, text):
    train = write(text, f"UEA/Toy/Toy_TRAIN{suffix}")
    assert "found no Toy_TEST" in notes(load(train))
    for name in ("Toy_TEST", "Toy_eq_TRAIN"):
        write(text, f"UEA/Toy/{name}{suffix}")
    for data in (load(train), load(train.parent)):
        assert (data.name, data.is_test.tolist()) == ("Toy", [False, False, True, True])
    assert len(load(train, labelled=False).X) == 2
    with pytest.raises(ValueError, match="holds data sets, not classes"):
        load(train.parent.parent)


@pytest.mark.slow
def test_what_aeon_and_sktime_write(tmp_path):
    save = pytest.importorskip("aeon.datasets").save_to_ts_file
    write_panel = pytest.importorskip("sktime.datasets").write_panel_to_tsfile
    random = np.random.default_rng(0)
    labels = (None, np.array([-1, 10, 10]), np.array(["sit down", "a:b", "é, c"]))
    for number, (width, lengths, y) in enumerate(product((1, 3), ((4, 4, 4), (4, 2, 5)), labels)):
        X = [random.normal(size=(length, width)) for length in lengths]
        save(
            [x.T for x in X], y, label_type="classification", path=tmp_path, problem_name=number, header="A b"
        )
        paths = [tmp_path / f"{number}.ts"]
        if y is not None or len(set(lengths)) == 1:  # sktime cannot write the other case.
            nested = pd.DataFrame([[pd.Series(values) for values in x.T] for x in X])
            write_panel(nested, tmp_path, y, str(number))
            paths.append(tmp_path / f"{number}/{number}.ts")
        for data in (load(path, labelled=y is not None) for path in paths):
            assert frames(data) == [x.tolist() for x in X]
            assert y is None or data.y.tolist() == y.astype(str).tolist()


@pytest.mark.parametrize(
    ("header", "row", "label"),
    [
        ("@classLabel true sit down a:b", "1,2:3,4:sit down", "sit down"),
        ("@classLabel true b a:b", "1,2:3,4:a:b", "a:b"),
        ("@classLabel true a b", "1,2:3,4:NaN", None),
        ("@dimension 2\n@targetlabel false", "1,2:3,4:", None),
        ("@targetlabel true", "1,2:3,4:0.5", None),
    ],
)
def test_the_ends_of_ts_rows(write, header, row, label):
    data = load(write(f"{header}\n@data\n{row}\n", "new.ts"), labelled=False)
    assert (frames(data), data.y and data.y[0]) == ([[[1, 3], [2, 4]]], label)
