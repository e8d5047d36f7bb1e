"""The baseline: no reduction."""

import numpy as np

from owbench.reducers.base import Reducer
from owbench.registry import register


@register("reducer", "none")
class NoReduction(Reducer):
    """Keep every feature."""

    @property
    def n_components_(self) -> int:  # type: ignore[override]
        return self.n_features_in_

    def transform_one(self, x: np.ndarray) -> np.ndarray:
        return x
