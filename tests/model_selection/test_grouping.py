import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import model_selection
from sklearn.neighbors import KNeighborsClassifier

from owbench.datasets import Dataset, load
from owbench.model_selection.bundles import bundle
from owbench.model_selection.copies import matching_sketches, sketch
from owbench.model_selection.folds import deal_folds
from owbench.model_selection.grouping import hold_out_units, shared, training_units
from owbench.model_selection.splits import (
    Auto,
    ByGroup,
    FewShot,
    Given,
    GroupKFold,
    HoldOut,
    KFold,
    LeaveOneGroupOut,
    make_folds,
    validation_folds,
)

N_RECORDINGS = 36


def recordings(seed, has_gaps, has_windows, has_copies, has_groups):
    """Noise with meaningless labels, and for each sequence the recording whose frames it holds."""
    rng = np.random.default_rng(seed)
    frames = list(rng.normal(size=(N_RECORDINGS, 24, 2)))
    origins = np.arange(N_RECORDINGS)
    for copy, decimals in enumerate([99, 2, 4, 6] if has_copies else []):
        origins[copy] = rng.integers(4, N_RECORDINGS)
        frames[copy] = frames[origins[copy]].round(decimals)
    stretches = [(0, 12), (12, 24)] if has_gaps else [(0, 24)]
    cuts = [(k, k + 8) for a, b in stretches for k in range(a, b - 7, 4)] if has_windows else stretches
    spans = np.array([(index, *cut) for index in range(N_RECORDINGS) for cut in cuts])
    sources = spans[:, 0]
    y = rng.permutation(np.arange(N_RECORDINGS) % 2)[sources]
    bundling = bundle(sources, spans, y, must_split=not has_groups)
    assert len(bundling.kept) == len(y)
    X = [frames[index][start:stop] for index, start, stop in spans]
    return Dataset(X, y, sources % 9 if has_groups else None, bundles=bundling.bundles), origins[sources]


@given(st.integers(0, 2**32 - 1), st.booleans(), st.booleans(), st.booleans(), st.booleans())
def test_no_recording_frame_or_copy_is_on_both_sides(seed, has_gaps, has_windows, has_copies, has_groups):
    data, origins = recordings(seed, has_gaps, has_windows, has_copies, has_groups)
    mixing = [HoldOut(random_state=seed), KFold(random_state=seed), model_selection.ShuffleSplit(2)]
    splits = [Auto(random_state=seed), FewShot(2, n_repeats=2), model_selection.GroupKFold(3)]
    if has_groups:
        splits += [ByGroup(0.5, random_state=seed), GroupKFold(3, random_state=seed), LeaveOneGroupOut()]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Left up to")
        by_group = [fold for split in splits for fold in make_folds(split, data)]
        others = [fold for split in mixing for fold in make_folds(split, data)]
    units = hold_out_units(data.X, data.y, training_units(data, np.arange(len(data.X))))
    by_group += validation_folds(data, 5, seed) + deal_folds(data.y, units, len(units), seed)
    for train, test in by_group + others:
        assert min(len(train), len(test)) > 0
        assert not set(origins[train]) & set(origins[test])
    for train, test in by_group if has_groups else []:
        assert not set(data.groups[train]) & set(data.groups[test])


@given(st.integers(0, 999), st.booleans())
def test_copies_and_overlapping_windows_are_found_without_groups(seed, has_windows):
    data, origins = recordings(seed, False, has_windows, True, False)
    units = hold_out_units(data.X, data.y)
    np.testing.assert_array_equal(units[:, None] == units, origins[:, None] == origins)


def test_copies_stay_together_inside_a_fit_even_if_they_chain_all_groups():
    rng = np.random.default_rng(0)
    X, groups = rng.normal(size=(40, 8, 2)), rng.integers(4, size=80)
    units = hold_out_units([*X, *X.round(4)], np.arange(80) % 2, groups)
    assert units.tolist() == groups[:40].tolist() * 2


def to_digits(x, digits):
    return np.vectorize(lambda value: float(f"{value:.{digits}g}"))(x)


ROUNDINGS = {
    "one decimal": lambda x: x.round(1),
    "four decimals": lambda x: x.round(4),
    "float32": np.float32,
    "four digits": lambda x: to_digits(x, 4),
}


@pytest.mark.parametrize("unit", [1e-4, 9.81, [1e4, 1, 1e-3]])
@pytest.mark.parametrize("rounding", ROUNDINGS)
def test_rounded_copies_are_found_in_any_units(rounding, unit):
    X = np.random.default_rng(0).normal(size=(50, 8, 3))
    units = hold_out_units(np.concatenate([X, ROUNDINGS[rounding](X)]) * unit, np.arange(100) % 2)
    assert units.tolist() == [*range(50)] * 2


NOISE = np.random.default_rng(0).normal(size=(40, 12, 3))
SIGNALS = {
    "plain": NOISE,
    "offset": NOISE / 2 + 9.8,
    "other units": NOISE * [100, 1, 1e-3],
    "constant": NOISE[:, [0] * 12] * 9,
    "one frame": NOISE.reshape(40, 1, 36),
}


@pytest.mark.parametrize("signal", SIGNALS)
def test_copies_with_fewer_digits_are_found(signal):
    X = SIGNALS[signal]
    versions = [X.round(2), X.round(4), X.round(6), to_digits(X, 3), np.float32(X.round(2)), np.float32(X)]
    for copies in [*([version] for version in versions), versions]:
        y = np.arange(40 + 40 * len(copies)) % 2
        assert hold_out_units(np.concatenate([X, *copies]), y).tolist() == [*range(40)] * (1 + len(copies))


def test_neighbours_in_a_family_of_curves_are_seldom_taken_for_copies():
    ramps = np.arange(10)[:, None] * np.random.default_rng(0).random((300, 1, 1))
    assert hold_out_units(ramps, np.arange(300) % 2).max() >= 295


@pytest.mark.parametrize("step", [2, 5, 10])
def test_inner_folds_share_no_frame_where_recordings_are_cut(step):
    frames = np.random.default_rng(0).normal(size=(2, 400, 2))
    spans = [(index, start) for index in range(2) for start in range(0, 381, step)]
    X, y = [frames[index, start : start + 20] for index, start in spans], np.array(spans)[:, 0]
    data, vectors = Dataset(X, y, bundles=y), [x.mean(axis=0) for x in X]
    of_a_run = training_units(data, np.arange(len(y)))
    folds = validation_folds(data, 5, 0)
    for units in (
        of_a_run,
        hold_out_units(X, y),
        hold_out_units(X, y, y),
        hold_out_units(vectors, y, of_a_run),
    ):
        folds += deal_folds(y, units, len(y), 0)
    assert len(folds) == 25
    for train, test in folds:
        assert len(train) + len(test) > 0.85 * len(y)
        assert not np.intersect1d([X[row] for row in train], [X[row] for row in test]).size


@pytest.mark.parametrize(("unit", "decimals"), [(1e-4, 6), (1, 2)])
def test_a_sketch_allows_for_the_rounding_that_the_frames_show(unit, decimals):
    known = np.array([sketch(x) for x in unit * NOISE])
    for index, x in enumerate((unit * NOISE).round(decimals)):
        assert np.flatnonzero(matching_sketches(known, sketch(x), x)).tolist() == [index]
        alike = (x + 0.05 * unit * NOISE[index - 1]).round(decimals)
        assert not matching_sketches(known, sketch(alike), alike).any()


@pytest.mark.parametrize(("n_templates", "noise"), [(2, 1e-5), (2, 0.1), (100, 0.01)])
def test_sequences_that_are_merely_alike_stay_apart(n_templates, noise):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_templates, 10, 1))[np.arange(200) % n_templates] + rng.normal(
        0, noise, (200, 10, 1)
    )
    for values in (X, X.round(7), X + rng.normal(0, 1e4, (200, 1, 1))):
        assert hold_out_units(values, np.arange(200) % 2).max() == 199


def test_a_sketch_recognises_rounded_frames_only():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(20, 30, 2)) * [1, 100] + 50
    known = np.array([sketch(x) for x in X])
    assert np.flatnonzero(matching_sketches(known, sketch(X[3].round(4)), X[3].round(4))).tolist() == [3]
    for other in (X[3] + rng.normal(0, 0.02, (30, 2)), X[3] + 5, X[3][::-1], X[3][1:]):
        assert not matching_sketches(known, sketch(other), other).any()


def test_a_given_split_stays_and_says_what_it_shares():
    X = list(np.random.default_rng(0).normal(size=(6, 9, 2)))
    X[5] = X[0].round(4)
    data = Dataset(X, [0, 1] * 3, groups=[1, 1, 2, 2, 3, 3], is_test=np.arange(6) > 2)
    [(train, test)] = Given().split(data)
    assert train.tolist() == [0, 1, 2]
    assert shared(data, train, test) == {"groups": 1, "copies": 1}


def test_silence_in_every_group_is_left_out_of_training_and_merges_no_groups():
    X = np.random.default_rng(0).normal(size=(24, 9, 2))
    X[::6] = 0
    with pytest.warns(UserWarning, match="Left up to 3 sequences"):
        folds = GroupKFold(4).split(Dataset(X, np.arange(24) % 2, groups=np.arange(24) // 6))
    assert [(len(train), len(test)) for train, test in folds] == [(15, 6)] * 4


@pytest.mark.parametrize(("name", "options"), [("dropouts", {"window": 10}), ("rounded_copies", {})])
def test_meaningless_labels_are_not_learned_from_a_file(tmp_path, name, options):
    rng, rows = np.random.default_rng(0), []
    for take in range(80):
        if name == "dropouts":  # Each take has a level of its own, and three short gaps.
            frames = rng.normal(size=4) + rng.normal(0, 0.1, (40, 4))
            times = 100 * take + 0.02 * np.arange(40) + 0.2 * (np.arange(40) // 10)
            rows += [(time, "AB"[take % 2], *frame) for time, frame in zip(times, frames, strict=True)]
        else:
            frames = rng.normal(size=(8, 4))
            for copy, values in enumerate([frames, frames.round(4)]):
                rows += [(2 * take + copy, "AB"[take % 2], *frame) for frame in values]
    columns = ["time" if name == "dropouts" else "sequence", "label", *"wxyz"]
    pd.DataFrame(rows, columns=columns).to_csv(tmp_path / "takes.csv", index=False)
    data = load(tmp_path / "takes.csv", **options)
    vectors, is_right = np.reshape(data.X, (len(data.X), -1)), []
    assert len(data.X) == (320 if name == "dropouts" else 160)
    for train, test in KFold().split(data):
        is_right += [
            KNeighborsClassifier(1).fit(vectors[train], data.y[train]).score(vectors[test], data.y[test])
        ]
    assert np.mean(is_right) < 0.65


def windows(n_frames, length, step):
    return np.array([(0, start, start + length) for start in range(0, n_frames - length + 1, step)])


def assert_no_frame_in_two_bundles(spans, bundling):
    owners = {}
    for (index, start, stop), number in zip(spans[bundling.kept], bundling.bundles, strict=True):
        assert all(owners.setdefault((index, frame), number) == number for frame in range(start, stop))


@given(st.integers(40, 200), st.integers(1, 20), st.integers(1, 20))
def test_lone_recordings_are_cut_into_stretches_that_share_no_frame(n_frames, length, step):
    one = windows(n_frames, length, step)
    spans = np.concatenate([one, one + np.array([1, 0, 0])])
    bundling = bundle(spans[:, 0], spans, spans[:, 0], must_split=True)
    assert_no_frame_in_two_bundles(spans, bundling)
    assert 4 <= bundling.bundles.max() + 1 <= 10
    assert "only one recording" in bundling.warnings[0]


def test_two_recordings_of_each_class_are_never_cut():
    spans = np.concatenate([windows(100, 10, 5) + np.array([index, 0, 0]) for index in range(4)])
    bundling = bundle(spans[:, 0], spans, spans[:, 0] % 2, must_split=True)
    assert (bundling.bundles.tolist(), bundling.warnings) == (spans[:, 0].tolist(), [])


def test_takes_in_a_row_are_parted_at_their_long_pauses_and_not_at_drop_outs():
    spans, y = windows(240, 10, 10), np.arange(24) // 12
    pauses = np.tile([90, 0, 0.2, 0], 6)
    assert bundle(y, spans, y, must_split=True, pauses=pauses).bundles.tolist() == [k // 4 for k in range(24)]


def test_a_window_on_a_short_event_displaces_its_neighbours():
    rows = []
    for take in range(4):
        first = 105 * take
        rows += [(2 * take, start, start + 20, 0) for start in range(first, first + 100, 20)]
        rows.append((2 * take + 1, first + 92, first + 112, 1))
    sources, starts, stops, y = np.array(rows).T
    spans = np.column_stack([0 * starts, starts, stops])
    bundling = bundle(sources, spans, y, must_split=True)
    assert_no_frame_in_two_bundles(spans, bundling)
    assert (y[bundling.kept].sum(), bundling.bundles.max() + 1) == (4, 8)
