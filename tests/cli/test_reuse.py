"""No work twice: what makes a run the same run, and which stages jobs share."""

import shutil

import numpy as np
import pytest

from tests.cli.bench import PROBES, QUICK, TINY, tiny_table

pytestmark = pytest.mark.slow

NOTED = f"{TINY} reducer=noted distance=dtw dim=2"


def computed(ended):
    return [line.partition("] ")[2] for line in ended.out.splitlines() if line.startswith("[")]


@pytest.mark.slow
def test_a_finished_run_is_shown_but_not_repeated_unless_forced(bench):
    bench.add_probes()
    bench.run(NOTED)
    (first,), (run,) = bench.results(), bench.runs()
    shutil.copy("tiny.csv", "renamed.csv")
    again = bench.run(f"{NOTED} distance.n_jobs=1 encoder=log_cov dataset.path=renamed.csv")
    assert f"{100 * first.metrics['map']:.2f}" in again.out
    assert (bench.results(), bench.fits()) == ([first], 1)
    assert [same.info.run_id for same in bench.runs()] == [run.info.run_id]

    bench.run(f"{NOTED} force=true")
    (second,), (new_run,) = bench.results(), bench.runs()
    assert (second.metrics, bench.fits()) == (first.metrics, 2)
    assert new_run.info.run_id != run.info.run_id


@pytest.mark.slow
def test_another_experiment_shows_a_finished_run_without_computing_it(bench):
    bench.run(QUICK)
    assert computed(bench.run(f"{QUICK} name=007")) == []
    assert bench.results()[0].experiments == ["owbench", "007"]
    assert len({run.info.experiment_id for run in bench.runs()}) == len(bench.runs()) == 2


@pytest.mark.usefixtures("untracked")
def test_an_edit_recomputes_just_what_depends_on_it(bench):
    reducer, _, distance = PROBES.partition('@register("distance"')
    header = reducer.partition("@register")[0] + "from plugins._power import POWER\n"
    bench.write("plugins/noted.py", reducer)
    bench.write(
        "plugins/gap.py", header + '@register("distance"' + distance.replace("** self.power", "** POWER")
    )
    bench.write("plugins/_power.py", "POWER = 2")
    line = f"-m {NOTED} distance=dtw,gap"
    assert len(computed(bench.run(line))) == 2
    before = bench.results()[1].metrics["map"]

    bench.write("plugins/_power.py", "POWER = 0")
    assert (computed(bench.run(line)), bench.fits()) == (["noted 2 / gap / knn on tiny"], 1)
    assert [result.method.distance for result in bench.results()] == ["dtw", "gap"]
    assert bench.results()[1].metrics["map"] != before

    bench.write_table("tiny.csv", tiny_table(seed=1))
    assert (len(computed(bench.run(line))), bench.fits()) == (2, 2)


@pytest.mark.usefixtures("untracked")
def test_sweeps_over_dim_and_classifier_fit_the_reducer_once(bench):
    bench.add_probes()
    bench.run(f"-m {NOTED} dim=1,2 classifier=knn,nearest_mean")
    bench.run(f"{NOTED} dim=3")
    results = bench.results()
    assert bench.fits() == 1
    assert [result.n_features for result in results] == [1, 1, 2, 2, 3]
    assert [result.seconds["reducer_fit"] > 0 for result in results] == [True, False, False, False, False]
    assert len({result.uncached_seconds["reducer_fit"] for result in results}) == 1


@pytest.mark.slow
def test_damaged_records_and_cache_entries_are_recomputed(bench):
    bench.add_probes()
    bench.run(NOTED)
    metrics = bench.results()[0].metrics
    for file in [
        *bench.outputs.glob("runs/*/result.json"),
        *filter(lambda f: f.is_file(), bench.outputs.glob("cache/*")),
    ]:
        file.write_bytes(file.read_bytes()[:-40])
    bench.run(NOTED)
    assert (bench.results()[0].metrics, bench.fits(), len(bench.runs())) == (metrics, 2, 1)

    assert "Cached stages: 3," in bench.run("cache").out
    bench.run("cache clear")
    assert "Cached stages: 0," in bench.run("cache output_dir=outputs").out
    bench.run(f"{NOTED} dim=3 cache_gb=0")
    assert "Cached stages: 0," in bench.run("cache").out
    assert (bench.fits(), len(bench.results())) == (3, 2)


@pytest.mark.usefixtures("untracked")
def test_after_an_edit_is_undone_the_earlier_run_is_the_one_that_counts(bench):
    line, found = f"{TINY} reducer=none distance=gap", []
    for source in (PROBES, PROBES.replace("** self.power", "** 0"), PROBES):
        bench.write("plugins/probes.py", source)
        bench.run(line)
        found += bench.results()
    assert found[0] == found[2] != found[1]


@pytest.mark.usefixtures("untracked")
def test_a_count_is_not_a_share_to_scikit_learn(bench):
    forest = "classifier=sklearn.ensemble.RandomForestClassifier classifier.n_estimators=2"
    assert len(computed(bench.run(f"-m {QUICK} {forest} classifier.max_features=1,1.0"))) == 2
    assert len(computed(bench.run(f"-m {TINY} reducer=none distance.lambda1=20,20.0"))) == 1


@pytest.mark.usefixtures("untracked")
def test_a_file_with_the_same_numbers_and_new_ids_is_run_again(bench):
    bench.run(QUICK)
    header, *rows = tiny_table()
    bench.write_table("tiny.csv", [header, *([row[0].replace("s", "take"), *row[1:]] for row in rows)])
    assert len(computed(bench.run(QUICK))) == 1
    (result,) = bench.results()
    (predictions,) = bench.outputs.glob(f"runs/*{result.identity[:16]}/predictions.csv")
    assert "take2" in predictions.read_text()


@pytest.mark.usefixtures("untracked")
def test_the_report_warns_of_runs_from_two_versions_of_a_plugin(bench):
    plugin = bench.write("plugins/probes.py", PROBES)
    line = f"{TINY} reducer=none distance=gap split=holdout"
    bench.run(f"-m {line} seed=0,1")
    plugin.write_text(f"{plugin.read_text()}\nEDITED = True\n")
    bench.run(line)
    assert "several versions of the code of distance=gap" in bench.run("report").err
    bench.run(f"{line} seed=1")
    assert "several versions" not in bench.run("report").err


@pytest.mark.usefixtures("untracked")
def test_the_report_repeats_the_warnings_about_the_data(bench):
    X = np.random.default_rng(0).normal(size=(6, 5, 2))
    np.savez("copies.npz", X_train=X, y_train=[0, 1] * 3, X_test=X[:4], y_test=[0, 1] * 2)
    bench.run("dataset=file dataset.path=copies.npz reducer=none distance=dtw")
    bench.run("report")
    assert "4 test sequences of copies also found" in (bench.outputs / "report/index.html").read_text()
