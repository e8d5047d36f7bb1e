"""sktime: a panel is `(sequences, features, frames)`, or a list of `(frames, features)` DataFrames."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from owbench.adapters.library import (
    Comparison,
    Library,
    channels_first,
    derives_from,
    each_pair,
    have_equal_lengths,
    is_class,
)

# A derivative is taken over three frames.
MIN_FRAMES = {"ddtw_distance": 3, "wddtw_distance": 3}
LOCK_STEP = ("euclidean_distance", "squared_distance")


class Sktime(Library):
    """The conventions of sktime's classifiers, transformers, and distances between panels."""

    name = "sktime"
    base = "sktime.BaseObject"
    distance_package = "sktime.dists_kernels"

    def role(self, factory: Any) -> str | None:
        if not is_class(factory):
            is_for_one_pair = factory.__name__.endswith("_distance") and "pairwise" not in factory.__name__
            return "distance" if is_for_one_pair else None
        if derives_from(factory, "sktime.BasePairwiseTransformerPanel"):
            return "distance" if factory.get_class_tag("pwtrafo_type") == "distance" else None
        if derives_from(factory, "sktime.BaseClassifier"):
            return "classifier"
        return "transformer" if derives_from(factory, "sktime.BaseTransformer") else None

    def collection(self, X: Sequence[np.ndarray]) -> Any:
        import pandas as pd

        return channels_first(X) if have_equal_lengths(X) else [pd.DataFrame(x, copy=True) for x in X]

    def sequences(self, output: Any) -> list[np.ndarray]:
        from sktime.datatypes import convert_to

        return [np.asarray(x) for x in convert_to(output, "df-list", as_scitype="Panel")]

    def takes_unequal_lengths(self, estimator: Any) -> bool:
        return bool(estimator.get_tag("capability:unequal_length"))

    def gives_vectors(self, transformer: Any) -> bool:
        return transformer.get_tag("scitype:transform-output") == "Primitives"

    def comparison(self, distance: Any, parameters: Mapping[str, Any]) -> Comparison:
        if is_class(distance):
            pairwise = distance(**parameters)
            return Comparison(
                lambda queries, references: pairwise(channels_first(queries), channels_first(references)),
                needs_equal_lengths=not self.takes_unequal_lengths(pairwise),
            )
        between = partial(distance, **parameters)
        return Comparison(
            lambda queries, references: each_pair(
                between, channels_first(queries), channels_first(references)
            ),
            needs_equal_lengths=distance.__name__ in LOCK_STEP,
            min_frames=MIN_FRAMES.get(distance.__name__, 1),
        )
