"""Logs a run's saved model as an MLflow model, which `owbench.tracking.pyfunc` loads."""

import shutil
import tempfile
from pathlib import Path
from platform import python_version

import numpy as np
import yaml
from mlflow import MlflowClient
from mlflow.entities import LoggedModel, LoggedModelOutput, LoggedModelStatus, Metric, Run
from mlflow.exceptions import MlflowException

from owbench.results.result import Result
from owbench.tracking import entries
from owbench.tracking.environment import carry_code
from owbench.tracking.internals import leave_input_unchecked
from owbench.tracking.tags import IDENTITY

MODEL_NAME = "model"  # so that its address is runs:/RUN/model


def logged_models(client: MlflowClient, run: Run) -> list[LoggedModel] | None:
    """Return a run's logged models, or None for an MLflow 2 server, which has no such thing."""
    try:
        return client.search_logged_models([run.info.experiment_id], f"source_run_id = '{run.info.run_id}'")
    except MlflowException as error:
        if error.error_code != "ENDPOINT_NOT_FOUND":
            raise
        return None


def log_model(client: MlflowClient, run: Run, result: Result, file: Path) -> None:
    """Log the model as an output of the run, or finish logging it. MLflow 2 gets it among the artifacts."""
    from owbench.model.archive.file import intact_header

    if (header := intact_header(file)) is None:
        return
    experiment_id, run_id, found = run.info.experiment_id, run.info.run_id, logged_models(client, run)
    if found == []:
        params = {param.key: param.value for param in entries.params(result)}
        tags = {IDENTITY: result.identity}
        found = [client.create_logged_model(experiment_id, MODEL_NAME, run_id, tags, params)]
    model_id = found[0].model_id if found else None
    with tempfile.TemporaryDirectory() as folder:
        _write_model(Path(folder), result, file, header, run_id, model_id)
        if model_id is None:
            return client.log_artifacts(run_id, folder, MODEL_NAME)
        client.log_model_artifacts(model_id, folder)
    client.finalize_logged_model(model_id, LoggedModelStatus.READY)
    # Otherwise the saved model is not the one that was tested: it is a new fit, or has a threshold.
    if len(result.folds) == 1 and not result.config.get("refit") and not header.get("threshold"):
        time = entries.milliseconds(result.finished)
        scores = [
            Metric(entries.key_for(name), value, time, 0, model_id=model_id)
            for name, value in result.metrics.items()
        ]
        client.log_batch(run_id, scores)
    if not (run.outputs and run.outputs.model_outputs):
        client.log_outputs(run_id, [LoggedModelOutput(model_id, 0)])


def _write_model(
    folder: Path, result: Result, file: Path, header: dict, run_id: str, model_id: str | None
) -> None:
    from mlflow.models import Model, ModelSignature
    from mlflow.pyfunc import add_to_model
    from mlflow.types import ParamSchema, ParamSpec, Schema, TensorSpec

    from owbench.tracking import pyfunc

    labels = np.asarray(result.predictions.classes).dtype
    signature = ModelSignature(
        Schema([TensorSpec(np.dtype(np.float64), (-1, -1, header["n_features"]))]),
        Schema([TensorSpec(np.dtype(labels.type), (-1,))]),
        ParamSchema([ParamSpec(name, *spec) for name, spec in pyfunc.PARAMS.items()]),
    )
    leave_input_unchecked(signature)
    # Files of earlier formats do not say which plugins they need.
    modules = header.get("modules", [*header.get("libraries", ()), "plugins"])
    requirements = carry_code(folder / "code", modules, Path(result.origin.get("folder", "")))
    # Not by save_model, which would add the working folder's uv.lock, and with it owbench from an index.
    python, conda = python_version(), ["pip", {"pip": requirements}]
    environments = {
        "python_env.yaml": {
            "python": python,
            "build_dependencies": ["pip"],
            "dependencies": ["-r requirements.txt"],
        },
        "conda.yaml": {
            "name": "mlflow-env",
            "channels": ["conda-forge"],
            "dependencies": [f"python={python}", *conda],
        },
    }
    for name, content in environments.items():
        (folder / name).write_text(yaml.safe_dump(content))
    (folder / "requirements.txt").write_text("\n".join(requirements) + "\n")
    shutil.copyfile(file, folder / file.name)
    metadata = {"feature_names": header["feature_names"], "classes": result.predictions.classes}
    model = Model(MODEL_NAME, run_id, signature=signature, metadata=metadata, model_id=model_id)
    add_to_model(
        model, pyfunc.__name__, file.name, "code", conda_env="conda.yaml", python_env="python_env.yaml"
    )
    model.save(str(folder / "MLmodel"))
