"""MLflow's own web application, opening on its pages for machine learning.

The UI shows its pages for generative models wherever a link does not say otherwise, as in Compare and in the
breadcrumbs. Its only setting for this is in the browser's storage, so the first page sets it there.
"""

from pathlib import Path
from typing import Any

# A choice that the user has made in the UI stays. The second line keeps a chat panel from covering the table.
SET_DEFAULTS = """<script>
localStorage["mlflow.workflowType_v1"] ??= '"machine_learning"';
localStorage["mlflow.assistant.fab.autoOpenedOnFirstLoad_v1"] ??= "true";
</script>"""


def create_app() -> Any:
    """Return the application that `mlflow server --app-name owbench` runs."""
    from mlflow.server import app as pages
    from mlflow.server.fastapi_app import app

    index = Path(str(pages.static_folder), "index.html").read_text("utf-8")
    pages.view_functions["serve"] = lambda: index.replace("<head>", f"<head>{SET_DEFAULTS}", 1)
    return app
