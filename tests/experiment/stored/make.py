"""Writes samples of what this release stores: `python tests/experiment/stored/make.py`.

Run it once for each new format version, and keep the earlier samples: every later release must open them.
"""

import sqlite3
import tempfile
import zipfile
from contextlib import chdir, closing
from pathlib import Path

import numpy as np

from owbench.cli import main
from owbench.experiment import read_results
from owbench.results import result

HERE = Path(__file__).resolve().parent
PLAIN = "dataset=file dataset.path=tiny.npz reducer=none distance=dtw dim=2"
ELSEWHERE = "/elsewhere"


def run(settings):
    assert main(f"{PLAIN} {settings}".split()) == 0


def make_outputs(target):
    # Centring removes what tells the classes apart, so that the run has mistakes to store.
    run("features=centre reducer=pca dim=1 tune=true split=kfold split.n_folds=2")
    run("classifier=svm calibrate=true importance=true validate=true save_model=true")
    assert len(read_results("outputs")) == 2
    with closing(sqlite3.connect("outputs/mlflow.db")) as database:
        dump = "\n".join(database.iterdump()).replace(str(Path.cwd()), ELSEWHERE)
    with zipfile.ZipFile(target, "w", zipfile.ZIP_LZMA) as archive:
        archive.writestr("mlflow.sql", dump)
        for pattern in ("runs/*/*.json", "runs/*/.logged-*", "mlflow-artifacts/*/*/predictions.csv"):
            for path in Path("outputs").glob(pattern):
                text = path.read_text().replace(str(Path.cwd()), ELSEWHERE)
                archive.writestr(str(path.relative_to("outputs")), text)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        y = np.arange(24) % 3
        X = (np.random.default_rng(0).normal(size=(24, 8, 6)) + 2 * np.eye(6)[y, None]).round(2)
        np.savez("tiny.npz", X=X[:18], y=np.array(["run", "sit", "walk"])[y[:18]])
        if not (target := HERE / f"outputs-{result.FORMAT_VERSION}.zip").exists():
            make_outputs(target)
