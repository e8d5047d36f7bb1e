"""A record in MLflow's terms: params, metrics, tags and the data set."""

import json
import re
import zlib
from pathlib import Path
from typing import Any

from mlflow.entities import Dataset, DatasetInput, Metric, Param

from owbench.results.result import Failure, Result

MAX_VALUE_LENGTH = 6000
# These concern the command, not the run.
NOT_LOGGED = ("name", "output_dir", "force", "cache_gb", "pictures")
ORIGIN_TAGS = {
    "user": "mlflow.user",
    "command": "mlflow.source.name",
    "git_commit": "mlflow.source.git.commit",
    "git_dirty": "mlflow.source.git.dirty",
    "folder": "working_folder",
}
# MLflow's charts tell runs apart by colour only. These stay distinct under colour blindness.
REDUCER_COLOURS = {
    "none": "#7f7f7f",
    "owda": "#0072b2",
    "lda": "#e69f00",
    "pca": "#009e73",
    "kernel_lda": "#d55e00",
    "lsda": "#cc79a7",
    "lt_lda": "#56b4e9",
    "rvsml": "#b8a800",
}
OTHER_COLOURS = ("#332288", "#882255", "#117733", "#aa4499", "#661100", "#44aa99")


def params(record: Result | Failure) -> list[Param]:
    """Return the config with dotted keys and without unused settings. `reducer.name` becomes `reducer`."""
    values: dict[str, Any] = {}

    def add(key: str, value: Any) -> None:
        if isinstance(value, dict):
            for inner, item in value.items():
                add(key if inner == "name" else f"{key}.{inner}", item)
        else:
            values[key] = value

    for key, value in record.config.items():
        is_unused = value is None or (isinstance(value, dict) and all(v is None for v in value.values()))
        if key not in NOT_LOGGED and not is_unused:
            add(key, value)
    if isinstance(record, Result):
        values |= {"data": record.dataset, "data_digest": record.data_digest}
        for key in record.folds[0].choice or {}:
            choices = [(fold.choice or {}).get(key) for fold in record.folds]
            values[f"chosen.{key}"] = choices[0] if len(choices) == 1 else choices
    return [Param(key_for(key), str(value)[:MAX_VALUE_LENGTH]) for key, value in values.items()]


def metrics(result: Result) -> list[Metric]:
    """Return the scores and times. A prefix makes a section among MLflow's charts, and steps make a curve."""
    points = [(name, value, 0) for name, value in result.metrics.items()]
    points += [
        ("n_features", result.n_features, 0),
        ("seconds/total", result.method_seconds, 0),
    ]
    points += [(f"seconds/{stage}", seconds, 0) for stage, seconds in result.uncached_seconds.items()]
    points += [(f"validation/{name}", value, 0) for name, value in result.validation.items()]
    for step, fold in enumerate(result.folds):
        if len(result.folds) > 1:
            points += [(f"fold/{name}", value, step) for name, value in fold.metrics.items()]
        chosen = [trial["metrics"] for trial in fold.trials if trial["changes"] == fold.choice]
        if chosen and not result.validation:
            points += [(f"validation/{name}", value, step) for name, value in chosen[-1].items()]
    for step, trial in enumerate(result.folds[0].trials):
        shown = {"accuracy", "map", result.config["tuning"]["metric"]} & trial["metrics"].keys()
        points += [(f"trials/{name}", trial["metrics"][name], step) for name in shown]
    return [Metric(key_for(name), value, milliseconds(result.finished), step) for name, value, step in points]


def tags(record: Result | Failure) -> dict[str, str]:
    """Return who ran it and how, under the names that MLflow's UI knows, and what else describes the run."""
    found = {tag: record.origin[key] for key, tag in ORIGIN_TAGS.items() if key in record.origin}
    if isinstance(record, Failure):
        found |= {"error": record.cause, "traceback": record.traceback[-MAX_VALUE_LENGTH:]}
    else:
        found |= _result_tags(record)
    return {tag: value[:MAX_VALUE_LENGTH] for tag, value in found.items()}


def _result_tags(record: Result) -> dict[str, str]:
    versions = {f"version.{package}": version for package, version in record.versions.items()}
    warnings = {"warnings": "\n".join(record.warnings)} if record.warnings else {}
    digests = {"data_digest": record.data_digest, "split_digest": record.split_digest}
    reducer = record.method.reducer
    colour = REDUCER_COLOURS.get(reducer, OTHER_COLOURS[zlib.crc32(reducer.encode()) % len(OTHER_COLOURS)])
    return digests | versions | warnings | {"data_source": _data_source(record), "mlflow.runColor": colour}


def dataset(result: Result) -> DatasetInput:
    source = _data_source(result)
    is_file = result.config["dataset"]["name"] == "file"
    kind, details = ("local", {"uri": source}) if is_file else ("code", {"tags": {"source": source}})
    return DatasetInput(Dataset(result.dataset[:500], result.data_digest[:8], kind, json.dumps(details)))


def _data_source(result: Result) -> str:
    """Return the path of the user's data, or the settings that load a named data set."""
    node = result.config["dataset"]
    if node["name"] == "file":
        return str(Path(result.origin.get("folder", ""), str(node["path"])))
    options = [f"dataset.{key}={value}" for key, value in node.items() if key != "name" and value is not None]
    return " ".join([f"dataset={node['name']}", *options])


def milliseconds(seconds: float) -> int:
    return round(seconds * 1000)


def key_for(name: str) -> str:
    """Return a name that MLflow accepts. One character that it refuses would lose the whole batch."""
    return re.sub(r"[^\w/.\- ]|\.(?=\.)", "_", name)[:250]
