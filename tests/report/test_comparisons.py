import pytest
from statsmodels.stats.multitest import multipletests

from owbench.report.comparisons import DEFAULT_BASELINE, compare, parse_baseline
from owbench.report.studies import gather_studies
from tests.report.synthetic import make_result


def comparisons(results, baseline=DEFAULT_BASELINE):
    (study,) = gather_studies(results)
    return {comparison.entry.label: comparison for comparison in compare(study, baseline)}


def pairs(results, baseline=DEFAULT_BASELINE):
    return {
        label: (each.baseline.label, each.confounders)
        for label, each in comparisons(results, baseline).items()
    }


def test_each_run_meets_the_baseline_with_its_own_classifier_and_settings():
    options = [
        {},
        {"classifier": "svm"},
        {"distance": "dtw"},
        {"settings": {"distance.sigma": 2}},
        {"tuned": True},
    ]
    results = [make_result(*reducer, **option) for option in options for reducer in [(), ("owda", 5)]]
    found = pairs(results)
    assert len(found) == len(options)
    assert found == {label: (label.replace("owda 5", "none"), []) for label in found}


def test_without_a_like_baseline_the_nearest_stands_in_and_what_differs_is_named():
    results = [make_result(), make_result("owda", 5, classifier="svm"), make_result("owda", 5, tuned=True)]
    assert pairs(results) == {
        "owda 5 / rank_pooling / svm": ("none / opw / knn", ["classifier"]),
        "owda 5 / opw / knn (tuned)": ("none / opw / knn", ["tune"]),
    }


def test_another_baseline_is_met_at_the_same_dimension():
    own = {"reducer.n_supports": 4}
    results = [make_result("pca", 2), make_result("pca", 8), make_result("owda", 8, settings=own)]
    assert list(pairs(results, {"reducer": "pca"}).values()) == [("pca 8 / opw / knn", [])]


def test_a_search_that_chose_no_reduction_is_no_baseline():
    results = [make_result(), make_result(distance="dtw", tuned=True, settings={"tune": "best"})]
    assert list(pairs(results)) == ["tune=best"]


def test_an_exhaustively_tuned_run_can_be_a_baseline():
    tuned = {"tuned": True, "settings": {"tune": "exhaustive"}}
    ((baseline, confounders),) = pairs([make_result(**tuned), make_result("pca", 2, **tuned)]).values()
    assert (baseline, confounders) == ("none / opw / knn tune=exhaustive (tuned)", [])


def test_the_two_kinds_of_map_are_never_subtracted():
    (comparison,) = comparisons([make_result(), make_result("owda", 5, classifier="svm")]).values()
    assert set(comparison.differences) == {"accuracy", "balanced_accuracy"}


def test_differences_are_the_stored_scores_with_holms_correction():
    base = make_result()
    rivals = [make_result("pca", dim, skill=skill) for dim, skill in enumerate([0.3, 1.3, 1.5, 1.9, 3.5], 1)]
    found = comparisons([base, *rivals])
    differences = [found[rival.method.label].differences["accuracy"] for rival in rivals]
    gains = [rival.metrics["accuracy"] - base.metrics["accuracy"] for rival in rivals]
    assert [each.estimate.value for each in differences] == pytest.approx(gains)
    expected = multipletests([each.p_value for each in differences], method="holm")[1]
    assert [each.p_holm for each in differences] == pytest.approx(expected)
    assert [each.sign for each in differences[::2]] == [-1, 0, 1]


def test_a_baseline_is_named_by_key_or_by_name_alone():
    (study,) = gather_studies([make_result(distance="dtw"), make_result("pca", 2, tuned=True)])
    assert parse_baseline("dtw", study.entries) == {"distance": "dtw"}
    assert parse_baseline("reducer=pca,dim=2", study.entries) == {"reducer": "pca", "dim": "2"}
    assert parse_baseline("tune=false", study.entries) == {"tune": "false"}
    with pytest.raises(ValueError, match=r"'lda'. The runs have reducer=none\|pca; distance=dtw\|opw"):
        parse_baseline("lda", study.entries)
    with pytest.raises(ValueError, match="all of reducer=pca distance=dtw"):
        parse_baseline("pca,dtw", study.entries)
