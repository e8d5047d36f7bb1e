"""The data sets that have a name. Importing this registers them."""

from . import chalearn, japanese_vowels, msr_action3d, msr_daily_activity3d, spoken_arabic_digits  # noqa: F401

__all__: list[str] = []
