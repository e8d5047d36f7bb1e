"""Named data sets, readers for the user's own files, and splits."""

from owbench.datasets import file, named, resamples, splits  # noqa: F401
from owbench.datasets.dataset import Dataset
from owbench.datasets.loading import load

__all__ = ["Dataset", "load"]
