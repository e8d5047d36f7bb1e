"""Logs a run's saved model as an MLflow model, which `owbench.tracking.pyfunc` loads."""

import shutil
import tempfile
from importlib.metadata import version
from pathlib import Path

import numpy as np
from mlflow import MlflowClient
from mlflow.entities import LoggedModelOutput, LoggedModelStatus, Metric, Run

from owbench.model.archive.file import read_header
from owbench.model.model import is_intact
from owbench.results.result import Result
from owbench.tracking import entries
from owbench.tracking.tags import IDENTITY

MODEL_NAME = "model"  # so that its address is runs:/RUN/model
LOADER = "owbench.tracking.pyfunc"  # stored models depend on this name
REQUIRED_PACKAGES = ("owbench", "numpy", "scikit-learn")


def log_model(client: MlflowClient, run: Run, result: Result, file: Path) -> None:
    """Log the model as an output of the run, or finish logging it."""
    if not is_intact(file):
        return
    experiment_id, run_id = run.info.experiment_id, run.info.run_id
    found = client.search_logged_models([experiment_id], f"source_run_id = '{run_id}'")
    params = {param.key: param.value for param in entries.params(result)}
    model = (
        found[0]
        if found
        else client.create_logged_model(
            experiment_id, MODEL_NAME, run_id, {IDENTITY: result.identity}, params
        )
    )
    with tempfile.TemporaryDirectory() as folder:
        _write_model(Path(folder), result, file, run_id, model.model_id)
        client.log_model_artifacts(model.model_id, folder)
    client.finalize_logged_model(model.model_id, LoggedModelStatus.READY)
    if len(result.folds) == 1:  # after several folds, the saved model is a new fit that was never tested
        time = entries.milliseconds(result.finished)
        scores = [
            Metric(entries.key_for(name), value, time, 0, model_id=model.model_id)
            for name, value in result.metrics.items()
        ]
        client.log_batch(run_id, scores)
    if not (run.outputs and run.outputs.model_outputs):
        client.log_outputs(run_id, [LoggedModelOutput(model.model_id, 0)])


def _write_model(folder: Path, result: Result, file: Path, run_id: str, model_id: str) -> None:
    from mlflow import pyfunc
    from mlflow.models import Model, ModelSignature
    from mlflow.types import Schema, TensorSpec

    header = read_header(file)
    labels = np.asarray(result.predictions.classes).dtype
    signature = ModelSignature(
        Schema([TensorSpec(np.dtype(np.float64), (-1, -1, header["n_features"]))]),
        Schema([TensorSpec(np.dtype(labels.type), (-1,))]),
    )
    # MLflow can enforce arrays or tables, but not both, and no unequal lengths. With this flag it
    # shows the signature and leaves the checking to the model.
    signature._is_signature_from_type_hint = True
    metadata = {"feature_names": header["feature_names"], "classes": result.predictions.classes}
    model = Model(MODEL_NAME, run_id, signature=signature, metadata=metadata, model_id=model_id)
    pyfunc.add_to_model(model, LOADER, data=file.name)
    model.save(str(folder / "MLmodel"))
    shutil.copyfile(file, folder / file.name)
    versions = {name: result.versions.get(name) or version(name) for name in REQUIRED_PACKAGES}
    (folder / "requirements.txt").write_text(
        "".join(f"{name}=={number}\n" for name, number in versions.items())
    )
