"""A reader for each format. It gives a table, tables to join, named arrays, or a .ts file's sequences."""

import re
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np
import pandas as pd

from owbench import registry
from owbench.io.formats.delimited import read_delimited
from owbench.io.formats.json_files import read_json
from owbench.io.formats.ts import read_ts
from owbench.io.options import Log, Options
from owbench.io.recording import Recording, Source
from owbench.io.table import Table, array_table, dataframe_table
from owbench.io.text import plain_name, read_text
from owbench.parameters import check_number

__all__: list[str] = []

Content = Table | tuple[Table, ...] | dict[str, Any] | list[Recording]

# Each format's name in messages, its reader unless it is text, and its endings. A reader is imported when it
# is needed, because its library may be slow to import.
FORMATS = {
    "table": ("a table", None, ".csv .tsv .txt"),
    "parquet": ("a Parquet file", "parquet:read_parquet", ".parquet .pq"),
    "excel": ("an Excel file", "excel:read_excel", ".xlsx .xlsm .xls"),
    "ts": ("a .ts file", None, ".ts"),
    "arff": ("ARFF", None, ".arff"),
    "numpy": ("a NumPy file", "arrays:read_numpy", ".npz .npy"),
    "matlab": ("a MATLAB file", "arrays:read_matlab", ".mat"),
    "hdf5": ("an HDF5 file", "arrays:read_hdf5", ".h5 .hdf5 .hdf"),
    "wav": ("a WAV file", "signals:read_wav", ".wav"),
    "edf": ("an EDF file", "signals:read_edf", ".edf"),
    "json": ("JSON", None, ".json .jsonl"),
}
ENDINGS = {ending: name for name, (_, _, endings) in FORMATS.items() for ending in endings.split()}
# How a text starts if it declares its format, whatever its ending.
DECLARATION = re.compile(
    r"(?i)(?:\s*+[#%].*+)*+\s*+(?:(?P<ts>@(problemname|timestamps|univariate|classlabel)\s)"
    r'|(?P<arff>@relation\s)|(?P<json>(\[\s*)?\{\s*"))'
)


def format_of(path: Path, options: Options) -> str | None:
    """Return the format that the option or the file's ending names, if any."""
    ending = plain_name(path).suffix.lower()
    return options.format or ENDINGS.get(ending) or (ending[1:] if ending[1:] in _plugins() else None)


def read_content(source: Source, options: Options, log: Log, needs_labels: bool) -> Content:
    """Read a file with the reader for its format."""
    path, name = source.path, format_of(source.path, options)
    log.used.add("format")
    log.budget.spend(0, path)
    if name in _plugins():
        log.kind = f"a {name} file"
        return _from_plugin(registry.get("reader", str(name)), path)
    if name not in FORMATS:
        problem = f"Unknown dataset.format {name!r}" if name else f"Cannot tell the format of {path}"
        raise ValueError(
            f"{problem}. Set dataset.format=table for rows of text, or another of: "
            f"{', '.join([*FORMATS, *_plugins()][1:])}. Any other format needs a reader plugin."
        )
    log.kind, reader, _ = FORMATS[name]
    if reader and plain_name(path) != path and not options.format:
        raise ValueError(f"Only text formats are read compressed. Unpack {path} first.")
    if reader:
        return resolve_name(f"{__name__}.{reader}")(path, options, log)

    log.used.add("encoding")
    text = read_text(path, options.encoding, log.budget)
    if not options.format and (declared := DECLARATION.match(text)):
        log.kind = FORMATS[name := str(declared.lastgroup)][0]
    is_archive = plain_name(path).stem.endswith(("_TRAIN", "_TEST"))
    if name == "ts":
        return read_ts(path, text, options, log, needs_labels)
    if name == "json":
        return read_json(path, text, options, log)
    if name == "arff":
        from owbench.io.formats.arff import arff_table

        return replace(arff_table(path, text, log.budget), row="sequence" if is_archive else "frame")
    log.used.add("separator")
    names_columns = any(map(options.as_text, ("names", "sequence", "label", "time", "features")))
    is_ucr = (is_archive or plain_name(path).suffix.lower() == ".tsv") and not (source.name or names_columns)
    bare_row = "sequence" if is_ucr and not options.labels else "frame"
    return read_delimited(path, text, lambda: read_text(path, options.encoding), options, log, bare_row)


def _plugins() -> list[str]:
    return [component.name for component in registry.components("reader")]


def _from_plugin(reader: registry.Component, path: Path) -> Table:
    registry.require_extras(f"The reader {reader.name}", reader.extra)
    try:
        result = reader.factory(path, **reader.variant)
    except Exception as error:  # A plugin does not know the messages of its library, nor name the file.
        raise ValueError(f"Cannot read {path}: {type(error).__name__}: {error}") from error
    values, rate = result if isinstance(result, tuple) and len(result) == 2 else (result, None)
    rate = None if rate is None else check_number(f"The rate of {path}", rate, above=True)
    if isinstance(values, pd.DataFrame):
        return dataframe_table(values, path, rate=rate)
    if isinstance(values, np.ndarray):
        return array_table(path, values, rate=rate)
    raise ValueError(
        f"The reader of {path} must return a DataFrame or an array; got {type(values).__name__}."
    )
