import pytest

from owbench.report import read_runs
from owbench.results.result import Fold
from tests.report.synthetic import make_result, store


def test_each_run_is_a_row_with_its_method_resample_settings_and_scores(tmp_path):
    results = [
        make_result(dataset="a", seconds=2.5),
        make_result("pca", 2, dataset="a", resample=3, settings={"distance.sigma": 4}, experiment="mine"),
        make_result(dataset="b", classifier="minirocket", split="kfold", seed=7),
    ]
    runs = read_runs(store(results, tmp_path))
    assert runs["method"].tolist() == [
        "none / opw / knn",
        "pca 2 / opw / knn distance.sigma=4",
        "none / minirocket",
    ]
    assert runs["accuracy"].tolist() == [result.metrics["accuracy"] for result in results]
    columns = ["resample", "seed", "dim", "distance.sigma", "seconds"]
    assert runs[columns].fillna(-1).to_numpy().tolist() == [
        [0, 0, -1, -1, 2.5],
        [3, 0, 2, 4, 1],
        [-1, 7, -1, -1, 1],
    ]
    assert runs["folder"][0] == str(tmp_path / "runs" / results[0].identity)
    assert read_runs(tmp_path, "mine")["identity"].tolist() == [results[1].identity]


def test_a_parameter_at_its_default_keeps_its_place_in_groupby(tmp_path):
    defaults = {"distance.sigma": 1, "distance.window": None, "classifier.n_neighbors": 1}
    changes = [{}, {"distance.sigma": 2}, {"distance.window": 0.1}]
    runs = read_runs(store([make_result(defaults=defaults, settings=each) for each in changes], tmp_path))
    assert runs.groupby("distance.sigma").size().to_dict() == {1: 2, 2: 1}
    assert runs.groupby("distance.window").size().to_dict() == {0.1: 1, "null": 2}
    assert runs["classifier.n_neighbors"].tolist() == [1, 1, 1]


def test_validation_scores_are_given_and_a_value_that_tuning_varied_is_not(tmp_path):
    trials = [{"changes": {"distance.sigma": sigma}, "metrics": {"accuracy": sigma / 10}} for sigma in (2, 4)]
    folds = [Fold(9, 60, {"accuracy": 1}, trial["changes"], trials) for trial in trials]
    options = [{"validation": {"accuracy": 0.7}}, {"tuned": True, "folds": folds}]
    runs = read_runs(
        store([make_result(defaults={"distance.sigma": 1}, **each) for each in options], tmp_path)
    )
    assert runs["validation_accuracy"].tolist() == pytest.approx([0.7, 0.3])
    assert runs["distance.sigma"].fillna(-1).tolist() == [1, -1]


def test_the_predictions_are_not_parsed(tmp_path):
    (record,) = store([make_result()], tmp_path).rglob("result.json")
    record.write_text(record.read_text().replace('"index": [0, 1,', '"index": [not JSON,'))
    assert "not JSON" in record.read_text()
    assert len(read_runs(tmp_path)) == 1


def test_an_empty_folder_gives_an_empty_table_and_a_missing_one_an_error(tmp_path):
    assert read_runs(tmp_path)[["dataset", "method", "accuracy"]].empty
    with pytest.raises(ValueError, match="There is no folder"):
        read_runs(tmp_path / "missing")
