"""The data sets that have a name. Importing this registers them."""

from owbench.datasets.named import japanese_vowels  # noqa: F401

__all__: list[str] = []
