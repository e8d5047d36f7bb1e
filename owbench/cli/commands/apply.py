"""Write a saved model's predictions, timeline or projected sequences for new data, with or without labels."""

import argparse
import hashlib
import io
import os
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

from platformdirs import user_state_path

from owbench import registry
from owbench.cli.arguments import Parser
from owbench.cli.console import say, shown, warn
from owbench.cli.overrides import read_dataset_options
from owbench.cli.plugins import load_components
from owbench.datasets import Dataset, load
from owbench.files import write_whole
from owbench.io.csv_text import csv_bytes
from owbench.model import applying
from owbench.model.model import Model, load_model
from owbench.words import count, listed

# What each choice of `write` has a row for.
ROWS = {"predictions": "prediction", "timeline": "segment", "projected": "projected frame"}


def main(argv: list[str]) -> int:
    """Run `owbench apply`, and return its exit status."""
    arguments = _parse(argv)
    load_components()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        try:
            _apply(arguments)
        finally:
            for message in dict.fromkeys(str(warning.message) for warning in caught):
                warn(message)
    return 0


def _parse(argv: list[str]) -> argparse.Namespace:
    parser = Parser("apply", __doc__)
    parser.add_argument("model", type=Path, help="a model.skops, from a run with save_model=true")
    parser.add_argument("data", help="a file, folder or pattern as for dataset.path, or a data set's name")
    parser.add_argument("reading", nargs="*", metavar="dataset.KEY=VALUE", help="by default, the run's own")
    parser.add_key("write", choices=list(ROWS), default="predictions", help="what to write")
    parser.add_key("output", type=Path, help="by default DATA_predictions.csv and so on, in this folder")
    parser.add_key(
        "unknown", choices=["true", "false"], type=str.lower, help='answer "unknown" for novel input'
    )
    parser.add_key("smoothing", type=int, metavar="FRAMES", help="how far a timeline looks ahead; 0 for none")
    parser.add_key("threshold.label", dest="label", help="the class to set a threshold for")
    parser.add_key("threshold.recall", dest="recall", type=float, help="the share of that class to find")
    parser.add_key(
        "threshold.false_alarms",
        dest="false_alarms",
        type=float,
        help="or the share of the others that may get it",
    )
    parser.add_key("trusted", default="", metavar="TYPES", help="full names of further types that may load")
    arguments = parser.parse(argv)

    if arguments.data.endswith(".skops"):
        others = [word for word in [arguments.data, *arguments.reading] if word.endswith(".skops")]
        models = [shown(arguments.model), *others]
        raise ValueError(
            f"apply takes one model, then the data; got {len(models)} models: {listed(models, 3)}."
        )
    if arguments.smoothing is not None and arguments.write != "timeline":
        raise ValueError("smoothing applies only to write=timeline.")
    arguments.has_threshold = {arguments.label, arguments.recall, arguments.false_alarms} != {None}
    if (arguments.unknown == "true" or arguments.has_threshold) and arguments.write == "projected":
        raise ValueError("unknown and threshold apply only to write=predictions and write=timeline.")
    return arguments


def _apply(arguments: argparse.Namespace) -> None:
    model = load_model(arguments.model, arguments.trusted.split(","))
    if arguments.has_threshold:
        model = model.with_threshold(
            arguments.label, recall=arguments.recall, false_alarms=arguments.false_alarms
        )
    keys = "write, output, unknown, smoothing, threshold.KEY, trusted"
    given = read_dataset_options(arguments.reading, "apply", keys)
    is_timeline = arguments.write == "timeline"
    options = _run_options(model, arguments.data, is_timeline) | given
    if is_timeline:
        options = {key: value for key, value in options.items() if key not in ("window", "step")}
    data = load(arguments.data, **options)

    table = arguments.output or Path(f"{data.name}_{arguments.write}.csv")
    picture = table.with_name(f"{table.name.removesuffix('.csv')}.png")
    for target in [table, picture] if is_timeline else [table]:
        _check_replaceable(target, [arguments.model, *data.files])
    if model.trained_on:
        say(f"The model was {model.describe()}.")
    say(_describe_recordings(data) if is_timeline else data.describe())
    if model.rate and not any(recording.rate for recording in data.to_recordings()):
        say(f"The data has no rate, so it is taken to be at {model.rate:.5g} Hz. dataset.rate gives another.")

    unknown = arguments.unknown == "true"
    if is_timeline:
        sizes = {"window": given.get("window"), "step": given.get("step"), "smoothing": arguments.smoothing}
        output = applying.timelines(model, data, options.get("resample", True), **sizes, unknown=unknown)
    elif arguments.write == "projected":
        output = applying.projected(model, data)
    else:
        output = applying.predictions(model, data, unknown)
    for line in output.lines:
        say(line)

    table.parent.mkdir(parents=True, exist_ok=True)
    _write(table, csv_bytes(output.rows))
    say(f"Wrote {count(len(output.rows) - 1, ROWS[arguments.write])} to {shown(table)}")
    if is_timeline:
        from owbench.plots import plot_timelines

        content = io.BytesIO()
        plot_timelines(data.to_recordings(), output.timelines).savefig(content, format="png")
        _write(picture, content.getvalue())
        say(f"Drew the timeline in {shown(picture)}")


def _check_replaceable(target: Path, inputs: list[Path]) -> None:
    """Refuse a file that exists, unless this command wrote it, and it is unchanged and not an input."""
    if not target.exists():
        return
    if any(path.exists() and target.samefile(path) for path in inputs):
        raise ValueError(f"Writing {shown(target)} would overwrite an input. Give another output=...")
    if not (target.is_file() and _receipt(target, target.read_bytes()).exists()):
        raise ValueError(
            f"Writing {shown(target)} would overwrite a file that owbench did not write, or that has been "
            "changed since. Move it away, or give another output=..."
        )


def _write(target: Path, content: bytes) -> None:
    with suppress(OSError):  # without its receipt, the file is merely never replaced
        _receipt(target, content).parent.mkdir(parents=True, exist_ok=True)
        _receipt(target, content).touch()
    write_whole(target, content)


def _receipt(target: Path, content: bytes) -> Path:
    """A CSV file has no place for a mark, so an empty file elsewhere records what was written."""
    digest = hashlib.sha256(os.fsencode(target.name) + content).hexdigest()
    return user_state_path("owbench") / "written" / digest


def _run_options(model: Model, source: str, is_timeline: bool) -> dict[str, Any]:
    """Return those of the run's options that apply to this source."""
    if not any(component.name == source for component in registry.components("dataset")):
        return model.reading_options(uncut=is_timeline)
    own = model.config["dataset"]
    # The run may have read the set from a folder on another machine.
    return {key: own[key] for key in own.keys() - {"name", "path"}} if own["name"] == source else {}


def _describe_recordings(data: Dataset) -> str:
    recordings = data.to_recordings()
    n_frames = sum(len(recording.frames) for recording in recordings)
    size = f"{data.name}: {count(len(recordings), 'recording')}, {count(n_frames, 'frame')}"
    # A timeline labels the unmarked frames too.
    return "\n  ".join([size, *(note for note in data.notes if " labelled " not in note)])
