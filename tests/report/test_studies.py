"""Which runs are compared, which are averaged, and what their methods are called."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import confusion_matrix

from owbench.report.display import DisplayNames
from owbench.report.studies import gather_studies
from tests.report.synthetic import make_result


def entry_of(*results):
    return gather_studies(results)[0].best


def labels(results, **options):
    (study,) = gather_studies(results, **options)
    return {entry.label for entry in study.entries}


def with_predictions(result, **columns):
    return replace(result, predictions=replace(result.predictions, **columns))


def channels(names, **options):
    return make_result(settings={"dataset.features": names}, **{"data": names, **options})


def test_other_data_or_another_split_under_one_name_is_never_pooled():
    edited = make_result("pca", 2, data="edited")
    studies = gather_studies([make_result(), make_result("lda", 2), make_result(split="kfold"), edited])
    assert sorted(len(study.entries) for study in studies) == [1, 1, 2]
    assert len({study.title for study in studies}) == len({study.slug for study in studies}) == 3
    assert next(study.slug for study in studies if len(study.entries) == 2) == "toy"


def test_studies_of_one_name_are_told_apart_by_their_settings():
    windows = [make_result(settings={"dataset.window": n}, data=n) for n in (20, 50)]
    titles = [study.title for study in gather_studies([make_result(), *windows])]
    assert titles == ["toy (dataset.window=20)", "toy (dataset.window=50)", "toy (defaults)"]


def test_any_name_gives_a_safe_file_name_of_its_own():
    results = [make_result(dataset=name) for name in ("../a", "A", "音")]
    slugs = [study.slug for study in gather_studies(results)]
    assert [slug.partition("-")[0] for slug in slugs] == ["a", "a", "data"]
    assert len(set(slugs)) == 3


def test_channel_subsets_of_one_file_are_paired_methods():
    (study,) = gather_studies([make_result(skill=4), channels("acc_*"), channels("gyro_*", skill=0)])
    names = [entry.label.removeprefix("none / opw / knn") for entry in study.entries]
    assert (study.title, names) == ("toy", ["", " dataset.features=acc_*", " dataset.features=gyro_*"])
    assert study.best.difference(study.entries[2], "accuracy")[1] < 0.001


def test_channel_subsets_are_not_paired_across_an_edit_of_the_file():
    before = [channels("acc"), channels("gyro")]
    after = [channels("acc", data="edited", reducer="pca", dim=2)]
    assert sorted(len(study.entries) for study in gather_studies(before + after)) == [1, 2]
    relabelled = with_predictions(before[1], label=before[1].predictions.label[::-1])
    assert len(gather_studies([before[0], relabelled])) == 2


def test_a_name_depends_on_no_other_run():
    held = {"tuned": True, "settings": {"distance.window": None}}
    results = [make_result(), make_result(tuned=True), make_result(**held), channels("x")]
    alone = {label for result in results for label in labels([result])}
    endings = ["", " (tuned)", " distance.window=None (tuned)", " dataset.features=x"]
    assert labels(results) == alone == {f"none / opw / knn{ending}" for ending in endings}


def test_a_method_that_ran_again_with_other_predictions_counts_by_its_later_run():
    (study,) = gather_studies([make_result(accuracy=0.1, identity="before"), make_result(accuracy=0.9)])
    assert (study.best.metrics["accuracy"], len(study.results), study.n_replaced) == (0.9, 1, 1)


def test_a_tuned_method_is_one_method_whatever_it_chose_on_each_resample():
    tuning = {"tuned": True, "grid": {"reducer": ["pca", "lda"], "dim": [2, 4]}}
    asked = {"reducer": "owda", "dim": 5}
    choices = enumerate([("pca", 2), ("lda", 4)])
    results = [make_result(*choice, resample=k, requested=asked, **tuning) for k, choice in choices]
    assert labels(results) == {"pca|lda / opw / knn (tuned)"}
    assert labels([replace(result, requested=None) for result in results]) == {"pca|lda / opw / knn (tuned)"}


def test_seeds_are_averaged_within_a_resample_and_then_resamples():
    runs = [(0, 0, 0.5), (0, 1, 0.7), (0, 2, 0.9), (1, 0, 0.4)]
    entry = entry_of(*(make_result(resample=k, seed=seed, accuracy=score) for k, seed, score in runs))
    assert entry.metrics["accuracy"] == entry.estimate("accuracy").value == pytest.approx((0.7 + 0.4) / 2)
    assert entry.confusion().sum() == 4 * 120


@pytest.mark.parametrize("options", [{"split": "holdout"}, {"source": "simulated"}], ids=str)
def test_seeds_are_averaged_where_they_change_the_split_or_the_data(options):
    def run(seed):
        return make_result(seed=seed, accuracy=0.5 + seed / 10, data="source" in options and seed, **options)

    (study,) = gather_studies([run(0), run(1), run(2)])
    assert (study.n_splits, study.best.metrics["accuracy"]) == (3, pytest.approx(0.6))


def test_the_same_answers_under_more_seeds_do_not_narrow_the_interval():
    runs = [make_result(seed=seed, accuracy=0.7) for seed in range(5)]
    assert entry_of(*runs).estimate("accuracy").low == pytest.approx(
        entry_of(runs[0]).estimate("accuracy").low
    )


def test_a_run_on_the_given_split_is_resample_zero():
    (study,) = gather_studies([make_result(), make_result(resample=1)])
    assert (study.n_splits, len(study.entries)) == (2, 1)


def test_methods_are_compared_only_on_the_resamples_that_all_of_them_ran():
    complete = [make_result(resample=k, accuracy=0.5 if k < 3 else 1) for k in range(4)]
    (study,) = gather_studies(
        [*complete, *(make_result("pca", 2, resample=k, accuracy=0.6) for k in range(3))]
    )
    assert [entry.metrics["accuracy"] for entry in study.entries] == pytest.approx([0.6, 0.5])
    assert study.n_unmatched == 1


def test_one_quick_try_does_not_cost_the_other_methods_their_resamples():
    sweep = [make_result(distance=name, resample=k) for name in ("dtw", "opw") for k in range(4)]
    studies = gather_studies([*sweep, make_result("pca", 2, resample=0)])
    assert [(len(study.entries), study.n_splits) for study in studies] == [(2, 4), (3, 1)]


def test_a_run_repeated_for_another_metric_counts_once():
    plain, other_seed = make_result(accuracy=0.5), make_result(seed=1, accuracy=0.9)
    again = replace(plain, identity="again", config=plain.config | {"metric": {"name": "kappa"}})
    (study,) = gather_studies([plain, again, other_seed])
    assert [entry.metrics["accuracy"] for entry in study.entries] == pytest.approx([0.7])


def test_display_names_replace_whole_names_or_components(tmp_path):
    (file := tmp_path / "names.yaml").write_text("opw: no\nnone / dtw / knn: 1-NN ẞ\n", encoding="utf-8")
    results = [make_result(), make_result(distance="dtw")]
    assert labels(results, display=DisplayNames.parse(str(file))) == {"none / no / knn", "1-NN ẞ"}
    with pytest.raises(ValueError, match="the same name, 'none / X / knn'"):
        gather_studies(results, DisplayNames.parse("{opw: X, dtw: X}"))


@pytest.mark.parametrize(("column", "unit"), [("group", "group"), ("bundle", "recording")])
def test_a_group_or_a_recording_is_one_unit(column, unit):
    results = [make_result(reducer, skill=skill) for reducer, skill in [("none", 3), ("pca", 1)]]
    results = [with_predictions(result, **{column: (np.arange(120) // 20).tolist()}) for result in results]
    ours, theirs = gather_studies(results)[0].entries
    by_unit = [np.reshape(each.predictions.average_precision, (6, 20)).mean(axis=1) for each in results]
    low, high = stats.ttest_rel(*by_unit).confidence_interval()
    estimate, _ = ours.difference(theirs, "map")
    assert (ours.unit, ours.n_units) == (unit, 6)
    assert (estimate.low, estimate.high) == pytest.approx((low - 0.05, high + 0.05))


@pytest.mark.parametrize("classifier", ["knn", "svm"])
def test_a_groups_scores_are_those_of_the_fold_that_held_it_out(classifier):
    result = make_result(classifier=classifier, groups=["s1", "s2", "s3"], n_folds=3, n=100)
    for metric, by_group in entry_of(result).scores_by_group().items():
        assert list(by_group) == ["s1", "s2", "s3"]
        assert list(by_group.values()) == pytest.approx([fold.metrics[metric] for fold in result.folds])


def test_a_class_that_training_lacked_leaves_map_finite():
    result = make_result(classifier="svm", groups=["s1", "s2", "s3"])
    scores = [[None, *row[1:]] for row in result.predictions.class_scores]
    entry = entry_of(with_predictions(result, class_scores=scores))
    assert 0 < entry.estimate("map").low < entry.estimate("map").high < 1
    assert all(0.4 < value <= 2 / 3 for value in entry.scores_by_group()["map"].values())


def test_map_from_folds_of_both_kinds_gets_no_interval_and_no_test():
    entry = entry_of(with_predictions(make_result(), average_precision=None))
    assert entry.estimate("map").low is None
    assert entry.difference(entry, "map") == (None, None)


def test_scores_by_class_and_their_intervals_span_the_folds_of_a_repeat():
    # Nothing of the rare class is found, and two folds of three lack it.
    answers = {
        "label": ["rare"] * 6 + ["usual"] * 114,
        "prediction": ["usual"] * 120,
        "classes": ["rare", "usual"],
    }
    estimates = [
        entry_of(
            with_predictions(make_result(n_folds=n, metrics={"balanced_accuracy": 0.5}), **answers)
        ).estimate("balanced_accuracy")
        for n in (1, 3)
    ]
    assert estimates[0] == estimates[1]


def test_finding_all_of_a_few_rare_sequences_leaves_balanced_accuracy_uncertain():
    labels = ["a"] * 4 + ["b"] * 116
    entry = entry_of(with_predictions(make_result(accuracy=1), label=labels, prediction=labels))
    rare_recall = stats.binomtest(4, 4).proportion_ci(method="wilson").low
    assert entry.estimate("balanced_accuracy").low == pytest.approx((rare_recall + 1) / 2, abs=0.05)
    assert entry.estimate("accuracy").low > 0.96


def test_classes_are_in_natural_order():
    result = make_result(classes=("1", "10", "2"), classifier="svm")
    entry, found = entry_of(result), result.predictions
    assert entry.classes == ["1", "2", "10"]
    np.testing.assert_array_equal(
        entry.confusion(), confusion_matrix(found.label, found.prediction, labels=entry.classes)
    )
    renamed = entry_of(make_result(classes="abc", classifier="svm"))
    assert entry.estimate("map").low == pytest.approx(renamed.estimate("map").low)
