"""Excel, compressed tables, ARFF, HDF5, MATLAB 7.3 and DataFrames, and the options that overrule guesses."""

import io
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from owbench.datasets import from_dataframe, load
from owbench.io.csv_text import csv_bytes
from tests.datasets.helpers import frames

TEXT = "sequence,label,x,y\n1,007,0.1,2\n1,007,1e-20,4\n2,é,5,6\n"
TABLE = pd.read_csv(io.StringIO(TEXT), dtype={"label": str})
X = [np.array([[0.1, 2], [1e-20, 4]]), np.array([[5.0, 6]])]
ARFF = "@RELATION toy\n@attribute sequence numeric\n@attribute x real\n@attribute y real\n"
ARFF += "@attribute kind {007,é}\n\n@DATA\n1,0.1,2,007\n% A comment\n1,1e-20,4,007\n2,5,6,é\n"


def assert_is_the_table(data):
    assert (frames(data), data.y.tolist()) == ([x.tolist() for x in X], ["007", "é"])


@pytest.mark.parametrize("ending", ["gz", "bz2", "xz", "zip", "zst"])
def test_compressed_tables(tmp_path, ending):
    path = tmp_path / f"walks.csv.{ending}"
    if ending == "zst":
        path.write_bytes(pa.compress(TEXT.encode(), "zstd", asbytes=True))
    else:
        TABLE.to_csv(path)
    assert_is_the_table(load(path))
    assert load(path).name == "walks"
    path.write_bytes(path.read_bytes()[:-12])
    with pytest.raises(ValueError, match="Cannot unpack"):
        load(path)


def test_excel_sheets(tmp_path):
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path) as book:
        TABLE.to_excel(book, sheet_name="Walks", index=False)
        TABLE.to_excel(book, sheet_name="2024", index=False, startrow=3, startcol=2)
        TABLE.assign(y=[1, "oops", 3]).to_excel(book, sheet_name="Faulty", startrow=2)
    for sheet in (None, "Walks", 1, 2024):
        assert_is_the_table(load(path, sheet=sheet))
    assert "dataset.sheet" in load(path).warnings[0]
    with pytest.raises(ValueError, match="line 5: 'oops'"):
        load(path, sheet="Faulty")
    with pytest.raises(ValueError, match=r"no sheet 'Runs'.*Walks, 2024"):
        load(path, sheet="Runs")


def test_a_fault_in_the_first_sheet_names_the_others(tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        pd.DataFrame().to_excel(book, sheet_name="Cover")
        TABLE.to_excel(book, sheet_name="Walks")
    with pytest.raises(ValueError, match=r"dataset\.sheet: Cover, Walks"):
        load(tmp_path / "book.xlsx")


def test_a_short_first_row_and_columns_out_of_order(write):
    assert frames(load(write("a,1,\nb,2,3\n"), row="sequence")) == [[[1]], [[2], [3]]]
    (warning,) = load(write("label,t1,t10,t2\na,1,3,2\n"), row="sequence").warnings
    assert "(t1, t10, t2)" in warning


def test_excels_older_format():
    assert_is_the_table(load(Path(__file__).with_name("table.xls")))


def test_merged_header_cells_and_dates_in_excel(tmp_path):
    columns = pd.MultiIndex.from_product([["knee", "heel"], ["x", "y"]])
    table = pd.DataFrame(np.arange(8).reshape(2, 4) + 0.5, columns=columns)
    table["time", ""] = pd.to_datetime(["2024-02-01 10:00:00.25", "2024-02-01 10:00:00.00"])
    table.to_excel(tmp_path / "walk.xlsx")
    data = load(tmp_path / "{label}.xlsx", header=2)
    assert (data.feature_names, data.X[0][:, 0].tolist()) == (
        ("knee x", "knee y", "heel x", "heel y"),
        [4.5, 0.5],
    )


def test_arff(write):
    assert_is_the_table(load(write(ARFF, "toy.arff")))
    quoted = ARFF.replace("{007,é}", "{007, 'é, 5%'}").replace("6,é", "6,'é, 5%'")
    assert load(write(quoted, "toy.arff")).y.tolist() == ["007", "é, 5%"]
    archive = write(
        "@relation a\n@attribute t1 real\n@attribute t2 real\n@attribute c {a}\n@data\n1,?,a\n2,3,a",
        "A_TRAIN.arff",
    )
    assert frames(load(archive)) == [[[1]], [[2], [3]]]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("{007,é}", "string", "string attribute"),
        ("6,é", "6,b", "b value not in"),
        ("5,6,é", "5", "too few"),
        ("5,6", "5,?", "row 3: feature 'y' is missing"),
        ("6,é", "6,é,7", "row 3: expected 4 values, found 5"),
        ("@DATA", "", "as ARFF"),
    ],
)
def test_faults_in_arff(write, old, new, message):
    with pytest.raises(ValueError, match=message):
        load(write(ARFF.replace(old, new), "toy.arff"))


def test_hdf5_layouts(tmp_path):
    with h5py.File(tmp_path / "sides.h5", "w") as file:
        for side, x, label in zip(("train", "test"), X, ("007", "é"), strict=True):
            file[f"{side}/X"], file[f"{side}/y"] = x[None], [label]
        file["elsewhere"] = h5py.ExternalLink("absent.h5", "/X")
    with h5py.File(tmp_path / "attributes.hdf5", "w") as file:
        for name, x, label in zip(("s9/walk", "s10/walk"), X, ("007", "é"), strict=True):
            file.create_dataset(name, data=x, compression="gzip").attrs.update(label=label, subject=name[:-5])
    assert_is_the_table(sides := load(tmp_path / "sides.h5"))
    assert_is_the_table(attributes := load(tmp_path / "attributes.hdf5"))
    assert (sides.is_test.tolist(), attributes.groups.tolist()) == ([False, True], ["s9", "s10"])


def test_matlab_73(tmp_path):
    path = tmp_path / "data.mat"
    with h5py.File(path, "w", userblock_size=512) as file:
        texts = [np.array([[ord(letter)] for letter in label], "u2") for label in ("007", "é")]
        for name, kind, values in (("study/X", "double", [x.T for x in X]), ("y", "char", texts)):
            cells = [file.create_dataset(f"#refs#/{kind}{k}", data=value) for k, value in enumerate(values)]
            for cell in cells:
                cell.attrs["MATLAB_class"] = np.bytes_(kind)
            file.create_dataset(name, data=[[cell.ref] for cell in cells], dtype=h5py.ref_dtype)
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")
    assert_is_the_table(load(path))


@pytest.mark.parametrize("ending", ["h5", "xlsx", "xls", "arff", "parquet", "mat", "npz", "csv.gz"])
def test_a_file_that_is_not_what_its_ending_says(write, ending):
    with pytest.raises(ValueError, match="Cannot"):
        load(write(TEXT, f"data.{ending}"))
    if ending != "csv.gz":
        assert_is_the_table(load(write(TEXT, f"data.{ending}"), format="table"))


def test_a_matrix_with_a_label_for_each_frame(tmp_path):
    np.savez(tmp_path / "s1.npz", emg=np.concatenate(X), stimulus=["007", "007", "é"], subject=1)
    data = load(tmp_path / "s1.npz", sequence="emg", label="stimulus", row="frame")
    assert_is_the_table(data)
    assert data.groups.tolist() == [1, 1]


def test_dataframes():
    assert_is_the_table(from_dataframe(TABLE))
    assert_is_the_table(from_dataframe(TABLE.set_index(["sequence", "label"])))
    assert_is_the_table(from_dataframe(TABLE.set_index(pd.to_datetime([0, 1, 2], unit="s")).iloc[[1, 0, 2]]))
    nested = pd.DataFrame([[pd.Series(values) for values in x.T] for x in X]).assign(label=["007", "é"])
    assert_is_the_table(from_dataframe(nested))
    vectors = TABLE[["sequence", "label"]].assign(pose=list(np.concatenate(X)))
    assert_is_the_table(from_dataframe(vectors, row="frame"))
    with pytest.raises(ValueError, match=r"dataset\.row=frame"):
        from_dataframe(vectors)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (TEXT.replace(",", "~"), {"separator": "~"}),
        (TEXT.replace(",", "\t"), {"separator": "tab", "header": 1}),
        ("1,2,3,4\n" * 300 + TEXT, {"skip": 300}),
        (TEXT.replace("label", "kind"), {"header": 1, "names": ["sequence", "label", "x", "y"]}),
        (TEXT.replace("y\n", "y\n,,m,m\n"), {"header": 2}),
        ("1,2\n" + TEXT.replace("y\n", "y\n,,m,m\n"), {"header": [1, 2]}),
        (TEXT.partition("\n")[2], {"header": 0, "sequence": 0, "label": 1}),
        ("label,x,y\n007,0.1,2\n007,1e-20,4\n \n\n,,\né,5,6\n\n", {"empty_line": "end"}),
        ("007,0.1,2,1e-20,4\né,5,6\n", {"row": "sequence", "n_features": 2}),
        ("007,0.1,1e-20,2,4\né,5,,6,\n", {"row": "sequence", "n_features": 2, "transpose": True}),
    ],
)
def test_options_overrule_the_guesses(write, text, options):
    assert_is_the_table(load(write(text), **options))


@pytest.mark.parametrize(
    ("ending", "option"),
    [
        *[("csv", option) for option in ({"sheet": 0}, {"n_features": 2}, {"transpose": True}, {"gap": 1})],
        *[("parquet", option) for option in ({"header": 0}, {"separator": ";"}, {"empty_line": "end"})],
        ("parquet", {"encoding": "cp1252"}),
        ("csv", {"time_format": "%S"}),
    ],
)
def test_no_option_is_ignored(tmp_path, ending, option):
    getattr(TABLE, f"to_{ending}")(tmp_path / f"data.{ending}")
    with pytest.raises(ValueError, match=f"dataset.{next(iter(option))} does not apply"):
        load(tmp_path / f"data.{ending}", **option)


@given(st.lists(st.text("'=+-@1e", min_size=1, max_size=4), min_size=1, max_size=4))
def test_written_labels_read_back_unchanged(tmp_path_factory, labels):
    path = tmp_path_factory.mktemp("labels") / "projected.csv"
    path.write_bytes(
        csv_bytes([["sequence", "label", "x"], *([k, label, 0.5] for k, label in enumerate(labels))])
    )
    assert load(path).y.tolist() == labels
