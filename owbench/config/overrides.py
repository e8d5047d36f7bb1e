"""Reads the command line's ``key=value`` arguments. Hydra's grammar applies, except to names and paths."""

import os
import re
from dataclasses import dataclass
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
    *("dataset.sheet", "dataset.label", "dataset.time", "dataset.labels", "dataset.values"),
    "threshold.label",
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
    function : str or None
        The text that gave the values, if it is a call such as ``interval(1,2)``.

    Examples
    --------
    >>> axis = read_axis(OverridesParser.create(), "name=007,my runs")
    >>> axis.values, axis.argument
    (['007', 'my runs'], "name='007','my runs'")
    """

    key: str
    values: list[Any]
    prefix: str = ""
    function: str | None = None

    @property
    def top(self) -> str:
        """The first part of the key."""
        return re.split(r"[./@]", self.key)[0]

    @property
    def is_interval(self) -> bool:
        """Whether it gives an interval, which only a search can use."""
        return "interval(" in (self.function or "")

    @property
    def argument(self) -> str:
        """The axis in Hydra's grammar, with its paths and names quoted."""
        if self.prefix == "~" and self.values == [None]:
            return f"~{self.key}"
        return f"{self.prefix}{self.key}={','.join(map(spell, self.values))}"

    def split(self) -> list["Axis"]:
        """Give an axis for each of the values."""
        return [Axis(self.key, [value], self.prefix) for value in self.values]


def read_axis(parser: OverridesParser, argument: str) -> Axis:
    """Read an argument such as ``dim=2,5`` or ``~dim``. To expand ``glob``, the parser needs a loader."""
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
        if override.is_interval_sweep():
            interval: Any = override.value()
            return Axis(key, [interval.start, interval.end], prefix, text)
        values = _values(override)
    except HydraException as error:
        cause = str(error).partition("\n")[0]
        raise ValueError(
            f"Cannot read {argument!r}: {cause}. Quote a value that has special characters: \"{key}='...'\"."
        ) from None
    if not values:
        raise ValueError(f"{argument} gives no values.")
    values = [str(value) if is_text and value is not None else value for value in values]
    return Axis(key, values, prefix, text if SWEEP_FUNCTION.fullmatch(text) else None)


def read_value(text: str) -> Any:
    """Read one value by Hydra's grammar. Text that is not one value stays as it is."""
    try:
        override = OverridesParser.create().parse_override(f"key={text}")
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
