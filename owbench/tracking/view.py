"""The view that `owbench ui` opens: scores and the settings that vary, best first, by data set."""

import itertools
import json
import re
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from owbench.tracking.internals import VIEW_TAG
from owbench.tracking.store import Store

if TYPE_CHECKING:
    from mlflow.entities import Experiment

KEY = "owbench"
MAX_RUNS_EXAMINED = 5000
MAX_SETTINGS = 16
MAX_CHARTS = 4
NUMBER = re.compile(r"[-+.\de]+")
SCORES = ("accuracy", "map", "seconds/total")
COMPONENTS = ("reducer", "dim", "distance", "encoder", "classifier", "features")
NAME_COLUMN, DATE_COLUMN = "attributes.`Run Name`", "runDateAndNestInfo"
# In pixels.
CHARACTER_WIDTH, MARGIN, MIN_WIDTH, MAX_WIDTH = 7.2, 50, 96, 560


def view_of(store: Store, experiment: "Experiment") -> dict[str, Any]:
    """Return the state of MLflow's runs page for the runs that the experiment now has."""
    runs = list(itertools.islice(store.runs(experiment), MAX_RUNS_EXAMINED))
    params = [run.data.params for run in runs]
    columns = {
        f"metrics.`{key}`": _width([key]) for key in SCORES if any(key in run.data.metrics for run in runs)
    }
    for key in varying_settings(params):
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
                "name": "Accuracy, coloured by reducer",
                "display": True,
                "columns": 1,
                "cardHeight": 420,
            }
        ],
        "compareRunCharts": list(map(_chart, swept_settings(params) or ["data"])),
        "isAccordionReordered": True,
    }


def save_view(store: Store, experiment: "Experiment", view: dict[str, Any]) -> None:
    """Keep the view among the experiment's saved views, under `KEY`."""
    saved = {"name": "owbench: best first", "createdAt": round(time.time() * 1000), "state": json.dumps(view)}
    store.client.set_experiment_tag(experiment.experiment_id, VIEW_TAG + KEY, json.dumps(saved))


def swept_settings(params: Sequence[dict[str, str]]) -> list[str]:
    """Return the keys that are worth a chart, the numbers first."""
    keys = [key for key in varying_settings(params) if not key.startswith(("chosen.", "data_"))]
    values = {key: {run[key] for run in params if key in run} for key in keys}
    swept = [key for key in keys if len(values[key]) > 1]
    return sorted(swept, key=lambda key: not all(map(NUMBER.fullmatch, values[key])))[:MAX_CHARTS]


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


def _chart(key: str) -> dict[str, Any]:
    # Each run is tagged with its reducer's colour.
    return {
        "uuid": f"{KEY}-{key}",
        "type": "SCATTER",
        "metricSectionId": KEY,
        "xaxis": {"type": "PARAM", "key": key},
        "yaxis": {"type": "METRIC", "key": "accuracy"},
        "runsCountToCompare": MAX_RUNS_EXAMINED,
        "deleted": False,
        "isGenerated": False,
    }


def _width(texts: Sequence[str]) -> int:
    return round(min(MAX_WIDTH, max(MIN_WIDTH, MARGIN + CHARACTER_WIDTH * max(map(len, texts), default=0))))
