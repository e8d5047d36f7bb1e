"""aeon: a collection is `(sequences, features, frames)`, or a list of `(features, frames)` arrays."""

import inspect
from collections.abc import Callable, Mapping, Sequence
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

# A derivative is taken over three frames, and aeon does not check that there are so many.
MIN_FRAMES = {"ddtw_distance": 3, "wddtw_distance": 3}
# These compare frame by frame, and would silently cut the longer sequence.
LOCK_STEP_MODULES = ("aeon.distances.pointwise.", "aeon.distances._shift_scale_invariant")


class Aeon(Library):
    """The conventions of aeon's classifiers, collection transformers and distance functions."""

    name = "aeon"
    base = "aeon.BaseAeonEstimator"
    distance_package = "aeon.distances"

    def extras(self, factory: Any) -> str | None:
        needs = factory.get_class_tag("python_dependencies", False) if is_class(factory) else None
        return "aeon,torch" if "torch" in str(needs) else "aeon"

    def role(self, factory: Any) -> str | None:
        if not is_class(factory):
            is_for_one_pair = factory.__name__.endswith("_distance") and "pairwise" not in factory.__name__
            return "distance" if is_for_one_pair else None
        if derives_from(factory, "aeon.BaseClassifier"):
            return "classifier"
        return "transformer" if derives_from(factory, "aeon.BaseCollectionTransformer") else None

    def collection(self, X: Sequence[np.ndarray]) -> Any:
        return channels_first(X) if have_equal_lengths(X) else [np.array(x.T, order="C") for x in X]

    def sequences(self, output: Any) -> list[np.ndarray]:
        return [np.asarray(x).T for x in output]

    def takes_unequal_lengths(self, estimator: Any) -> bool:
        return bool(estimator.get_tag("capability:unequal_length"))

    def gives_vectors(self, transformer: Any) -> bool:
        return transformer.get_tag("output_data_type") == "Tabular"

    def min_frames(self, estimator: Any, shortest: int) -> int:
        # A shapelet may span the whole of the shortest training sequence.
        return shortest if estimator.get_tag("algorithm_type") == "shapelet" else 1

    def has_probabilities(self, classifier: Any) -> bool:
        return self.scorer(classifier) is None

    def scorer(self, classifier: Any) -> Callable[[Any], Any] | None:
        # These families end in a ridge classifier, and their `predict_proba` gives only 0 and 1.
        last, features = _last_step(classifier)
        if hasattr(last, "predict_proba") or not hasattr(last, "decision_function"):
            return None
        return lambda X: last.decision_function(features(X))

    def comparison(self, distance: Any, parameters: Mapping[str, Any]) -> Comparison:
        # numba dispatches a call far more slowly when arguments are left to their defaults.
        bound = inspect.signature(distance).bind(None, None, **parameters)
        bound.apply_defaults()
        between = partial(distance, **dict(list(bound.arguments.items())[2:]))
        return Comparison(
            lambda queries, references: each_pair(
                between, channels_first(queries), channels_first(references)
            ),
            needs_equal_lengths=distance.__module__.startswith(LOCK_STEP_MODULES),
            min_frames=MIN_FRAMES.get(distance.__name__, 1),
        )


def _last_step(classifier: Any) -> tuple[Any, Callable[[Any], Any]]:
    """Return the scikit-learn model inside a fitted classifier, if known, and how to make its input."""
    if derives_from(type(classifier), "aeon.RDSTClassifier") and classifier.is_fitted:
        return classifier.estimator_, classifier.transformer_.transform
    if derives_from(type(classifier), "aeon.MultiRocketHydraClassifier") and classifier.is_fitted:
        halves = [
            (classifier._transform_hydra, classifier._scale_hydra),
            (classifier._transform_multirocket, classifier._scale_multirocket),
        ]
        return classifier.classifier, lambda X: np.hstack([b.transform(a.transform(X)) for a, b in halves])
    return getattr(classifier, "pipeline_", getattr(classifier, "clf_", None)), lambda X: X
