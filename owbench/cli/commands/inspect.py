"""Write a page that shows what a data set holds, and suggest a command to start with."""

import shlex
from pathlib import Path
from typing import Any

from owbench import registry
from owbench.cli.arguments import Parser
from owbench.cli.console import say, warn
from owbench.cli.overrides import read_dataset_options
from owbench.cli.plugins import load_components
from owbench.datasets import Dataset, load
from owbench.datasets.loading import is_name
from owbench.files import write_whole
from owbench.io.options import MissingLabelsError
from owbench.io.recording import changed


def main(argv: list[str]) -> int:
    """Run ``owbench inspect``, and return its exit status."""
    parser = Parser("inspect", __doc__)
    parser.add_argument("data", help="a file, a folder, a path pattern or a data set's name")
    parser.add_argument(
        "reading", nargs="*", metavar="dataset.KEY=VALUE", help="how to read it, as for a run"
    )
    parser.add_key("output", type=Path, help="the page (by default DATA_inspection.html, here)")
    arguments = parser.parse(argv)

    # These come after parsing, so that --help and a wrong option answer at once.
    from owbench.inspection import Summary, inspection_page
    from owbench.inspection.advice import LeakError, advise

    load_components()
    options = read_dataset_options(arguments.reading, "inspect", "output")
    data = _read(arguments.data, options)
    output = arguments.output or Path(f"{data.name.replace('/', '_')}_inspection.html")
    if output.suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"output={output} must name an .html file.")

    name = arguments.data if is_name(arguments.data) else "file"
    source = {} if name == arguments.data else {"path": arguments.data}
    summary, free = Summary(data), registry.get("dataset", name).defaults.keys() - options.keys()
    try:
        advice = advise(summary, free, lambda changes: load(name, **source | options | changes))
    except LeakError as error:
        advice, summary.data = [], changed(data, warnings=(*data.warnings, str(error)))
    given = [f"dataset={name}", *(f"dataset.path={path}" for path in source.values()), *arguments.reading]
    added = [argument for item in advice for argument in item.arguments]
    settings = {setting.partition("=")[0]: setting for setting in [*added[:1], *given, *added[1:]]}
    command = shlex.join(["owbench", *settings.values()]) if advice else None

    say(data.describe())
    for finding in summary.findings():
        warn(finding)
    output.parent.mkdir(parents=True, exist_ok=True)
    write_whole(output, inspection_page(summary, command, advice).encode())
    say(f"\nWrote {output.resolve().as_uri()}")
    if command:
        say(f"A command to start with:\n  {command}")
    return 0


def _read(source: str, options: dict[str, Any]) -> Dataset:
    """Data in which no labels are found is still shown, with the reason as a warning."""
    try:
        return load(source, **options)
    except MissingLabelsError as error:
        if is_name(source):
            raise
        try:
            options = options | {"labelled": False}
            data = load(source, **options)
        except ValueError:
            raise error from None
        return changed(data, warnings=(str(error), *data.warnings))
