"""The options that readers share, and a record of which of them took effect."""

from dataclasses import dataclass, field, fields
from typing import Any

from owbench.datasets.limits import Budget
from owbench.parameters import check_choice, check_count, check_flag, check_number

Names = str | list[str] | None

FORMATS = ("table", "parquet", "excel", "ts", "arff", "numpy", "matlab", "hdf5")
SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "\\s+": " ", "comma": ",", "semicolon": ";"}
CHOICES = {
    "missing": ("error", "drop", "interpolate"),
    "decimal": ("point", "comma"),
    "format": FORMATS,
    "row": ("frame", "sequence"),
    "empty_line": ("skip", "end"),
}
MIN_COUNTS = {"window": 1, "step": 1, "header": 0, "skip": 0, "n_features": 1}
FOR_ANY_DATA = ("window", "step", "missing", "labelled", "drop_labels")
# What an option needs, where the format of the file is not the only condition.
NEEDS = {
    "gap": "a time column (dataset.time)",
    "time_format": "a time column of text (dataset.time)",
    "n_features": "a table of numbers with dataset.row=sequence",
    "transpose": "arrays, or a table with dataset.row=sequence and dataset.n_features",
    "parts": "{part} in dataset.path",
}


@dataclass
class Options:
    """How to read one data set. `owbench.datasets.file.file` describes each option."""

    sequence: Names = None
    label: str | None = None
    time: str | None = None
    split: str | None = None
    group: Names = None
    features: Names = None
    ignore: Names = None
    window: int | None = None
    step: int | None = None
    gap: float | None = None
    missing: str | None = None
    decimal: str | None = None
    time_format: str | None = None
    encoding: str = "utf-8"
    transpose: bool = False
    labelled: bool = True
    drop_labels: Any = None
    format: str | None = None
    separator: str | None = None
    header: Any = None
    skip: int | None = None
    names: Names = None
    row: str | None = None
    n_features: int | None = None
    empty_line: str | None = None
    sheet: str | int | None = None
    parts: Names = None

    budget: Budget = field(default_factory=Budget, init=False)
    # With {part}, a named column may be in any of the files. These are the (option, name) pairs seen so far.
    found_columns: set[tuple[str, str]] | None = field(default=None, init=False)
    _used: set[str] = field(default_factory=set, init=False)

    def __post_init__(self) -> None:
        if isinstance(self.header, bool) or self.header == "none":
            self.header = int(self.header is True)
        if isinstance(self.header, list | tuple):  # pandas names the header's lines, as in [0, 1, 2].
            lines = list(self.header)
            first = check_count("dataset.header", lines[0] if lines else None, low=0)
            if lines != list(range(first, first + len(lines))):
                raise ValueError(f"The lines in dataset.header must follow each other; got {lines}.")
            self.header, self.skip = len(lines), first + check_count("dataset.skip", self.skip or 0, low=0)
        for name, choices in CHOICES.items():
            check_choice(f"dataset.{name}", getattr(self, name), (None, *choices))
        for name, low in MIN_COUNTS.items():
            if getattr(self, name) is not None:
                setattr(self, name, check_count(f"dataset.{name}", getattr(self, name), low=low))
        for name in ("transpose", "labelled"):
            if getattr(self, name) not in (0, 1):
                check_flag(f"dataset.{name}", getattr(self, name))
        if self.gap is not None:
            check_number("dataset.gap", self.gap, above=True)
        if self.step is not None and self.window is None:
            raise ValueError("dataset.step needs dataset.window, the number of frames in a window.")
        if self.separator is not None:
            self.separator = SEPARATOR_NAMES.get(str(self.separator), str(self.separator))
            if len(self.separator.encode()) != 1 or self.separator in '"\r\n':
                raise ValueError(
                    "dataset.separator must be tab, space, comma, semicolon or one ASCII character; "
                    f"got {self.separator!r}."
                )

    def as_text(self, option: str) -> list[str]:
        """Return an option's names as text, because the command line turns the name 1 into a number."""
        value = getattr(self, option)
        if value is None:
            return []
        is_one = isinstance(value, str) or not hasattr(value, "__iter__")
        return [str(name) for name in ([value] if is_one else value)]

    def use(self, *options: str) -> None:
        """Record that a reader has followed these options."""
        self._used.update(options)

    def check_columns_found(self) -> None:
        """Refuse a named column that was in none of the parts."""
        found, self.found_columns = self.found_columns, None
        if found is None or not self.labelled or "features" not in self._used:  # Only tables have columns.
            return
        for option in ("sequence", "label", "time", "split", "group", "features", "ignore"):
            for name in self.as_text(option):
                if (option, name) not in found:
                    raise ValueError(f"No part has a column {name!r} (dataset.{option}).")

    def check_all_used(self, kind: str) -> list[str]:
        """Refuse an option that had no effect on `kind`, the data that was read.

        New data for a saved model comes with the options of its training file, of whatever format. So with
        `labelled=False`, such options are only listed in the notes that this returns.
        """
        notes = []
        for option in fields(self):
            name = option.name
            if not option.init or name in self._used or name in FOR_ANY_DATA:
                continue
            if self.as_text(name) and self.as_text(name) != [str(option.default)]:
                notes.append(f"dataset.{name} does not apply to {kind}")
                if self.labelled:
                    raise ValueError(f"{notes[0]}.{f' It needs {NEEDS[name]}.' if name in NEEDS else ''}")
        return notes
