"""owbench changes only what it created, and what the user changed in MLflow stays so."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.tracking.conftest import Folder

pytestmark = pytest.mark.slow


def places(folder):
    experiments = folder.client.search_experiments()
    runs = folder.client.search_runs([experiment.experiment_id for experiment in experiments])
    return {e.name: e.artifact_location for e in experiments} | {
        r.info.run_name: r.info.artifact_uri for r in runs
    }


@pytest.mark.parametrize("location", ["mlflow-artifacts", "mlflow-artifacts/7", "my-mlflow-artifacts-2"])
def test_another_projects_artifacts_stay_where_they_are(folder, tmp_path, location):
    folder.log()
    theirs = folder.client.create_experiment("theirs", (tmp_path / "project" / location).as_uri())
    run = folder.client.create_run(theirs, run_name="their run").info
    folder.client.log_text(run.run_id, "kept", "weights.txt")
    before = places(folder)
    folder.log(folder.save("a"), folder.save("b", "theirs"))
    folder.log()
    assert before.items() <= places(folder).items()
    for run_id in (run.run_id, folder.run("b", "theirs").info.run_id):
        assert len(folder.client.list_artifacts(run_id)) == 1
    assert folder.client.get_experiment(theirs).tags == {}


@pytest.mark.parametrize("is_tagged", [True, False])
def test_a_moved_folder_keeps_its_artifacts(folder, tmp_path, is_tagged):
    folder.log(folder.save("a"))
    if not is_tagged:  # as the first release left its experiments
        with closing(sqlite3.connect(folder.tracker.store.file)) as database, database:
            database.execute("DELETE FROM experiment_tags")
    moved = Folder(shutil.move(folder.records.root, tmp_path / "moved"))
    moved.log(moved.save("b"))
    for identity in "ab":
        assert moved.run(identity).info.artifact_uri.startswith((tmp_path / "moved").as_uri())
        assert len(moved.client.list_artifacts(moved.run(identity).info.run_id)) == 1


def test_a_deleted_run_stays_deleted_until_it_is_computed_again(folder):
    folder.log(folder.save("a"), folder.save("b"))
    folder.client.delete_run(folder.run("a").info.run_id)
    folder.log(folder.reuse("a"), folder.reuse("b"))
    assert folder.shown() == {"owbench": ["b"]}
    assert "Not logged again" in folder.tracker.closing_lines("owbench", "")[1]
    folder.log(folder.reuse("a", "paper"))
    assert folder.shown() == {"owbench": ["b"], "paper": ["a"]}
    folder.log(folder.save("a", "paper"))
    assert folder.shown() == {"owbench": ["b"], "paper": ["a"]}
    folder.log(folder.save("a"))
    assert folder.shown() == {"owbench": ["a", "b"], "paper": ["a"]}


def test_a_run_that_was_removed_for_good_is_not_logged_again(folder):
    folder.log(folder.save("a"), folder.save("b"))
    folder.client._tracking_client.store._hard_delete_run(folder.run("a").info.run_id)  # as `mlflow gc` does
    folder.log(*folder.records.folders())
    assert folder.shown() == {"owbench": ["b"]}


def test_a_deleted_experiment_stays_deleted_and_new_runs_get_another(folder):
    folder.log(folder.save("a"))
    folder.client.delete_experiment(folder.run("a").info.experiment_id)
    folder.log(folder.reuse("a"))
    assert folder.shown() == {}
    assert "Open them" not in " ".join(folder.tracker.closing_lines("owbench", ""))
    folder.log(folder.reuse("a"), folder.save("b"))
    assert folder.shown() == {"owbench (2)": ["b"]}
    assert "(experiment owbench (2))" in folder.tracker.closing_lines("owbench", "")[0]


def test_renamed_runs_and_experiments_keep_their_names_and_get_no_copies(folder):
    folder.log(folder.save("a"))
    run = folder.run("a").info
    folder.client.update_run(run.run_id, name="my favourite")
    folder.log(folder.reuse("a"))
    folder.client.rename_experiment(run.experiment_id, "archive")
    folder.log(folder.reuse("a"), folder.reuse("a", "archive"), folder.reuse("a", "paper"))
    assert folder.shown() == {"archive": ["a"], "paper": ["a"]}
    assert folder.client.get_experiment_by_name("owbench") is None
    assert folder.run("a", "archive").info.run_name == "my favourite"


def test_a_replaced_run_never_comes_back(folder):
    folder.log(folder.save("a"))
    folder.log(folder.save("a"))
    run = folder.run("a").info
    folder.client.delete_experiment(run.experiment_id)
    folder.client.restore_experiment(run.experiment_id)
    assert folder.shown() == {"owbench": ["a", "a"]}  # MLflow restores every run
    folder.log(folder.reuse("a"))
    assert folder.run("a").info.run_id == run.run_id
