"""Loads every component for a command, and tells the user of plugins that are broken or clash."""

from collections import Counter

from owbench import registry
from owbench.cli.console import warn
from owbench.discovery import discover


def load_components() -> None:
    """Register the built-in components and the plugins, and warn of each broken plugin."""
    for broken in discover():
        warn(broken)


def clashes() -> list[str]:
    """Give a sentence for each name that was registered twice."""
    sentences = []
    for (kind, name), claims in Counter((c.kind, c.name) for c in registry.components()).items():
        if claims > 1:
            try:
                registry.get(kind, name)
            except ValueError as error:
                sentences.append(str(error))
    return sentences
