"""The cost scale: the cost between frames that counts as 1 against a regulariser."""

from typing import ClassVar

from owbench.distances.automatic import PositiveOrAuto
from owbench.distances.blocks import BlockDistance
from owbench.distances.frame_costs import FrameCost, auto_scale
from owbench.sequences import Sequences


class ScaledDistance(BlockDistance):
    """A distance with a `cost_scale`: a number, "auto", or a multiple such as "auto*4" or "auto/4"."""

    _auto_parameters: ClassVar[dict[str, float | None]] = {"cost_scale": None}

    def __init__(self, *, cost_scale: PositiveOrAuto = "auto", frame_cost: FrameCost = "sqeuclidean") -> None:
        self.cost_scale = cost_scale
        self.frame_cost = frame_cost

    def _auto_value(self, name: str, sequences: Sequences) -> float:
        return self._auto_scale(sequences)

    def _auto_scale(self, sequences: Sequences) -> float:
        return auto_scale(sequences, self.frame_cost)
