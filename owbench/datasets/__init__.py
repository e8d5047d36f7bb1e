"""Named data sets, and the user's own files as data sets."""

from owbench.datasets import file, named  # noqa: F401
from owbench.datasets.dataset import Dataset
from owbench.datasets.loading import from_dataframe, load, load_recordings
from owbench.io.recording import Recording

__all__ = ["Dataset", "Recording", "from_dataframe", "load", "load_recordings"]
