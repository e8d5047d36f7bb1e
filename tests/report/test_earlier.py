"""Results of formats 1 and 2."""

import zipfile
from dataclasses import replace
from pathlib import Path

import pytest
from sklearn.metrics import f1_score

from owbench.cli import main
from owbench.report.earlier import brought_up_to_date
from owbench.results.names import method_name
from tests.report.synthetic import make_result


@pytest.mark.parametrize("version", [1, 2])
def test_the_stored_samples_give_a_report(tmp_path, capsys, version):
    with zipfile.ZipFile(Path(__file__).parents[1] / f"experiment/stored/outputs-{version}.zip") as archive:
        archive.extractall(tmp_path)
    assert main(["report", f"output_dir={tmp_path}"]) == 0
    assert "Left out" not in capsys.readouterr().err
    page = (tmp_path / "report/index.html").read_text("utf-8")
    assert "none / rank_pooling / svm" in page
    assert "/ dtw / knn" in page
    assert "owbench 0.1.0" in page


def test_scores_that_were_averaged_over_folds_are_computed_again():
    result = make_result(n_folds=3, format_version=2, metrics={"f1": 0.83, "f1_std": 0.3})
    answers = {"label": ["a"] * 6 + ["b"] * 114, "prediction": ["b"] * 120, "classes": ["a", "b"]}
    found = brought_up_to_date(replace(result, predictions=replace(result.predictions, **answers)))
    assert found.metrics["f1"] == pytest.approx(
        f1_score(answers["label"], answers["prediction"], average="macro")
    )
    assert (found.metrics["balanced_accuracy"], "f1_std" in found.metrics) == (0.5, False)
    assert (found.is_uneven, found.commonest["accuracy"]) == (True, 0.95)


@pytest.mark.parametrize(
    ("options", "kinds"),
    [
        ({"split": "kfold", "groups": range(4)}, ["groups"]),
        ({"split": "kfold", "groups": range(120)}, []),
        ({"split": "group_kfold", "groups": range(4)}, []),
        ({"data_warnings": ["2 test sequences of toy also found in training (3 = 1)."]}, ["copies"]),
    ],
)
def test_what_a_split_shared_is_worked_out(options, kinds):
    assert list(brought_up_to_date(make_result(format_version=2, **options)).shared) == kinds


def test_a_map_of_bare_labels_is_dropped():
    result = make_result(classifier="svm", format_version=2)
    votes = [[float(label == each) for each in "abc"] for label in result.predictions.prediction]
    assert "map" in brought_up_to_date(result).metrics
    result = replace(result, predictions=replace(result.predictions, class_scores=votes))
    assert "map" not in brought_up_to_date(result).metrics


@pytest.mark.parametrize(
    ("distance", "command", "grid", "ending"),
    [
        ("dtw", "", {"distance.window": [None, 0.1]}, ""),
        ("dtw", "", {}, " distance.window=None"),
        ("mine", "owbench tune=true distance.window=null", {}, " distance.window=None"),
        (
            "dtw",
            "owbench tuning.grid.distance.window=[1]",
            {"distance.window": [1]},
            " tuning.grid.distance.window=[1]",
        ),
    ],
)
def test_an_ablation_never_has_the_tuned_methods_name(distance, command, grid, ending):
    options = {"defaults": {"distance.window": None}, "origin": {"command": command}, "format_version": 2}
    result = make_result(distance=distance, tuned=True, grid=grid, **options)
    assert method_name(result).label() == f"none / {distance} / knn{ending} (tuned)"
