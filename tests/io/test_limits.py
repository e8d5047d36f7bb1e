"""Small files that would expand past the limit are refused before the memory is taken."""

import bz2
import gzip
import io
import lzma
import subprocess
import sys
import tracemalloc
import zipfile

import h5py
import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet
import pytest
from scipy.io import savemat

from owbench.datasets import load
from tests.datasets.helpers import cells

MB = 2**20


def npz(path, size=64 * MB):
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("X.npy", "w") as file,
    ):
        header = {"descr": "|u1", "fortran_order": False, "shape": (2, size // 2, 1)}
        np.lib.format.write_array_header_1_0(file, header)
        for _ in range(size // MB):
            file.write(bytes(MB))


def npy_with_a_false_header(path):
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(
            file, {"descr": "<f8", "fortran_order": False, "shape": (10**12,)}
        )


def hdf5(path):
    with h5py.File(path, "w") as file:
        file.create_dataset("X", (10**6, 10**6), "u1", chunks=(100, 100))


def sparse_sheet(path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD9000"] = "label", 1
    book.save(path)


def parquet_with_repeated_text(path):
    label = pa.DictionaryArray.from_arrays(np.zeros(10_000, "i4"), ["a" * 100_000])
    pyarrow.parquet.write_table(pa.table({"label": label, "x": np.zeros(10_000)}), path, store_schema=False)


def packed(compress):
    return lambda path: path.write_bytes(compress(b"label,x\n") + compress(b"a,0\n" * 2**16) * 256)


def zipped(path):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("data.csv", b"a,0\n" * 4 * MB)
    path.write_bytes(buffer.getvalue())


WRITERS = {
    "bytes.npz": npz,
    "false.npy": npy_with_a_false_header,
    "many.npz": lambda path: np.savez_compressed(path, X=np.zeros((10**6, 1, 1), "u1"), y=[0]),
    "cells.mat": lambda path: savemat(path, {"X": cells(np.zeros((16 * MB, 1), "u1"))}, do_compression=True),
    "empty.h5": hdf5,
    "sparse.xlsx": sparse_sheet,
    "zeros.parquet": lambda path: pyarrow.parquet.write_table(pa.table({"x": np.zeros(4 * MB, "u1")}), path),
    "text.parquet": parquet_with_repeated_text,
    "table.csv.gz": packed(gzip.compress),
    "table.csv.bz2": packed(bz2.compress),
    "series.ts.xz": packed(lzma.compress),
    "table.csv.zip": zipped,
    "ragged.tsv": lambda path: path.write_text("1\t2\t3\n" * 10_000 + "1\t" * 10_000),
    "label.csv": lambda path: path.write_text("label,x\n" + "a,1\n" * 10_000 + "b" * 10_000 + ",1\n"),
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_file_past_the_limit_is_refused_early(tmp_path, monkeypatch, name):
    WRITERS[name](tmp_path / name)
    monkeypatch.setenv("OWBENCH_MAX_GB", "0.03")
    with pytest.raises(ValueError, match=r"the limit is 0\.0\d+ GB.*OWBENCH_MAX_GB"):
        load(tmp_path / name)  # This also imports the reader, which the measurement must leave out.
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match="the limit"):
            load(tmp_path / name)
        assert tracemalloc.get_traced_memory()[1] < 30 * MB
    finally:
        tracemalloc.stop()


def test_the_limit_holds_for_all_files_together_and_can_be_raised(tmp_path, monkeypatch):
    for label in "abc":
        np.savez_compressed(tmp_path / f"{label}.npz", X=np.zeros((50_000, 1)))
    monkeypatch.setenv("OWBENCH_MAX_GB", "0.001")
    with pytest.raises(ValueError, match=r"c\.npz and the files before it"):
        load(tmp_path / "{label}.npz")
    monkeypatch.setenv("OWBENCH_MAX_GB", "0.002")
    assert len(load(tmp_path / "{label}.npz").X) == 3


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="The cap is Linux's.")
def test_a_gigabyte_of_bytes_is_refused_under_a_memory_cap(tmp_path):
    npz(tmp_path / "data.npz", 1024 * MB)
    program = (
        "import resource, sys; from owbench.datasets import load; "
        "resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30)); load(sys.argv[1])"
    )
    done = subprocess.run(
        [sys.executable, "-c", program, tmp_path / "data.npz"], capture_output=True, text=True
    )
    assert "would need at least 8 GB of memory, and the limit is 2 GB" in done.stderr
