"""The sentences, tables and figures that a set of runs leads to."""

from dataclasses import replace

import numpy as np
import pytest

from owbench.report.comparisons import DEFAULT_BASELINE
from owbench.report.contents import plan_sections
from owbench.report.studies import gather_studies
from tests.plots.drawing import drawn_text, legend_text
from tests.report.synthetic import make_result


def sections(results):
    return plan_sections(gather_studies(results), DEFAULT_BASELINE)


def item(section, name):
    return next(each for each in section.items if each.name.endswith(name))


def said(results):
    section = sections(results)[0]
    return " ".join([*map(" ".join, section.answers), *section.notes])


def test_the_answer_names_the_winner_and_counts_the_clear_gains():
    text = said([make_result(), make_result("owda", 5, skill=4), make_result("lda", 2, skill=0.2)])
    assert text.startswith(
        "owda 5 / opw / knn is the most accurate, at 100.00% (95% interval 96.8 to 100.0)."
    )
    assert "accuracy? Clearly better in 1 of 2 comparisons, and clearly worse in 1." in text


@pytest.mark.parametrize(
    ("phrase", "cause"),
    [
        ("picked on test scores", [make_result(), make_result("pca", 2)]),
        ("Tuned methods meet untuned", [make_result(), make_result(tuned=True)]),
        ("Tuned methods meet untuned", [make_result(), make_result(dataset="other", tuned=True)]),
        ("two kinds of MAP", [make_result(), make_result(classifier="svm")]),
        ("resample the 3 groups", [make_result(groups=[1, 2, 3])]),
        ("no intervals", [make_result(groups=[1]), make_result("pca", 2, groups=[1])]),
        ("no baseline run is alike", [make_result(), make_result("pca", 2, distance="dtw")]),
        ("run reducer=none too", [make_result("pca", 2)]),
        ("never pooled", [make_result(), make_result(split="kfold")]),
        ("joint differences stand in", [make_result(source="msr_action3d")]),
        ("A run warned: twins", [replace(make_result(), warnings=["twins"])]),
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


def test_the_time_figure_names_only_runs_that_no_faster_run_matches():
    costs = {"lda": (0.0, 0.5), "none": (2.0, 0.1), "owda": (3.0, 4)}
    (section,) = sections(
        [make_result(name, seconds=time, skill=skill) for name, (time, skill) in costs.items()]
    )
    (ax,) = item(section, "time").draw().axes
    assert {text.get_text().split()[0]: text.xy[0] for text in ax.texts} == {"lda": 0.001, "owda": 3}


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
    texts = [" ".join(drawn_text(picture.draw())) for picture in pictures]
    assert [reducer in text for text in texts] == [True] * 4
    assert [name in text for text in texts] == [False, True, True, True]
