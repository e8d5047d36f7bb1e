"""Rare events: thresholds, smoothing that spares them, and input at other rates."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer

from owbench.classifiers import KNN, AutoClassifier
from owbench.classifiers.calibration import CALIBRATION_PARTS
from owbench.classifiers.classification import classify
from owbench.datasets import Dataset, Recording
from owbench.distances import DTW
from owbench.model import Model, applying, load_model
from owbench.model.threshold import HeldOut, Threshold
from owbench.streaming import Timeline, score_timeline

pytestmark = pytest.mark.filterwarnings("ignore:This model is uncalibrated")


def fitted(steps, data, seen=None):
    def refit(train, test):
        if seen is not None:
            seen.append((train, test))
        pipeline = clone(Pipeline(steps)).fit(data.take(train).X, data.y[train])
        return classify(pipeline, data.take(test).X, CALIBRATION_PARTS)

    pipeline = clone(Pipeline(steps)).fit(data.X, data.y)
    return Model.of_run(pipeline.steps, {}, data, None, np.arange(len(data.X)), refit=refit)


def means(X):
    return np.array([x.mean(axis=0) for x in X])


def windows(n, seed):
    """One window in twenty is a fall, whose mean is two standard errors higher."""
    is_fall = np.arange(n) % 20 == 0
    X = np.random.default_rng(seed).normal(size=(n, 16, 1)) + 0.5 * is_fall[:, None, None]
    return Dataset(X, np.where(is_fall, "fall", "walk"), np.arange(n) * 5 // n)


STEPS = [("encoder", FunctionTransformer(means)), ("classifier", LogisticRegression(C=100))]


@pytest.fixture(scope="module")
def model():
    data, seen = windows(3000, 0), []
    made = fitted(STEPS, data, seen)
    assert len(seen) == 5
    assert not any(set(data.groups[train]) & set(data.groups[test]) for train, test in seen)
    return made


def test_a_threshold_holds_on_new_data_and_is_saved(model, tmp_path):
    new = windows(4000, 1)
    is_fall = new.y == "fall"
    assert np.mean(model.predict(new.X)[is_fall] == "fall") < 0.5
    found = model.with_threshold("fall", recall=0.9).predict(new.X) == "fall"
    assert found[is_fall].mean() == pytest.approx(0.9, abs=0.06)

    strict = model.with_threshold("fall", false_alarms=0.05)
    (tmp_path / "model.skops").write_bytes(strict.to_bytes())
    loaded = load_model(tmp_path / "model.skops", [f"{__name__}.means"])
    labels, probabilities, _ = loaded.assess(new.X)
    assert np.mean(labels[~is_fall] == "fall") == pytest.approx(0.05, abs=0.02)
    np.testing.assert_array_equal(labels == "fall", probabilities[:, 0] >= strict.threshold.probability)
    np.testing.assert_array_equal(probabilities, model.predict_proba(new.X))
    assert (
        loaded.with_threshold("fall", recall=0.9).threshold
        == model.with_threshold("fall", recall=0.9).threshold
    )
    assert loaded.describe().startswith(
        "trained on all 3,000 sequences of data (5 groups), and set to answer fall"
    )


@pytest.mark.parametrize(
    ("label", "targets", "words"),
    [
        ("fall", {}, "either recall or false_alarms"),
        ("fall", {"recall": 0.9, "false_alarms": 0.1}, "either recall or false_alarms"),
        ("fall", {"recall": 90}, "recall must be"),
        ("fall", {"false_alarms": -1}, "false_alarms must be"),
        ("fall", {"false_alarms": 5}, "not a number an hour"),
        ("jump", {"recall": 0.9}, "fall, walk"),
    ],
)
def test_bad_targets_are_refused(model, label, targets, words):
    with pytest.raises(ValueError, match=words):
        model.with_threshold(label, **targets)


@given(st.integers(0, 999), st.floats(0.05, 1))
def test_a_threshold_is_the_best_that_meets_its_target(seed, share):
    rng = np.random.default_rng(seed)
    probabilities, codes = (1 + rng.multinomial(9, [1 / 3] * 3, size=30)) / 12, np.arange(30) % 3
    weights = np.array([1.0, 1.0, 5.0])[codes]

    def rates(is_flagged):
        return [np.average(is_flagged[rows], weights=weights[rows]) for rows in (codes == 1, codes != 1)]

    possible = [rates(probabilities[:, 1] >= level) for level in [*probabilities[:, 1], 2]]
    for targets in [(share, None), (None, share)]:
        chosen = HeldOut(probabilities, codes, weights).threshold(1, *targets)
        recall, alarms = rates(chosen.votes(probabilities).argmax(axis=1) == 1)
        assert (chosen.recall, chosen.false_alarms) == pytest.approx((recall, alarms))
        if targets[0]:
            assert recall >= share - 1e-9
            assert alarms == min(a for r, a in possible if r >= share - 1e-9)
            assert recall == max(r for r, a in possible if a <= alarms)
        else:
            assert alarms <= share + 1e-9
            assert recall == max(r for r, a in possible if a <= share + 1e-9)
            assert alarms == min(a for r, a in possible if r >= recall)


@pytest.mark.parametrize("targets", [(0.7, None), (None, 0.3)])
def test_classes_that_lie_apart_lose_no_event_and_raise_no_alarm(targets):
    scores = np.array([0.01, 0.02, 0.03, 0.1, 0.9, 0.97, 0.98, 0.99])
    held_out = HeldOut(np.column_stack([1 - scores, scores]), np.arange(8) // 4, np.ones(8))
    assert held_out.threshold(1, *targets) == Threshold(1, 0.5, recall=1, false_alarms=0)


@pytest.mark.slow
@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_a_classifier_with_held_out_scores_of_its_own_is_not_fitted_again(class_weight):
    seen, new = [], windows(4000, 1)
    auto = AutoClassifier(parts=["trend", "moments"], class_weight=class_weight)
    model = fitted([("classifier", auto)], windows(2000, 0), seen)
    assert not seen
    is_flagged = model.with_threshold("fall", false_alarms=0.05).predict(new.X) == "fall"
    assert is_flagged[new.y != "fall"].mean() == pytest.approx(0.05, abs=0.02)


def test_false_alarms_are_also_given_by_the_hour(model):
    training = replace(model.training, is_cut=True)
    strict = replace(model, training=training, rate=8, threshold=Threshold(0, 0.5, 0.9, 0.05))
    assert strict.describe().endswith("false alarms in 5.0% of the other windows, or 90.0 windows an hour")


def test_below_its_threshold_the_most_probable_other_class_wins():
    votes = Threshold(0, 0.9, 1, 0).votes(np.array([[0.8, 0.05, 0.15], [1, 0, 0], [0, 1, 0]]))
    assert votes.argmax(axis=1).tolist() == [2, 0, 1]


@pytest.mark.parametrize("has_threshold", [False, True])
def test_default_smoothing_keeps_the_events_that_the_windows_found(model, has_threshold):
    model = replace(model, training=replace(model.training, duration=200))
    if has_threshold:  # its class is spared even where it is not rare
        model = replace(model, training=replace(model.training, class_sizes=np.ones(2)))
        model = model.with_threshold("fall", false_alarms=0.01)
    is_fall = np.arange(3200) % 320 >= 304
    frames = np.random.default_rng(2).normal(size=(3200, 1)) + is_fall[:, None]
    recording = Recording("day", frames, np.arange(3200), np.where(is_fall, "fall", "walk"))
    raw, default, smoothed = (model.timeline(recording, smoothing=each) for each in (0, None, 100))
    assert (default.labels[raw.labels == "fall"] == "fall").all()
    found = [score_timeline(each, recording).events["fall"].n_found for each in (raw, default, smoothed)]
    assert found[0] == found[1] >= 9
    assert found[2] <= 1
    level = model.threshold.probability if has_threshold else 0.5
    np.testing.assert_array_equal(raw.labels == "fall", raw.class_probabilities[:, 0] >= level)


def test_input_at_another_rate_is_resampled_on_every_path():
    def wave(hertz, rate, seconds=1, phase=0.0):
        return np.sin(2 * np.pi * hertz * np.arange(rate * seconds) / rate + phase)[:, None]

    X = [wave(hertz, 50, phase=phase) for hertz in (2, 4) for phase in np.linspace(0, 6, 12)]
    model = fitted([("classifier", KNN(DTW(window=0.05)))], Dataset(X, ["walk"] * 12 + ["run"] * 12, rate=50))
    assert model.predict([wave(4, 100), wave(2, 100)], rate=100).tolist() == ["run", "walk"]
    assert model.assess([wave(2, 25)], rate=25).labels.tolist() == ["walk"]

    assert not model.is_novel([wave(4, 100)], rate=100).any()
    np.testing.assert_allclose(
        model.transform([wave(2, 100)], rate=100)[0][3:-3], wave(2, 50)[3:-3], atol=0.02
    )
    fast = Dataset([wave(4, 100)], rate=100)
    assert applying.predictions(model, fast, unknown=False).rows[1][1] == "run"
    for resample, label in [(True, "run"), (False, "walk")]:
        assert applying.timelines(model, fast, resample).timelines[0].labels[0] == label

    frames = np.concatenate([wave(2, 100, 5), wave(4, 100, 5)])
    assert set(model.timeline(frames).labels[600:]) == {"walk"}  # without its rate
    timeline = model.timeline(Recording("new", frames, np.arange(1000) / 100, rate=100))
    walk, run = timeline.segments()
    assert (walk.label, run.label, run.start, run.stop) == ("walk", "run", pytest.approx(500, abs=40), 1000)
    stream = model.stream(rate=100)
    fed = Timeline.join([*map(stream.feed, np.array_split(frames, 13)), stream.flush()])
    np.testing.assert_array_equal(fed.class_probabilities, timeline.class_probabilities)
    with pytest.raises(ValueError, match="too far from the model's 50"):
        model.stream(rate=0.05)
