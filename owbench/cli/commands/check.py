"""Run the contract suite on components, and say what to fix."""

import sys
import textwrap

from owbench import registry
from owbench.checks import check_component
from owbench.cli.arguments import Parser
from owbench.cli.console import say
from owbench.cli.plugins import clashes
from owbench.discovery import discover, find, is_built_in
from owbench.registry import Component
from owbench.words import count, suggest


def main(argv: list[str]) -> int:
    """Run ``owbench check``, and return its exit status."""
    parser = Parser("check", __doc__)
    parser.add_argument(
        "names",
        nargs="*",
        metavar="NAME",
        help="a name, an import path or KIND=NAME; by default every plugin",
    )
    names = parser.parse(argv).names
    broken = [str(plugin) for plugin in discover()]
    if names:
        problems, chosen = [], [component for name in names for component in _named(name, broken)]
    else:
        problems = broken + clashes()
        chosen = [component for component in registry.components() if not is_built_in(component.factory)]
    for problem in problems:
        print(f"Error: {problem}", file=sys.stderr)
    if not chosen and not problems:
        say("No plugins found, in ./plugins or installed. To check a built-in, name it: owbench check dtw")
    passed = [_check(component) for component in chosen]
    return int(bool(problems) or not all(passed))


def _named(text: str, broken: list[str]) -> list[Component]:
    kind, _, name = text.rpartition("=")
    if "." in name and not kind:
        return [_by_import_path(name)]
    kinds = (
        [kind] if kind else {component.kind for component in registry.components() if component.name == name}
    )
    if not kinds:
        known = sorted({component.name for component in registry.components()})
        raise ValueError("\n".join([f"Unknown component {name!r}. {suggest(name, known)}", *broken]))
    return [find(kind, name) for kind in sorted(kinds)]


def _by_import_path(path: str) -> Component:
    """A distance or a classifier shows its kind. A transformer may serve as several."""
    errors = []
    for kind in ("distance", "classifier"):
        try:
            return find(kind, path)
        except ValueError as error:
            errors.append(str(error))
    raise ValueError(f"{errors[-1]}\nFor a transformer, name its kind, as in: owbench check encoder={path}")


def _check(component: Component) -> bool:
    findings = check_component(component)
    failed = [finding for finding in findings if not finding.passed]
    checks = count(len(findings), "check")
    verdict = f"failed {len(failed)} of {checks} ({component.file})" if failed else f"passed {checks}"
    say(f"{component.kind}={component.name}: {verdict}")
    for finding in failed:
        say(
            textwrap.fill(
                f"{finding.check}: {finding.advice}", 110, initial_indent="  ", subsequent_indent="    "
            )
        )
    return not failed
