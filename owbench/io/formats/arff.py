"""Weka's ARFF as a `Table`, including the relational form of the UEA archive."""

import io
import re
from pathlib import Path
from urllib.parse import quote, unquote

import numpy as np
import pyarrow as pa
from scipy.io import arff

from owbench.io.limits import CELL_BYTES, Budget
from owbench.io.table import Table, arrow_table

QUOTED = re.compile("'[^'\n]*'|\"[^\"\n]*\"")
ASCII_EXCEPT_PERCENT = "".join(map(chr, range(128))).replace("%", "")


def arff_table(path: Path, text: str, budget: Budget) -> Table:
    """Read the attributes as columns. The last one holds the labels, if it is nominal."""
    lines = [line for line in map(str.strip, text.split("\n")) if line and not line.startswith("%")]
    longest_tag = max((len(line) for line in lines if line.startswith("@")), default=0)
    budget.spend(text.count(",") * CELL_BYTES + len(lines) * longest_tag, path)
    try:
        rows, header = arff.loadarff(io.StringIO(_encoded(lines)))
    except NotImplementedError:
        raise ValueError(
            f"{path} has a string attribute, which cannot be read. Declare it as nominal, as in {{a,b}}."
        ) from None
    except (arff.ArffError, ValueError, IndexError, StopIteration) as error:
        cause = "a row has too few values" if isinstance(error, IndexError) else str(error) or "no @data line"
        raise ValueError(f"Cannot read {path} as ARFF: {unquote(cause)[:200]}.") from None
    for number, line in enumerate(lines[len(lines) - len(rows) :], 1):  # SciPy drops surplus values silently.
        if (found := QUOTED.sub("", line).rstrip(",").count(",") + 1) > len(header.names()):
            raise ValueError(f"{path}, row {number}: expected {len(header.names())} values, found {found}.")
    try:
        columns = [_column(rows[name]) for name in header.names()]
    except pa.ArrowException:
        raise ValueError(f"{path}: a relational attribute must hold only numbers.") from None
    label = len(columns) - 1 if header.types()[-1] == "nominal" else None
    return arrow_table(path, [unquote(name) for name in header.names()], columns, usual_label=label)


def _encoded(lines: list[str]) -> str:
    """Percent-encode what SciPy misreads: characters beyond ASCII, and nominal values that need quotes."""
    text = quote("\n".join(lines), ASCII_EXCEPT_PERCENT)
    declared = re.findall(r"(?im)^@attribute[^{\n]*\{(.*)\}$", text)
    nominal = {
        value.strip(" '\"")
        for values in declared
        for value in re.findall(rf"\s*(?:{QUOTED.pattern})|[^,]+", values)
    }
    return QUOTED.sub(
        lambda found: quote(found[0][1:-1], "%") if found[0][1:-1] in nominal else found[0], text
    )


def _column(values: np.ndarray) -> pa.Array:
    if values.dtype == object:  # A relational cell has a row for each feature.
        return pa.array([[cell[name].tolist() for name in cell.dtype.names] for cell in values])
    if values.dtype.kind == "S":
        return pa.array([None if value == b"?" else unquote(value) for value in values.tolist()], pa.string())
    return pa.array(values.astype("datetime64[us]") if values.dtype.kind == "M" else values, from_pandas=True)
