"""Reads the command line's ``key=value`` arguments. Hydra's grammar applies, except to names and paths."""

import os
import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Quote, QuotedString, Transformer
from hydra.errors import HydraException

FOLDER_KEYS = ("hydra.run.dir", "hydra.sweep.dir", "hydra.sweep.subdir")
# A comma in one of these values is part of the value, and never starts a sweep.
UNSPLIT_KEYS = (*FOLDER_KEYS, "dataset.separator", "dataset.decimal", "dataset.time_format")
# Hydra's grammar would refuse "données (2).csv" and "emg/{group}/*.txt", and would change "1e3" and "\\host".
TEXT_KEYS = (
    *("name", "output_dir", "dataset.path", "dataset.test_path"),
    *("dataset.sheet", "dataset.label", "dataset.time"),
    *UNSPLIT_KEYS,
)
QUOTES = ("'", '"')
SWEEP_FUNCTION = re.compile(r"(choice|range|interval|glob|sort|shuffle|tag|int|float|str)\(.*\)")
BARE_WORD = re.compile(r"(?!(true|false|null|inf|nan)$)[a-z_/][\w./+-]*", re.ASCII | re.IGNORECASE)


@dataclass(frozen=True)
class Axis:
    """A key and the values that it takes, which are several in a sweep.

    Attributes
    ----------
    key : str
        The dotted key or the config group.
    values : list
        Its values. An interval has its two ends.
    prefix : {"", "+", "++", "~"}
        Hydra's mark for adding or deleting the key.
    interval : str or None
        The argument as it was typed, if it gives an interval.

    Examples
    --------
    >>> read_axis(OverridesParser.create(), "dim=range(2,5,2)").overrides
    ['dim=2', 'dim=4']
    """

    key: str
    values: list[Any]
    prefix: str = ""
    interval: str | None = None

    @property
    def overrides(self) -> list[str]:
        """An override for each value, in Hydra's grammar."""
        if self.prefix == "~" and self.values == [None]:
            return [f"~{self.key}"]
        return [f"{self.prefix}{self.key}={spell(value)}" for value in self.values]


def read_axis(parser: OverridesParser, argument: str, allow_interval: bool = False) -> Axis:
    """Read one argument.

    Parameters
    ----------
    parser : OverridesParser
        Hydra's parser. It needs a config loader to expand ``glob``.
    argument : str
        Such as ``dim=2,5``, ``+site=lab`` or ``~distance.sigma``.
    allow_interval : bool, default=False
        Whether ``interval(low, high)`` is accepted, which only a search can use.

    Returns
    -------
    Axis
        The key and its values.
    """
    marked_key, sign, text = argument.partition("=")
    key = marked_key.lstrip("+~")
    prefix = marked_key.removesuffix(key)
    if not key or prefix not in ("", "+", "++", "~") or not (sign or prefix == "~"):
        raise ValueError(f"Cannot read {argument!r}: a setting is written key=value.")
    if not sign:
        return Axis(key, [None], prefix)
    is_text = key in TEXT_KEYS
    if (is_text or key.startswith("dataset.")) and not SWEEP_FUNCTION.fullmatch(text):
        is_whole = key in UNSPLIT_KEYS or (is_text and os.path.exists(text))  # noqa: PTH110 (never raises)
        pieces = [text] if is_whole else _split(text)
        return Axis(key, [_text(piece) if is_text else _data_option(piece) for piece in pieces], prefix)
    try:
        override = parser.parse_overrides([f"{key}={text}"])[0]
        if override.is_interval_sweep() and allow_interval:
            interval: Any = override.value()
            return Axis(key, [interval.start, interval.end], prefix, argument)
        values = _values(override)
    except HydraException as error:
        cause = str(error).partition("\n")[0]
        raise ValueError(
            f"Cannot read {argument!r}: {cause}. Quote a value that has special characters: \"{key}='...'\"."
        ) from None
    if not values:
        raise ValueError(f"{argument} gives no values.")
    return Axis(key, [str(value) if is_text and value is not None else value for value in values], prefix)


@lru_cache(maxsize=10_000)
def read_override(override: str) -> Axis:
    """Read an override that has one value. The result is shared, so it must not be changed."""
    return read_axis(OverridesParser.create(), override)


@lru_cache(maxsize=10_000)
def parse_override(override: str) -> Override:
    """Give Hydra's own reading of an override."""
    return OverridesParser.create().parse_override(override)


def read_value(text: str) -> Any:
    """Read one value by Hydra's grammar. Text that is not one value stays as it is."""
    try:
        override = parse_override(f"key={text}")
    except HydraException:
        return text
    return text if override.is_sweep_override() else override.value()


def spell(value: Any) -> str:
    """Write a value in Hydra's grammar."""
    if isinstance(value, str):
        return value if BARE_WORD.fullmatch(value) else QuotedString(value, Quote.single).with_quotes()
    if isinstance(value, list | tuple):
        return f"[{','.join(map(spell, value))}]"
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{spell(item)}" for key, item in value.items()) + "}"
    return "null" if value is None else str(value).lower()


def _values(override: Override) -> list[Any]:
    if not override.is_sweep_override():
        return [override.value()]
    if override.is_interval_sweep():
        raise HydraException(
            "a sweep takes a list of values or range(start, stop, step), and an interval needs "
            "hydra/sweeper=optuna"
        )
    return [read_value(str(text)) for text in override.sweep_iterator(transformer=Transformer.str)]


def _split(text: str) -> list[str]:
    """Split at the commas that are not quoted, escaped or inside brackets."""
    pieces, depth = [""], 0
    for token in re.findall(r"""(?<![^,\[])\s*(?:'(?:\\.|[^'])*'|"(?:\\.|[^"])*")|\\,|.""", text, re.DOTALL):
        depth = max(0, depth + (token in ("(", "[", "{")) - (token in (")", "]", "}")))
        if token == "," and not depth:
            pieces.append("")
        else:
            pieces[-1] += token
    return pieces


def _text(piece: str) -> str | None:
    """A name or path as typed. Only null, quotes and escapes such as ``a\\,b`` follow the grammar."""
    has_escapes = "\\" in piece and "\\\\" not in piece  # a UNC path starts with two backslashes
    if piece == "null" or piece.startswith(QUOTES) or has_escapes:
        value = read_value(piece)
        return value if isinstance(value, str | None) else piece
    return piece


def _data_option(piece: str) -> Any:
    """A data set's option. A list may hold columns or labels of any spelling, and 1.10 is not 1.1."""
    if not (piece.startswith("[") and piece.endswith("]")):
        return read_value(piece)
    items = [item.strip() for item in _split(piece[1:-1])] if piece[1:-1].strip() else []
    values = [read_value(item) for item in items]
    return [
        item if isinstance(value, int | float) and str(value) != item else value
        for item, value in zip(items, values, strict=True)
    ]


def read_dataset_options(settings: list[str], command: str, other_keys: str) -> dict[str, Any]:
    """Read the ``dataset.KEY=VALUE`` arguments of a command that takes one data set."""
    options = {}
    for setting in settings:
        if "=" not in setting and os.path.exists(setting):  # noqa: PTH110 (never raises)
            raise ValueError(
                f"{command} takes one file, folder or pattern, and {setting} is another. "
                "Put a pattern in quotes, so that the shell does not expand it."
            )
        axis = read_axis(OverridesParser.create(), setting)
        if not axis.key.startswith("dataset."):
            raise ValueError(
                f"{command} takes {other_keys} and dataset.KEY, such as dataset.label; got {axis.key}."
            )
        if len(axis.values) > 1:
            raise ValueError(f"{command} takes one value for {axis.key}. Write a list as [a,b].")
        options[axis.key.removeprefix("dataset.")] = axis.values[0]
    return options
