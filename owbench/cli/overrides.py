"""The command line's `key=value` arguments, read by Hydra's grammar."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Transformer
from hydra.errors import HydraException

TEXT_KEYS = ("name", "output_dir", "dataset.path", "dataset.test_path")


@dataclass(frozen=True)
class Axis:
    """A key and the values that it takes: several in a sweep."""

    key: str
    values: list[Any]


def read_axis(parser: OverridesParser, argument: str) -> Axis:
    key, sign, text = argument.lstrip("+").partition("=")
    if not sign or key.startswith("~"):
        raise ValueError(f"Cannot read {argument!r}: a setting is written key=value.")
    # A name or a path is taken as typed, where the grammar would refuse "données (2).csv" or make 7 of "007".
    is_text = key in TEXT_KEYS or key.startswith("dataset.")
    if key in TEXT_KEYS and "," in text and Path(text).exists():
        return Axis(key, [text])
    try:
        values = _values(parser.parse_overrides([f"{key}={text}"])[0])
    except HydraException as error:
        if is_text and not text.startswith(("[", "{", "'", '"')):
            return Axis(key, list(text.split(",")))
        cause = str(error).partition("\n")[0]
        raise ValueError(
            f"Cannot read {argument!r}: {cause}. Quote a value that has special characters: \"{key}='...'\"."
        ) from None
    if key in TEXT_KEYS and any(isinstance(value, int | float) for value in values):
        values = list(text.split(",")) if "(" not in text else list(map(str, values))
    if not values:
        raise ValueError(f"{argument} gives no values.")
    return Axis(key, values)


def _values(override: Override) -> list[Any]:
    if not override.is_sweep_override():
        return [override.value()]
    if override.is_interval_sweep():
        raise HydraException("a sweep takes a list of values, or range(start, stop, step)")
    parser = OverridesParser.create()
    texts = override.sweep_iterator(transformer=Transformer.str)
    return [parser.parse_override(f"key={text}").value() for text in texts]
