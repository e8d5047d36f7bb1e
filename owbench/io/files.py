"""Read one file with the reader for its format."""

from dataclasses import replace
from pathlib import Path

from owbench.datasets.limits import Budget, TooLargeError
from owbench.datasets.options import FORMATS, Options
from owbench.datasets.takes import Reading
from owbench.io.arrays import label_names, read_arrays
from owbench.io.columnar import parquet_table
from owbench.io.columns import assign_roles, known_names
from owbench.io.compression import plain_name
from owbench.io.context import ALONE, Context
from owbench.io.delimited import read_delimited
from owbench.io.layout import find_layout
from owbench.io.long_table import read_long_table
from owbench.io.matlab import matlab_variables
from owbench.io.numpy_files import numpy_variables
from owbench.io.spreadsheets import sheet_text
from owbench.io.table import Table
from owbench.io.text import declared_format, read_text
from owbench.io.ts import read_ts
from owbench.io.wide_table import has_sequences_in_cells, read_wide_table
from owbench.words import listed

ENDINGS = {
    "table": (".csv", ".tsv", ".txt"),
    "parquet": (".parquet", ".pq"),
    "excel": (".xlsx", ".xlsm", ".xls"),
    "ts": (".ts",),
    "arff": (".arff",),
    "numpy": (".npz", ".npy"),
    "matlab": (".mat",),
    "hdf5": (".h5", ".hdf5", ".hdf"),
}
TEXT_FORMATS = ("table", "ts", "arff")
COLUMN_OPTIONS = ("names", "sequence", "label", "time", "features")


def format_of(path: Path, options: Options) -> str | None:
    """Return the format that the option or the file's ending names, if any."""
    ending = plain_name(path).suffix.lower()
    return options.format or next((name for name, endings in ENDINGS.items() if ending in endings), None)


def read_file(path: Path, options: Options, context: Context = ALONE) -> Reading:
    """Read the takes in a file."""
    options.use("format")
    kind = format_of(path, options)
    if kind is None:
        raise ValueError(
            f"Cannot tell the format of {path} from its ending. Set dataset.format=table for rows of text, "
            f"or another of: {', '.join(FORMATS[1:])}."
        )
    if kind in TEXT_FORMATS:
        return _read_text_file(path, kind, options, context)
    if plain_name(path) != path and not options.format:
        raise ValueError(f"Only text formats are read compressed. Unpack {path} first.")
    if kind == "parquet":
        return replace(
            read_rows(parquet_table(path, options.budget), options, context), kind="a Parquet file"
        )
    if kind == "excel":
        return _read_sheet(path, options, context)
    if kind == "hdf5":
        from owbench.io.hdf5 import hdf5_variables

        variables = hdf5_variables(path, options.budget, label_names(options))
    else:
        variables = (numpy_variables if kind == "numpy" else matlab_variables)(path, options.budget)
    return read_arrays(path, variables, options, context)


def read_rows(table: Table, options: Options, context: Context = ALONE, usual_row: str = "frame") -> Reading:
    """Read a table of any format. Its rows are frames or sequences, as the option or `usual_row` says."""
    options.use("row")
    try:
        roles = assign_roles(table, options)
        if (options.row or usual_row) == "sequence" or has_sequences_in_cells(table, roles, options):
            return read_wide_table(table, roles, options, context)
        return read_long_table(table, roles, options, context)
    except ValueError as error:
        if not table.hint or isinstance(error, TooLargeError):
            raise
        raise ValueError(f"{table.hint} Without that: {error}") from None


def _read_text_file(path: Path, kind: str, options: Options, context: Context) -> Reading:
    options.use("encoding")
    text = read_text(path, options.encoding, options.budget)
    kind = options.format or declared_format(text) or kind
    is_archive = plain_name(path).stem.endswith(("_TRAIN", "_TEST"))
    if kind == "ts":
        return read_ts(path, text, options, context)
    if kind == "arff":
        from owbench.io.arff import arff_table

        table = arff_table(path, text, options.budget)
        return replace(read_rows(table, options, context, "sequence" if is_archive else "frame"), kind="ARFF")

    options.use("separator")
    layout = find_layout(text, known_names(options), options, path, options.separator)
    is_ucr = (is_archive or plain_name(path).suffix.lower() == ".tsv") and not (
        layout.header or context.is_one_of_many or any(map(options.as_text, COLUMN_OPTIONS))
    )
    row = options.row or ("sequence" if is_ucr else "frame")
    table = read_delimited(
        path, text, layout, options, lambda: read_text(path, options.encoding), ragged=row == "sequence"
    )
    del text  # A large file's text would double the memory that the next step needs.
    return read_rows(table, options, context, row)


def _read_sheet(path: Path, options: Options, context: Context) -> Reading:
    options.use("sheet")
    text, names = sheet_text(path, options.sheet, options.budget)
    doubt = None
    if options.sheet is None and len(names) > 1:
        doubt = f"Only the first sheet of {path} was read. Choose one with dataset.sheet: {listed(names)}."
    try:
        layout = find_layout(text, known_names(options), options, path, "\t")
        table = read_delimited(
            path, text, layout, options, lambda: sheet_text(path, options.sheet, Budget())[0], ragged=False
        )
        reading = replace(read_rows(table, options, context), kind="an Excel file")
    except ValueError as error:
        if doubt is None:
            raise
        raise ValueError(f"{doubt} In the first: {error}") from None
    if doubt:
        reading.warnings["sheets"] = doubt
    return reading
