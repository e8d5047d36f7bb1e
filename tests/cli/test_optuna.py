import pytest
import yaml

from tests.cli.bench import QUICK, TINY, tiny_table

pytest.importorskip("hydra_plugins.hydra_optuna_sweeper")
pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("untracked")]

OPTUNA = "-m hydra/sweeper=optuna hydra.sweeper.n_trials=4"
SEARCH = f"{OPTUNA} {TINY} reducer=pca distance=gap 'distance.power=interval(0.1,4)' dim=1,2,4"


def best(bench, folder):
    return yaml.safe_load((bench.folder / folder / "optimization_results.yaml").read_text())


def test_the_search_follows_the_validation_score_and_never_the_test_labels(bench):
    bench.add_probes()
    out = bench.run(f"{SEARCH} hydra.sweep.dir=first").out
    scores = [result.validation["accuracy"] for result in bench.results()]
    winner = bench.results()[scores.index(max(scores))]
    assert len(set(scores)) > 1
    assert best(bench, "first")["best_value"] == max(scores)
    assert best(bench, "first")["best_params"]["distance.power"] == winner.config["distance"]["power"]
    (marked,) = [line for line in out.splitlines() if "best by validation" in line]
    assert str(winner.config["distance"]["power"]) in marked

    swap = {"run": "sit", "sit": "walk", "walk": "run"}
    bench.write_table("tiny.csv", [[r[0], swap[r[1]], *r[2:]] if r[3] == "test" else r for r in tiny_table()])
    bench.run(f"{SEARCH} hydra.sweep.dir=second")
    assert best(bench, "second") == best(bench, "first")
    assert [r.metrics["accuracy"] for r in bench.results()[:4]] != [
        r.metrics["accuracy"] for r in bench.results()[4:]
    ]


def test_a_preset_searches_once_for_each_seed_and_minimises_a_loss(bench):
    bench.write(
        "conf/experiment/search.yaml",
        """
        # @package _global_
        defaults:
          - override /hydra/sweeper: optuna
          - override /hydra/sweeper/sampler: grid
        calibrate: true
        tuning: {metric: log_loss, folds: 2}
        hydra:
          sweep: {dir: found}
          sweeper:
            params: {dim: "1,3,9"}
        """,
    )
    line = f"experiment=search {TINY} reducer=pca distance=dtw seed=0,1"
    assert "Skipped (2)" in bench.run(line).out
    for seed in (0, 1):
        losses = [r.validation["log_loss"] for r in bench.results() if r.config["seed"] == seed]
        assert best(bench, f"found/search-{seed}")["best_value"] == min(losses) < max(losses)


@pytest.mark.usefixtures("workers")
def test_trials_under_a_launcher_are_the_serial_ones(bench):
    bench.add_probes()
    assert "Launching 2 jobs" in bench.run(f"{SEARCH} hydra/launcher=joblib hydra.launcher.n_jobs=2").out
    assert bench.run(SEARCH).out.count("reused") == len(bench.results()) == 4


def test_a_search_whose_trials_all_fail_says_why(bench):
    bench.add_probes()
    out = bench.run(f"{SEARCH} distance.fault=raise hydra.sweeper.n_trials=1", status=1).out
    assert "a loose wire" in out
    assert "No trial" in out


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("split=kfold", "one fold"),
        ("tune=true", "either tune or"),
        ("validate=false", "validate=false"),
        ("seed=interval(0,9)", "seed cannot be searched"),
        ("distance.window=0.5", "nothing to search"),
        ("distance.windov=interval(0,1)", "Did you mean 'window'"),
        ("tuning.metric=acuracy", "Did you mean 'accuracy'"),
        ("hydra.sweeper.direction=minimize", "does not fit"),
        ("hydra.sweeper.storage=sqlite:///study.db", "storage is not supported"),
    ],
)
def test_a_search_that_cannot_work_is_refused(bench, line, words):
    assert words in bench.error(f"{OPTUNA} {QUICK} distance.window=0.2,0.5 {line}")
