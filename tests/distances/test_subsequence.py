"""Subsequence DTW against a search of every part."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from owbench.distances import DTW, subsequence_dtw
from tests.distances import oracles


def by_brute_force(x, y):
    parts = [(oracles.plain_dtw(x, y[a:b]), b, -a) for b in range(1, len(y) + 1) for a in range(b)]
    is_used, matches = np.zeros(len(y), bool), []
    for distance, end, minus_start in sorted(parts):
        if not is_used[-minus_start:end].any():
            is_used[-minus_start:end] = True
            matches.append((-minus_start, end, distance))
    return matches


@given(st.integers(1, 11), st.integers(1, 19), st.sampled_from([1, 2, 7]), st.integers(0, 999))
def test_the_matches_are_those_of_trying_every_part(n, m, features, seed):
    # Whole numbers tie often and exactly.
    x, y = np.split(np.random.default_rng(seed).integers(-1, 2, (n + m, features)).cumsum(axis=0) % 4.0, [n])
    expected = by_brute_force(x, y)
    assert subsequence_dtw(x, y, k=None) == expected
    assert subsequence_dtw(x, y, k=2) == expected[:2]
    limit = expected[len(expected) // 2][2]
    assert subsequence_dtw(x, y, k=None, max_distance=limit) == [
        match for match in expected if match[2] <= limit
    ]


@pytest.mark.parametrize("frame_cost", ["sqeuclidean", "euclidean", "cityblock", "cosine"])
def test_stretched_copies_are_found_in_noise(frame_cost):
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(20, 6)), rng.normal(size=(3000, 6))
    for start, length, noise in [(2970, 30, 0.01), (0, 20, 0.05), (1003, 35, 0.2)]:
        picks = np.linspace(0, 19, length).round().astype(int)
        y[start : start + length] = x[picks] + rng.normal(0, noise, (length, 6))
    matches = subsequence_dtw(x, y, k=3, frame_cost=frame_cost)
    assert [match[:2] for match in matches] == [(2970, 3000), (0, 20), (1003, 1038)]
    for start, end, distance in matches:
        assert distance == pytest.approx(oracles.plain_dtw(x, y[start:end], frame_cost=frame_cost))
        assert distance == pytest.approx(DTW(frame_cost=frame_cost)(x, y[start:end]))


def test_columns_are_matched_by_name():
    recording = pd.DataFrame({"a": [0, 1, 2, 9], "b": [5, 6, 7, 9]})
    assert subsequence_dtw(recording.loc[1:2, ["b", "a"]], recording) == [(1, 3, 0)]


def test_nothing_is_returned_beyond_the_limit():
    assert subsequence_dtw([5], [1, 2], max_distance=8) == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"k": 0}, "k, unless"),
        ({"max_distance": -1}, "max_distance"),
        ({"frame_cost": "l3"}, "frame_cost"),
        ({"query": [[1, 2]]}, "Feature counts differ"),
        ({"recording": [1, np.nan, 2]}, "NaN"),
    ],
)
def test_bad_input_is_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        subsequence_dtw(**{"query": [1], "recording": [1, 2, 3]} | arguments)
