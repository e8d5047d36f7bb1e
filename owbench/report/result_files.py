"""Read accuracies that were measured elsewhere: in owbench's table form, or in tsml-eval's forms."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import webencodings

from owbench.words import listed

COLUMNS = ("dataset", "classifier", "resample", "accuracy")
# The first cell of tsml-eval's table for one classifier, today and in its older results.
TSML_HEADERS = ("resamples:", "folds:")
TSML_PATTERNS = ("*_accuracy.csv", "*_TESTFOLDS.csv", "testResample*.csv")
# tsml-eval writes other measures in the same form. Only the file's name tells them from accuracies.
OTHER_MEASURE = re.compile(
    r"_(balacc|auroc|f1|logloss|nll|sensitivity|specificity|\w*time|memoryusage|summary)$", re.IGNORECASE
)
MISSING = ("", "nan", "na", "n/a")

# By classifier, data set and resample.
Accuracies = dict[str, dict[str, dict[int, float]]]
# A line's number and its cells.
CsvLine = tuple[int, list[str]]
# A line's number, with its data set, classifier, resample and accuracy as text.
Measurement = tuple[int, str, str, str, str]


def read_accuracies(paths: Iterable[Path]) -> Accuracies:
    """Read files, or folders of files, in any of three forms.

    - A table with the columns dataset, classifier, resample and accuracy.
    - tsml-eval's `CLASSIFIER_accuracy.csv`, with a row for each data set and a column for each resample.
    - tsml-eval's `testResampleN.csv`, which holds one run.

    Parameters
    ----------
    paths : iterable of Path
        The files and folders.

    Returns
    -------
    dict
        The accuracies as fractions, by classifier, data set and resample. Empty cells are left out.
    """
    found: Accuracies = {}
    for path in (file for given in paths for file in _files(given)):
        records = [record for record in _records(path) if record[-1].lower() not in MISSING]
        if not records:
            raise ValueError(f"{path} holds no accuracies.")
        for line, dataset, classifier, resample, text in records:
            place = f"{path}, line {line}"
            if not dataset or not classifier:
                raise ValueError(f"{place}: the data set or the classifier has no name.")
            if not re.fullmatch(r"[0-9]+([.,]0+)?", resample):
                raise ValueError(f"{place}: the resample must be a whole number from 0; got {resample!r}.")
            accuracy, by_resample = (
                _fraction(text, place),
                found.setdefault(classifier, {}).setdefault(dataset, {}),
            )
            if by_resample.setdefault(int(re.split("[.,]", resample)[0]), accuracy) != accuracy:
                raise ValueError(
                    f"{place}: {classifier} already has another accuracy on {dataset}, resample {resample}."
                )
    return found


def _files(path: Path) -> list[Path]:
    if not path.exists():
        raise ValueError(f"There is no file or folder {path}.")
    if path.is_file():
        return [path]
    files = {file for pattern in TSML_PATTERNS for file in path.rglob(pattern)}
    files |= {file for file in path.glob("*.csv") if not OTHER_MEASURE.search(file.stem)}
    if not files:
        raise ValueError(f"The folder {path} holds no CSV file of accuracies.")
    return sorted(files)


def _records(path: Path) -> Iterator[Measurement]:
    try:
        text, _ = webencodings.decode(path.read_bytes(), "utf-8", errors="strict")
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text. Save it as CSV in UTF-8.") from None
    for separator in ",;\t":
        rows = _rows(text, separator, path)
        for position, (line, cells) in enumerate(rows):
            header = [cell.lower() for cell in cells]
            if set(COLUMNS) <= set(header):
                return _from_table(rows[position:], path)
            if header[0] in TSML_HEADERS:
                return _from_tsml_table(rows[position:], path)
            if position == 0 and header[2:3] == ["test"] and len(header) > 3:
                # The second line is free text, which need not be valid CSV.
                third = [*text.splitlines(), "", ""][line + 1]
                return iter([(line + 2, cells[0], cells[1], cells[3], third.partition(separator)[0].strip())])
            if position > 20:
                break
    raise ValueError(
        f"{path} is not a table of results. It needs the columns {listed(COLUMNS)}, "
        "or must be one of tsml-eval's files CLASSIFIER_accuracy.csv and testResampleN.csv."
    )


def _rows(text: str, separator: str, path: Path) -> list[CsvLine]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    try:
        rows = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except csv.Error as error:
        raise ValueError(f"{path}, line {reader.line_num}: {error}.") from None
    return [(line, cells) for line, cells in rows if any(cells)]


def _body(rows: list[CsvLine], path: Path) -> Iterator[CsvLine]:
    """Yield the rows below the header, each as long as the header."""
    header = rows[0][1]
    for line, cells in rows[1:]:
        if any(cells[len(header) :]):
            raise ValueError(f"{path}, line {line} has {len(cells)} cells, but the header has {len(header)}.")
        if cells != header:
            yield line, (cells + [""] * len(header))[: len(header)]


def _from_table(rows: list[CsvLine], path: Path) -> Iterator[Measurement]:
    header = [cell.lower() for cell in rows[0][1]]
    for name in COLUMNS:
        if header.count(name) > 1:
            raise ValueError(f"{path} has two columns named {name}. Remove or rename one.")
    for line, cells in _body(rows, path):
        dataset, classifier, resample, accuracy = (cells[header.index(name)] for name in COLUMNS)
        yield line, dataset, classifier, resample, accuracy


def _from_tsml_table(rows: list[CsvLine], path: Path) -> Iterator[Measurement]:
    if other := OTHER_MEASURE.search(path.stem):
        raise ValueError(
            f"By its name, {path} holds {other[1]} and not accuracy. Use the _accuracy.csv file."
        )
    classifier = re.sub("_(accuracy|testfolds)$", "", path.stem, flags=re.IGNORECASE)
    for line, (dataset, *accuracies) in _body(rows, path):
        for resample, accuracy in zip(rows[0][1][1:], accuracies, strict=True):
            yield line, dataset, classifier, resample, accuracy


def _fraction(text: str, place: str) -> float:
    """Parse an accuracy. A comma can only be a decimal mark, since the value is at most 1 or 100%."""
    try:
        value = float(text.removesuffix("%").replace(",", ".")) / (100 if text.endswith("%") else 1)
    except ValueError:
        raise ValueError(f"{place}: the accuracy {text[:40]!r} is not a number.") from None
    if not 0 <= value <= 1:
        raise ValueError(f"{place}: the accuracy {text} is not between 0 and 1. Write 0.95 or 95%, not 95.")
    return value
