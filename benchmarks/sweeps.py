"""Wall time of whole sweeps, beside a checkout of an earlier release.

    git worktree add ../released 5a08e13
    python -m benchmarks.sweeps ../released

Each command is a new process. Both sides first run once, to compile their kernels.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

README = "-m reducer=none,lda,owda dim=2,5,8 classifier=knn,svm"
TINY = "-m dataset=file dataset.path=tiny.npz reducer=pca dim=2 distance=dtw pictures=false"


def seconds(checkout: Path, folder: Path, line: str) -> tuple[float, float]:
    """Run a command of that checkout, and return its wall time and its CPU time."""
    path = os.pathsep.join(filter(None, [str(checkout), os.environ.get("PYTHONPATH")]))
    command = [sys.executable, "-m", "owbench", *line.split()]
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    subprocess.run(
        command, cwd=folder, env=os.environ | {"PYTHONPATH": path}, check=True, capture_output=True
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.perf_counter() - start, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("released", type=Path, help="a checkout of the release to compare with")
    parser.add_argument("--jobs", type=int, default=300, help="the number of tiny jobs (300)")
    parser.add_argument("--rounds", type=int, default=1, help="the best of this many is shown (1)")
    arguments = parser.parse_args()
    checkouts = {"released": arguments.released.resolve(), "now": Path(__file__).resolve().parents[1]}
    cases = {
        "The README's sweep in a new folder": f"{README} output_dir=readme-{{}}",
        "The same again, all reused": f"{README} output_dir=readme-{{}}",
        f"{arguments.jobs} tiny jobs with `pictures=false`": (
            f"{TINY} seed=range({arguments.jobs}) output_dir=tiny-{{}}"
        ),
    }
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        np.savez(folder / "tiny.npz", X=np.random.default_rng(0).normal(size=(20, 8, 3)), y=np.arange(20) % 2)
        for side, checkout in checkouts.items():
            for line in ("-m classifier=knn,svm", TINY):
                seconds(checkout, folder, f"{line} output_dir=warm-{side}")
        print("| Sweep | Released (s) | Now (s) | Ratio | Ratio of CPU time |\n|---|---|---|---|---|")
        for title, line in cases.items():
            rounds = [
                [
                    seconds(checkout, folder, line.format(f"{side}{number}"))
                    for side, checkout in checkouts.items()
                ]
                for number in range(arguments.rounds)
            ]
            released, now = np.min(rounds, axis=0)
            wall, cpu = now / released
            print(f"| {title} | {released[0]:.1f} | {now[0]:.1f} | {wall:.2f} | {cpu:.2f} |", flush=True)


if __name__ == "__main__":
    main()
