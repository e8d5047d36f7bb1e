import os
import subprocess
import sys

import pytest

SCRIPT = """
from owbench.kernels.compile import kernel

@kernel
def double(x):
    return 2 * x

assert double(2) == 4
"""


@pytest.mark.slow
def test_two_processors_share_no_file_of_the_cache(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    for processor in ({}, {"NUMBA_CPU_NAME": "generic"}):
        environment = os.environ | processor | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        subprocess.run([sys.executable, tmp_path / "script.py"], env=environment, check=True)
    assert len(list(tmp_path.glob("cache/**/*.nbi"))) == len(list(tmp_path.glob("cache/**/*.1.nbc"))) == 2
