"""The .ts format of the UEA archive, aeon and sktime."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from textwrap import shorten

import numpy as np
import pandas as pd

from owbench.io.limits import CELL_BYTES
from owbench.io.options import Log, MissingLabelsError, Options
from owbench.io.recording import Recording, one_label, whole
from owbench.io.text import is_missing, parse_numbers
from owbench.sequences import without_padding
from owbench.words import count, listed


@dataclass(frozen=True)
class _Header:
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


def read_ts(path: Path, text: str, options: Options, log: Log, needs_labels: bool) -> list[Recording]:
    """Make a recording of each line below @data. Frames of only missing values at its end are padding."""
    log.budget.spend_on_sequences(text.count("\n"), path)
    log.budget.spend(text.count(",") * CELL_BYTES, path)
    stripped = enumerate((line.strip() for line in text.split("\n")), 1)
    lines = ((number, line) for number, line in stripped if line and line[0] not in "#%")
    header = _read_header(path, lines)
    has_labels, has_targets = header.flag("classlabel"), header.flag("targetlabel")
    if needs_labels and not has_labels:
        line = (header.tags.get("classlabel") or header.tags.get("targetlabel") or header.tags["data"])[0]
        found = "regression targets" if has_targets else "no labels"
        raise MissingLabelsError(
            f"{path}, line {line}: the header declares {found}; @classLabel true is needed. "
            "To read the sequences alone, set dataset.labelled=false."
        )
    classes = header.tags["classlabel"][1][1:] if has_labels else []
    # The header separates classes by spaces, so a label with a space looks like several there.
    declared = f" {' '.join(classes).casefold()} "

    log.declares_missing |= bool(header.flag("missing"))
    log.class_order |= dict.fromkeys(classes)
    first, recordings = None, []
    for number, case in lines:
        place, label = f"{path}, line {number}", None
        if has_labels or has_targets:
            case, label, is_declared = _split_label(case, declared, place)
            if is_missing(label) and not is_declared and not options.labelled:
                label = None  # sktime writes NaN where it was given the classes but no labels.
            elif classes and not is_declared:
                raise header.contradiction("classlabel", number, f"the label {label!r}")
        x, times = _read_case(case.rstrip(": "), bool(header.flag("timestamps")), place)
        first = x if first is None else first
        _check_case(header, x, first, number)
        length = len(without_padding(x))
        labels = one_label(label, length) if has_labels else {}
        recordings.append(whole(x[:length], place, None if times is None else times[:length], **labels))
        log.dropped["frame", f"of padding from {path.name}"] += len(x) - length
    if not recordings:
        raise ValueError(f"{path} has no sequences after @data (line {header.tags['data'][0]}).")
    return recordings


def _split_label(line: str, declared: str, place: str) -> tuple[str, str, bool]:
    """The line's values, its label, and whether the header declares that. Such a label may hold colons."""
    for n_colons in range(declared.count(":") + 1, 0, -1):
        values, *rest = line.rsplit(":", n_colons)
        label = ":".join(rest).strip()
        if label and f" {' '.join(label.casefold().split())} " in declared:
            return values, label, True
    if not label or "," in label:
        raise ValueError(f"{place}: there is no label after the last colon.")
    return values, label, False


def _read_header(path: Path, lines: Iterator[tuple[int, str]]) -> _Header:
    tags = {}
    for number, line in lines:
        if not line.startswith("@"):
            raise ValueError(f"{path}, line {number}: expected a tag such as @data before {line[:30]!r}.")
        tag, *words = line.split()
        tags[tag[1:].lower()] = number, words
        if "data" in tags:
            return _Header(path, tags)
    raise ValueError(f"{path} has no @data line.")


def _read_case(line: str, has_times: bool, place: str) -> tuple[np.ndarray, np.ndarray | None]:
    """The frames in a line, and their times if it has any."""
    stamps = None
    if has_times:  # A dimension is "(time,value),(time,value)", where a time may hold colons.
        stamps = re.findall(r"\(([^()]*),[^(),]*\)", line)
        line = re.sub(r"\([^()]*,([^(),]*)\)", r"\1", line)
    features = [parse_numbers(values.split(","), place) for values in line.split(":")]
    if len(lengths := sorted({len(values) for values in features})) > 1:
        raise ValueError(f"{place}: the dimensions differ in length ({listed(lengths)}), and form no frames.")
    if not stamps:
        return np.stack(features, axis=1), None
    if len(stamps) != len(features) * lengths[0]:
        raise ValueError(f"{place}: some values have a time stamp, and others have none.")
    times = _parse_stamps(stamps, place).reshape(len(features), -1)
    order = np.argsort(times, axis=1, kind="stable")
    times = np.take_along_axis(times, order, axis=1)
    if (times != times[0]).any():
        raise ValueError(
            f"{place}: the dimensions have different time stamps, so they make no frames. Resample them to "
            "the same times first."
        )
    return np.ascontiguousarray(np.take_along_axis(np.stack(features), order, axis=1).T), times[0]


def _parse_stamps(stamps: list[str], place: str) -> np.ndarray:
    stamps = [stamp.strip() for stamp in stamps]
    for parse in (pd.to_numeric, _parse_dates, pd.to_timedelta):
        with suppress(ValueError):
            if np.isfinite(times := np.asarray(parse(stamps))).all():
                return times
    raise ValueError(f"{place}: time stamps must be numbers, ISO dates or durations: {listed(stamps, 3)}.")


def _parse_dates(stamps: list[str]) -> pd.DatetimeIndex:
    return pd.to_datetime(stamps, format="ISO8601", utc=True).tz_localize(None)


def _check_case(header: _Header, x: np.ndarray, first: np.ndarray, line: int) -> None:
    length, width = x.shape
    found = count(width, "dimension")
    for tag in ("dimensions", "dimension"):  # aeon writes the singular.
        if header.number(tag) not in (None, width):
            raise header.contradiction(tag, line, found)
    if header.flag("univariate") and width > 1:
        raise header.contradiction("univariate", line, found)
    if width != first.shape[1]:
        raise ValueError(f"{header.path}, line {line}: found {found} after {first.shape[1]}.")
    if header.flag("equallength") is not False and header.number("serieslength") not in (None, length):
        raise header.contradiction("serieslength", line, count(length, "frame"))
    if header.flag("equallength") and length != len(first):
        raise header.contradiction("equallength", line, f"{count(length, 'frame')} after {len(first)}")
