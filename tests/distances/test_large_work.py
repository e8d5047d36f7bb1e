"""Limits of size, Ctrl-C, threads, and CPUs without wide vectors."""

import os
import signal
import subprocess
import sys
import time
import tracemalloc

import numpy as np
import pytest

from owbench.distances import DTW, OPW, Sinkhorn, SoftDTW
from owbench.kernels.simd import EIGHT_VECTORS_FIT


def test_memory_is_linear_in_length():
    def peak(length):
        x, y = np.random.default_rng(0).normal(size=(2, length, 13))
        opw = OPW().fit([x, y])
        opw(x[:9], y[:9])
        tracemalloc.start()
        opw(x, y)
        _, size = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return size

    assert peak(20_000) < 15 * peak(2_000)


LONG = np.sin(np.arange(30_000) / 50)
SPIKED = np.where(np.arange(30_000) == 100, 1e6, LONG)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Sinkhorn(cost_scale=1)(LONG, LONG), "backend='numba'"),
        (lambda: Sinkhorn(cost_scale=1, backend="numba")(LONG, LONG), "limit of 4 GiB.*resample"),
        (lambda: OPW(cost_scale=1)(SPIKED, LONG), "limit of 4 GiB.*outlying"),
        (lambda: OPW(cost_scale=1).align(LONG, LONG).plan, "dense plan"),
        (lambda: DTW(window=0).align(LONG, LONG).plan, "dense plan"),
        (lambda: DTW().pairwise(np.zeros((20_000, 1, 1))), "in blocks"),
    ],
)
def test_too_large_a_call_is_refused_with_the_remedy(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("kind", [OPW, DTW, SoftDTW, Sinkhorn])
def test_threads_change_no_bit(kind):
    rng = np.random.default_rng(0)
    X = [rng.normal(size=(length, 3)) for length in rng.integers(60, 70, size=36)]
    one, two = (kind(n_jobs=n_jobs).fit(X).pairwise(X) for n_jobs in (1, 2))
    np.testing.assert_array_equal(one, two)


INTERRUPTED = """
import numpy as np
from owbench.distances import DTW, OPW

X = np.random.default_rng(0).normal(size=(3000, 400, 3))
dtw, opw = DTW(n_jobs=1), OPW(cost_scale=1, n_sweeps=10**9)
dtw(X[0], X[1]), OPW(cost_scale=1)(X[0], X[1])
endless = X.reshape(-1, 3)
for work in (lambda: dtw(endless, endless), lambda: opw.pairwise(X)):
    try:
        print("started", flush=True)
        work()
    except KeyboardInterrupt:
        print("stopped", flush=True)
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_stops_work_that_would_take_hours():
    def default_signal():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    command = [sys.executable, "-c", INTERRUPTED]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, preexec_fn=default_signal) as child:
        try:
            assert child.stdout.readline() == "started\n"
            for _ in range(2):
                time.sleep(1.5)
                child.send_signal(signal.SIGINT)
            assert child.communicate(timeout=60)[0].count("stopped") >= 1
            assert child.returncode == 0
        finally:
            child.kill()


VALUES = """
import numpy as np
from owbench.distances import DTW, OPW

for features in (3, 30):
    X = np.random.default_rng(0).normal(size=(3, 50, features))
    print(*DTW().pairwise(X).ravel(), *OPW().fit(X).pairwise(X).ravel())
"""


@pytest.mark.slow
def test_a_generic_cpu_with_the_other_register_layout_gives_the_same_values(capsys, tmp_path):
    environment = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    layout = f"from owbench.kernels import simd; simd.EIGHT_VECTORS_FIT = {not EIGHT_VECTORS_FIT}"
    generic = subprocess.check_output([sys.executable, "-c", layout + VALUES], env=environment, text=True)
    exec(VALUES)
    native = capsys.readouterr().out
    np.testing.assert_allclose(np.array(generic.split(), float), np.array(native.split(), float), rtol=1e-10)
