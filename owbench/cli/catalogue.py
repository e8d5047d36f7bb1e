"""What the registry and conf/ offer, as text: for `owbench list`, and for the reference page."""

import inspect
import re
from pathlib import Path

from owbench import registry
from owbench.config.choices import INNER_DISTANCE, REQUIRED, holds_distance, parameters, plain
from owbench.config.settings import documented_keys
from owbench.config.sources import CONF
from owbench.discovery import is_built_in
from owbench.registry import Component

GROUPS = {
    "dataset": "The data. By default `japanese_vowels`.",
    "features": "Steps applied to the frames, joined by `+`. By default `auto`, the data set's own recipe.",
    "reducer": "The projection of each frame, to `dim` dimensions. By default `owda`, "
    "or `none` for a classifier that takes whole sequences and no distance.",
    "distance": "For a classifier that compares sequences. By default `opw`.",
    "encoder": "Makes a vector of each sequence, for any other classifier. By default `rank_pooling`.",
    "classifier": "By default `knn`.",
    "split": "By default `auto`.",
    "metric": "Plugins' metrics, joined by `+`, beside the built-in ones. By default `none`.",
    "perturbation": "Changes the test sequences, by its `level`. By default `none`.",
    "reader": "Readers of further file formats, chosen by a file's ending or by `dataset.format`.",
}


def defaults(component: Component) -> dict[str, str]:
    """Give the default of each of a component's keys, as it is written on the command line."""
    if component.kind == "reader":
        return {}
    texts = {key: spelled(default) for key, default in parameters(component).items()}
    return texts | {"distance": INNER_DISTANCE} if holds_distance(component) else texts


def spelled(value: object) -> str:
    """Write a default for the reader, in the form of the command line."""
    if value is REQUIRED:
        return "REQUIRED"
    if isinstance(value, list | tuple):
        return f"[{','.join(map(spelled, plain(value)))}]"
    return "null" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def presets(*folders: Path) -> dict[str, str]:
    """Give each preset's summary, which is its first comment after the package line."""
    files = [file for folder in (CONF, *folders) for file in sorted(folder.glob("experiment/*.yaml"))]
    comments = {
        file.stem: re.findall(r"^# (?!@)(.*)", file.read_text("utf-8"), re.MULTILINE) for file in files
    }
    return {name: lines[0] if lines else "" for name, lines in comments.items()}


def reference() -> str:
    """Write the page docs/reference.md."""
    page = [
        "# Reference",
        "Every config key and built-in component. `owbench list --markdown` writes this page from the code.",
        "## Keys",
        _table(
            ["Key", "Default", "Meaning"],
            [[f"`{key}`", f"`{spelled(default)}`", meaning] for key, default, meaning in documented_keys()],
        ),
        "## Presets",
        _table(["`experiment=`", "What it runs"], [[f"`{name}`", text] for name, text in presets().items()]),
    ]
    for kind, introduction in GROUPS.items():
        page += [f"## {kind}", introduction]
        for component in registry.components(kind):
            if is_built_in(component.factory):
                page += _section(component)
    return "\n\n".join(page) + "\n"


def _section(component: Component) -> list[str]:
    kind, meanings = component.kind, _meanings(component)
    section = [f"### {kind}={component.name}", component.summary]
    rows = [
        [f"`{kind}.{key}`", f"`{text}`", meanings.get(key, "")] for key, text in defaults(component).items()
    ]
    if rows:
        section.append(_table(["Key", "Default", "Meaning"], rows))
    grid = getattr(component.factory, "tuning_grid", {})
    if tried := [
        f"`{key}={spelled(values)}`" for key, values in grid.items() if key not in component.variant
    ]:
        section.append(f"`tune=true` tries {' and '.join(tried)}.")
    return section


def _meanings(component: Component) -> dict[str, str]:
    """Read each parameter's description from the numpydoc docstrings of a class and its bases."""
    sources = reversed(getattr(component.factory, "__mro__", [component.factory]))
    text = "\n".join(inspect.cleandoc(source.__doc__ or "") for source in sources if is_built_in(source))
    entries = re.findall(r"^(\w+(?:, \w+)*)(?: : .*)?\n((?: {4}.*\n?)+)", text, re.MULTILINE)
    return {name: " ".join(meaning.split()) for names, meaning in entries for name in names.split(", ")}


def _table(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines)
