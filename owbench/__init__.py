"""Compare distances, projections and classifiers on labelled sequences of vectors."""

from importlib.metadata import version

from owbench.registry import register

__all__ = ["__version__", "register"]
__version__ = version("owbench")
