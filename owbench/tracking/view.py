"""The view that `owbench ui` opens: scores and the settings that vary, best first, by data set.

MLflow keeps a saved view as JSON in a tag of the experiment. It has no Python call that makes one.
"""

import itertools
import json
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from owbench.tracking.store import Store

if TYPE_CHECKING:
    from mlflow.entities import Experiment, Run

KEY = "owbench"
MAX_RUNS_EXAMINED = 5000
MAX_SETTINGS = 16
SCORES = ("accuracy", "map", "seconds/total")
COMPONENTS = ("reducer", "dim", "distance", "encoder", "classifier", "features")
NAME_COLUMN, DATE_COLUMN = "attributes.`Run Name`", "runDateAndNestInfo"
# In pixels.
CHARACTER_WIDTH, MARGIN, MIN_WIDTH, MAX_WIDTH = 7.2, 50, 96, 560


def save_view(store: Store, experiment: "Experiment") -> str:
    """Write the view for the runs that the experiment now has, and return its key."""
    runs = list(itertools.islice(store.runs(experiment), MAX_RUNS_EXAMINED))
    saved = {
        "name": "owbench: best first",
        "createdAt": round(time.time() * 1000),
        "state": json.dumps(view(runs)),
    }
    store.client.set_experiment_tag(
        experiment.experiment_id, f"mlflow.sharedViewState.{KEY}", json.dumps(saved)
    )
    return KEY


def view(runs: Sequence["Run"]) -> dict[str, Any]:
    """Return the state of MLflow's runs page."""
    columns = {
        f"metrics.`{key}`": _width([key]) for key in SCORES if any(key in run.data.metrics for run in runs)
    }
    for key in varying_settings([run.data.params for run in runs]):
        columns[f"params.`{key}`"] = _width([key, *(run.data.params.get(key, "") for run in runs)])
    name_width = min(MAX_WIDTH, _width([run.info.run_name for run in runs]) + MARGIN)
    return {
        "orderByKey": "metrics.`accuracy`",
        "orderByAsc": False,
        "selectedColumns": list(columns),
        "columnOrder": [NAME_COLUMN, *columns, DATE_COLUMN],
        "columnWidths": columns | {NAME_COLUMN: name_width},
        "groupBy": {"aggregateFunction": "max", "groupByKeys": [{"mode": "param", "groupByData": "data"}]},
        "useGroupedValuesInCharts": False,
        "runsHiddenMode": "SHOW_ALL",
        "compareRunSections": [
            {
                "uuid": KEY,
                "name": "Accuracy against dim, coloured by reducer",
                "display": True,
                "columns": 1,
                "cardHeight": 480,
            }
        ],
        "compareRunCharts": [_accuracy_against_dim()],
        "isAccordionReordered": True,
    }


def varying_settings(params: Sequence[dict[str, str]]) -> list[str]:
    """Return the keys that tell runs apart. A parameter that only follows from its component does not."""

    def varies(key: str) -> bool:
        if key in COMPONENTS:
            return len({run.get(key) for run in params}) > 1
        values: dict[tuple[str | None, ...], set[str]] = {}
        parts = key.split(".")
        # The data set is the title of a group, so its settings matter only where they differ within one.
        owners = ["data"] if key.startswith("data") else [".".join(parts[:n]) for n in range(1, len(parts))]
        for run in params:
            if key in run:
                values.setdefault(tuple(map(run.get, owners)), set()).add(run[key])
        return any(len(found) > 1 for found in values.values())

    others = sorted({key for run in params for key in run} - set(COMPONENTS))
    return list(filter(varies, [*COMPONENTS, *others]))[:MAX_SETTINGS]


def _accuracy_against_dim() -> dict[str, Any]:
    # Each run is tagged with its reducer's colour.
    return {
        "uuid": f"{KEY}-dim",
        "type": "SCATTER",
        "metricSectionId": KEY,
        "xaxis": {"type": "PARAM", "key": "dim"},
        "yaxis": {"type": "METRIC", "key": "accuracy"},
        "runsCountToCompare": MAX_RUNS_EXAMINED,
        "deleted": False,
        "isGenerated": False,
    }


def _width(texts: Sequence[str]) -> int:
    return round(min(MAX_WIDTH, max(MIN_WIDTH, MARGIN + CHARACTER_WIDTH * max(map(len, texts), default=0))))
