import pickle
from dataclasses import replace

import numpy as np
import pytest

from owbench.datasets import Dataset, load

X = [[[0, 1], [2, 3]], [[4, 5]], [[-0.0, 1], [2, 3]]]


def test_the_sides_follow_the_split():
    data = Dataset(X, ["a", "b", "c"], is_test=[0, 1, 0])
    assert [len(x) for x in data.X_train] == [2, 2]
    assert data.X_test[0].tolist() == [[4, 5]]
    assert (data.y_train.tolist(), data.y_test.tolist()) == (["a", "c"], ["b"])


def test_without_a_split_everything_trains():
    data = Dataset(X)
    assert (len(data.X_train), data.X_test, data.y_train) == (3, [], None)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"y": [1, 2]}, "y needs one value for each of 3"),
        ({"y": ["a", np.nan, "b"]}, "y is missing for sequence 1"),
        ({"is_test": ["train", "test", "test"]}, "only True and False"),
        ({"bundles": [1, 1, 2], "groups": [1, 2, 2]}, "must share their group"),
        ({"bundles": [1, 1, 2], "is_test": [0, 1, 1]}, "side of the split"),
        ({"feature_names": ("x",)}, "1 feature names for 2"),
    ],
)
def test_fields_that_do_not_fit_are_refused(fields, message):
    with pytest.raises(ValueError, match=message):
        Dataset(X, **fields)


def test_the_digest_follows_the_content_alone():
    data = Dataset(X, [1, 2, 10])
    assert replace(data, name="other", notes=("a note",)).digest == data.digest
    assert pickle.loads(pickle.dumps(data)).digest == data.digest
    changes = [
        {"X": [[[0, 1]], [[2, 3], [4, 5]], X[2]]},
        {"y": [2, 1, 10]},
        {"y": ["1", "2", "10"]},
        {"groups": [1, 1, 2]},
        {"bundles": [1, 1, 2]},
        {"is_test": [0, 0, 1]},
    ]
    assert len({data.digest, *(replace(data, **change).digest for change in changes)}) == 7


def test_the_description():
    data = Dataset(
        X, list("aab"), [7, 7, 7], [0, 0, 1], name="toy", feature_names=("x", "y"), notes=("a note",)
    )
    assert data.describe().split("\n  ") == [
        "toy: 3 sequences of 1 to 2 frames, 2 features (x, y)",
        "2 classes of 1 to 2 sequences (a, b)",
        "1 group of 3 sequences (7)",
        "given split: 2 train, 1 test",
        "a note",
    ]


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("japanese_vowel", {}, "Did you mean 'japanese_vowels'"),
        ("absent.csv", {}, "no file or folder absent.csv"),
        ("japanese_vowels", {"window": 3}, "no option 'window'"),
        (__file__, {}, "dataset.format=table"),
        (__file__, {"missing": "zero"}, "dataset.missing must be one of"),
        (__file__, {"step": 2}, "needs dataset.window"),
    ],
)
def test_mistakes_in_load(source, options, message):
    with pytest.raises(ValueError, match=message):
        load(source, **options)


def test_a_name_wins_over_a_folder(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("1,2\n", "japanese_vowels/a/1.csv")
    write("1,2\n", "mine/a/1.csv")
    assert [len(load(source).X) for source in ("japanese_vowels", "./japanese_vowels", "mine")] == [640, 1, 1]
