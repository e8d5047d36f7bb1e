"""Parameters in the data's units, whose value "auto" is fitted on the training sequences."""

import re
from typing import Annotated, Any

from owbench.parameters import Number

_AUTO = re.compile(r"auto(?:([*/])(\d*\.?\d+))?")


def auto_factor(text: str) -> float:
    """Give 1 for "auto", 4 for "auto*4" and 0.25 for "auto/4". Any other kind of text gives 0."""
    match = _AUTO.fullmatch(text)
    number = float(match[2] or 1) if match else 0.0
    return 1 / number if match and number and match[1] == "/" else number


class NumberOrAuto(Number):
    """A number in a range, "auto", or a multiple such as "auto*4" or "auto/4"."""

    def __contains__(self, value: Any) -> bool:
        return auto_factor(value) > 0 if isinstance(value, str) else super().__contains__(value)

    def __str__(self) -> str:
        return f"{super().__str__()}, 'auto', or a multiple such as 'auto*4' or 'auto/4'"


PositiveOrAuto = Annotated[float | str, NumberOrAuto(above=True)]
NonNegativeOrAuto = Annotated[float | str, NumberOrAuto()]
