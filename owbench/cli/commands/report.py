"""Write a page, tables and figures that compare the stored runs."""

import shlex
import textwrap
import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from shutil import get_terminal_size
from typing import TYPE_CHECKING

from owbench import registry
from owbench.cli.arguments import Parser
from owbench.cli.console import say, warn
from owbench.cli.plugins import load_components

if TYPE_CHECKING:
    from owbench.report.contents import Section
    from owbench.results.result import Result

# With more sections than this, the terminal gets only the first answer of each data set.
MAX_FULL_SECTIONS = 5


def main(argv: list[str]) -> int:
    """Run `owbench report`, and return its exit status."""
    parser = Parser("report", __doc__)
    parser.add_output_dir()
    parser.add_key("name", help="only the runs of this experiment (all)")
    parser.add_key("baseline", help="what to compare with, such as pca or distance=dtw (reducer=none)")
    parser.add_key("to", type=Path, help="the folder to write into (OUTPUT_DIR/report)")
    parser.add_key("dataset", help="only these data sets, joined by commas (all)")
    parser.add_key("published", type=_items, help="the published methods to show, or none (all)")
    parser.add_key("results", action="append", default=[], help="CSV files or folders of results to add")
    parser.add_key("names", help='display names: a YAML file, or a mapping such as "{opw: OPW}"')
    parser.add_key("focus", help="the method that the summary and the figures follow (the best)")
    parser.add_key("metric", help="the metric that ranks the methods, such as map (accuracy, or what suits)")
    arguments = parser.parse(argv)

    # These are imported after parsing, so that --help and a wrong option answer at once.
    from owbench.report.comparisons import DEFAULT_BASELINE, parse_baseline
    from owbench.report.contents import ReportOptions
    from owbench.report.display import DisplayNames
    from owbench.report.external import added_methods, published_methods, why_unused
    from owbench.report.notes import mixed_code_warning
    from owbench.report.provenance import script
    from owbench.report.sections import plan_sections
    from owbench.report.studies import gather_studies, select_results
    from owbench.report.writing import write_report

    display = DisplayNames() if arguments.names is None else DisplayNames.parse(arguments.names)
    added = added_methods([path for text in arguments.results for path in _paths(text)], display)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        try:
            results = select_results(arguments.output_dir, arguments.name, arguments.dataset)
        finally:
            problems = [str(warning.message) for warning in caught]
            for problem in problems:
                warn(problem)
    if mixed := mixed_code_warning(results):
        warn(mixed)
        problems.append(mixed)
    studies = gather_studies(_with_directions(results, arguments.metric), display, arguments.metric)

    chosen = {("none",): (), ("all",): None}.get(arguments.published, arguments.published)
    published = published_methods(studies, display, chosen)
    for method in [*added, *(published if chosen else ())]:
        if reason := why_unused(method, studies):
            warn(reason)
            problems.append(reason)
    baseline = DEFAULT_BASELINE
    if arguments.baseline is not None:
        baseline = parse_baseline(arguments.baseline, [entry for study in studies for entry in study.entries])
    options = ReportOptions(baseline, display, [*added, *published], arguments.focus, arguments.metric)
    sections = plan_sections(studies, options)
    display.check_all_used()

    _print_answers([section for section in sections if not section.is_level])
    commands = script(results, shlex.join(["owbench", "report", *argv]))
    page = write_report(sections, arguments.to or arguments.output_dir / "report", problems, commands)
    say(f"Wrote {page.resolve().as_uri()}\nIts tables and figures are beside it, in tables/ and figures/.")
    return 0


def _with_directions(results: list["Result"], metric: str | None) -> list["Result"]:
    """Ask the registry whether lower is better in a plugin's metric, where only earlier formats have it."""
    having = [result for result in results if metric in result.metrics]
    is_asked_for = any(metric in str(result.parameters.get("metric")).split("+") for result in having)
    if metric and is_asked_for and all(result.format_version < 3 for result in having):
        load_components()
        if getattr(registry.get("metric", metric).factory, "lower_is_better", False):
            return [replace(result, lower_is_better=[*result.lower_is_better, metric]) for result in results]
    return results


def _items(text: str) -> tuple[str, ...]:
    return tuple(item.strip() for item in text.split(","))


def _paths(text: str) -> list[Path]:
    """Split a list of paths at its commas, unless the whole text is a path."""
    whole = Path(text).expanduser()
    return [whole] if whole.exists() else [Path(item).expanduser() for item in _items(text)]


def _print_answers(sections: Sequence["Section"]) -> None:
    # When the output is not a terminal, each sentence stays on one line.
    width = get_terminal_size(fallback=(10_000, 0)).columns

    def print_wrapped(text: str) -> None:
        say(textwrap.fill(text, width, initial_indent="  ", subsequent_indent="    ", break_on_hyphens=False))

    n_full = len(sections) if len(sections) <= MAX_FULL_SECTIONS else 1
    for section in sections[:n_full]:
        say(f"{section.title}: {section.facts}")
        for answer in section.answers:
            print_wrapped(" ".join(answer))
        for warning in section.warnings:
            print_wrapped(f"Warning: {warning}")
        say()
    if sections[n_full:]:
        say("On each data set:")
        for section in sections[n_full:]:
            print_wrapped(f"{section.title}: {' '.join(section.answers[0])}")
        say()
