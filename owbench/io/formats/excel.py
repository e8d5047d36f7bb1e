"""A sheet of an Excel file as tab-separated text, so that it is read like any other table."""

import csv
import io
import zipfile
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

from owbench.io.formats.delimited import read_delimited
from owbench.io.limits import CELL_BYTES, Budget, RefusedError, failing_as
from owbench.io.options import Log, Options
from owbench.io.table import Table
from owbench.words import listed

# A sheet's rows, and the names of all the sheets.
Sheet = tuple[Iterable[Sequence[Any]], list[str]]


def read_excel(path: Path, options: Options, log: Log) -> Table:
    """Read the chosen sheet, and name the others."""
    log.used.add("sheet")
    text, names = _sheet_text(path, options.sheet, log.budget)
    chosen = names[_position(options.sheet, names, path)]
    log.name("sheets not read", [name for name in names if name != chosen])
    if options.sheet is None and len(names) > 1:
        doubt = f"Only the first sheet of {path} was read. Choose one with dataset.sheet: {listed(names)}."
        log.warnings.setdefault("sheets", doubt)
    return read_delimited(
        path, text, lambda: _sheet_text(path, chosen, Budget())[0], replace(options, separator="\t"), log
    )


def _sheet_text(path: Path, sheet: str | int | None, budget: Budget) -> tuple[str, list[str]]:
    """Return the sheet's text, with a line for each row, and the names of the file's sheets."""
    with path.open("rb") as file, failing_as(path, "an Excel file; for text, set dataset.format=table"):
        read = _read_xlsx if zipfile.is_zipfile(file) else _read_xls
        file.seek(0)
        rows, names = read(file, path, sheet, budget)
        return _as_text(rows, path, budget), names


def _read_xlsx(file: IO[bytes], path: Path, sheet: str | int | None, budget: Budget) -> Sheet:
    import openpyxl

    budget.spend(2 * sum(member.file_size for member in zipfile.ZipFile(file).infolist()), path)
    sheets = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets
    names = [one.title for one in sheets]
    chosen = sheets[_position(sheet, names, path)]
    chosen.reset_dimensions()  # Some programs state a wrong size.
    return chosen.iter_rows(values_only=True), names


def _read_xls(file: IO[bytes], path: Path, sheet: str | int | None, budget: Budget) -> Sheet:
    import pandas as pd

    # This format is not compressed, and has at most 65,536 rows of 256 cells.
    with pd.ExcelFile(file, engine="xlrd", engine_kwargs={"on_demand": True}) as book:
        names = list(map(str, book.sheet_names))
        cells = book.parse(_position(sheet, names, path), header=None, dtype=object, na_filter=False)
    return cells.to_numpy().tolist(), names


def _position(sheet: str | int | None, names: list[str], path: Path) -> int:
    if sheet is not None and str(sheet) in names:
        return names.index(str(sheet))
    if sheet is None or (isinstance(sheet, int) and 0 <= sheet < len(names)):
        return sheet or 0
    raise RefusedError(f"{path} has no sheet {sheet!r} (dataset.sheet). It has: {listed(names, 30)}.")


def _as_text(rows: Iterable[Sequence[Any]], path: Path, budget: Budget) -> str:
    table = []
    for row in rows:
        cells = ["" if cell is None else str(cell).replace("\n", " ") for cell in row]
        budget.spend((len(cells) + 1) * CELL_BYTES + sum(map(len, cells)), path)
        while cells and not cells[-1]:
            cells.pop()
        table.append(cells)
    width = max(map(len, table), default=0)
    budget.spend(width * len(table) * CELL_BYTES, path)
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    writer.writerows(cells + [""] * (width - len(cells)) for cells in table)
    return text.getvalue()
