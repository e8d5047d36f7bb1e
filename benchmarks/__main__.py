"""`python -m benchmarks [SECTION ...]` prints the figures of docs/measurements/.

It needs uv, an otherwise idle machine, and under OWBENCH_DATA the digits, both MSR sets, the UEA problems
Libras, RacketSports and SelfRegulationSCP1, and problems of the UCR archive.
"""

import argparse
import os
from importlib import import_module

# The functions that print each section, by module.
MODULES = {
    "against_peers": ["peers", "elastic", "one_channel", "owda"],
    "clustering": ["kasba", "kmeans_dtw", "kmeans_ari"],
    "search": ["search", "peer_search", "growth", "float32", "periodic", "subsequence"],
    "scaling": ["length", "threads", "generic", "limit"],
    "reducers": ["reducers"],
    "losses": ["losses"],
    "transport": ["partial", "partial_tuned", "deep_owda"],
    "whole_runs": ["runs", "sharing", "best"],
}
SECTIONS = {name: module for module, names in MODULES.items() for name in names}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument(
    "sections", nargs="*", metavar="SECTION", help=f"any of {', '.join(SECTIONS)}; default: all"
)
parser.add_argument(
    "--avx2",
    action="store_true",
    help="compile for AVX2 on a CPU that has more. This restricts owbench, aeon and tslearn, which use "
    "numba, but not dtaidistance, NumPy or POT",
)
arguments = parser.parse_args()
if unknown := set(arguments.sections) - set(SECTIONS):
    parser.error(f"unknown section {unknown.pop()!r}; known: {', '.join(SECTIONS)}")

# Before NumPy and numba load, and inherited by the peers.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
if arguments.avx2:
    # Without the second, numba adds the host's features to the named CPU. Its cache keeps the CPUs apart.
    os.environ.update(NUMBA_CPU_NAME="haswell", NUMBA_CPU_FEATURES="")
for name in arguments.sections or SECTIONS:
    for line in getattr(import_module(f"benchmarks.{SECTIONS[name]}"), name)():
        print(line, flush=True)
    print()
