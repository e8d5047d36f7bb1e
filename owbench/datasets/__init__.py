"""Named data sets, and readers for the user's own files."""

from owbench.datasets import file, named  # noqa: F401
from owbench.datasets.dataset import Dataset
from owbench.datasets.loading import load

__all__ = ["Dataset", "load"]
