"""A record in MLflow's terms: params, metrics, tags and the data set."""

import re
from typing import Any

from mlflow.entities import Dataset, DatasetInput, Metric, Param

from owbench.experiment.storage.result import Failure, Result

LONGEST_VALUE = 6000
# These concern the command, not the run.
UNLOGGED = ("name", "output_dir", "force", "cache_gb")


def params(record: Result | Failure) -> list[Param]:
    """The config with dotted keys; `reducer` stands for `reducer.name`. What plays no part is left out."""
    values: dict[str, Any] = {}

    def add(key: str, value: Any) -> None:
        if isinstance(value, dict):
            for inner, item in value.items():
                add(key if inner == "name" else f"{key}.{inner}", item)
        else:
            values[key] = value

    for key, value in record.config.items():
        if key not in UNLOGGED and value is not None:
            add(key, value)
    if isinstance(record, Result):
        values |= {"data": record.dataset, "data_digest": record.data_digest}
        for key in record.folds[0].choice or {}:
            choices = [(fold.choice or {}).get(key) for fold in record.folds]
            values[f"chosen.{key}"] = choices[0] if len(choices) == 1 else choices
    return [Param(_key(key), str(value)[:LONGEST_VALUE]) for key, value in values.items()]


def metrics(result: Result) -> list[Metric]:
    """A prefix makes a section among MLflow's charts, and steps make a curve."""
    points = [(name, value, 0) for name, value in result.metrics.items()]
    points += [("n_features", result.n_features, 0), ("seconds/total", sum(result.seconds.values()), 0)]
    points += [(f"seconds/{stage}", seconds, 0) for stage, seconds in result.seconds.items()]
    for step, fold in enumerate(result.folds):
        if len(result.folds) > 1:
            points += [(f"fold/{name}", value, step) for name, value in fold.metrics.items()]
        chosen = [trial["metrics"] for trial in fold.trials if trial["changes"] == fold.choice]
        if chosen:
            points += [(f"validation/{name}", value, step) for name, value in chosen[-1].items()]
    for step, trial in enumerate(result.folds[0].trials):
        shown = {"accuracy", "map", result.config["tuning"]["metric"]} & trial["metrics"].keys()
        points += [(f"trials/{name}", trial["metrics"][name], step) for name in shown]
    return [Metric(_key(name), value, milliseconds(result.finished), step) for name, value, step in points]


def tags(record: Result | Failure) -> dict[str, str]:
    if isinstance(record, Failure):
        return {"error": record.cause[:LONGEST_VALUE], "traceback": record.traceback[-LONGEST_VALUE:]}
    versions = {f"version.{package}": version for package, version in record.versions.items()}
    warnings = {"warnings": "\n".join(record.warnings)[:LONGEST_VALUE]} if record.warnings else {}
    return {"data_digest": record.data_digest, "split_digest": record.split_digest} | versions | warnings


def dataset(result: Result) -> DatasetInput:
    return DatasetInput(Dataset(result.dataset[:500], result.data_digest[:8], "code", '{"tags": {}}'))


def milliseconds(seconds: float) -> int:
    return round(seconds * 1000)


def _key(name: str) -> str:
    """One character that MLflow refuses would lose the whole batch."""
    return re.sub(r"[^\w/.\- ]|\.(?=\.)", "_", name)[:250]
