"""The files in cases/ copy the layouts of real exports, with made-up numbers.

Most hold six sequences s = 0..5, labelled lift three times and then swing, whose values `expected` gives.
"""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from owbench.classifiers import KNN
from owbench.datasets import from_dataframe, load
from owbench.distances import DTW
from owbench.model_selection.splits import KFold
from tests.datasets.helpers import frames

CASES = Path(__file__).parent / "cases"
LABELS = ["lift"] * 3 + ["swing"] * 3
WISDM = ["user", "activity", "timestamp", "x", "y", "z"]


def expected(n_features, lengths=(5,) * 6, drift=0):
    return [
        [
            [10 * s + (3, 0, 4, 1, 7)[(t + f) % 5] + f / 4 + drift * t for f in range(n_features)]
            for t in range(n)
        ]
        for s, n in enumerate(lengths)
    ]


def case(name, **options):
    return load(CASES / name, **options)


def messages(name, **options):
    """The error, or else the warnings."""
    try:
        return "\n".join(case(name, **options).warnings)
    except ValueError as error:
        return str(error)


TAKES = expected(2, (4, 5, 6, 4, 5, 6))
RIGHT = [
    ("frame_files/{label}/{sequence}/{frame}.npy", {}, expected(4, (12,) * 6, drift=100)),
    ("sensor_takes/{label}/{sequence}/{part}.csv", {}, expected(6)),
    ("label_in_name/{group}/*_{label}.csv", {}, expected(2)),
    ("blank_line_takes", {"empty_line": "end"}, TAKES),
    ("file_per_class/{label}.csv", {"empty_line": "end"}, TAKES),
    ("no_header_long.csv", {"names": WISDM}, expected(3)),
    ("semicolon_ends_header.txt", {}, expected(3)),
    ("semicolon_ends_header.txt", {"separator": ","}, expected(3)),
    ("mocap_markers", {"header": 3}, expected(6)),
    ("mocap_markers", {"header": 3, "skip": 2, "ignore": "Sub Frame", "time": "Frame"}, expected(6)),
    ("mocap_markers", {"header": 5}, expected(6)),
    ("list_cells.parquet", {}, expected(2)),
    ("list_cells.parquet", {"row": "sequence"}, expected(2)),
    ("Toy_arff", {}, expected(2)),
    ("ts_content.txt", {}, expected(2)),
    ("ts_content.txt", {"format": "ts"}, expected(2)),
    ("unit_names.csv", {"features": ["Tilt x (deg)", "Tilt y (deg)"]}, expected(2)),
]


@pytest.mark.parametrize(("name", "options", "X"), RIGHT, ids=[row[0] for row in RIGHT])
def test_the_six_sequences(name, options, X):
    data = case(name, **options)
    assert sorted(zip(frames(data), data.y.tolist(), strict=True)) == list(zip(X, LABELS, strict=True))
    assert not data.warnings


@pytest.mark.parametrize(
    ("name", "options", "hint"),
    [
        ("blank_line_takes", {}, "dataset.empty_line=end"),
        ("file_per_class", {}, "file_per_class/{label}.csv"),
        ("file_per_class/{label}.csv", {}, "dataset.empty_line=end"),
        ("no_header_long.csv", {}, "dataset.names"),
        ("pose_three_headers", {}, "dataset.header=3"),
        ("mocap_markers", {}, "dataset.header=3"),
        ("wide_header.csv", {"label": "y", "ignore": "name"}, "dataset.row=sequence"),
        ("wide_no_header.csv", {}, "dataset.row=sequence"),
        ("wide_no_header.csv", {}, "dataset.n_features"),
        ("channels_first.npz", {}, "dataset.transpose=true"),
        ("stamps_apart.ts", {}, "line 6: the dimensions have different time stamps"),
        ("stacked_kinds.csv", {}, "A reader of your own"),
        ("stacked_kinds.csv", {"ignore": "kind"}, "A reader of your own"),
        ("label_blocks.txt", {}, "A reader of your own"),
    ],
)
def test_a_layout_in_doubt_names_its_option(name, options, hint):
    assert hint in messages(name, **options)


@pytest.mark.parametrize(
    ("name", "pattern"),
    [
        ("frame_files", "{label}/{sequence}/{frame}.npy"),
        ("sensor_takes", "{label}/{sequence}/{part}.csv"),
        ("label_in_name", "{group}/*_{label}.csv"),
        ("by_subject", "{group}/*.csv"),
    ],
)
def test_a_folder_in_doubt_shows_the_pattern(name, pattern):
    assert f"'{CASES / name}/{pattern}'" in messages(name)


def test_parts_are_named():
    names = case("sensor_takes/{label}/{sequence}/{part}.csv").feature_names
    assert names == tuple(f"{part} {axis}" for part in ("Accelerometer", "Gyroscope") for axis in "zyx")


def test_groups_come_from_folders_and_columns():
    assert case("label_in_name/{group}/*_{label}.csv").groups.tolist() == sorted(["day0", "day1", "day2"] * 2)
    assert sorted(case("no_header_long.csv", names=WISDM).groups) == list("112233")


@pytest.mark.parametrize(
    ("name", "options"), [("by_subject", {"label": "class"}), ("by_subject/{group}/*.csv", {})]
)
def test_labels_inside_a_subjects_files(name, options):
    data = case(name, **options)
    assert [x.shape for x in data.X] == [(20, 1)] * 8
    assert (data.y.tolist(), data.groups.tolist()) == (["rest", "fist"] * 4, ["s1"] * 4 + ["s2"] * 4)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"sequence": ["subject", "take"]},
        {"sequence": ["class", "subject", "take"]},
        {"group": ["subject", "take"]},
    ],
)
def test_no_window_bridges_two_stretches_of_a_session(options):
    data = case("sessions.csv", window=4, **options)
    assert [np.diff(x[:, 0]).tolist() for x in data.X] == [[1, 1, 1]] * 16


@pytest.mark.parametrize("step", [None, 9])
def test_meaningless_labels_score_by_chance(step):
    data = case("leak.csv", window=10, step=step)
    right = []
    for train, test in KFold().split(data):
        assert not set(data.spans[train, 0]) & set(data.spans[test, 0])
        known, new = data.take(train), data.take(test)
        right += list(KNN(DTW()).fit(known.X, known.y).predict(new.X) == new.y)
    assert len(set(data.bundles)) == 40
    assert np.mean(right) < 0.7


def test_a_label_by_position_makes_no_header():
    data = case("no_header_numbers.csv", label=0)
    assert ([x.shape for x in data.X], data.X[0][0].tolist()) == ([(15, 2)] * 2, [3.125, 0.375])


def test_three_header_rows_name_the_body_parts():
    data = case("pose_three_headers", header=3)
    assert ([x.shape for x in data.X], data.X[0][0].tolist()) == (
        [(5, 6)] * 6,
        [3, 0.25, 0.9, 4.5, 1.75, 0.8],
    )
    assert data.feature_names[2:4] == ("paw likelihood", "tail x")
    names = case("pose_three_headers", header=3, ignore="likelihood").feature_names
    assert names == ("paw x", "paw y", "tail x", "tail y")


def test_a_sequence_in_each_row():
    data = case("wide_header.csv", label="y", ignore="name", row="sequence")
    assert (data.X[1].tolist(), data.y.tolist()) == ([[17], [13], [10], [14], [11]], LABELS)
    data = case("wide_no_header.csv", row="sequence", n_features=2)
    assert (frames(data), data.y.tolist()) == (expected(2), list("000111"))


def test_channels_first():
    data = case("channels_first.npz", transpose=True)
    assert data.X[0].shape == (100, 2)
    assert not re.search("transpose", " ".join(data.warnings))


def test_the_arff_test_file_is_the_test_set():
    assert [x.tolist() for x in case("Toy_arff").X_test] == expected(2)[2::3]


def test_ts_files_without_labels_and_with_stamps():
    assert frames(case("unlabelled.ts", labelled=False)) == [
        [[1, 4], [2, 5], [3, 6]],
        [[2, 5], [3, 6], [4, 7]],
    ]
    assert frames(case("stamps.ts"))[0] == [[1, 7], [2, 8], [3, 9]]


def test_the_documented_recipe_reads_a_row_for_each_value():
    stacked = pd.read_csv(CASES / "stacked_kinds.csv")
    data = from_dataframe(stacked.pivot(index=["sequence", "label", "time"], columns="kind", values="value"))
    assert (frames(data), data.y.tolist()) == (expected(2), LABELS)


def test_a_models_label_column_is_used_where_new_files_have_it():
    assert case("by_subject", label="class", labelled=False).classes == ["fist", "rest"]
    assert case("blank_line_takes", label="class", labelled=False).classes == ["lift", "swing"]
