"""What earlier releases saved must open. stored/make.py wrote the samples."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone

from owbench.model import load_model
from owbench.model.archive import file

STORED = Path(__file__).parent / "stored"


def unpacked(name, folder):
    with zipfile.ZipFile(STORED / name) as archive:
        archive.extractall(folder)
    return folder


@pytest.mark.slow
@pytest.mark.parametrize("version", range(1, file.FORMAT_VERSION + 1))
def test_models_of_each_format_predict_what_they_did(tmp_path, version):
    expected = json.loads((unpacked(f"models-{version}.zip", tmp_path) / "expected.json").read_text())
    X = np.array(expected.pop("X"))
    assert len(expected) > 30
    for name, outputs in expected.items():
        model = load_model(tmp_path / f"{name}.skops")
        assert model.predict(X).tolist() == outputs["labels"], name
        np.testing.assert_allclose(model.transform(X)[0], outputs["first"], atol=1e-9, err_msg=name)
        if version > 1:
            np.testing.assert_allclose(
                model.predict_proba(X), outputs["probabilities"], atol=1e-5, err_msg=name
            )
            assert model.is_novel([X[0], 100 * X[0]]).tolist() == outputs["is_novel"], name
        if version > 2:
            assert model.rate == 50, name
            assert outputs["description"].startswith(f"trained on {model.trained_on}"), name
            is_found = model.with_threshold("sit", recall=0.5).predict(X) == "sit"
            assert is_found[np.array(outputs["at_half"]) == "sit"].all(), name
        assert clone(model.pipeline).get_params().keys() == model.pipeline.get_params().keys(), name
        (tmp_path / "again.skops").write_bytes(model.to_bytes())
        assert load_model(tmp_path / "again.skops").predict(X).tolist() == outputs["labels"], name


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:This model is uncalibrated")
@pytest.mark.parametrize("name", ["gru", "lstm"])
def test_networks_of_format_2_predict_what_they_did(tmp_path, name):
    pytest.importorskip("torch")
    expected = json.loads((unpacked("networks-2.zip", tmp_path) / "expected.json").read_text())
    model = load_model(tmp_path / f"{name}.skops")
    np.testing.assert_allclose(model.predict_proba(np.array(expected["X"])), expected[name], atol=1e-5)
    assert "torch" in json.loads(zipfile.ZipFile(io.BytesIO(model.to_bytes())).read(file.HEADER))["modules"]
