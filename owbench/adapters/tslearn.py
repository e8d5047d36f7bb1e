"""tslearn: a data set is `(sequences, frames, features)`, with NaN after the end of a shorter sequence."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from owbench.adapters.library import Comparison, Library, each_pair, is_class
from owbench.sequences import without_padding

# These are 1 for equal sequences and fall towards 0, so the distance is 1 minus their value.
SIMILARITIES = ("lcss", "gak")
DISTANCES = ("dtw", "soft_dtw", "ctw", "frechet", "dtw_limited_warping_length")


class Tslearn(Library):
    """The conventions of tslearn's classifiers, transformers and metrics."""

    name = "tslearn"
    base = "tslearn.TimeSeriesMixin"
    distance_package = "tslearn.metrics"

    def role(self, factory: Any) -> str | None:
        if not is_class(factory):
            return "distance" if factory.__name__ in DISTANCES + SIMILARITIES else None
        if any(parent.__name__ == "ClassifierMixin" for parent in factory.__mro__):
            return "classifier"
        return "transformer" if hasattr(factory, "transform") else None

    def collection(self, X: Sequence[np.ndarray]) -> Any:
        from tslearn.utils import to_time_series_dataset

        return to_time_series_dataset(list(X))

    def sequences(self, output: Any) -> list[np.ndarray]:
        return [without_padding(x) for x in np.asarray(output, dtype=np.float64)]

    def takes_unequal_lengths(self, estimator: Any) -> bool:
        return estimator.__sklearn_tags__().allow_variable_length

    def gives_vectors(self, transformer: Any) -> bool:
        return hasattr(transformer, "n_segments")

    def min_frames(self, estimator: Any, shortest: int) -> int:
        return getattr(estimator, "n_segments", 1)

    def has_probabilities(self, classifier: Any) -> bool:
        # Its SVM has the method, but the method fails unless `probability` is set.
        return super().has_probabilities(classifier) and bool(getattr(classifier, "probability", True))

    def scorer(self, classifier: Any) -> Callable[[Any], Any] | None:
        is_by_pairs = getattr(classifier, "decision_function_shape", None) == "ovo"
        return None if is_by_pairs else getattr(classifier, "decision_function", None)

    def comparison(self, distance: Any, parameters: Mapping[str, Any]) -> Comparison:
        matrix = partial(each_pair, partial(distance, **parameters))
        if distance.__name__ in SIMILARITIES:
            return Comparison(lambda queries, references: 1 - np.array(matrix(queries, references)))
        return Comparison(matrix)
