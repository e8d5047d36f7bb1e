"""Tables, statistics and a page from stored runs: the command `owbench report`, and `read_runs`."""

# Every sweep's closing table imports this package, so nothing here may load Matplotlib or pandas.
from owbench.results.frame import read_runs

__all__ = ["read_runs"]
