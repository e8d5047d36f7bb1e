from itertools import pairwise, product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from owbench.model.stream import MAX_BATCH_WINDOWS, choose_classes
from owbench.streaming import Stream, Timeline


def shares(windows):
    """Each frame holds a class, and 3 stands for novel input."""
    counts = np.array([np.bincount(x[:, 0].astype(int), minlength=4) for x in windows])
    known = counts[:, :3] + [3e-6, 2e-6, 1e-6]
    return known / known.sum(axis=1, keepdims=True), counts.argmax(axis=1) == 3


def labelled(x, classify=shares, **options):
    stream = Stream(classify, [0, 1, 2], 1, **options)
    return Timeline.join([stream.feed(x), stream.flush()])


@settings(max_examples=60)
@given(st.integers(0, 999), st.integers(1, 60), st.integers(1, 9), st.integers(0, 20), st.booleans())
def test_any_chunks_give_the_whole_recordings_labels_within_the_delay(seed, n, window, smoothing, unknown):
    rng = np.random.default_rng(seed)
    x = np.repeat(rng.integers(4, size=n), rng.integers(1, 9, size=n))[:n]
    options = {
        "window": window,
        "step": int(rng.integers(window)) + 1,
        "smoothing": smoothing,
        "unknown": unknown,
    }
    whole, stream = labelled(x, **options), Stream(shares, [0, 1, 2], 1, **options)
    assert len(whole) == n
    for cuts in (range(n + 1), [0, *sorted(rng.integers(n, size=4)), n]):  # The stream is used twice.
        parts = []
        for start, stop in pairwise(cuts):
            parts.append(stream.feed(x[start:stop]))
            assert stop - stream.delay <= sum(map(len, parts)) <= stop
        fed = Timeline.join([*parts, stream.flush()])
        assert fed.labels.tolist() == whole.labels.tolist()
        np.testing.assert_array_equal(fed.probabilities, whole.probabilities)
        np.testing.assert_array_equal(fed.is_novel, whole.is_novel)
        np.testing.assert_array_equal(fed.class_probabilities, whole.class_probabilities)


def test_without_smoothing_a_frame_takes_the_window_centred_on_it():
    x = np.random.default_rng(0).integers(3, size=40)
    expected = shares([x[start : start + 5, None] for start in np.clip(np.arange(40) - 2, 0, 35)])[0]
    timeline = labelled(x, window=5, step=1)
    assert timeline.labels.tolist() == expected.argmax(axis=1).tolist()
    np.testing.assert_allclose(timeline.probabilities, expected.max(axis=1))
    np.testing.assert_allclose(timeline.class_probabilities, expected)


def test_smoothing_drops_short_interruptions_and_moves_no_border():
    x = np.repeat([0, 1, 0, 2, 0, 3], [30, 9, 30, 11, 30, 20])
    segments = labelled(x, window=1, smoothing=20, unknown=True).segments()
    expected = [(0, 69, 0), (69, 80, 2), (80, 110, 0), (110, 130, "unknown")]
    assert [segment[:3] for segment in segments] == expected
    np.testing.assert_allclose([s.probability for s in segments], [60 / 69, 1, 1, np.nan], atol=1e-4)


@pytest.mark.parametrize("seed", range(5))
def test_with_enough_lookahead_smoothing_finds_the_best_of_all_paths(seed):
    votes = np.random.default_rng(seed).dirichlet([0.5] * 3, size=6)
    paths = np.array(list(product(range(3), repeat=6)))
    gains = votes[np.arange(6), paths].sum(axis=1) - 0.3 * (np.diff(paths) != 0).sum(axis=1)
    assert choose_classes(np.pad(votes, ((0, 6), (0, 0))), None, 6, 0.3).tolist() == list(
        paths[gains.argmax()]
    )


def test_windows_are_classified_once_and_in_bounded_batches():
    sizes = []
    labelled(np.zeros(1009), lambda windows: sizes.append(len(windows)) or shares(windows), window=10, step=1)
    assert (sum(sizes), max(sizes)) == (1000, MAX_BATCH_WINDOWS)


def test_frames_are_matched_by_name_and_bad_ones_change_nothing():
    stream = Stream(shares, [0, 1, 2], 2, window=1, feature_names=["a", "b"])
    table = pd.DataFrame({"b": [0, 0], "a": [1, 2]})
    for bad, words in [
        ([[1, 0], [np.nan] * 2], "NaN"),
        ([1, 2, 3], "counts differ"),
        (table[["b"]], "lacks a"),
    ]:
        with pytest.raises(ValueError, match=words):
            stream.feed(bad)
    parts = [stream.feed(table), stream.feed(table.iloc[0]), stream.feed([2, 0]), stream.flush()]
    assert Timeline.join(parts).labels.tolist() == [1, 2, 1, 2]


@pytest.mark.parametrize("bad", [{"window": 0}, {"step": 5}, {"smoothing": -1}, {"smoothing": 10**9}])
def test_bad_sizes_are_refused(bad):
    with pytest.raises(ValueError, match=f"{next(iter(bad))} must be"):
        labelled([0], **{"window": 4} | bad)


def test_a_class_named_unknown_cannot_stand_for_novel_input():
    with pytest.raises(ValueError, match="class named 'unknown'"):
        Stream(print, ["rest", "unknown"], n_features=1, window=4, unknown=True)
