import csv
import io
import random

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from owbench.datasets import load
from tests.datasets.helpers import frames, notes

CLEAN = """\
sequence,label,time,x,y
s2,café,0.0,1.5,1200.25
s2,café,0.5,-2.5,0.125
s10,NA,0.0,3.25,4
s10,NA,0.5,0.5,6
"""
FRAMES = [[[1.5, 1200.25], [-2.5, 0.125]], [[3.25, 4], [0.5, 6]]]
HEADER, *ROWS = CLEAN.splitlines(keepends=True)
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


def table():
    return pd.read_csv(io.StringIO(CLEAN), keep_default_na=False)


SAVED = {
    "clean": CLEAN,
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "Excel's Unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "decimal commas": GERMAN,
    "thousands points": GERMAN.replace("1200", "1.200"),
    "thousands spaces": GERMAN.replace("1200", "1\u00a0200"),
    "thousands commas": CLEAN.replace("1200.25", '"1,200.25"'),
    "quoted decimal commas": table().to_csv(index=False, decimal=","),
    "title": "Walks, label check; 2024\n\n" + CLEAN,
    "padded details": "Export;;;;\nSubject;7;;;\nTime;10:00;;;\n;;;;\n" + GERMAN + ";;;;\n",
    "all at once": ("Messung 1,5 Hz\n\n" + GERMAN.replace("\n", "\r\n \r\n")).encode("utf-8-sig"),
    "spaces": CLEAN.replace(",", " , "),
    "blanks between": CLEAN.replace(",", "  "),
    "capitals": HEADER.upper() + "".join(ROWS),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator in rows": HEADER + "".join(ROWS).replace("\n", ",\n"),
    "quotes": table().to_csv(index=False, quoting=csv.QUOTE_ALL),
    "index": table().to_csv(),
    "index, saved twice": pd.read_csv(io.StringIO(table().to_csv()), keep_default_na=False).to_csv(),
    "named index": table().reset_index().to_csv(index=False),
    "shuffled": HEADER + "".join(ROWS[index] for index in (3, 1, 2, 0)),
    "typographic minus": CLEAN.replace("-", "−"),
    "separate accent": CLEAN.replace("é", "e\u0301", 1),
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_files_as_people_save_them(write, content):
    data = load(write(content))
    assert (frames(data), data.y.tolist(), data.ids.tolist()) == (FRAMES, ["café", "NA"], ["s2", "s10"])


FAULTY = {
    "empty": ("\n", "is empty"),
    "header only": (HEADER, "no rows below its header"),
    "no label": (CLEAN.replace("label", "kind").replace("café", "1"), "dataset.label.*sequence, kind"),
    "no header": ("1,2,3\n4,5,6\n", "No row names its columns"),
    "text column": (table().assign(remark="fine").to_csv(), "'remark' holds text.*dataset.ignore"),
    "empty column": (table().assign(z="").to_csv(), "'z' has no values"),
    "two labels": (CLEAN.replace(",y", ",label"), "2 columns named 'label'"),
    "two features": (CLEAN.replace(",y", ",x"), "several columns named 'x'"),
    "word": ("Title\n\n" + CLEAN.replace("\ns10", "\n\ns10").replace("3.25", "oops"), "line 7: 'oops'"),
    "after a line break": (CLEAN.replace("café", '"a\nb"').replace("3.25", "oops"), "line 6: 'oops'"),
    "cut off": (CLEAN[:-7], "line 5: expected 5 cells, found 3"),
    "bare decimal commas": (CLEAN.replace(".", ","), "line 2: expected 5 cells, found 8"),
    "both marks": (GERMAN.replace("0,125", "1.125"), "line 2.*line 3 has a point.*dataset.decimal"),
    "thousands or not": ("label\tx\na\t5\na\t1,234\n", "line 3.*decimals or thousands"),
    "not UTF-8": (CLEAN.encode("cp1252"), "line 2.*dataset.encoding"),
    "changing label": (CLEAN.replace("s10", "s2").replace("NA,0", "NA,1"), r"line 4.*=\[label,sequence\]"),
    "repeated time": (CLEAN + ROWS[0], "line 6: sequence 's2' has the same time as in line 2"),
    "scattered": ("sequence,label,x\n1,a,1\n2,a,2\n1,a,3\n", "line 4: sequence '1' starts again"),
    "total": (CLEAN + "Total,,,1,2\n", "line 6: column 'label' has no value"),
    "split": (table().assign(split=["train"] * 2 + ["dev"] * 2).to_csv(), "line 4.*train or test.*'dev'"),
}


@pytest.mark.parametrize(("content", "message"), FAULTY.values(), ids=FAULTY)
def test_faults_are_named_with_their_line(write, content, message):
    with pytest.raises(ValueError, match=message):
        load(write(content))


def test_options_settle_what_is_in_doubt(write):
    assert load(write(CLEAN.encode("cp1252")), encoding="cp1252").y[0] == "café"
    assert frames(load(write("label\tx\na\t1,234\n"), decimal="comma")) == [[[1.234]]]
    assert frames(load(write("label\tx\na\t1,234\n"), decimal="point")) == [[[1234]]]
    assert frames(load(write("label\tx\na\t1.234\n"), decimal="comma")) == [[[1234]]]


def test_labels_stay_as_written(write):
    labels = ["NA", "007", "7", "=1+1", "None", "1.50", 'a_b & <c>, "d"', "time"]
    data = load(write(pd.DataFrame({"label": labels, "x": 1.0}).to_csv()))
    assert data.y.tolist() == labels


def test_options_name_the_columns(write):
    path = write(
        "Run\nwho,take,kind,t,part,acc_x,acc_y,note,z\nB,1,a,2,TEST,1,2,-,0\nA,1,a,1,Train,3,4,-,0\n"
    )
    roles = {"sequence": ["who", "take"], "label": "KIND", "time": "t", "split": "part", "group": "who"}
    data = load(path, **roles, features=["acc_y", "acc_x"])
    assert (frames(data), data.ids.tolist()) == ([[[2, 1]], [[4, 3]]], ["B/1", "A/1"])
    assert (data.groups.tolist(), data.is_test.tolist()) == (["B", "A"], [True, False])
    assert load(path, **roles, features="acc_*").feature_names == ("acc_x", "acc_y")
    assert load(path, **roles, ignore="note").feature_names == ("acc_x", "acc_y", "z")
    with pytest.raises(ValueError, match=r"no column 'w' \(dataset.features\)"):
        load(path, **roles, features="w")


def test_a_subject_is_never_a_feature_but_a_finger_is(write):
    data = load(write("group,subject,label,thumb,index\n1,5,a,3,7\n1,5,a,4,7\n"))
    assert data.feature_names == ("thumb", "index")
    assert "not taken as features: subject" in notes(data)


@pytest.mark.parametrize(
    "change",
    [
        lambda frame: frame,
        lambda frame: frame.iloc[[3, 0, 2, 1]],
        lambda frame: frame.set_index(["sequence", "time"]),
        lambda frame: frame.astype({"label": "category", "x": "float32"}),
        lambda frame: frame.assign(time=pd.to_datetime(frame.time, unit="s", utc=True)),
    ],
)
def test_parquet_reads_like_csv(write, tmp_path, change):
    change(table()).to_parquet(tmp_path / "data.parquet")
    assert load(tmp_path / "data.parquet").digest == load(write(CLEAN)).digest


def test_faults_in_parquet(write, tmp_path):
    table().assign(x=[1, 2, None, 4]).to_parquet(tmp_path / "data.parquet")
    with pytest.raises(ValueError, match="row 3: feature 'x' is missing"):
        load(tmp_path / "data.parquet")
    for column in ("id", "time", "label"):
        table().assign(**{column: [[1]] * 4}).to_parquet(tmp_path / "lists.parquet")
        with pytest.raises(ValueError, match=f"column '{column}' .*list"):
            load(tmp_path / "lists.parquet")
    with pytest.raises(ValueError, match="not Parquet"):
        load(write((tmp_path / "data.parquet").read_bytes()[:-9], "cut.parquet"))


values = st.floats(-1e12, 1e12)


@given(
    X=st.lists(st.lists(st.tuples(values, values), min_size=1, max_size=5), min_size=1, max_size=12),
    marks=st.sampled_from([",.", ";,", ";.", "\t."]),
    seed=st.integers(0, 99),
)
def test_any_order_of_rows_gives_the_exact_frames(tmp_path_factory, X, marks, seed):
    rows = [(f"s{k}", k % 3, t, *frame) for k, x in enumerate(X) for t, frame in enumerate(x)]
    random.Random(seed).shuffle(rows)
    path = tmp_path_factory.mktemp("rows") / "data.tsv"
    pd.DataFrame(rows, columns=HEADER.strip().split(",")).to_csv(path, sep=marks[0], decimal=marks[1])
    data = load(path)
    assert dict(zip(data.ids, frames(data), strict=True)) == {
        f"s{k}": np.array(x).tolist() for k, x in enumerate(X)
    }
