import pytest

from owbench.report.standings import rank_methods
from owbench.report.studies import gather_studies
from tests.report.synthetic import make_result

ACCURACIES = {"lda": 0.3, "none": 0.6, "owda": 0.8}
NAMES = ["owda / opw / knn", "none / opw / knn", "lda / opw / knn"]


def sweep(dataset, reducers=ACCURACIES, **options):
    return [make_result(name, dataset=dataset, accuracy=ACCURACIES[name], **options) for name in reducers]


def rank(results):
    return rank_methods(gather_studies(results))


def names(results):
    return [method.label for method in rank(results).methods]


def test_methods_are_ranked_by_accuracy_on_each_data_set():
    standings = rank(sweep("a") + sweep("b"))
    assert [method.label for method in standings.methods] == NAMES
    assert standings.test.mean_ranks.tolist() == [1, 2, 3]
    assert [method.scores for method in standings.methods] == [[0.8, 0.8], [0.6, 0.6], [0.3, 0.3]]
    assert standings.record(0, 2) == (2, 0, 0)


@pytest.mark.parametrize(
    "view",
    [
        {"split": "kfold"},
        {"resample": 1},
        {"settings": {"dataset.window": 9}, "data": "windows"},
        {"settings": {"dataset.features": "x"}, "data": "x"},
        {"data": "edited"},
        {"settings": {"perturbation": "noise", "perturbation.level": 0.1}},
        {"split": "few_shot", "settings": {"split.shots": 3}},
    ],
    ids=str,
)
def test_another_view_of_the_same_data_is_not_a_second_data_set(view):
    assert rank(sweep("a") + sweep("a", **view)) is None
    assert len(rank(sweep("a") + sweep("a", **view) + sweep("b")).studies) == 2


@pytest.mark.parametrize("levels", [[0.1, 0.2, 0.3], ["low", "high"]], ids=str)
@pytest.mark.parametrize("name", ["noisy", "noisy {}"])
def test_a_plugins_noise_levels_are_one_data_set(levels, name):
    plugin = [
        run
        for level in levels
        for run in sweep(name.format(level), source="noisy", settings={"dataset.noise": level}, data=level)
    ]
    assert rank(plugin) is None
    assert len(rank(plugin + sweep("b")).studies) == 2


def test_a_plugin_may_load_several_data_sets_by_name():
    options = [{"settings": {"dataset.which": name}, "n": n} for name, n in [("a", 60), ("b", 90)]]
    assert (
        len(rank([run for each in options for run in sweep(str(each["n"]), source="mine", **each)]).studies)
        == 2
    )


def test_a_data_set_is_ranked_without_its_perturbation():
    def at(level):
        settings = {"perturbation": "noise", "perturbation.level": level}
        return [run for name in "ab" for run in sweep(name, settings=settings)]

    assert [study.settings["perturbation.level"] for study in rank(at(0) + at(0.2)).studies] == [0, 0]


def test_channel_subsets_are_ranked_as_methods_unless_each_data_set_has_its_own():
    def subset(dataset, channels, accuracy):
        return make_result(
            dataset=dataset, settings={"dataset.ignore": channels}, data=channels, accuracy=accuracy
        )

    compared = [subset(dataset, *choice) for dataset in "ab" for choice in [("x", 0.5), ("y", 0.9)]]
    assert [name[-8:] for name in names(compared)] == ["ignore=y", "ignore=x"]
    fixed = [run for dataset in "ab" for run in sweep(dataset, settings={"dataset.ignore": dataset})]
    assert names(fixed) == NAMES


def test_the_largest_complete_table_is_ranked():
    standings = rank([*sweep("a"), *sweep("b"), *sweep("c", ["none"]), make_result("pca", dataset="a")])
    assert [method.label for method in standings.methods] == NAMES
    assert [study.title for study in standings.studies] == ["a", "b"]
    assert [method.label for method in standings.incomplete] == ["pca / opw / knn"]


def test_a_dimension_that_differs_only_between_data_sets_is_one_method():
    limited = [make_result("lda", 1, dataset="a"), make_result("lda", 3, dataset="b")]
    swept = [make_result("pca", dim, dataset=dataset) for dim in (2, 4) for dataset in "ab"]
    assert sorted(name.partition(" /")[0] for name in names(limited + swept)) == ["lda 1–3", "pca 2", "pca 4"]


def test_weighting_only_the_uneven_data_sets_gives_one_method():
    weighted = {"settings": {"classifier.class_weight": "balanced"}}
    assert names(sweep("a") + sweep("b", **weighted)) == NAMES
    assert len(names([run for name in "ab" for run in sweep(name) + sweep(name, **weighted)])) == 6


def test_a_search_is_one_method_for_each_limit_on_the_dimension_whatever_it_chose():
    def search(dataset, reducer, limit):
        asked = {"reducer": "owda", "dim": limit}
        return make_result(
            reducer, 2, dataset=dataset, tuned=True, settings={"tune": "best"}, requested=asked
        )

    results = [search(*choice, limit) for choice in [("a", "pca"), ("b", "lda")] for limit in (3, 8)]
    assert sorted(names(results)) == ["tune=best dim=3", "tune=best dim=8"]


@pytest.mark.parametrize("search", ["exhaustive", "stagewise"])
def test_methods_tuned_by_the_same_grid_search_stay_apart(search):
    results = [run for dataset in "ab" for run in sweep(dataset, tuned=True, settings={"tune": search})]
    assert names(results) == [f"{name} tune={search} (tuned)" for name in NAMES]


@pytest.mark.parametrize("repeat", ["seed", "resample"])
def test_repeats_are_averaged_before_ranking(repeat):
    # The first repeat, the best repeat and the mean of the repeats' ranks would all put lda first.
    scores = {"lda": [0.9, 0.8, 0.1], "none": [0.7, 0.7, 0.7]}
    results = [
        make_result(name, dataset=dataset, accuracy=score, **{repeat: number})
        for dataset in "ab"
        for name in scores
        for number, score in enumerate(scores[name])
    ]
    standings = rank(results)
    assert [method.scores[0] for method in standings.methods] == pytest.approx([0.7, 0.6])
    assert [study.best.label for study in standings.studies] == ["none / opw / knn"] * 2
