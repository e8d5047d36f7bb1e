"""The data sets that have a name. Importing this package registers them."""

from . import (  # noqa: F401
    archives,
    chalearn,
    japanese_vowels,
    msr_action3d,
    msr_daily_activity3d,
    omniglot_strokes,
    spoken_arabic_digits,
)

__all__: list[str] = []
