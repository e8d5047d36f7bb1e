import csv

import numpy as np
import pytest
import yaml
from sklearn.pipeline import make_pipeline

from owbench.classifiers import KNN
from owbench.datasets import load
from owbench.distances import OPW
from owbench.reducers import OWDA
from tests.cli.bench import QUICK, TINY, client_of, tiny_table


@pytest.mark.slow
def test_the_default_run_equals_the_library_and_is_fully_logged(bench, real_figures):
    ended = bench.run("")
    data = load("japanese_vowels")
    model = make_pipeline(OWDA(n_components=5), KNN(OPW())).fit(data.X_train, data.y_train)

    (record,) = bench.records()
    assert record["format_version"] == 3
    assert record["predictions"]["prediction"] == model.predict(data.X_test).tolist()
    assert record["metrics"]["accuracy"] >= 0.95
    assert record["metrics"]["map"] >= 0.84
    assert (record["n_features"], record["config"]["dim"], record["config"]["encoder"]) == (5, 5, None)
    assert ended.out.startswith("japanese_vowels: 640 sequences")
    assert f"{100 * record['metrics']['accuracy']:.2f}" in ended.out
    assert ended.out.rstrip().endswith("owbench ui")
    assert ended.err == ""

    (run,) = bench.runs()
    assert (run.info.status, run.info.run_name) == ("FINISHED", "owda 5 / opw / knn on japanese_vowels")
    assert record["metrics"].items() <= run.data.metrics.items()
    assert {"precision", "recall", "f1", "accuracy_k15", "marginal_error"} <= run.data.metrics.keys()
    assert run.data.metrics["seconds/reducer_fit"] > 0
    expected = {"reducer": "owda", "dim": "5", "seed": "0", "reducer.distance.lambda2": "0.1"}
    assert expected.items() <= run.data.params.items()
    assert run.data.tags["data_digest"] == data.digest
    assert run.data.tags["version.numpy"] == np.__version__
    assert run.inputs.dataset_inputs[0].dataset.name == "japanese_vowels"

    files = bench.folder / client_of(bench.outputs).download_artifacts(run.info.run_id, "", str(bench.folder))
    assert yaml.safe_load((files / "config.yaml").read_text()) == record["config"]
    with np.load(files / "projection.npz") as projection:
        np.testing.assert_allclose(projection["matrix"], model[0].components_, atol=1e-9)
        assert projection["barycenters"].shape == (9, 8, 12)
        assert {"mean", "eigenvalues"} <= set(projection)
    confusion = np.loadtxt(files / "confusion.csv", delimiter=",", skiprows=1)[:, 1:]
    assert confusion.trace() / 370 == pytest.approx(record["metrics"]["accuracy"])
    assert len(list(csv.DictReader((files / "predictions.csv").read_text().splitlines()))) == 370
    assert all((files / name).read_bytes()[1:4] == b"PNG" for name in ("confusion.png", "sequences.png"))


@pytest.mark.slow
def test_settings_that_play_no_part_make_no_more_runs(bench):
    ended = bench.run(
        f"{TINY} -m reducer=none dim=2,3 classifier=knn,svm distance=dtw,opw distance.sigma=1,2"
    )
    assert sorted(result.method.label for result in bench.results()) == [
        "none / dtw / knn",
        "none / opw / knn",
        "none / opw / knn distance.sigma=2",
        "none / rank_pooling / svm",
    ]
    assert len(bench.runs()) == 4
    assert "4 jobs (16 combinations" in ended.out


@pytest.mark.slow
def test_a_dim_above_the_limit_is_skipped_and_the_default_is_lowered(bench):
    ended = bench.run(f"-m {TINY} distance=dtw reducer=lda dim=2,3")
    assert "lda 3 / dtw / knn: dim=3 is above the limit of 2" in ended.out
    assert "reused" in bench.run(f"{TINY} distance=dtw reducer=lda").out
    assert [(record["config"]["dim"], record["n_features"]) for record in bench.records()] == [(2, 2)]
    assert len(bench.runs()) == 1
    assert "limit of 2" in bench.run(f"{TINY} distance=dtw reducer=lda dim=3", status=1).out


@pytest.mark.slow
def test_failing_jobs_stop_no_others_and_are_never_reused(bench):
    bench.add_probes()
    line = f"-m {TINY} reducer=none distance=gap distance.fault=raise,exit,null,undefined"
    for _ in range(2):
        failures = bench.run(line, status=1).out.partition("Failed (3):")[2]
        assert "RuntimeError: a loose wire (probes.py, line 28)" in failures
        assert "SystemExit: 3" in failures
        assert "nan" in failures.partition("fault=undefined: ")[2].lower()
        assert sorted(run.info.status for run in bench.runs()) == ["FAILED"] * 3 + ["FINISHED"]
    (raised,) = [run for run in bench.runs() if run.data.params["distance.fault"] == "raise"]
    assert 'raise RuntimeError("a loose wire")' in raised.data.tags["traceback"]
    assert len(bench.records()) == 1


@pytest.mark.slow
def test_a_bad_value_in_a_sweep_fails_only_its_job(bench):
    assert (
        "window" in bench.run(f"-m {QUICK} distance.window=-1,0.5", status=1).out.partition("Failed (1)")[2]
    )
    assert sorted(run.info.status for run in bench.runs()) == ["FAILED", "FINISHED"]


@pytest.mark.slow
def test_several_folds_are_one_run(bench):
    ended = bench.run(f"{QUICK} split=leave_one_group_out")
    (result,) = bench.results()
    accuracies = [fold.metrics["accuracy"] for fold in result.folds]
    assert result.metrics["accuracy"] == pytest.approx(np.mean(accuracies))
    assert result.metrics["accuracy_std"] == pytest.approx(np.std(accuracies, ddof=1))
    assert sorted(result.predictions.index) == list(range(24))
    assert result.predictions.fold == [int(group) for group in result.predictions.group]
    history = client_of(bench.outputs).get_metric_history(bench.runs()[0].info.run_id, "fold/accuracy")
    assert [point.value for point in sorted(history, key=lambda point: point.step)] == accuracies
    assert "4 folds" in ended.out
    assert "±" in ended.out


@pytest.mark.usefixtures("untracked")
def test_a_run_warns_of_copies_and_unseen_labels_and_standardises_uneven_spreads(bench):
    rows = tiny_table()
    rows += [["copy", "jump", 3, "test", *row[4:]] for row in rows if row[0] == "s0"]
    bench.write_table("tiny.csv", [rows[0], *([*row[:-1], 100 * row[-1]] for row in rows[1:])])
    warnings = bench.run(QUICK).err
    assert "1 test sequence of tiny also found in training (copy = s0)" in warnings
    assert "jump" in warnings
    assert "features=standardise" not in warnings
    assert bench.results()[0].config["features"]["name"] == "standardise"


@pytest.mark.usefixtures("untracked")
def test_scikit_learn_classes_need_no_file(bench):
    from sklearn.decomposition import TruncatedSVD
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.preprocessing import RobustScaler

    from owbench.encoders import RankPooling

    bench.run(
        f"{TINY} features=sklearn.preprocessing.RobustScaler features.quantile_range=[10,90] seed=3 dim=2 "
        "reducer=sklearn.decomposition.TruncatedSVD "
        "classifier=sklearn.ensemble.RandomForestClassifier classifier.n_estimators=7"
    )
    data = load("tiny.csv")
    rows = make_pipeline(RobustScaler(quantile_range=(10, 90)), TruncatedSVD(2, random_state=3))
    rows.fit(np.concatenate(data.X_train))
    rest = make_pipeline(RankPooling(), RandomForestClassifier(7, random_state=3))
    rest.fit([rows.transform(x) for x in data.X_train], data.y_train)
    expected = rest.predict_proba([rows.transform(x) for x in data.X_test])
    np.testing.assert_allclose(bench.results()[0].predictions.class_scores, expected)


@pytest.mark.slow
def test_names_and_paths_stay_text(bench, real_figures):
    bench.write_table(
        "données (2), neu.csv", [[str(c).replace("run", "=1+1") for c in r] for r in tiny_table()]
    )
    line = "reducer=none distance=dtw dataset=file 'dataset.path=données (2), neu.csv'"
    bench.run(f"""{line} "name=it's 100% [b]" 'output_dir=a%20b? #c'""")
    client = client_of(bench.folder / "a%20b? #c")
    (run,) = client.search_runs([client.get_experiment_by_name("it's 100% [b]").experiment_id])
    assert len(client.list_artifacts(run.info.run_id)) == 6
    assert sorted(path.name for path in bench.folder.iterdir() if path.is_dir()) == ["a%20b? #c", "outputs"]
    assert ",'=1+1" in next(bench.folder.rglob("predictions.csv")).read_text()


@pytest.mark.slow
def test_published_figures_stand_beside_ours(bench, real_data):
    real_data("msr_action3d")
    table = bench.run("experiment=opw_action3d distance=dtw classifier=knn").out
    assert "84.25 (81.32)" in table
    assert "(58.95)" in table


@pytest.mark.usefixtures("untracked")
def test_a_split_that_tests_few_groups_names_one_that_tests_all(bench):
    rows = [
        [*row[:2], row[2] if row[0] == "sequence" else int(row[0][1:]) // 3, *row[3:]] for row in tiny_table()
    ]
    bench.write_table("tiny.csv", rows, without=("split",))
    assert "split=group_kfold tests on every group" in bench.run(QUICK).out


@pytest.mark.usefixtures("untracked")
def test_a_lowered_dim_is_said_and_names_the_saved_model(bench):
    out = bench.run(f"{TINY} distance=dtw reducer=lda save_model=true").out
    assert "dim lowered" in out
    assert "  lda 2 / dtw / knn: outputs" in out


@pytest.mark.usefixtures("untracked")
def test_a_setting_that_no_job_uses_gets_a_warning(bench):
    line = f"-m {TINY} distance=dtw distance.window=0.5 dim=2 pictures=false"
    assert (
        "No job uses distance, distance.window, dim." in bench.run(f"{line} reducer=none classifier=svm").err
    )
    assert "No job uses" not in bench.run(f"{line} reducer=none,pca classifier=svm,knn").err
