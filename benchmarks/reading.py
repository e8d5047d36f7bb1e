"""Reading a long table: time and peak memory for a million rows, beside pandas' read_csv and groupby.

Run with `python benchmarks/reading.py [CHECKOUT]`. Given a checkout of another version, it times that too.
Each reading has a process of its own.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

N_ROWS = 1_000_000
FEATURES = ["ax", "ay", "az", "gx", "gy", "gz"]
FRAMES = 50
# A small table is read first, so that imports are not what is measured.
PROGRAM = """
import re, sys, time
from pathlib import Path
import pandas as pd
from owbench.datasets import load

def with_pandas(path):
    table = pd.read_csv(path).sort_values(["sequence", "time"])
    return [rows.to_numpy() for _, rows in table.iloc[:, :6].groupby(table["sequence"])]

def peak():
    return int(re.search(r"VmHWM:\\s*(\\d+)", Path("/proc/self/status").read_text())[1]) / 1024

read = with_pandas if sys.argv[3] == "pandas" else lambda path: load(path).X
read(sys.argv[1])
memory, start = peak(), time.process_time()
print(len(read(sys.argv[2])), time.process_time() - start, peak() - memory)
"""


def write_tables(folder: Path, n_rows: int) -> dict[str, Path]:
    folder.mkdir()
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


def measure(checkout: Path, small: Path, large: Path, reader: str = "owbench") -> tuple[float, float]:
    """Seconds of CPU, and the growth of peak memory in MB."""
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join([str(checkout), os.environ.get("PYTHONPATH", "")])
    }
    command = [sys.executable, "-B", "-c", PROGRAM, str(small), str(large), reader]
    n_sequences, seconds, memory = map(
        float, subprocess.check_output(command, cwd=checkout, env=environment).split()
    )
    if n_sequences != N_ROWS // FRAMES:
        raise RuntimeError(f"Read {n_sequences:.0f} sequences from {large}; expected {N_ROWS // FRAMES}.")
    return seconds, memory


def main() -> None:
    here, others = Path(__file__).resolve().parents[1], [Path(path).resolve() for path in sys.argv[1:]]
    with tempfile.TemporaryDirectory() as folder:
        small, large = (write_tables(Path(folder, str(n_rows)), n_rows) for n_rows in (1000, N_ROWS))
        peer, _ = measure(here, small["CSV"], large["CSV"], "pandas")
        print(f"| {N_ROWS:,} rows | Seconds | MB | To pandas |", *(f"To {other.name} |" for other in others))
        print("|---" * (4 + len(others)) + "|")
        for name in large:
            (seconds, memory), *before = (measure(one, small[name], large[name]) for one in (here, *others))
            ratios = (f"{seconds / other:.2f}× |" for other in (peer, *(time for time, _ in before)))
            print(f"| {name} | {seconds:.1f} | {memory:.0f} |", *ratios, flush=True)


if __name__ == "__main__":
    main()
