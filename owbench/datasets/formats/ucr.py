"""The UCR archive's .tsv: no header; a label, then one feature's values, in each line."""

from pathlib import Path

import numpy as np

from owbench.datasets.formats.layout import Layout, split_line
from owbench.datasets.formats.text import parse_numbers
from owbench.datasets.recordings import Recordings
from owbench.sequences import without_padding


def read_ucr(path: Path, text: str, layout: Layout) -> Recordings:
    """The archive pads short sequences with NaN, which is dropped."""
    X, y, lines = [], [], []
    for number, line in enumerate(text.split("\n")[layout.first_line - 1 :], layout.first_line):
        label, *cells = split_line(line, layout.separator) or [""]
        if not label and not any(cells):
            continue
        place = f"{path}, line {number}"
        if not label or not cells:
            raise ValueError(f"{place}: expected a label and then the values, as in the UCR archive.")
        if "," in line and layout.separator != ",":
            cells = [cell.replace(",", ".") if "." not in line else cell for cell in cells]
        X.append(without_padding(parse_numbers(cells, place)[:, None]))
        y.append(label)
        lines.append(number)
    return Recordings(
        X,
        lambda sequence, frame: f"{path}, line {lines[sequence]}",
        y=np.array(y),
        notes=["no header: read in the UCR archive's layout, a label and a sequence in each line"],
    )
