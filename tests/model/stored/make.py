"""Saves a sample of each estimator in this release's format: `python tests/model/stored/make.py`.

Run it once for each new format version, and keep the earlier samples: every later release must open them.
"""

import json
import tempfile
import zipfile
from pathlib import Path

import numpy as np

from owbench import registry
from owbench.datasets import Dataset
from owbench.discovery import import_built_ins
from owbench.experiment import run
from owbench.model import load_model
from owbench.model.archive.file import FORMAT_VERSION

PLAIN = {"reducer": "none", "distance": "dtw", "save_model": True, "pictures": False}
# For the steps whose defaults do not suit eight frames at 50 Hz.
SPECTRA = {"features.width_seconds": 0.16, "features.step_seconds": 0.04, "features.n_bands": 2}
SETTINGS = {
    "features-bandpass": {"features.low": 5},
    "features-notch": {"features.frequency": 10},
    "features-log_mel": SPECTRA,
    "features-mfcc": SPECTRA | {"features.n_coefficients": 2},
}


def variants():
    """Settings that between them use every built-in estimator."""
    import_built_ins()
    for component in registry.components():
        # A model that holds another library's estimator opens only as long as that library allows.
        if (
            component.kind in ("features", "reducer", "distance", "encoder", "classifier")
            and not component.extra
        ):
            name = f"{component.kind}-{component.name}"
            more = {"classifier": "svm"} if component.kind == "encoder" else SETTINGS.get(name, {})
            more = {"dim": 2} if component.kind == "reducer" else more
            yield name, {component.kind: component.name, **more}
    yield "classifier-barycenter", {"classifier": "nearest_mean", "classifier.prototype": "barycenter"}
    yield "classifier-balanced", {"classifier.class_weight": "balanced"}
    yield "threshold", {"threshold.label": "run", "threshold.false_alarms": 0.5}
    yield "reducer-framewise", {"reducer": "sklearn.decomposition.PCA"}


if __name__ == "__main__":
    y = np.arange(24) % 3
    X = (np.random.default_rng(0).normal(size=(24, 8, 6)) + 2 * np.eye(6)[y, None]).round(2)
    data, X = Dataset(X[:18], np.array(["run", "sit", "walk"])[y[:18]], rate=50), X[18:]
    target, expected = Path(__file__).with_name(f"models-{FORMAT_VERSION}.zip"), {"X": X.tolist()}
    with tempfile.TemporaryDirectory() as scratch, zipfile.ZipFile(target, "x", zipfile.ZIP_LZMA) as archive:
        for name, settings in variants():
            path = run(PLAIN | settings | {"output_dir": scratch}, data).folder / "model.skops"
            model = load_model(path)
            expected[name] = {
                "labels": model.predict(X).tolist(),
                "first": model.transform(X)[0].tolist(),
                "probabilities": model.predict_proba(X).tolist(),
                "is_novel": model.is_novel([X[0], 100 * X[0]]).tolist(),
                "description": model.describe(),
                "at_half": model.with_threshold("sit", recall=0.5).predict(X).tolist(),
            }
            archive.write(path, f"{name}.skops")
        archive.writestr("expected.json", json.dumps(expected))
