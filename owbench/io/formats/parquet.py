"""A Parquet file as a `Table`."""

from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from owbench.io.limits import CELL_BYTES, failing_as
from owbench.io.options import Log, Options
from owbench.io.table import Table, arrow_table


def read_parquet(path: Path, options: Options, log: Log) -> Table:
    """Read a Parquet file, after checking the sizes that its footer states."""
    with failing_as(path, "Parquet"):
        metadata = pyarrow.parquet.read_metadata(path)
        for group in map(metadata.row_group, range(metadata.num_row_groups)):
            for chunk in map(group.column, range(group.num_columns)):
                log.budget.spend(chunk.num_values * CELL_BYTES + chunk.total_uncompressed_size, path)
        # Text that is stored once may fill every row, so it stays encoded until its size is known.
        text = [column.path for column in metadata.schema if column.physical_type == "BYTE_ARRAY"]
        with pyarrow.parquet.ParquetFile(path, read_dictionary=text) as file:
            table = file.read()
        for column in table.columns:
            log.budget.spend(sum(map(_decoded_bytes, column.chunks)), path)
        index = (table.schema.pandas_metadata or {}).get("index_columns", [])
    index_names = tuple(name for name in index if isinstance(name, str))
    return arrow_table(path, table.column_names, table.columns, index_names=index_names)


def _decoded_bytes(chunk: pa.Array) -> int:
    texts = (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())
    if not pa.types.is_dictionary(chunk.type) or chunk.type.value_type not in texts:
        return 0
    return pc.sum(pc.binary_length(chunk.dictionary).take(chunk.indices)).as_py() or 0
