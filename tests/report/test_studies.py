from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from owbench.report.studies import gather_studies
from tests.report.synthetic import make_result


def run_of(result):
    return gather_studies([result])[0].runs[0]


def with_predictions(result, **columns):
    return replace(result, predictions=replace(result.predictions, **columns))


def test_other_data_or_another_split_under_one_name_is_never_pooled():
    edited = replace(make_result("pca", 2), data_digest="edited")
    studies = gather_studies([make_result(), make_result("lda", 2), make_result(split="kfold"), edited])
    assert sorted(len(study.runs) for study in studies) == [1, 1, 2]
    assert len({study.title for study in studies}) == len({study.slug for study in studies}) == 3
    assert next(study.slug for study in studies if len(study.runs) == 2) == "toy"


def test_studies_of_one_name_are_told_apart_by_their_settings():
    windows = [replace(make_result(settings={"dataset.window": n}), data_digest=f"{n}") for n in (20, 50)]
    titles = [study.title for study in gather_studies([make_result(), *windows])]
    assert titles == ["toy (dataset.window=20)", "toy (dataset.window=50)", "toy (defaults)"]


def test_any_name_gives_a_safe_file_name_of_its_own():
    slugs = [
        study.slug for study in gather_studies([make_result(dataset=name) for name in ("../a", "A", "音")])
    ]
    assert [slug.partition("-")[0] for slug in slugs] == ["a", "a", "data"]
    assert len(set(slugs)) == 3


def test_labels_hold_what_tells_the_runs_apart_and_no_more():
    split = {"split.n_folds": 3}
    twin = replace(make_result("pca", 2, settings=split), identity="abcdef0")
    results = [
        make_result(settings=split),
        make_result(settings=split | {"seed": 1}),
        make_result(settings=split, tuned=True),
        replace(twin, identity="1234567"),
        twin,
    ]
    assert {run.label for run in gather_studies(results)[0].runs} == {
        "none / opw / knn",
        "none / opw / knn seed=1",
        "none / opw / knn (tuned)",
        "pca 2 / opw / knn #abcdef",
        "pca 2 / opw / knn #123456",
    }


@pytest.mark.parametrize("units", ["group", "bundle"])
def test_groups_or_else_bundles_are_resampled(units):
    ours, theirs = (
        with_predictions(make_result(reducer), **{units: (np.arange(120) // 20).tolist()})
        for reducer in ("none", "pca")
    )
    by_unit = [
        np.reshape(each.predictions.average_precision, (6, 20)).mean(axis=1) for each in (ours, theirs)
    ]
    _, p_value = run_of(ours).difference(run_of(theirs), "map")
    assert p_value == pytest.approx(stats.ttest_rel(*by_unit).pvalue)


@pytest.mark.parametrize("classifier", ["knn", "svm"])
def test_a_groups_scores_are_those_of_the_fold_that_held_it_out(classifier):
    result = make_result(classifier=classifier, groups=["s1", "s2", "s3"], n_folds=3, n=100)
    for metric, by_group in run_of(result).scores_by_group().items():
        assert list(by_group) == ["s1", "s2", "s3"]
        assert list(by_group.values()) == pytest.approx([fold.metrics[metric] for fold in result.folds])


def test_a_class_that_training_lacked_leaves_map_finite():
    result = make_result(classifier="svm", groups=["s1", "s2", "s3"])
    scores = [[None, *row[1:]] for row in result.predictions.class_scores]
    run = run_of(with_predictions(result, class_scores=scores))
    assert 0 < run.estimates["map"].low < run.estimates["map"].high < 1
    assert all(0.4 < value <= 2 / 3 for value in run.scores_by_group()["map"].values())


def test_map_from_folds_of_both_kinds_gets_no_interval_and_no_test():
    run = run_of(with_predictions(make_result(), average_precision=None))
    assert run.estimates["map"].low is None
    assert run.difference(run, "map") == (None, None)
