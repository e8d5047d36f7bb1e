"""Write a saved model's predictions, or its projected sequences, for new and possibly unlabelled data."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from hydra.core.override_parser.overrides_parser import OverridesParser

from owbench import registry
from owbench.cli.arguments import Parser
from owbench.cli.console import say, shown
from owbench.cli.overrides import read_axis
from owbench.cli.plugins import load_components
from owbench.datasets import Dataset, load
from owbench.experiment.storage.csv_text import csv_bytes
from owbench.experiment.storage.files import write_whole
from owbench.experiment.storage.model import Model, load_model, reading_options
from owbench.words import count, listed


def main(argv: list[str]) -> int:
    parser = Parser("apply", __doc__)
    parser.add_argument("model", type=Path, help="a model.skops, from a run with save_model=true")
    parser.add_argument("data", help="a file or folder as for dataset.path, or a data set's name")
    parser.add_argument("reading", nargs="*", metavar="dataset.KEY=VALUE", help="by default, the run's own")
    parser.add_key("output", type=Path, help="by default DATA_predictions.csv or DATA_projected.csv, here")
    parser.add_key("write", choices=["predictions", "projected"], default="predictions", help="what to write")
    parser.add_key("trusted", default="", metavar="TYPES", help="full names of further types that may load")
    arguments = parser.parse(argv)

    if arguments.data.endswith(".skops"):
        models = [
            shown(arguments.model),
            *(x for x in [arguments.data, *arguments.reading] if x.endswith(".skops")),
        ]
        raise ValueError(
            f"apply takes one model, then the data; got {len(models)} models: {listed(models, 3)}."
        )
    load_components()
    model = load_model(arguments.model, arguments.trusted.split(","))
    data = _read(arguments.data, model, arguments.reading)
    X = _matched(data, model)
    output = arguments.output or Path(f"{data.name}_{arguments.write}.csv")
    if output.resolve() in (Path(arguments.data).resolve(), arguments.model.resolve()):
        raise ValueError(f"output={output} would overwrite an input. Choose another name.")
    say(data.describe())

    if arguments.write == "projected":
        rows = list(_frame_rows(data, model.transform(X)))
    else:
        predictions = model.predict(X)
        columns = _known_columns(data) | {"prediction": predictions.tolist()}
        rows = [list(columns), *map(list, zip(*columns.values(), strict=True))]
        if data.y is not None:
            accuracy = np.mean(data.y.astype(str) == predictions.astype(str))
            say(f"Accuracy against the data's labels: {accuracy:.2%}")
    output.parent.mkdir(parents=True, exist_ok=True)
    write_whole(output, csv_bytes(rows))
    what = "projected sequence" if arguments.write == "projected" else "prediction"
    say(f"Wrote {count(len(X), what)} to {shown(output)}")
    return 0


def _read(source: str, model: Model, settings: list[str]) -> Dataset:
    options: dict[str, Any] = {}
    if not any(component.name == source for component in registry.components("dataset")):
        options = reading_options(model.config) | {"labelled": False}
    for axis in (read_axis(OverridesParser.create(), setting) for setting in settings):
        if not axis.key.startswith("dataset.") or len(axis.values) > 1:
            raise ValueError(
                f"apply takes output, write, trusted, and one value for a dataset.KEY; got {axis.key}."
            )
        options[axis.key.removeprefix("dataset.")] = axis.values[0]
    return load(source, **options)


def _matched(data: Dataset, model: Model) -> list[np.ndarray]:
    """The sequences with the model's features in the model's order: by name, where both have names."""
    wanted, found = model.feature_names, data.feature_names
    if wanted and found and list(found) != wanted:
        if missing := [name for name in wanted if name not in found]:
            raise ValueError(
                f"{data.name} lacks the features {listed(missing)}. The model takes {len(wanted)} "
                f"({listed(wanted)}); the data has {len(found)} ({listed(found)})."
            )
        order = [found.index(name) for name in wanted]
        return [x[:, order] for x in data.X]
    if data.n_features != model.n_features:
        raise ValueError(
            f"The model takes {count(model.n_features, 'feature')}; {data.name} has {data.n_features}."
        )
    return data.X


def _known_columns(data: Dataset) -> dict[str, list[Any]]:
    ids = np.arange(len(data.X)) if data.ids is None else data.ids
    columns = {"sequence": ids, "group": data.groups, "label": data.y}
    return {name: values.tolist() for name, values in columns.items() if values is not None}


def _frame_rows(data: Dataset, projected: list[np.ndarray]) -> Iterator[list[Any]]:
    """A long table, which `dataset=file` reads."""
    columns = _known_columns(data)
    yield [*columns, "time", *(f"x{index + 1}" for index in range(projected[0].shape[1]))]
    for x, *known in zip(projected, *columns.values(), strict=True):
        yield from ([*known, time, *frame] for time, frame in enumerate(x.tolist()))
