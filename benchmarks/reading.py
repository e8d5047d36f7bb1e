"""Reading a long table: time and peak memory as it grows, beside pandas' read_csv and groupby.

Run with `python benchmarks/reading.py`. Each reading has a process of its own.
"""

import multiprocessing
import resource
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from owbench.datasets import load

SIZES = (100_000, 1_000_000)
FEATURES = ["ax", "ay", "az", "gx", "gy", "gz"]
FRAMES = 50


def write_tables(folder: Path, n_rows: int) -> dict[str, Path]:
    random = np.random.default_rng(0)
    sequence, frame = np.divmod(np.arange(n_rows), FRAMES)
    values = pd.DataFrame(random.normal(size=(n_rows, len(FEATURES))).round(6), columns=FEATURES)
    labels = np.array(["walk", "run", "sit", "stand"])[sequence % 4]
    table = values.assign(sequence=sequence, label=labels, time=frame)
    clock = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(n_rows) * 20, "ms")
    paths = {
        "CSV": folder / "plain.csv",
        "CSV, shuffled rows": folder / "shuffled.csv",
        "CSV, decimal commas": folder / "commas.csv",
        "CSV, continuous with date-times": folder / "continuous.csv",
        "Parquet": folder / "plain.parquet",
    }
    plain, shuffled, commas, continuous, parquet = paths.values()
    table.to_csv(plain, index=False)
    table.sample(frac=1, random_state=0).to_csv(shuffled, index=False)
    commas.write_text(plain.read_text().replace(",", ";").replace(".", ","))
    values.assign(subject=sequence // 1000, timestamp=clock, activity=labels).to_csv(continuous, index=False)
    table.to_parquet(parquet)
    return paths


def with_owbench(path: Path) -> list[np.ndarray]:
    return load(path).X


def with_pandas(path: Path) -> list[np.ndarray]:
    table = pd.read_csv(path).sort_values(["sequence", "time"])
    return [rows.to_numpy() for _, rows in table[FEATURES].groupby(table["sequence"])]


def measure(read: Callable[[Path], list[np.ndarray]], path: Path, n_rows: int) -> tuple[float, float]:
    """Seconds of CPU, and the growth of peak memory in MB."""
    import owbench.io.reading  # noqa: F401  (imports are not what is measured)

    memory, start = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.process_time()
    X = read(path)
    seconds = time.process_time() - start
    if len(X) != n_rows // FRAMES:
        raise RuntimeError(f"Read {len(X)} sequences from {path}; expected {n_rows // FRAMES}.")
    return seconds, (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - memory) / 1024


def in_new_process(function: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        return pool.submit(function, *arguments).result()


def main() -> None:
    results: dict[str, list[tuple[float, float]]] = {}
    for n_rows in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            paths = in_new_process(write_tables, Path(folder), n_rows)
            readings = [(name, with_owbench, path) for name, path in paths.items()]
            for name, read, path in [*readings, ("CSV, by pandas", with_pandas, paths["CSV"])]:
                results.setdefault(name, []).append(in_new_process(measure, read, path, n_rows))
    peer_seconds = results["CSV, by pandas"][-1][0]
    print(f"| {SIZES[1]:,} rows | Seconds | To pandas | MB | Time, memory over {SIZES[0]:,} rows |")
    print("|---|---|---|---|---|")
    for name, ((small_seconds, small_memory), (seconds, memory)) in results.items():
        growth = f"{seconds / small_seconds:.1f}×, {memory / small_memory:.1f}×"
        print(f"| {name} | {seconds:.1f} | {seconds / peer_seconds:.2f} | {memory:.0f} | {growth} |")


if __name__ == "__main__":
    main()
