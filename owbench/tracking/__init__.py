"""Brings MLflow up to date with the records in an output folder. Nothing else imports MLflow."""

import os

# MLflow reads these when it is imported. It sends usage data unless it is told not to.
for variable, value in {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_DISABLE_AGENT_HINT": "1",
    "MLFLOW_LOGGING_LEVEL": "WARNING",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
}.items():
    os.environ.setdefault(variable, value)

__all__: list[str] = []
