"""The .ts format of the UEA archive, aeon and sktime."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from textwrap import shorten

import numpy as np

from owbench.datasets.formats.text import parse_numbers, read_text
from owbench.datasets.options import Options
from owbench.datasets.recordings import Recordings
from owbench.sequences import without_padding
from owbench.words import count, listed


@dataclass(frozen=True)
class Header:
    """Each tag, in lower case, with its line and its words."""

    path: Path
    tags: dict[str, tuple[int, list[str]]]

    def flag(self, tag: str) -> bool | None:
        if tag not in self.tags:
            return None
        return self._first_word(tag, "true|false", "true or false") == "true"

    def number(self, tag: str) -> int | None:
        return int(self._first_word(tag, r"\d+", "a whole number")) if tag in self.tags else None

    def contradiction(self, tag: str, line: int, found: str) -> ValueError:
        number, words = self.tags[tag]
        claim = shorten(" ".join([f"@{tag}", *words]), 80)
        return ValueError(f"{self.path}, line {line}: found {found}, but line {number} says {claim}.")

    def _first_word(self, tag: str, pattern: str, expected: str) -> str:
        line, words = self.tags[tag]
        if not words or not re.fullmatch(pattern, words[0].lower()):
            raise ValueError(f"{self.path}, line {line}: @{tag} must be followed by {expected}.")
        return words[0].lower()


def read_ts(path: Path, options: Options) -> Recordings:
    options.allow_only("encoding", kind="a .ts file")
    stripped = enumerate((line.strip() for line in read_text(path, options.encoding).split("\n")), 1)
    lines = ((number, line) for number, line in stripped if line and line[0] not in "#%")
    header = _read_header(path, lines)
    has_labels, has_targets = header.flag("classlabel"), header.flag("targetlabel")
    if options.labelled and not has_labels:
        line = (header.tags.get("classlabel") or header.tags.get("targetlabel") or header.tags["data"])[0]
        found = "regression targets" if has_targets else "no labels"
        raise ValueError(f"{path}, line {line}: the header declares {found}; @classLabel true is needed.")
    classes = {word.casefold() for word in header.tags["classlabel"][1][1:]} if has_labels else set()

    X: list[np.ndarray] = []
    y, numbers = [], []
    for number, text in lines:
        if has_labels or has_targets:
            text, colon, label = text.rpartition(":")
            label = label.strip()
            if not colon or not label or "," in label:
                raise ValueError(f"{path}, line {number}: there is no label after the last colon.")
            if classes and label.casefold() not in classes:
                raise header.contradiction("classlabel", number, f"the label {label!r}")
            y.append(label)
        X.append(_read_case(text, bool(header.flag("timestamps")), f"{path}, line {number}"))
        _check_case(header, X[-1], X[0], number)
        numbers.append(number)
    if not X:
        raise ValueError(f"{path} has no sequences after @data (line {header.tags['data'][0]}).")

    trimmed = [without_padding(x) for x in X]
    padding = sum(map(len, X)) - sum(map(len, trimmed))
    return Recordings(
        trimmed,
        lambda sequence, frame: f"{path}, line {numbers[sequence]}",
        y=np.array(y) if has_labels else None,
        notes=[f"dropped {count(padding, 'frame')} of padding from {path.name}"] if padding else [],
        class_order=tuple(header.tags["classlabel"][1][1:]) if has_labels else (),
        declares_missing=bool(header.flag("missing")),
    )


def _read_header(path: Path, lines: Iterator[tuple[int, str]]) -> Header:
    tags = {}
    for number, line in lines:
        if not line.startswith("@"):
            raise ValueError(f"{path}, line {number}: expected a tag such as @data before {line[:30]!r}.")
        tag, *words = line.split()
        tags[tag[1:].lower()] = number, words
        if "data" in tags:
            return Header(path, tags)
    raise ValueError(f"{path} has no @data line.")


def _read_case(line: str, has_times: bool, place: str) -> np.ndarray:
    if has_times:  # "(time,value),(time,value)", where a time may hold colons
        line = re.sub(r"\([^()]*,([^(),]*)\)", r"\1", line)
    features = [parse_numbers(values.split(","), place) for values in line.split(":")]
    if len(lengths := sorted({len(values) for values in features})) > 1:
        raise ValueError(
            f"{place}: the dimensions differ in length ({listed(lengths)}), so they make no frames."
        )
    return np.stack(features, axis=1)


def _check_case(header: Header, x: np.ndarray, first: np.ndarray, line: int) -> None:
    length, width = x.shape
    if header.number("dimensions") not in (None, width):
        raise header.contradiction("dimensions", line, count(width, "dimension"))
    if header.flag("univariate") and width > 1:
        raise header.contradiction("univariate", line, count(width, "dimension"))
    if width != first.shape[1]:
        raise ValueError(
            f"{header.path}, line {line}: found {count(width, 'dimension')} after {first.shape[1]}."
        )
    if header.flag("equallength") is not False and header.number("serieslength") not in (None, length):
        raise header.contradiction("serieslength", line, count(length, "frame"))
    if header.flag("equallength") and length != len(first):
        raise header.contradiction("equallength", line, f"{count(length, 'frame')} after {len(first)}")
