from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss

from owbench.classifiers import AutoClassifier
from owbench.classifiers.auto import classifier, models
from owbench.datasets import load
from owbench.experiment import load_model
from owbench.model.archive.file import read_archive, write_archive


def waves(count, seed=0, noise=0.5, n_classes=3):
    """Sines of unequal lengths and phases, whose speed is the class, beside a channel of noise."""
    rng, y = np.random.default_rng(seed), np.arange(count) % n_classes
    X = [rng.normal(scale=noise, size=(rng.integers(20, 30), 2)) for _ in y]
    for x, label in zip(X, y, strict=True):
        x[:, 0] += np.sin(np.arange(len(x)) * 0.4 * (label + 1) + rng.uniform(0, 7))
    return X, y


@pytest.fixture(scope="module")
def model():
    return AutoClassifier().fit(*waves(45))


NEW, TRUTH = waves(60, seed=1)


def test_it_learns_and_its_outputs_agree(model):
    probabilities = model.predict_proba(NEW)
    assert model.score(NEW, TRUTH) > 0.95
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    np.testing.assert_array_equal(model.predict(NEW), probabilities.argmax(axis=1))


def test_a_sequence_is_scored_alike_alone_and_among_others(model):
    alone = np.vstack([model.decision_function([x]) for x in NEW[:4]])
    np.testing.assert_allclose(alone, model.decision_function(NEW)[:4], atol=1e-5)


def test_the_seed_matters_but_not_the_threads_or_the_units(model):
    X, y = waves(45)
    expected = model.predict_proba(NEW)
    np.testing.assert_array_equal(AutoClassifier(n_jobs=1).fit(X, y).predict_proba(NEW), expected)
    assert np.abs(AutoClassifier(random_state=1).fit(X, y).predict_proba(NEW) - expected).max() > 1e-4
    converted = AutoClassifier().fit([x * [2.0**-40, 1024] for x in X], y)
    np.testing.assert_allclose(converted.predict_proba([x * [2.0**-40, 1024] for x in NEW]), expected)


def test_it_is_saved_without_pickle_or_skops(model, tmp_path):
    content = write_archive({}, {"model": model})
    (tmp_path / "model.skops").write_bytes(content)
    loaded = read_archive(tmp_path / "model.skops", ())[1]["model"]
    assert b".skops" not in content
    np.testing.assert_array_equal(loaded.predict_proba(NEW), model.predict_proba(NEW))
    pd.testing.assert_frame_equal(loaded.contributions(), model.contributions())


def test_contributions_show_the_part_that_cannot_see_the_class(model):
    table = model.contributions()
    assert table.index.tolist() == [*classifier.DEFAULT_PARTS, "all"]
    assert table["share"].iloc[:-1].sum() == pytest.approx(1)
    assert table["share"].idxmin() == table["accuracy"].idxmin() == "trend"
    assert table.loc["all", "log_loss"] < table.loc["trend", "log_loss"]


def test_a_part_alone_is_the_same_as_within_the_whole(model):
    alone = AutoClassifier(parts=["moments"]).fit(*waves(45))
    np.testing.assert_allclose(alone.predict_proba(NEW), model.predict_proba_by_part(NEW)["moments"])


def test_columns_are_matched_by_name():
    X, y = waves(12)
    tables = [pd.DataFrame(x, columns=["a", "b"]) for x in X]
    fitted = AutoClassifier(parts=["trend"]).fit(tables, y)
    swapped = [table[["b", "a"]] for table in tables]
    np.testing.assert_array_equal(fitted.predict_proba(swapped), fitted.predict_proba(tables))


def test_groups_keep_it_from_trusting_what_it_has_memorised():
    rng, groups = np.random.default_rng(0), np.arange(80) // 4
    X, y = rng.normal(size=(20, 12, 2))[groups] + 0.05 * rng.normal(size=(80, 12, 2)), groups % 2
    grouped, naive = AutoClassifier().fit(X, y, groups), AutoClassifier().fit(X, y)
    assert naive.contributions().loc["all", "accuracy"] == 1
    assert grouped.contributions().loc["all", "accuracy"] < 0.75
    assert grouped.vote_.weights.sum() < naive.vote_.weights.sum() / 2


def test_groups_that_are_the_classes_are_set_aside():
    X, y = waves(12)
    fitted = AutoClassifier(parts=["moments"]).fit(X, y, groups=y)
    assert fitted.is_calibrated
    assert fitted.score(X, y) == 1


def test_rounded_copies_do_not_make_it_sure_about_noise():
    rng, y = np.random.default_rng(0), np.arange(40) % 2
    X = rng.normal(size=(40, 20, 3))
    fitted = AutoClassifier().fit([*X, *X.round(3)], [*y, *y])
    assert fitted.predict_proba(rng.normal(size=(100, 20, 3))).max(axis=1).mean() < 0.65


def test_class_weights_find_a_rare_class():
    def draw(y):
        return rng.normal(size=(len(y), 10, 1)) + 0.5 * y[:, None, None]

    rng, y, truth = np.random.default_rng(0), np.arange(300) % 15 == 0, np.arange(400) % 2 == 0
    X, new = draw(y), draw(truth)
    plain, balanced = (AutoClassifier(class_weight=weight).fit(X, y) for weight in (None, "balanced"))
    assert balanced.score(new, truth) > max(plain.score(new, truth) + 0.08, 0.65)
    probabilities, codes = balanced.held_out_probabilities()
    recall = np.mean(probabilities[codes == 1, 1] > 0.5)
    assert recall == pytest.approx(balanced.predict(new[truth]).mean(), abs=0.25)


def test_the_words_count_a_pattern_wherever_it_occurs():
    def draw(y):
        X = 0.2 * rng.normal(size=(len(y), 40, 12))
        for x, label in zip(X, y, strict=True):
            rises = np.where(np.arange(12) < 4 + 4 * label, 1, -1)[:, None]
            x[rng.permutation(40)[:12]] += np.where(rises > 0, np.linspace(0, 3, 12), np.linspace(3, 0, 12))
        return X.reshape(len(y), -1, 1)

    rng, y = np.random.default_rng(0), np.arange(40) % 2
    assert AutoClassifier(parts=["words"]).fit(draw(y[:10]), y[:10]).score(draw(y), y) > 0.95


@pytest.mark.parametrize("factor", [1e-4, 1e4])
def test_the_units_of_whole_numbered_data_change_nothing(factor):
    X, y = waves(30)
    X, new = [np.round(2 * x) for x in X], [np.round(2 * x) for x in NEW]
    expected = AutoClassifier().fit(X, y).predict_proba(new)
    found = AutoClassifier().fit([factor * x for x in X], y).predict_proba([factor * x for x in new])
    np.testing.assert_allclose(found, expected, atol=0.01)


def test_a_model_saved_by_the_first_release_predicts_as_it_did():
    stored = Path(__file__).parent / "stored"
    with np.load(stored / "state_1.npz") as expected:
        found = load_model(stored / "state_1.skops").predict_proba(expected["X"])
        np.testing.assert_allclose(found, expected["probabilities"], atol=1e-5)


def test_on_noise_it_is_unsure():
    rng = np.random.default_rng(0)
    fitted = AutoClassifier().fit(rng.normal(size=(80, 10, 2)), np.arange(80) % 2)
    probabilities = fitted.predict_proba(rng.normal(size=(200, 10, 2)))
    assert log_loss(np.arange(200) % 2, probabilities) < np.log(2) + 0.05


@pytest.mark.parametrize(
    "lengths", [[1, 1, 1, 1], [2, 2, 2, 2], [1, 300, 2, 5], [7, 7]], ids=lambda lengths: str(lengths)
)
@pytest.mark.parametrize("n_channels", [1, 70])
def test_any_shape_works(lengths, n_channels):
    rng, y = np.random.default_rng(0), np.arange(len(lengths)) % 2
    X = [rng.normal(size=(length, n_channels)) + 9 * label for length, label in zip(lengths, y, strict=True)]
    fitted = AutoClassifier().fit(X, y)
    assert fitted.score(X, y) == 1
    unusual = [np.zeros((1, n_channels)), np.full((900, n_channels), 1e30)]
    assert np.isfinite(fitted.predict_proba(unusual)).all()


def test_equal_sequences_give_the_commonest_class():
    with pytest.warns(UserWarning, match="not calibrated"):
        fitted = AutoClassifier().fit(np.full((40, 6, 2), 0.1), np.arange(40) % 4 > 0)
    assert fitted.predict(np.full((1, 6, 2), 0.1)).tolist() == [True]


def test_a_class_with_one_sequence_can_be_predicted():
    X, y = waves(24, noise=0.1)
    rare = np.column_stack([np.linspace(-3, 3, 25), np.ones(25)])
    assert AutoClassifier().fit([*X, rare], [*y, 7]).predict([rare + 0.01]).tolist() == [7]


def test_only_the_trend_finds_a_faint_course_among_many_channels():
    rng, y = np.random.default_rng(0), np.arange(300) % 2
    X = rng.normal(size=(300, 16, 40)) @ rng.normal(size=(40, 100)) + rng.normal(size=(300, 16, 100))
    X += 0.15 * y[:, None, None] * rng.normal(size=100)
    by_part = AutoClassifier().fit(X[:200], y[:200]).predict_proba_by_part(X[200:])
    accuracies = {name: np.mean(p.argmax(axis=1) == y[200:]) for name, p in by_part.items()}
    assert accuracies.pop("trend") > 0.8 > 0.7 > max(accuracies.values())


def test_large_training_sets_use_landmarks_and_then_a_sample(monkeypatch):
    monkeypatch.setattr(models, "MAX_EXACT", 40)
    monkeypatch.setattr(models, "N_LANDMARKS", 30)
    monkeypatch.setattr(classifier, "MAX_SEQUENCES", 75)
    with pytest.warns(UserWarning, match="learns from 75 of 90"):
        fitted = AutoClassifier().fit(*waves(90))
    assert len(fitted.parts_["moments"].references) == 30
    assert fitted.score(NEW, TRUTH) > 0.9


def test_with_every_sequence_as_a_landmark_the_regression_is_exact(model, monkeypatch):
    monkeypatch.setattr(models, "MAX_EXACT", 10)
    monkeypatch.setattr(models, "JITTER", 1e-5)
    fitted = AutoClassifier().fit(*waves(45))
    np.testing.assert_allclose(fitted.held_out_scores_, model.held_out_scores_, atol=0.01)
    np.testing.assert_allclose(fitted.predict_proba(NEW), model.predict_proba(NEW), atol=0.01)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"parts": "trend"}, "must be a list"),
        ({"parts": ["trends"]}, "trend"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"random_state": -1}, "random_state"),
    ],
)
def test_bad_parameters_are_named(settings, message):
    with pytest.raises(ValueError, match=message):
        AutoClassifier(**settings).fit(*waves(6))


@pytest.mark.slow
def test_its_confidence_is_its_accuracy():
    fitted, (X, y) = AutoClassifier().fit(*waves(300, noise=1.5)), waves(1500, seed=1, noise=1.5)
    probabilities = fitted.predict_proba(X)
    confidence, is_right = probabilities.max(axis=1), probabilities.argmax(axis=1) == y
    assert 0.5 < is_right.mean() < 0.9
    for third in np.array_split(np.argsort(confidence), 3):
        assert confidence[third].mean() == pytest.approx(is_right[third].mean(), abs=0.07)


@pytest.mark.slow
def test_the_vowels():
    data = load("japanese_vowels")
    assert AutoClassifier().fit(data.X_train, data.y_train).score(data.X_test, data.y_test) > 0.98


def test_it_is_not_calibrated_with_one_sequence_in_each_class():
    with pytest.warns(UserWarning, match="not calibrated"):
        model = AutoClassifier(parts=["moments"]).fit([[0, 1, 2], [5, 3, 4]], ["up", "down"])
    assert not model.is_calibrated
