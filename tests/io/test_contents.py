"""Only signal becomes a feature, and signal is left alone."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from owbench.datasets import from_dataframe, load
from owbench.datasets.loading import ModelInput
from tests.datasets.helpers import frames, notes

N, LENGTH = 600, 50
ROW = np.arange(N)
TAKE = ROW // LENGTH
NOT_SIGNAL = {
    "counter": lambda random: ROW + 1000,
    "counter that wraps": lambda random: ROW % 16,
    "counter of two bits": lambda random: ROW % 4,
    "rounded arrivals": lambda random: random.exponential(0.02, N).cumsum().round(1),
    "countdown": lambda random: N - ROW,
    "lost packets": lambda random: random.choice([1, 1, 1, 2, 5], N).cumsum(),
    "rounded clock": lambda random: (ROW / 30).round(2),
    "coarse clock": lambda random: (ROW / 70).round(1),
    "whole seconds": lambda random: ROW // 20,
    "clock of each take": lambda random: ROW % LENGTH / 50,
    "jitter": lambda random: ROW / 50 + random.uniform(0, 0.015, N),
    "arrivals": lambda random: random.exponential(size=N).cumsum(),
    "dates": lambda random: 1.7e12 + random.exponential(20, N).cumsum().round(),
    "id": lambda random: TAKE // 3,
    "weight": lambda random: random.normal(70, 9, N)[TAKE],
    "label": lambda random: np.array([0, 2, 1, 0, 3])[ROW // 20 % 5],
}
SIGNAL = {
    "dead": lambda random: np.zeros(N),
    "dead in one take": lambda random: random.normal(size=N) * (TAKE > 0),
    "drift": lambda random: ROW / 20 + random.normal(size=N),
    "steep drift": lambda random: ROW + random.normal(scale=0.5, size=N),
    "random walk": lambda random: random.normal(size=N).cumsum(),
    "walking ahead": lambda random: (1.2 + np.sin(ROW / 5)).cumsum(),
    "cooling": lambda random: 20 + 5 * np.exp(-ROW / 200),
    "thermometer": lambda random: (23 + 2 * np.sin(ROW / 90)).round(),
    "button": lambda random: (ROW % LENGTH > 30) * 1,
    "coarse sensor": lambda random: random.integers(-2, 3, N),
    "slow sensor": lambda random: random.integers(0, 1000, N)[ROW // 10],
    "spikes": lambda random: (random.random(N) < 0.03) * random.integers(1, 4, N),
}


def table(column, name="v", seed=0):
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {"sequence": TAKE, "label": TAKE // 6, "x": random.normal(size=N), name: column(random)}
    )


@pytest.mark.parametrize("kind", NOT_SIGNAL)
@given(seed=st.integers(0, 3), is_first=st.booleans())
def test_what_is_not_signal_is_left_out_or_stops_the_reading(kind, seed, is_first):
    rows = table(NOT_SIGNAL[kind], seed=seed)
    rows = rows[["v", "x", "sequence", "label"]] if is_first else rows
    try:
        said = notes(data := from_dataframe(rows))
    except ValueError as error:
        said, data = str(error), from_dataframe(rows, ignore="v")
    assert data.feature_names == ("x",)
    assert re.search(r"time = v|features: v|dataset.ignore=\[v\].*dataset.features=\[", said)
    assert from_dataframe(rows, features=["x", "v"]).n_features == 2


@pytest.mark.parametrize("kind", SIGNAL)
@given(seed=st.integers(0, 3))
def test_signal_is_left_alone(kind, seed):
    assert from_dataframe(table(SIGNAL[kind], seed=seed)).feature_names == ("x", "v")


def test_very_short_sequences_say_nothing():
    rows = pd.DataFrame(
        {"sequence": [1, 1, 2, 2], "label": list("aabb"), "x": [1, 2, 3, 4], "y": [5, 5, 6, 6]}
    )
    assert from_dataframe(rows).n_features == 2


@pytest.mark.parametrize(
    "name",
    [
        "patient",
        "participant_id",
        "user_id",
        "SubjectID",
        "speaker",
        "Subject No.",
        "PERSON-ID",
        "subj",
        "sbj",
        "client_id",
        "meta.user.id",
    ],
)
def test_a_person_is_a_group(name):
    data = from_dataframe(table(lambda random: TAKE % 3, name))
    assert (data.feature_names, data.groups.tolist()) == (("x",), [0, 1, 2] * 4)


@pytest.mark.parametrize("name", ["trial", "label_id"])
def test_a_harmless_id_is_left_out(name):
    assert f"{name} (is constant within each sequence)" in notes(
        from_dataframe(table(lambda random: TAKE // 6, name))
    )


def test_every_hint_works(write):
    rows = (
        table(lambda random: TAKE, "Stage").drop(columns="sequence").assign(**{"Time (s)": ROW % LENGTH / 30})
    )
    with pytest.raises(ValueError, match="'Stage'") as caught:
        load(path := write(rows.to_csv(index=False)))
    hints = dict(
        shlex.split(hint)[0].split("=") for hint in re.findall(r"set (\S+)\.(?: |$)", str(caught.value))
    )
    assert [*hints] == ["dataset.group", "dataset.sequence", "dataset.ignore", "dataset.features"]
    data = load(path, sequence=hints["dataset.sequence"])
    assert (len(data.X), data.feature_names, data.rate) == (12, ("x",), 30)


def test_a_trials_number_ends_a_sequence_even_if_it_recurs():
    rows = table(lambda random: TAKE % 2, "Trial No.").drop(columns="sequence").assign(time=ROW % LENGTH)
    data = from_dataframe(rows)
    assert (data.feature_names, [len(x) for x in data.X]) == (("x",), [LENGTH] * 12)
    assert "trial = Trial No." in notes(data)


def test_leading_rows_far_from_the_rest(write, tmp_path):
    x = np.random.default_rng(0).normal(size=(30, 2)).round(3)
    write("9999,50\n" + pd.DataFrame(x).to_csv(index=False, header=False), "a/take.csv")
    assert frames(data := load(tmp_path)) == [x.tolist()]
    assert "dropped 1 leading row" in notes(data)
    assert len(load(tmp_path, skip=0).X[0]) == 31


def test_a_model_reads_its_own_features_and_the_clock_beside_them():
    rows = (
        table(lambda random: TAKE % 3, "patient")
        .assign(t=ROW / 100, remark="fine", age=TAKE)
        .drop(columns="label")
    )
    data = from_dataframe(rows, like=ModelInput(["x", "patient"], 2, 50))
    assert (data.feature_names, data.groups, data.X[0].shape) == (("x", "patient"), None, (25, 2))


def test_a_file_with_given_names_may_lack_its_label(write):
    path, like = write("1,0.5,2\n1,0.25,3\n"), ModelInput(["x", "y"], 2)
    assert frames(load(path, names=["user", "activity", "x", "y"], like=like)) == [[[0.5, 2], [0.25, 3]]]
    assert frames(load(path, names=["user", "x", "y", "kind"], label="kind", like=like)) == [
        [[0.5, 2], [0.25, 3]]
    ]
    assert load(path, label=0, like=ModelInput(None, 3)).n_features == 3


@pytest.mark.parametrize(("column", "reason"), [(ROW, "a counter"), (ROW // 200, "a few whole numbers")])
def test_a_row_of_a_whole_sequence_may_not_start_with_a_counter_or_an_id(write, column, reason):
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(N, 8))).assign(first=column, label=ROW % 2)
    path = write(rows[["label", "first", *range(8)]].to_csv(header=False, index=False))
    with pytest.raises(ValueError, match=rf"column '1' (is|holds) {reason}.*ignore=\[1\].*features="):
        load(path, row="sequence")
    assert [len(load(path, row="sequence", **one).X[0]) for one in ({"ignore": 1}, {"features": "*"})] == [
        8,
        9,
    ]


def test_an_infinity_in_the_first_row_is_a_missing_value():
    with pytest.raises(ValueError, match="row 1: feature 'v' is inf"):
        from_dataframe(table(lambda random: np.r_[np.inf, random.normal(size=N - 1)]))
