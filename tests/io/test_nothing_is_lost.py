"""Random data with awkward labels and column names is written in every layout, and read back."""

import json
import shutil

import edfio
import h5py
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.io import savemat, wavfile

from owbench.datasets import load
from tests.datasets.helpers import cells, frames, notes

LABELS = [
    "activity",
    "label",
    "class",
    "time",
    "NA",
    "nan",
    "None",
    "0",
    "1",
    "007",
    "1.50",
    "sit down",
    "a,b",
    "#1",
    "é",
    "x",
    "-",
]
NAMES = [
    "index",
    "id",
    "x",
    "X [m]",
    "a,b",
    "speaker",
    "0",
    "é",
    "label smoothness",
    "time constant",
    "row",
    "NA",
    "%",
    "t",
]


@st.composite
def examples(draw):
    names = draw(st.lists(st.sampled_from(NAMES), min_size=1, max_size=3, unique=True))
    y = draw(st.lists(st.sampled_from(LABELS), min_size=2, max_size=5))
    random = np.random.default_rng(draw(st.integers(0, 99)))
    return [random.normal(size=(random.integers(2, 7), len(names))).round(3) + 1e-4 for _ in y], y, names


def long(X, y, names):
    tables = (pd.DataFrame(x, columns=names).assign(sequence=k, label=y[k]) for k, x in enumerate(X))
    return pd.concat(tables, ignore_index=True)


def each_file(folder, X, y, ending, save):
    """A file for each sequence, and a list of their labels."""
    for k, x in enumerate(X):
        save(folder / f"take{k}.{ending}", x)
    pd.DataFrame({"file": [f"take{k}.{ending}" for k in range(len(X))], "label": y})[::-1].to_csv(
        folder / "index.csv", index=False
    )
    return f"take*.{ending}", {"labels": folder / "index.csv"}


def table(separator, decimal=".", **options):
    def write(folder, X, y, names):
        long(X, y, names).to_csv(folder / "data.csv", sep=separator, decimal=decimal, **options)
        return "data.csv", {}

    return write


def no_header(folder, X, y, names):
    long(X, y, names).to_csv(folder / "data.csv", header=False, index=False)
    return "data.csv", {"sequence": len(names), "label": len(names) + 1}


def given_names(folder, X, y, names):
    return no_header(folder, X, y, names)[0], {"names": [*names, "sequence", "label"]}


def wide(folder, X, y, names):
    rows = [pd.Series([label, *x.ravel()]) for x, label in zip(X, y, strict=True)]
    pd.DataFrame(rows).to_csv(folder / "data.csv", header=False, index=False)
    return "data.csv", {"row": "sequence", "n_features": len(names), "label": 0}


def parquet(folder, X, y, names):
    long(X, y, names).to_parquet(folder / "data.parquet")
    return "data.parquet", {}


def excel(folder, X, y, names):
    long(X, y, names).to_excel(folder / "data.xlsx", index=False)
    return "data.xlsx", {}


def records(folder, X, y, names):
    (folder / "data.json").write_text(json.dumps(long(X, y, names).to_dict("records")))
    return "data.json", {}


def npz(folder, X, y, names):
    np.savez(folder / "data.npz", X=np.concatenate(X), lengths=list(map(len, X)), y=y)
    return "data.npz", {}


def matlab(folder, X, y, names):
    savemat(folder / "data.mat", {"X": cells(*X), "y": cells(*y)})
    return "data.mat", {}


def hdf5(folder, X, y, names):
    with h5py.File(folder / "data.h5", "w") as file:
        for k, x in enumerate(X):
            file.create_dataset(f"take{k}", data=x).attrs["label"] = y[k]
    return "data.h5", {}


def manifest(folder, X, y, names):
    if {*names} & {"NA", "0"}:  # Such a header could be a frame.
        names = [f"{name}." if name == "NA" else f"c{name}" for name in names]
    return each_file(
        folder, X, y, "csv", lambda path, x: pd.DataFrame(x, columns=names).to_csv(path, index=False)
    )


def wav(folder, X, y, names):
    return each_file(folder, X, y, "wav", lambda path, x: wavfile.write(path, 8000, x))


def json_values(folder, X, y, names):
    return each_file(
        folder, X, y, "json", lambda path, x: path.write_text(json.dumps({"a": {"b": x.tolist()}}))
    )


def zipped(folder, X, y, names):
    (folder / "takes").mkdir()
    each_file(folder / "takes", X, y, "npy", np.save)
    shutil.make_archive(folder / "all", "zip", folder / "takes")
    return "all.zip/take*.npy", {"labels": folder / "all.zip/index.csv"}


def by_row(folder, X, y, names):
    long(X, y, names).drop(columns="label").to_csv(folder / "data.csv", index=False)
    pd.Series(y, name="label").to_csv(folder / "y.csv", index=False)
    return "data.csv", {"labels": folder / "y.csv"}


def intervals(folder, X, y, names):
    np.savetxt(folder / "data.txt", np.concatenate(X))
    ends = np.cumsum(list(map(len, X)))
    pd.DataFrame({"start": np.r_[0, ends[:-1]], "end": ends, "label": y}).to_csv(
        folder / "y.csv", index=False
    )
    return "data.txt", {"labels": folder / "y.csv"}


LAYOUTS = {
    "commas": table(",", index=False),
    "index": table("\t"),
    "semicolons": table(";", ",", index=False),
}
for layout in (
    no_header,
    given_names,
    wide,
    parquet,
    excel,
    records,
    npz,
    matlab,
    hdf5,
    manifest,
    wav,
    json_values,
    zipped,
    by_row,
    intervals,
):
    LAYOUTS[layout.__name__] = layout


@pytest.mark.parametrize("layout", LAYOUTS)
@settings(max_examples=12, deadline=None, derandomize=True)
@given(example=examples())
def test_what_is_written_is_read(tmp_path_factory, layout, example):
    X, y, _ = example
    folder = tmp_path_factory.mktemp(layout)
    name, options = LAYOUTS[layout](folder, *example)
    data = load(folder / name, **options)
    assert data.y.tolist() == y
    for found, written in zip(data.X, X, strict=True):
        np.testing.assert_allclose(found, written, rtol=1e-14)


@pytest.mark.parametrize(
    ("text", "options", "named"),
    [
        ("Device 7\nlabel,x\na,1\n", {}, "'Device 7'"),
        ("label,x,spare\na,1,2\n", {"features": "x"}, "spare"),
        ("label,x,remark\na,1,fine\n", {"ignore": "remark"}, "remark"),
        ("label,x,class\na,1,2\n", {}, "not taken as features: class"),
        ("label,x\na,1\n,\na,2\n", {}, "1 row without any value"),
        ("junk\nlabel,x\na,1\n", {"skip": 1}, "skipped 1 line"),
    ],
)
def test_what_is_not_used_is_named(write, text, options, named):
    assert named in notes(load(write(text), **options))


def test_variables_and_keys_that_are_not_used_are_named(write, tmp_path):
    np.savez(tmp_path / "data.npz", X=np.ones((2, 3, 1)), y=[0, 1], age=[30, 40], fs=50)
    data = load(tmp_path / "data.npz")
    assert ("variables not used: age" in data.notes, data.rate) == (True, 50)
    data = load(write('{"label": "a", "sample_rate": 20, "device": "b", "x": [1, 2], "y": [3, 5]}', "a.json"))
    assert (frames(data), data.y[0], data.rate) == ([[[1, 3], [2, 5]]], "a", 20)
    assert "keys not used: device" in data.notes


@pytest.mark.parametrize("first", ["NA,NA", "?,?", ",", "nan,1", "7,"])
def test_a_first_frame_with_missing_values_is_no_header(write, tmp_path, first):
    write(f"{first}\n7,1\n7,2\n", "a/take.csv")
    assert frames(load(tmp_path, missing="interpolate")) == [[[7, 1], [7, 1], [7, 2]]]


def test_rows_above_a_header_are_not_skipped_unasked(write):
    with pytest.raises(ValueError, match=r"line 1 looks like data.*dataset\.skip=1"):
        load(write("a,1,2\nlabel,x,y\nb,3,4\n"))


def test_edf_signals_at_two_rates_are_joined_by_time(tmp_path):
    signals = [
        edfio.EdfSignal(np.arange(2 * rate) / rate, rate, label=name)
        for name, rate in [("slow", 2), ("fast", 8)]
    ]
    edfio.Edf(signals).write(path := tmp_path / "a.edf")
    data = load(tmp_path / "{label}.edf", features=["slow", "fast"])
    np.testing.assert_allclose(
        data.X[0].T, [np.minimum(np.arange(16) / 8, 1.5), np.arange(16) / 8], atol=1e-4
    )
    assert (data.rate, load(tmp_path / "{label}.edf", ignore="fast").rate) == (8, 2)
    path.write_bytes(path.read_bytes()[:-5])
    with pytest.raises(ValueError, match="cut off"):
        load(tmp_path / "{label}.edf")


@pytest.mark.parametrize("dtype", ["u1", "i2", "i4", "f4"])
def test_wav_files_of_any_depth(tmp_path, dtype):
    half = {"u1": 128, "i2": 2**15, "i4": 2**31, "f4": 1}[dtype]
    sound = np.tile([[-1, 0.5], [0, 0.25]], (20, 1))
    wavfile.write(path := tmp_path / "a.wav", 8000, ((sound + (dtype == "u1")) * half).astype(dtype))
    assert frames(load(tmp_path / "{label}.wav")) == [sound.tolist()]
    path.write_bytes(path.read_bytes()[:-16])
    with pytest.raises(ValueError, match="cut off"):
        load(tmp_path / "{label}.wav")


@pytest.mark.parametrize("values", ["frames.joints", "frames[*].joints"])
def test_a_json_path_may_lead_through_a_list_of_records(write, tmp_path, values):
    rows = [{"time": t, "score": 1, "joints": [[t % 2, 5], [7, 8]]} for t in (1, 0)]
    write(json.dumps({"frames": rows}), "a.json")
    data = load(tmp_path / "{label}.json", values=values)
    assert (frames(data), "keys not used: score" in data.notes) == ([[[0, 5, 7, 8], [1, 5, 7, 8]]], True)
    takes = write(json.dumps([{"label": "a", "n": 2, "v": [[1, 2], [3, 4]]}] * 2), "takes.json")
    assert frames(load(takes, values="v")) == [[[1, 2], [3, 4]]] * 2
