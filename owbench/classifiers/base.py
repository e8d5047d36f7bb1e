"""What all classifiers share: matching test labels with the classes of training."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin


class Classifier(ClassifierMixin):
    """Scores labels of any sortable type, and warns of those that training never saw."""

    classes_: np.ndarray

    def score(self, X: Any, y: ArrayLike, sample_weight: np.ndarray | None = None) -> float:
        """The share of `X` whose label is predicted."""
        predictions = self.predict(X)
        truth = encode_labels(y, self.classes_, len(predictions))
        is_right = np.searchsorted(self.classes_, predictions) == truth
        return float(np.average(is_right, weights=sample_weight))


def encode_labels(y: ArrayLike, classes: np.ndarray, n_sequences: int) -> np.ndarray:
    """Each label's index in `classes`. Other labels get the indices after those, with a warning."""
    if np.shape(y) != (n_sequences,):
        raise ValueError(
            f"Expected one label for each of {n_sequences} sequences; y has shape {np.shape(y)}."
        )
    codes = {label: code for code, label in enumerate(classes.tolist())}
    encoded = np.array([codes.setdefault(label, len(codes)) for label in np.asarray(y).tolist()])
    if unseen := list(codes)[len(classes) :]:
        names = ", ".join(map(repr, unseen[:5])) + (", ..." if len(unseen) > 5 else "")
        warnings.warn(
            f"Labels unseen in training ({names}) are counted as wrong: "
            f"{np.sum(encoded >= len(classes))} of {n_sequences} sequences.",
            stacklevel=3,
        )
    return encoded
