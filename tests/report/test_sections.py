"""The sentences, tables and figures that a set of runs leads to."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support

from owbench.report.contents import ReportOptions
from owbench.report.formats.latex import to_latex
from owbench.report.sections import plan_sections
from owbench.report.studies import gather_studies
from tests.plots.drawing import drawn_text, legend_text
from tests.report.synthetic import make_result


def sections(results, **options):
    return plan_sections(gather_studies(results, metric=options.get("metric")), ReportOptions(**options))


def item(section, name):
    return next(each for each in section.items if each.name.endswith(name))


def said(results, **options):
    section = sections(results, **options)[0]
    return " ".join([*map(" ".join, section.answers), *section.notes])


def many_datasets(n_datasets, accuracies):
    return [
        make_result(reducer, dim, dataset=f"set{number}", accuracy=accuracy + number / 120, seconds=dim or 9)
        for number in range(n_datasets)
        for (reducer, dim), accuracy in accuracies.items()
    ]


def test_the_answer_names_the_method_to_use_and_marks_those_as_good():
    results = [make_result(accuracy=0.5), make_result("owda", 5, accuracy=1, seconds=3)]
    results.append(make_result("pca", 2, accuracy=0.99, seconds=0.5))
    assert said(results).startswith(
        "Use owda 5 / opw / knn. It is the most accurate, at 100.00% (95% interval 96.8 to 100.0). "
        "Cannot be told apart from it: pca 2 / opw / knn. The fastest of these: pca 2 / opw / knn takes 0.50 "
        "seconds instead of 3.00. Clearly less accurate: none / opw / knn."
    )
    assert [row["marked"] for row in item(sections(results)[0], "leaderboard").rows] == [False, True, False]


def test_each_reducer_gets_a_sentence_by_dimension():
    owda = [
        make_result("owda", dim, accuracy=score, skill=4) for dim, score in [(2, 0.4), (5, 0.8), (8, 0.81)]
    ]
    assert (
        "OWDA against no reduction: no clear change in accuracy at 5 and 8 dimensions, clearly worse at 2; "
        "clearly better MAP at 2, 5 and 8 dimensions."
    ) in said([make_result(accuracy=0.8), *owda])


def test_with_another_baseline_the_sentence_names_the_side_that_is_better():
    text = said([make_result(skill=4), make_result("lda", 2, skill=0.2)], baseline={"reducer": "lda"})
    assert "No reduction against LDA: clearly better accuracy; clearly better MAP." in text


def test_a_large_sweep_gets_one_sentence_of_counts_for_each_reducer():
    results = [
        make_result(
            reducer,
            distance=f"d{number}",
            accuracy=0.9 if reducer == "pca" and number < 3 else 0.5,
        )
        for reducer in ("none", "pca")
        for number in range(10)
    ]
    assert (
        "PCA against no reduction: clearly better accuracy in 3 of 10 comparisons, no clear change in 7;"
        in said(results)
    )


def test_over_data_sets_the_answer_follows_wilcoxons_test():
    accuracies = {("none", None): 0.5, ("owda", 5): 0.8, ("pca", 2): 0.8}
    text = said(many_datasets(7, accuracies))
    assert text.startswith("A tie: owda 5 / opw / knn; pca 2 / opw / knn. They share the best mean rank")
    assert "Clearly less accurate: none / opw / knn." in text
    assert "OWDA against no reduction: clearly better accuracy at 5 dimensions." in text
    assert "Wilcoxon's test needs at least 7 data sets" in said(many_datasets(6, accuracies))


def test_the_tables_and_figures_over_data_sets_agree_with_the_scores():
    overall = sections(many_datasets(2, {("none", None): 0.5, ("owda", 5): 0.8}))[0]
    best, other = "owda 5 / opw / knn", "none / opw / knn"
    assert [(row[best].mean, row[other].mean) for row in item(overall, "accuracy").rows] == [
        (0.8, 0.5),
        (97 / 120, 61 / 120),
    ]
    (pair,) = item(overall, "pairs").rows
    assert [pair[key] for key in ("method", "wins", "ties", "losses", "p_holm")] == [best, 2, 0, 0, 0.5]
    (ax,) = item(overall, "vs-none-opw-knn").draw().axes
    assert (ax.get_ylabel(), ax.lines[0].get_xydata()[0].tolist()) == (best, [50, 80])
    (ax,) = item(overall, "rank-time").draw().axes
    assert [line.get_xydata().tolist() for line in ax.lines[1:3]] == [[[5, 1]], [[9, 2]]]


def test_focus_sets_one_method_against_each_of_the_others():
    results = many_datasets(2, {("none", None): 0.5, ("owda", 5): 0.8, ("pca", 2): 0.6})
    names = [each.name for each in sections(results, focus="pca")[0].items if "scatter" in each.name]
    assert names == ["scatter-pca-2-opw-knn-vs-owda-5-opw-knn", "scatter-pca-2-opw-knn-vs-none-opw-knn"]
    with pytest.raises(ValueError, match="focus=lda names no method"):
        sections(results, focus="lda")


def test_with_many_data_sets_each_has_tables_and_a_hint_for_its_figures():
    section = sections(many_datasets(16, {("none", None): 0.5}))[1]
    assert all(hasattr(each, "rows") for each in section.items)
    assert "add dataset=set0 to owbench report" in section.notes[-1]


def test_the_errors_are_the_winners_and_equal_scikit_learns():
    winner = make_result("pca", 2)
    (section,) = sections([winner, make_result(accuracy=0.1)])
    truth, predicted = winner.predictions.label, winner.predictions.prediction
    expected = np.transpose(precision_recall_fscore_support(truth, predicted))
    rows = sorted(item(section, "classes").rows, key=lambda row: row["class"])
    np.testing.assert_allclose(
        [[row[key] for key in ("precision", "recall", "f1", "tested")] for row in rows], expected
    )
    errors = confusion_matrix(truth, predicted) * (1 - np.eye(3))
    worst = item(section, "confused-pairs").rows[0]
    assert (
        worst["count"]
        == errors.max()
        == errors["abc".index(worst["true_class"]), "abc".index(worst["predicted_class"])]
    )


def test_distances_are_laid_out_as_in_the_opw_paper_with_their_deviation_over_folds():
    results = {
        (distance, classifier): make_result(
            distance=distance, classifier=classifier, n_folds=4, metrics={"map_std": 0.03}
        )
        for distance in ("dtw", "opw")
        for classifier in ("nearest_mean", "knn")
    }
    table = item(sections(list(results.values()))[0], "distances")
    assert [column.title for column in table.printed_columns] == [
        "Distance",
        "NM accuracy",
        "NM MAP",
        "NN MAP",
        "1-NN",
    ]
    for row in table.rows:
        folds = [fold.metrics["map"] for fold in results[row["distance"], "nearest_mean"].folds]
        assert row["nearest_mean_map"] == (pytest.approx(np.mean(folds)), 0.03)


def test_runs_without_map_stand_beside_those_with_it():
    def without_map(result):
        metrics = {name: value for name, value in result.metrics.items() if name != "map"}
        return replace(
            result, metrics=metrics, predictions=replace(result.predictions, average_precision=None)
        )

    results = [without_map(make_result(accuracy=0.9)), without_map(make_result("pca", 2, accuracy=0.8))]
    (section,) = sections([*results, make_result("pca", 4, accuracy=0.7)])
    assert ["map" in row for row in item(section, "leaderboard").rows] == [False, False, True]
    assert item(section, "dimension-opw-knn").draw().axes[1].lines[0].get_xdata().tolist() == [4]


@pytest.mark.parametrize(
    ("phrase", "cause"),
    [
        ("picked on test scores", [make_result(), make_result("pca", 2)]),
        ("Tuned and untuned methods", [make_result(), make_result(tuned=True)]),
        ("Tuned and untuned methods", [make_result(), make_result(dataset="other", tuned=True)]),
        ("two kinds of MAP", [make_result(), make_result(classifier="svm")]),
        ("resample the 3 groups", [make_result(groups=[1, 2, 3])]),
        ("95% coverage cannot be guaranteed", [make_result(groups=range(5))]),
        ("difference may be too narrow", [make_result(groups=range(20))]),
        ("which recording each window came from", [make_result(settings={"dataset.window": 5})]),
        ("several seeds", [make_result(), make_result(seed=1)]),
        ("leaves out 1 run", [make_result(), make_result(resample=1), make_result("pca", 2)]),
        ("no intervals", [make_result(groups=[1]), make_result("pca", 2, groups=[1])]),
        ("no baseline is the same", [make_result(), make_result("pca", 2, distance="dtw")]),
        ("run reducer=none too", [make_result("pca", 2)]),
        ("never pooled", [make_result(), make_result(split="kfold")]),
        ("drawn once", [make_result(split="few_shot")]),
        ("shares copies", [make_result(shared={"copies": 2})]),
        ("joint differences are used instead", [make_result(source="msr_action3d")]),
        ("A run warned: duplicates", [replace(make_result(), warnings=["duplicates"])]),
    ],
)
def test_a_note_stands_only_where_it_applies(phrase, cause):
    assert phrase in said(cause)
    assert phrase not in said([make_result()])


def test_the_leaderboard_shares_tied_ranks_and_sets_the_best_of_each_kind_in_bold():
    results = [make_result(skill=9), make_result("pca", 2, skill=8), make_result(classifier="svm")]
    rows = item(sections(results)[0], "leaderboard").rows
    assert [row["rank"] for row in rows] == [1, 1, 3]
    assert ["map" in row["strong"] for row in rows] == [True, False, True]


def test_published_figures_stand_beside_the_runs_that_they_belong_to():
    digits = {"source": "spoken_arabic_digits", "distance": "dtw"}
    (section,) = sections([make_result(skill=4, **digits), make_result("pca", 2, **digits)])
    assert [row.get("published_accuracy") for row in item(section, "leaderboard").rows] == [0.9636, None]
    assert [row["published"] for row in item(section, "published").rows] == [0.5658, 0.9636]


def test_each_reducer_is_a_line_against_dimension_and_classifiers_are_kept_apart():
    runs = {(name, dim): make_result(name, dim) for name in ("owda", "pca") for dim in (8, 2, 5)}
    base = make_result()
    (section,) = sections([*runs.values(), base, make_result("owda", 3, classifier="svm")])
    figure = item(section, "dimension-opw-knn").draw()
    for ax, metric in zip(figure.axes, ["accuracy", "map"], strict=True):
        lines = dict(zip(legend_text(figure), ax.lines, strict=True))
        expected = [(dim, 100 * runs["owda", dim].metrics[metric]) for dim in (2, 5, 8)]
        np.testing.assert_allclose(lines["owda"].get_xydata(), expected)
        np.testing.assert_allclose(lines["none"].get_ydata(), 100 * base.metrics[metric])


def test_the_time_figure_joins_only_runs_that_no_faster_run_matches():
    costs = {"lda": (0.0, 0.5), "none": (2.0, 0.1), "owda": (3.0, 4)}
    (section,) = sections(
        [make_result(name, seconds=time, skill=skill) for name, (time, skill) in costs.items()]
    )
    (ax,) = item(section, "time").draw().axes
    assert ax.lines[-1].get_xdata().tolist() == [0.001, 3]


def test_a_long_list_of_differences_keeps_both_ends():
    rivals = [make_result("pca", dim, skill=skill) for dim, skill in enumerate([-3, *[1.5] * 28, 9], 1)]
    (section,) = sections([make_result(), *rivals])
    names = [label.get_text() for label in item(section, "differences").draw().axes[0].get_yticklabels()]
    assert (names[0], names[10], names[-1]) == ("pca 30 / opw / knn", "… 10 more …", "pca 1 / opw / knn")


def test_labels_stay_text_in_every_figure():
    name, reducer = "$x$ & <c>", r"_$\a$"
    results = [
        make_result(*method, dataset=dataset)
        for dataset in (name, "z")
        for method in [(), (reducer, 2), (reducer, 3)]
    ]
    overall, section, _ = sections(results)
    pictures = [each for each in [*overall.items, *section.items] if hasattr(each, "draw")]
    # The three scatter plots are drawn by one function, and the confusion matrix has a test of its own.
    kinds = {
        picture.name.partition("-")[0] if "scatter" in picture.name else picture.name: picture
        for picture in pictures
    }
    del kinds["x-c-confusion"]
    texts = [" ".join(drawn_text(picture.draw())) for picture in kinds.values()]
    assert [reducer in text for text in texts] == [True] * 7
    assert [name in text for text in texts] == [False] * 4 + [True] * 3


def test_a_tie_is_called_a_tie():
    results = [make_result(accuracy=0.9), make_result(distance="dtw", accuracy=0.9)]
    assert said(results).startswith("A tie: none / dtw / knn; none / opw / knn. They share the best accuracy")
    (row, _) = item(sections([*results, make_result(dataset="z")])[0], "overview").rows
    assert row["tied_with"] == "none / opw / knn"


def test_focus_follows_one_method_on_a_single_data_set():
    results = [make_result(accuracy=0.9), make_result(distance="dtw", accuracy=0.5)]
    assert (
        "none / dtw / knn is number 2 of 2, at 50.00%. It differs from none / opw / knn "
        "by −40.00 points, which is clear."
    ) in said(results, focus="dtw")
    assert "none / dtw / knn" in item(sections(results, focus="dtw")[0], "classes").caption


def test_every_method_has_a_dot_of_its_own():
    results = [make_result(reducer, distance=f"d{n}") for reducer in ("none", "pca", "lda") for n in range(8)]
    figure = item(sections(results)[0], "time").draw()
    dots = {(str(dot.get_color()), dot.get_marker()) for dot in figure.legends[0].legend_handles}
    assert len(dots) == len(set(legend_text(figure))) == 24


def test_very_uneven_classes_are_ranked_by_balanced_accuracy_beside_the_commonest_class():
    uneven = {"is_uneven": True, "commonest": {"accuracy": 0.9649, "balanced_accuracy": 0.5}}
    results = [
        make_result(name, metrics={"accuracy": plain, "balanced_accuracy": balanced}, **uneven)
        for name, plain, balanced in [("none", 0.97, 0.55), ("pca", 0.9, 0.8)]
    ]
    assert said(results).startswith("Use pca / opw / knn. It has the best balanced accuracy, at 80.00%")
    assert "commonest class would score 50.00% in balanced accuracy and 96.49% in accuracy" in said(results)
    table = item(sections(results)[0], "leaderboard")
    assert (table.columns[2].key, table.footer[0]["accuracy"].value) == ("balanced_accuracy", 0.9649)
    assert said(results, metric="accuracy").startswith("Use none / opw / knn.")


def test_clusterings_are_ranked_by_their_adjusted_rand_index():
    results = [
        make_result(name, classifier="kmeans", accuracy=accuracy, metrics={"ari": ari})
        for name, accuracy, ari in [("none", 0.9, -0.01), ("pca", 0.5, 0.4)]
    ]
    assert said(results).startswith("Use pca / kmeans. It has the best ARI, at 0.4000.")
    assert "no intervals and no tests for ARI" in said(results)
    assert "learly" not in said(results)


@pytest.mark.parametrize(("metric", "best"), [("log_loss", "pca"), ("kappa", "none")])
def test_any_metric_ranks_the_methods_in_its_own_direction(metric, best):
    results = [
        make_result(name, dataset=f"set{n}", metrics={metric: value + n / 99}, lower_is_better=["log_loss"])
        for n in range(6)
        for name, value in [("none", 2.0), ("pca", 1.0)]
    ]
    overall, first, *_ = sections([*results, make_result("lda", dataset="set0")], metric=metric)
    assert overall.answers[0].lead == first.answers[0].lead == f"Use {best} / opw / knn."
    assert overall.answers[1].lead.startswith("Clearly worse in")
    row = item(overall, metric).rows[0]
    assert (row["pca / opw / knn"].mean, row["strong"]) == (1, {f"{best} / opw / knn"})
    assert [row["rank"] for row in item(first, "leaderboard").rows] == [1, 2, None]
    assert "Wins: 6" in drawn_text(next(each for each in overall.items if "scatter" in each.name).draw())


def test_the_two_kinds_of_map_are_never_ranked_together():
    methods = [{"skill": 1}, {"distance": "dtw", "skill": 2}, {"classifier": "svm", "skill": 9}]
    overall = sections(
        [make_result(dataset=name, **each) for name in "ab" for each in methods], metric="map"
    )[0]
    assert [row["method"] for row in item(overall, "ranks").rows] == ["none / dtw / knn", "none / opw / knn"]
    assert item(overall, "map").rows[0]["none / rank_pooling / svm"].mean == pytest.approx(1)


def test_latex_gives_the_mean_and_the_deviation_over_resamples():
    results = [
        make_result(name, dataset=dataset, resample=k, accuracy=score)
        for dataset in "ab"
        for name in ("none", "pca")
        for k, score in enumerate([0.5, 0.6, 0.7])
    ]
    overall, first, _ = sections(results)
    for table in (item(overall, "accuracy"), item(first, "deviations")):
        assert r"\textbf{60.00} $\pm$ 10.00" in to_latex(table)


def test_a_lead_over_which_nothing_is_clearly_worse_is_called_a_tie():
    close = [make_result(accuracy=0.8), make_result(distance="dtw", accuracy=0.79)]
    assert "statistical tie" in sections(close)[0].answers[0].rest
    assert "statistical tie" not in said([*close, make_result(distance="euclidean", accuracy=0.2)])
