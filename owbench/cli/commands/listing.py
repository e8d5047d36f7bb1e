"""Show each component with its summary and its parameters, then the presets and the other keys."""

import sys
import textwrap
from pathlib import Path

from owbench import registry
from owbench.cli.arguments import Parser
from owbench.cli.catalogue import GROUPS, defaults, presets, reference, spelled
from owbench.cli.console import say, shown
from owbench.cli.plugins import clashes, load_components
from owbench.config.settings import documented_keys
from owbench.discovery import is_built_in
from owbench.words import suggest

SECTIONS = (*GROUPS, "experiment", "keys")
NAME_WIDTH = 28


def main(argv: list[str]) -> int:
    """Run ``owbench list``, and return its exit status."""
    parser = Parser("list", __doc__)
    parser.add_argument("sections", nargs="*", metavar="GROUP", help=f"any of {', '.join(SECTIONS)}")
    parser.add_argument(
        "--markdown", action="store_true", help="write the reference of all built-in components"
    )
    arguments = parser.parse(argv)
    load_components()
    if arguments.markdown:
        print(reference(), end="")
        return 0
    say("\n\n".join(map(_section, arguments.sections or SECTIONS)))
    for clash in (found := clashes()):
        print(f"Error: {clash}", file=sys.stderr)
    return int(bool(found))


def _section(name: str) -> str:
    if name not in SECTIONS:
        raise ValueError(f"Unknown group {name!r}. {suggest(name, SECTIONS)}")
    if name == "experiment":
        lines = ["experiment: Preset sweeps.", *(_entry(*preset) for preset in presets(Path("conf")).items())]
    elif name == "keys":
        lines = [
            "Other keys:",
            *(_entry(f"{key}={spelled(default)}", meaning) for key, default, meaning in documented_keys()),
        ]
    else:
        lines = [f"{name}: {GROUPS[name].replace('`', '')}"]
        for component in registry.components(name):
            origin = "" if is_built_in(component.factory) else f" [{shown(Path(component.file))}]"
            lines.append(_entry(component.name, component.summary + origin))
            keys = " ".join(f"{key}={text}" for key, text in defaults(component).items())
            lines += [_entry("", line) for line in textwrap.wrap(keys, 90, break_long_words=False)]
    return "\n".join(lines)


def _entry(name: str, text: str) -> str:
    return f"  {name:<{NAME_WIDTH - 1}} {text}".rstrip()
