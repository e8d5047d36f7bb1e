"""`python -m benchmarks [SECTION ...]` prints the figures of docs/performance.md.

It needs uv, the digits and both MSR sets under OWBENCH_DATA, and an otherwise idle machine.
"""

import argparse
import os

# Before NumPy loads, and inherited by the peers.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")

from benchmarks.against_peers import owda, peers
from benchmarks.scaling import generic, length, limit, threads
from benchmarks.whole_runs import runs, sharing

SECTIONS = {
    section.__name__: section for section in (peers, owda, length, threads, generic, limit, runs, sharing)
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument(
    "sections", nargs="*", metavar="SECTION", help=f"any of {', '.join(SECTIONS)}; default: all"
)
names = parser.parse_args().sections or list(SECTIONS)
if unknown := set(names) - set(SECTIONS):
    parser.error(f"unknown section {unknown.pop()!r}; known: {', '.join(SECTIONS)}")
for name in names:
    for line in SECTIONS[name]():
        print(line, flush=True)
    print()
