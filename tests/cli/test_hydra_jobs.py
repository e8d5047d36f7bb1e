"""What Hydra gives each job: a folder, callbacks, logging and an environment."""

import json

import pytest
import yaml

from owbench.experiment import read_results
from tests.cli.bench import QUICK, TINY, stored_runs

pytestmark = pytest.mark.slow

PCA = f"{TINY} reducer=pca distance=dtw"
CALLBACK = """
import json, os
from hydra.experimental.callback import Callback

class Diary(Callback):
    def __init__(self, file):
        self.file = os.path.abspath(file)
    def note(self, *entry):
        with open(self.file, "a") as file:
            file.write(json.dumps(entry) + "\\n")
    def on_run_start(self, config, **rest):
        self.note("start")
    def on_run_end(self, config, job_return, **rest):
        self.note("end", job_return.status.name)
    def on_multirun_start(self, config, **rest):
        self.note("multirun start")
    def on_multirun_end(self, config, **rest):
        self.note("multirun end")
    def on_job_end(self, config, job_return, **rest):
        accuracy = job_return.return_value["accuracy"] if job_return.status.name == "COMPLETED" else None
        self.note(config.hydra.job.num, config.dim, config.distance.name, accuracy)
"""
WITH_CALLBACK = "+hydra.callbacks.diary._target_=plugins.diary.Diary +hydra.callbacks.diary.file=diary.txt"


def diary(bench):
    entries = [json.loads(line) for line in (bench.folder / "diary.txt").read_text().splitlines()]
    (bench.folder / "diary.txt").unlink()
    return entries


@pytest.mark.usefixtures("untracked")
def test_the_run_folder_gets_the_config_and_copies_of_the_runs_files(bench):
    bench.write("mine {1}/config.yaml", "the user's own")
    line, folder = f"{QUICK} 'hydra.run.dir=mine {{1}}'", bench.folder / "mine {1}"
    assert "is not owbench's" in bench.run(f"{line} save_model=true").err
    assert yaml.safe_load((folder / ".hydra/config.yaml").read_text())["distance"]["name"] == "dtw"
    assert read_results(folder) == bench.results()
    assert (folder / "model.skops").exists()

    bench.run(f"{line} distance.window=0.5")
    assert read_results(folder) == bench.results()[1:]
    assert not (folder / "model.skops").exists()
    assert (folder / "config.yaml").read_text() == "the user's own"


@pytest.mark.usefixtures("untracked")
def test_each_combination_gets_its_sweep_folder_even_if_it_is_the_same_run(bench):
    bench.run(
        f"-m {PCA} reducer=none,pca dim=2,3 hydra.sweep.dir=s hydra.sweep.subdir=${{reducer.name}}${{dim}}"
    )
    found = {
        path.parent.name: read_results(path.parent)[0].n_features for path in bench.folder.glob("s/*/.hydra")
    }
    assert found == {"none2": 4, "none3": 4, "pca2": 2, "pca3": 3}
    assert len(bench.records()) == 3
    assert (bench.folder / "s/multirun.yaml").exists()


@pytest.mark.usefixtures("untracked")
def test_folders_are_named_by_the_overrides_as_they_were_typed(bench):
    folders = "hydra.sweep.dir=s hydra.sweep.subdir=${hydra.job.override_dirname}"
    bench.run(f"-m {QUICK} distance.window=0.5,null {folders}")
    assert {path.parent.name for path in bench.folder.glob("s/*/.hydra")} == {
        f"dataset.path=tiny.csv,dataset=file,distance.window={window},distance=dtw,reducer=none"
        for window in ("0.5", "null")
    }


@pytest.mark.usefixtures("untracked")
def test_the_output_folder_can_be_hydras_and_by_default_hydra_makes_none(bench):
    bench.run(f"{QUICK} hydra.run.dir=here output_dir=${{hydra:runtime.output_dir}}")
    assert [path.parts[-4:-2] for path in bench.folder.rglob("result.json")] == [("here", "runs")]
    bench.run(QUICK)
    assert not (bench.outputs / "launches").exists()


def test_each_job_may_have_its_own_output_folder(bench):
    out = bench.run(f"-m {PCA} dim=2,3 output_dir=o${{dim}}").out
    for dim in (2, 3):
        assert [result.n_features for result in read_results(f"o{dim}")] == [dim]
        assert [run.data.params["dim"] for run in stored_runs(bench.folder / f"o{dim}")] == [str(dim)]
        assert f"owbench ui output_dir=o{dim}" in out


@pytest.mark.usefixtures("untracked", "workers")
@pytest.mark.parametrize(
    "launcher",
    [
        "",
        pytest.param("hydra/launcher=joblib hydra.launcher.n_jobs=2", marks=pytest.mark.slow),
        pytest.param("hydra/launcher=submitit_local", marks=pytest.mark.slow),
    ],
)
def test_callbacks_get_each_jobs_own_config_and_scores(bench, launcher):
    bench.write("plugins/diary.py", CALLBACK)
    bench.run(f"{PCA} dim=2 {WITH_CALLBACK}")
    assert diary(bench) == [
        ["start"],
        [0, 2, "dtw", bench.results()[0].metrics["accuracy"]],
        ["end", "COMPLETED"],
    ]

    bench.run(f"-m {PCA} dim=1,2,9 output_dir=outputs {WITH_CALLBACK} {launcher}")
    first, *jobs, last = diary(bench)
    accuracy = {result.method.dim: result.metrics["accuracy"] for result in bench.results()}
    assert (first, last) == (["multirun start"], ["multirun end"])
    assert sorted(jobs) == [[0, 1, "dtw", accuracy[1]], [1, 2, "dtw", accuracy[2]], [2, 9, "dtw", None]]
    assert bench.results()[1].origin["command"].startswith("owbench -m dataset=file")


@pytest.mark.usefixtures("untracked")
def test_a_job_runs_in_its_folder_with_its_environment_and_log(bench):
    bench.write(
        "plugins/mine.py",
        """
        import logging, os
        from owbench import register

        @register("metric", "level")
        def level(y_true, y_pred):
            logging.getLogger("mine").info("measuring")
            open("made here", "w").close()
            return float(os.environ["LEVEL"])
        """,
    )
    features = "hydra.job.chdir=true +hydra.job.env_set.LEVEL=4 hydra/job_logging=default"
    bench.run(f"{QUICK} metric=level hydra.run.dir=job {features}")
    assert bench.results()[0].metrics["level"] == 4
    assert (bench.folder / "job/made here").exists()
    assert "measuring" in (bench.folder / "job/owbench.log").read_text()
