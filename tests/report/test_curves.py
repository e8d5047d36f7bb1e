"""Curves against the numbers that were swept."""

import numpy as np
import pytest

from owbench.cli import main
from tests.plots.drawing import legend_text
from tests.report.synthetic import make_result, store
from tests.report.test_sections import item, said, sections

OPW, DTW = "none / opw / knn", "none / dtw / knn"


def lines(section, name):
    figure = item(section, name).draw()
    return dict(zip(legend_text(figure), figure.axes[0].lines, strict=True))


def sigmas(**options):
    scores = {0.5: 0.5, 1: 0.8, 2: 0.9, 4: 0.875}
    return [
        make_result(
            settings={"distance.sigma": sigma} if sigma != 1 else {},
            defaults={"distance.sigma": 1},
            accuracy=score,
            **options,
        )
        for sigma, score in scores.items()
    ]


def test_a_parameters_values_are_one_line_with_the_default_on_it_and_no_rivals():
    results = [*sigmas(), make_result(distance="dtw", accuracy=0.6)]
    found = lines(sections(results)[0], "toy-distance.sigma")
    np.testing.assert_allclose(found[OPW].get_xydata(), [(0.5, 50), (1, 80), (2, 90), (4, 87.5)])
    np.testing.assert_allclose(found[DTW].get_ydata(), 60)
    text = said(results)
    assert f"Clearly less accurate: {DTW}." in text
    assert f"{OPW} has 50.00% at 0.5, 90.00% at 2 and 87.50% at 4." in text
    assert "sigma=4" not in text


def ranked(table):
    return [row["method"] for row in table.rows if row["rank"]]


def test_a_swept_method_competes_at_its_default_and_not_at_its_best_test_score():
    results = [*sigmas(), make_result(distance="dtw", accuracy=0.85)]
    leaderboard = item(sections(results)[0], "leaderboard")
    assert ranked(leaderboard) == [DTW, OPW]
    assert len(leaderboard.rows) == 5
    assert [row["method"] for row in leaderboard.rows if "accuracy" in row["strong"]] == [DTW]
    assert said(results).startswith(f"Use {DTW}. It is the most accurate of the ranked methods, at 85.00%")
    assert "is ranked once" in said(results)


def test_without_its_default_a_grid_competes_at_its_middle_values():
    grid = [
        make_result(settings={"distance.sigma": sigma, "classifier.n_neighbors": k}, accuracy=sigma / 20)
        for sigma in (10, 2, 3)
        for k in (3, 5, 7)
    ]
    leaderboard = item(sections([*grid, make_result(distance="dtw")])[0], "leaderboard")
    assert ranked(leaderboard) == [DTW, f"{OPW} distance.sigma=3 classifier.n_neighbors=5"]


def test_a_sweep_takes_one_place_in_the_ranks_over_data_sets():
    swept = [run for name in "ab" for run in sigmas(dataset=name)]
    results = swept + [make_result(distance="dtw", accuracy=0.85, dataset=name) for name in "ab"]
    overall = sections(results)[0]
    assert [(row["method"], row["mean_rank"]) for row in item(overall, "ranks").rows] == [(DTW, 1), (OPW, 2)]
    assert f"{OPW} distance.sigma=2" in item(overall, "accuracy").rows[0]
    assert "Not ranked" not in said(results)
    # With no other method, the values are all that there is to rank.
    assert len(item(sections(swept)[0], "ranks").rows) == 4


def test_one_methods_values_are_not_called_rivals():
    assert "less accurate" not in said(sigmas())


def test_a_file_is_named_after_the_key_as_it_was_typed():
    results = [make_result(classifier="svm", settings={"classifier.C": value}) for value in (1, 10)]
    assert item(sections(results)[0], "toy-classifier.C")


def test_a_tuned_method_that_held_the_swept_key_fixed_stays_a_rival_of_the_fully_tuned_one():
    tuned = [make_result(tuned=True, accuracy=0.2, settings=each) for each in ({}, {"distance.sigma": 2})]
    assert f"accurate: {OPW} (tuned); {OPW} distance.sigma=2 (tuned)." in said([*sigmas(), *tuned])


def test_a_tuned_dimension_is_a_level_line_beside_the_fixed_ones():
    results = [make_result("pca", dim, tuned=True) for dim in (2, 4)]
    results.append(make_result("pca", 3, tuned=True, grid={"dim": [3, 6]}))
    assert list(lines(sections(results)[0], "dimension-opw-knn-tuned")) == ["pca", "pca, dim not given"]


def test_a_value_that_is_no_number_is_a_level_line():
    changes = [{}, {"distance.window": 0.1}, {"distance.window": 0.2}]
    results = [make_result(settings=each, defaults={"distance.window": None}) for each in changes]
    assert list(lines(sections(results)[0], "distance.window")) == [OPW, f"{OPW} distance.window=None"]


@pytest.mark.parametrize(
    ("key", "options", "ending"),
    [
        ("dataset.window", {}, ""),
        ("dataset.noise", {"source": "plugin"}, ""),
        ("split.shots", {"split": "few_shot", "n_folds": 3}, ""),
        ("perturbation.level", {}, "-noise"),
    ],
)
def test_a_setting_of_the_problem_gives_a_line_for_each_method(key, options, ending):
    results = [
        make_result(
            distance=distance,
            settings={key: value} | ({"perturbation": "noise"} if ending else {}),
            data=value if key.startswith("dataset") else "",
            accuracy=top - value / 100,
            **options,
        )
        for value in (20, 5, 10)
        for distance, top in [("opw", 0.9), ("dtw", 0.7)]
    ]
    overall, *points = sections(results)
    found = lines(overall, f"toy-{key}{ending}")
    np.testing.assert_allclose(found[OPW].get_xydata(), [(5, 85), (10, 80), (20, 70)])
    np.testing.assert_allclose(found[DTW].get_ydata(), [65, 60, 50])
    assert [section.title.rpartition("=")[2] for section in points] == ["5)", "10)", "20)"]
    assert not any(each.name == "ranks" for each in overall.items)


def test_each_perturbation_has_its_own_curve_and_data_sets_are_averaged():
    results = [
        make_result(
            dataset=dataset, settings={"perturbation": name, "perturbation.level": x}, accuracy=top - k * x
        )
        for dataset, top in [("a", 1), ("b", 0.8)]
        for name, k in [("noise", 1), ("warp", 2)]
        for x in (0, 0.1)
    ]
    overall = sections(results)[0]
    np.testing.assert_allclose(lines(overall, "mean-perturbation.level-warp")[OPW].get_ydata(), [90, 70])
    np.testing.assert_allclose(lines(overall, "b-perturbation.level-noise")[OPW].get_ydata(), [80, 70])


def test_seeds_and_resamples_make_no_curve():
    (section,) = sections([make_result(resample=k, seed=seed) for k in range(3) for seed in range(2)])
    assert not any("against" in topic.title for topic in section.topics)


def test_a_sweep_over_levels_prints_one_sentence_for_its_curve(tmp_path, capsys):
    levels = [{"perturbation": "noise", "perturbation.level": level} for level in (0, 0.1, 0.2)]
    store([make_result(settings=each) for each in levels], tmp_path)
    assert main(["report", f"output_dir={tmp_path}"]) == 0
    printed = capsys.readouterr().out
    assert printed.count("perturbation.level") == 1
    assert [path.name for path in tmp_path.glob("report/figures/*.png")] == [
        "toy-perturbation.level-noise.png"
    ]
