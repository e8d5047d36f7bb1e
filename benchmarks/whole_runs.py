"""Wall time and peak memory of whole commands, each in a new process and a new output folder."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator

from owbench.experiment import read_results

SWEEP = ["-m", "owbench", "-m", "reducer=none,lda,owda", "dim=2,5,8", "classifier=knn,svm"]
DIGITS = ["-m", "owbench", "dataset=spoken_arabic_digits", "reducer=none"]
BEST = {"japanese_vowels": 8, "spoken_arabic_digits": 8, "msr_action3d": 10, "msr_daily_activity3d": 25}
# A child inherits its parent's peak memory, so a small process stands between us and the command.
PEAK_KIB = """
import resource, subprocess, sys

subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def measure(title: str, arguments: list[str], compile_again: bool = False) -> str:
    environment = {name: value for name, value in os.environ.items() if not name.endswith("_NUM_THREADS")}
    with tempfile.TemporaryDirectory() as folder:
        environment |= {"NUMBA_CACHE_DIR": folder} if compile_again else {}
        start = time.perf_counter()
        command = [sys.executable, "-c", PEAK_KIB, sys.executable, *arguments]
        peak = int(subprocess.check_output(command, cwd=folder, env=environment))
        return f"| {title} | {time.perf_counter() - start:.0f} | {peak / 1024:.0f} |"


def sharing() -> Iterator[str]:
    """How much fitting a sweep over `dim` does, by the runs' own records."""
    spent = []
    for dims in ("25", "range(1,21)"):
        with tempfile.TemporaryDirectory() as folder:
            sweep = ["-m", "dataset=msr_daily_activity3d", f"dim={dims}", f"output_dir={folder}"]
            subprocess.run([sys.executable, "-m", "owbench", *sweep], check=True, capture_output=True)
            spent.append(sum(result.seconds["reducer_fit"] for result in read_results(folder)))
    yield f"Fitting OWDA on Daily Activity: {spent[0]:.2f} s for one dim, {spent[1]:.2f} s for twenty"


def best() -> Iterator[str]:
    """The table of docs/measurements/best.md."""
    for dataset, dim in BEST.items():
        with tempfile.TemporaryDirectory() as folder:
            settings = ["experiment=best", f"dataset={dataset}", f"dim={dim}", f"output_dir={folder}"]
            start = sum(os.times()[2:4])  # the CPU time of child processes
            subprocess.run([sys.executable, "-m", "owbench", *settings], check=True, capture_output=True)
            seconds = sum(os.times()[2:4]) - start
            (result,) = read_results(folder)
        scores = " | ".join(f"{100 * result.metrics[name]:.2f}" for name in ("accuracy", "map"))
        yield f"| `{dataset}` | {dim} | {result.folds[0].choice} | {scores} | {seconds:.0f} |"


def runs() -> Iterator[str]:
    yield "| Command | Seconds | Peak MiB |\n|---|---|---|"
    yield measure("The README's sweep, compiling the kernels", SWEEP, compile_again=True)
    yield measure("The README's sweep, kernels cached", SWEEP)
    yield measure("Digits, DTW 1-NN", [*DIGITS, "distance=dtw"])
    yield measure("Digits, DTW 1-NN, map=false", [*DIGITS, "distance=dtw", "map=false"])
