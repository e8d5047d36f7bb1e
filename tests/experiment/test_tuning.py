import numpy as np
import pytest
from sklearn.model_selection import LeaveOneGroupOut, cross_val_score
from sklearn.pipeline import make_pipeline

from owbench.classifiers import KNN
from owbench.datasets import load
from owbench.distances import DTW
from owbench.experiment import tuning
from owbench.reducers import PCA
from tests.cli.bench import QUICK, TINY, tiny_table

pytestmark = pytest.mark.slow


def tried(result):
    return [trial["changes"] for trial in result.folds[0].trials]


def test_scores_are_those_of_cross_validation_by_group_and_the_best_is_refitted(bench):
    grid = "tuning.grid.dim=[1,2,3,9]"
    bench.run(
        f"{TINY} reducer=pca distance=dtw distance.window=0.5 tune=true classifier.n_neighbors=1 {grid}"
    )
    (result,), (run,), data = bench.results(), bench.runs(), load("tiny.csv")
    *scored, too_wide = result.folds[0].trials
    for trial in scored:
        model = make_pipeline(PCA(trial["changes"]["dim"]), KNN(DTW(window=0.5)))
        folds = list(LeaveOneGroupOut().split(data.X_train, groups=data.groups[~data.is_test]))
        expected = cross_val_score(model, data.X_train, data.y_train, cv=folds).mean()
        assert trial["metrics"]["accuracy"] == pytest.approx(expected)
    assert "at most 4" in too_wide["skipped"]

    best = max(scored, key=lambda trial: (trial["metrics"]["accuracy"], trial["metrics"]["map"]))
    dim = best["changes"]["dim"]
    assert result.folds[0].choice == {"dim": dim}
    assert result.n_features == result.config["dim"] == result.method.dim == dim
    refitted = make_pipeline(PCA(dim), KNN(DTW(window=0.5))).fit(data.X_train, data.y_train)
    assert result.predictions.prediction == refitted.predict(data.X_test).tolist()
    assert run.data.params["chosen.dim"] == str(dim)
    assert run.data.metrics["validation/accuracy"] == best["metrics"]["accuracy"]


def test_the_test_data_changes_no_choice(bench):
    line = f"{TINY} dim=2 tune=true"
    bench.run(line)
    other = {"run": "sit", "sit": "walk", "walk": "run"}
    rows = [[r[0], other[r[1]], *r[2:7], r[7] + 1] if r[3] == "test" else r for r in tiny_table()]
    bench.write_table("tiny.csv", rows)
    bench.run(line)
    first, second = bench.results()
    assert first.metrics["accuracy"] != second.metrics["accuracy"]
    assert (first.folds[0].choice, first.folds[0].trials) == (second.folds[0].choice, second.folds[0].trials)
    expected = {"reducer.n_supports", "reducer.shrinkage", "distance.sigma", "distance.lambda1"}
    assert expected <= first.folds[0].choice.keys()


def test_grids_go_stage_by_stage_or_all_together(bench):
    bench.add_probes()
    line = f"{TINY} reducer=noted distance=gap tuning.grid.dim=[1,2,3] tuning.grid.classifier.n_neighbors=[]"
    bench.run(f"-m {line} tune=true,exhaustive")
    stagewise, exhaustive = bench.results()
    dim = stagewise.folds[0].choice["dim"]
    # The second stage does not try the first one's winner again.
    first = [{"dim": n} | ({"distance.power": 2} if n == dim else {}) for n in (1, 2, 3)]
    assert tried(stagewise) == [*first, {"dim": dim, "distance.power": 1}]
    assert len(tried(exhaustive)) == 6
    assert bench.fits() == 3  # two validation folds and the refit


def test_a_search_sees_the_training_part_and_may_choose_components(bench, monkeypatch):
    def pick(validation):
        np.testing.assert_array_equal(
            np.concatenate(validation.data.X), np.concatenate(load("tiny.csv").X_train)
        )
        return validation.score([{"features": "auto+standardise", "reducer": "lda", "dim": 1}])[0].changes

    monkeypatch.setattr(tuning, "best", pick)
    bench.write("conf/experiment/mine.yaml", "# @package _global_\ndistance: dtw")
    bench.run(f"{TINY} experiment=mine tune=best")
    assert (
        bench.results()[0].method.label
        == "lda 1 / dtw / knn features=standardise tune=best tuning.metric=accuracy"
    )


def test_a_candidate_that_a_fold_cannot_fit_is_left_out_with_a_warning(bench):
    ended = bench.run(f"{QUICK} distance.window=0.5 tune=true tuning.grid.classifier.n_neighbors=[1,9]")
    assert "left out {" in ended.err
    assert bench.results()[0].folds[0].choice["classifier.n_neighbors"] == 1


def test_two_kinds_of_map_are_not_compared(bench):
    grid = "tuning.grid.classifier=[knn,nearest_mean]"
    assert "cannot be compared" in bench.run(f"{QUICK} tune=true {grid} tuning.metric=map", status=1).out
