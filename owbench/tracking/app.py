"""The application that `mlflow server --app-name owbench` runs."""

import json
import os
from pathlib import Path
from typing import Any

from owbench.tracking.internals import web_app

# Names a JSON file with the view of each experiment, by its id.
VIEWS_VARIABLE = "OWBENCH_MLFLOW_VIEWS"


def create_app() -> Any:
    """Return MLflow's own web application, which opens on owbench's views."""
    file = os.environ.get(VIEWS_VARIABLE)
    return web_app(json.loads(Path(file).read_bytes()) if file else {})
