"""Brings MLflow up to date with the records in an output folder. Nothing else imports MLflow."""

import os

# MLflow reads these when it is imported. It phones home unless told not to, and waits
# minutes for a server that is down, while our results are safe on disk anyway.
for variable, value in {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_DISABLE_AGENT_HINT": "1",
    "MLFLOW_LOGGING_LEVEL": "WARNING",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "15",
}.items():
    os.environ.setdefault(variable, value)

__all__: list[str] = []
