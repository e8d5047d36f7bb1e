"""What the user asks of reading, and what reading has to say in return."""

import json
import re
import shlex
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, fields
from typing import Annotated, Any, Literal

from owbench.io.limits import Budget
from owbench.parameters import Count, Positive, Whole, check_constraints, check_count
from owbench.words import count, listed

Names = str | list[str] | None
# The condition under which some options settle a doubt, and those options.
Hint = tuple[str, dict[str, Any]]

SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "\\s+": " ", "comma": ",", "semicolon": ";"}
ALWAYS_USED = (
    *("path", "test_path", "labels", "groups", "labelled", "drop_labels", "window", "step", "short_events"),
    *("missing", "rate", "resample", "like"),
)
# What an option needs, where the format of the file is not the only condition.
NEEDS = {
    "gap": "a time column (dataset.time)",
    "time_format": "a time column of text (dataset.time)",
    "n_features": "a table of numbers with dataset.row=sequence",
    "transpose": "arrays, or a table with dataset.row=sequence and dataset.n_features",
    "parts": "{part} in dataset.path",
}


@dataclass(frozen=True)
class ModelInput:
    """The features and the rate that a saved model takes. New data is read to match them."""

    feature_names: Sequence[str] | None
    n_features: int
    rate: float | None = None


@dataclass(frozen=True, kw_only=True)
class Options:
    """How to read one data set. `owbench.datasets.file.file` describes each option."""

    path: Any = None
    test_path: Any = None
    labels: Any = None
    groups: Any = None
    sequence: Names = None
    label: str | None = None
    time: Names = None
    split: str | None = None
    group: Names = None
    features: Names = None
    ignore: Names = None
    window: Count | None = None
    step: Count | None = None
    short_events: bool = True
    gap: Positive | None = None
    rate: Positive | None = None
    resample: bool = True
    missing: Literal["error", "drop", "interpolate"] | None = None
    decimal: Literal["point", "comma"] | None = None
    time_format: str | None = None
    encoding: str = "utf-8"
    transpose: bool = False
    labelled: bool = True
    drop_labels: Any = None
    format: str | None = None
    separator: str | None = None
    header: Annotated[int, Whole(0)] | None = None
    skip: Annotated[int, Whole(0)] | None = None
    names: Names = None
    row: Literal["frame", "sequence"] | None = None
    n_features: Count | None = None
    empty_line: Literal["skip", "end"] | None = None
    sheet: str | int | None = None
    parts: Names = None
    values: str | None = None
    like: ModelInput | None = None

    def __post_init__(self) -> None:
        for name, value in self._plain_forms().items():
            object.__setattr__(self, name, value)
        try:
            check_constraints(self)
        except ValueError as error:
            raise ValueError(f"dataset.{error}") from None
        if self.window is None and (self.step is not None or (self.labelled and not self.short_events)):
            option = "step" if self.step else "short_events"
            raise ValueError(f"dataset.{option} needs dataset.window, the number of frames in a window.")
        if self.separator is not None and (len(self.separator.encode()) != 1 or self.separator in '"\r\n'):
            raise ValueError(
                "dataset.separator must be tab, space, comma, semicolon or one ASCII character; "
                f"got {self.separator!r}."
            )

    def _plain_forms(self) -> dict[str, Any]:
        flags = {"transpose": self.transpose, "labelled": self.labelled and not self.like}
        plain: dict[str, Any] = {name: bool(value) for name, value in flags.items() if value in (0, 1)}
        header: Any = self.header
        if isinstance(header, bool) or header == "none":
            plain["header"] = int(header is True)
        elif isinstance(header, list | tuple):  # pandas names the header's lines, as in [0, 1, 2].
            first = check_count("dataset.header", header[0] if header else None, low=0)
            if list(header) != list(range(first, first + len(header))):
                raise ValueError(f"The lines in dataset.header must follow each other; got {header}.")
            plain["header"] = len(header)
            plain["skip"] = first + check_count("dataset.skip", self.skip or 0, low=0)
        if self.separator is not None:
            plain["separator"] = SEPARATOR_NAMES.get(str(self.separator), str(self.separator))
        return plain

    def as_text(self, option: str) -> list[str]:
        """Return an option's names as text, because the command line turns the name 1 into a number."""
        value = getattr(self, option)
        if value is None:
            return []
        is_one = isinstance(value, str) or not hasattr(value, "__iter__")
        return [str(name) for name in ([value] if is_one else value)]


class Doubt(ValueError):
    """The data can be read in several ways. Each hint is tried before it is shown."""

    def __init__(self, problem: str, hints: Iterable[Hint] = (), otherwise: str = "") -> None:
        super().__init__(f"{problem} {otherwise}".strip())
        self.problem, self.hints, self.otherwise = problem, list(hints), otherwise

    def keep_hints(self, works: Callable[[dict[str, Any]], bool]) -> None:
        """Put the hints that work into the message, and forget the others."""
        self.hints = [hint for hint in self.hints if works(hint[1])]
        offers = [
            f"If {when}, {' and '.join(map(_as_advice, changes.items()))}." for when, changes in self.hints
        ]
        self.args = (" ".join([self.problem, *offers, self.otherwise]).strip(),)


class MissingLabelsError(Doubt):
    """Labels are needed, and the files have none that can be found."""


def leave_out(columns: list[str], options: Options) -> Hint:
    """Make the hint to ignore these columns as well."""
    ignore = list(dict.fromkeys([*options.as_text("ignore"), *columns]))
    return f"{listed(map(repr, columns))} should be left out", {"ignore": ignore}


def as_argument(option: str, value: Any) -> str:
    """Write an option for the command line, before the shell's quoting."""
    if option == "path":  # It is taken as typed.
        return f"dataset.path={value}"
    words = map(str, value if isinstance(value, list) else ["true" if value is True else value])
    text = ",".join(
        w if re.fullmatch(r"[\w./-]+", w, re.ASCII) else json.dumps(w, ensure_ascii=False) for w in words
    )
    return f"dataset.{option}=[{text}]" if isinstance(value, list) else f"dataset.{option}={text}"


def _as_advice(change: tuple[str, Any]) -> str:
    if change[0] == "path":
        return f"use the path '{change[1]}'"
    argument = as_argument(*change)
    return "set " + (shlex.quote(argument) if '"' in argument else argument)


@dataclass
class Log:
    """What reading one data set has found out and left out. Only this changes along the way.

    Attributes
    ----------
    kind : str
        What was read, such as "a .ts file", for messages.
    warnings : dict
        Warnings by topic. Of several files' warnings on one topic, the first is kept.
    dropped : Counter
        How many things were dropped, by their noun and the reason.
    used, found : set
        The options that took effect, and the (option, name) pairs of the columns that they found.
    declares_missing : bool
        Whether a file's header announces missing values, which are then interpolated by default.
    """

    budget: Budget = field(default_factory=Budget)
    kind: str = "a table"
    warnings: dict[str, str | Doubt] = field(default_factory=dict)
    dropped: Counter[tuple[str, str]] = field(default_factory=Counter)
    used: set[str] = field(default_factory=set)
    found: set[tuple[str, str]] = field(default_factory=set)
    declares_missing: bool = False
    class_order: dict[str, None] = field(default_factory=dict)
    _notes: dict[str, tuple[dict[str, None], int]] = field(default_factory=dict)

    def note(self, text: str) -> None:
        """Add a line to the description, once."""
        self._notes.setdefault(text, ({}, 0))

    def name(self, heading: str, names: Iterable[str], limit: int = 200) -> None:
        """Add things that were not used to the description's line with this heading."""
        if new := dict.fromkeys(names):
            self._notes.setdefault(heading, ({}, limit))[0].update(new)

    def doubt(self, problem: str, when: str, otherwise: str = "", **changes: Any) -> None:
        """Warn that other options may be right, `when` some condition holds."""
        remedy = f"Otherwise, {otherwise}." if otherwise else ""
        self.warnings.setdefault(when, Doubt(problem, [(when, changes)], remedy))

    def notes(self) -> tuple[str, ...]:
        """Return the lines of the description."""
        lines = [
            f"{text}: {listed(names, limit)}" if names else text
            for text, (names, limit) in self._notes.items()
        ]
        return (*lines, *(f"dropped {count(n, noun)} {why}" for (noun, why), n in self.dropped.items() if n))

    def check_all_used(self, options: Options) -> None:
        """Refuse an option that had no effect.

        New data for a saved model comes with the options of its training file, of whatever format. So with
        `labelled=False`, such options are only noted.
        """
        for name, default in ((option.name, str(option.default)) for option in fields(options)):
            if name not in (*self.used, *ALWAYS_USED) and options.as_text(name) not in ([], [default]):
                self.note(problem := f"dataset.{name} does not apply to {self.kind}")
                if options.labelled:
                    raise ValueError(f"{problem}.{f' It needs {NEEDS[name]}.' if name in NEEDS else ''}")
