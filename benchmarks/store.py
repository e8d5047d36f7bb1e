"""A job's fixed cost with 100 and with 1,000 runs in the store: `python benchmarks/store.py`.

The jobs are tiny, so their time is all planning, pictures, records and MLflow. The stores are filled with
copies of one real record, each logged as its own run.
"""

import io
import statistics
import tempfile
import time
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path

import numpy as np

from owbench.cli import main as owbench
from owbench.experiment import read_results
from owbench.experiment.identity import digest
from owbench.results.records import Records
from owbench.tracking.sync import Tracker

SIZES = (100, 1000)
ROUNDS = 5
JOBS = 4


def cpu_seconds(data: Path, folder: Path, seeds: range, pictures: bool = True) -> float:
    settings = ["dataset=file", f"dataset.path={data}", "reducer=pca", "dim=2", "distance=dtw"]
    settings.append(f"pictures={pictures}")
    start = time.process_time()
    with redirect_stdout(io.StringIO()):
        status = owbench(["-m", *settings, f"output_dir={folder}", f"seed={','.join(map(str, seeds))}"])
    if status:
        raise RuntimeError("The sweep failed.")
    return time.process_time() - start


def fill(data: Path, folder: Path, size: int) -> None:
    cpu_seconds(data, folder, range(1))
    (result,), records = read_results(folder), Records(folder)
    for number in range(1, size):
        identity = digest(number)
        records.save(identity, replace(result, identity=identity, question=identity), {})
    if not Tracker(records, print).sync():
        raise RuntimeError("The store could not be filled.")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        data = Path(scratch) / "tiny.npz"
        np.savez(data, X=np.random.default_rng(0).normal(size=(20, 8, 3)), y=np.arange(20) % 2)
        folders = {size: Path(scratch) / str(size) for size in SIZES}
        for size, folder in folders.items():
            fill(data, folder, size)
        costs: dict[int, list[float]] = {size: [] for size in SIZES}
        bare = []
        for first in range(1, ROUNDS * JOBS, JOBS):  # in turn, so that all meet the same machine
            for size, folder in folders.items():
                costs[size].append(cpu_seconds(data, folder, range(first, first + JOBS)) / JOBS)
            seeds = range(first + ROUNDS * JOBS, first + (ROUNDS + 1) * JOBS)
            bare.append(cpu_seconds(data, folders[SIZES[0]], seeds, pictures=False) / JOBS)
    medians = [statistics.median(costs[size]) for size in SIZES]
    for size, median in zip(SIZES, medians, strict=True):
        print(
            f"{size:>5,} stored runs: {median:.2f} s a job ({min(costs[size]):.2f} to {max(costs[size]):.2f})"
        )
    print(f"ratio: {medians[1] / medians[0]:.2f}")
    print(f"pictures=false: {statistics.median(bare):.3f} s a job")


if __name__ == "__main__":
    main()
