"""Calibration and a saved model's thresholds share their fits."""

import numpy as np
import pytest

from owbench.classifiers import KNN
from owbench.datasets import Dataset
from owbench.experiment import load_model, run


@pytest.mark.parametrize("calibrate", [None, True])
def test_a_saved_model_takes_one_more_fit_for_each_fold(tmp_path, monkeypatch, calibrate):
    rows, sizes, fit = np.arange(60), [], KNN.fit
    X = np.random.default_rng(0).normal(size=(60, 6, 2)) + 3 * (rows % 2)[:, None, None]
    monkeypatch.setattr(KNN, "fit", lambda self, X, y: sizes.append(len(X)) or fit(self, X, y))
    settings = {"reducer": "pca", "dim": 1, "distance": "dtw", "save_model": True, "pictures": False}
    data = Dataset(X, rows % 2, rows // 10, rows >= 50)
    result = run(settings | {"calibrate": calibrate, "output_dir": str(tmp_path)}, data)
    assert sizes == [50, 40, 40, 40, 40, 40]
    held_out = load_model(result.folder / "model.skops").held_out
    assert held_out.probabilities.argmax(axis=1).tolist() == held_out.codes.tolist() == [0, 1] * 25
