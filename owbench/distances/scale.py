"""The cost scale: the cost between frames that counts as 1 against a regulariser."""

from typing import ClassVar

from owbench.distances.blocks import BlockDistance
from owbench.distances.frame_costs import FrameCost, auto_scale
from owbench.sequences import Sequences


class ScaledDistance(BlockDistance):
    """A distance with a `cost_scale`: a number, "auto", or a multiple such as "auto*4" or "auto/4"."""

    cost_scale: float | str = "auto"
    frame_cost: FrameCost = "sqeuclidean"
    _auto_parameters: ClassVar[dict[str, float | None]] = {"cost_scale": None}

    def _auto_value(self, name: str, sequences: Sequences) -> float:
        return auto_scale(sequences, self.frame_cost)
