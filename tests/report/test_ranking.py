from owbench.report.ranking import rank_methods
from owbench.report.studies import gather_studies
from tests.report.synthetic import make_result

SKILLS = {"lda": 0.3, "none": 1.5, "owda": 4}
NAMES = ["owda / opw / knn", "none / opw / knn", "lda / opw / knn"]


def sweep(dataset, reducers=SKILLS, **options):
    return [make_result(reducer, dataset=dataset, skill=SKILLS[reducer], **options) for reducer in reducers]


def rank(results):
    return rank_methods(gather_studies(results))


def test_methods_are_ranked_by_accuracy_on_each_data_set():
    ranking = rank(sweep("a") + sweep("b"))
    assert ranking.methods == NAMES
    assert ranking.test.mean_ranks.tolist() == [1, 2, 3]
    assert ranking.accuracies[1].tolist() == [run.accuracy for run in ranking.studies[1].runs]


def test_a_second_split_is_not_a_second_data_set():
    assert rank(sweep("a") + sweep("a", split="kfold")) is None
    ranking = rank(sweep("a") + sweep("a", split="kfold") + sweep("b"))
    assert (len(ranking.studies), len(ranking.studies_left_out)) == (2, 1)


def test_the_largest_complete_table_is_ranked_and_the_rest_is_counted():
    ranking = rank([*sweep("a"), *sweep("b"), *sweep("c", ["none"]), make_result("pca", dataset="a")])
    assert ranking.methods == NAMES
    assert [study.title for study in ranking.studies_left_out] == ["c"]
    assert ranking.n_methods_left_out == 1


def test_a_dimension_that_differs_only_between_data_sets_is_one_method():
    limited = [make_result("lda", 1, dataset="a"), make_result("lda", 3, dataset="b")]
    swept = [make_result("pca", dim, dataset=dataset) for dim in (2, 4) for dataset in "ab"]
    assert sorted(name.partition(" /")[0] for name in rank(limited + swept).methods) == [
        "lda 1–3",
        "pca 2",
        "pca 4",
    ]


def test_a_search_is_one_method_whatever_it_chose():
    search = {"tuned": True, "settings": {"tune": "best"}}
    results = [make_result("pca", 8, dataset="a", **search), make_result("owda", 5, dataset="b", **search)]
    assert "tune=best (tuned)" in rank([*results, *sweep("a"), *sweep("b")]).methods


def test_a_lucky_seed_does_not_lift_a_method():
    first = [*sweep("a"), *sweep("b")]
    lucky = [make_result("lda", dataset=dataset, skill=9, settings={"seed": 1}) for dataset in "ab"]
    assert rank(first + lucky).methods == NAMES
