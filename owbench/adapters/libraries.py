"""The libraries that have an adapter."""

from typing import Any

from owbench.adapters.aeon import Aeon
from owbench.adapters.library import Library
from owbench.adapters.sktime import Sktime
from owbench.adapters.tslearn import Tslearn

LIBRARIES: tuple[Library, ...] = (Aeon(), Sktime(), Tslearn())

EXAMPLES = {
    "classifier": "a classifier of sequences, such as aeon.classification.feature_based.Catch22Classifier",
    "transformer": "a transformer of collections, such as aeon.transformations.collection.Normalizer",
    "distance": "a distance between two sequences, such as aeon.distances.msm_distance",
}


def library_of(factory: Any) -> Library | None:
    """The library whose conventions a class or function follows, if any."""
    return next((library for library in LIBRARIES if library.owns(factory)), None)


def require_role(factory: Any, role: str) -> Library:
    """The library of a class or function, or a ValueError if it cannot serve in that role."""
    library = library_of(factory)
    if library is None or library.role(factory) != role:
        name = getattr(factory, "__name__", repr(factory))
        raise ValueError(f"Cannot adapt {name}. From aeon, sktime or tslearn, name {EXAMPLES[role]}.")
    return library
