"""One way to fit and apply an estimator of any kind, and the sequences that the checks start from."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from owbench.distances import DTW
from owbench.registry import Component
from owbench.sequences import check_sequences

N_FEATURES = 6
LABELS = np.arange(12) % 3


class ContractError(Exception):
    """A component failed a check. The message says what happened."""


def require(condition: Any, seen: str) -> None:
    if not condition:
        raise ContractError(seen)


def require_error(call: Callable[[], Any], what: str, *words: str) -> None:
    """`call` must raise a ValueError whose message holds all of `words`."""
    try:
        call()
    except ValueError as error:
        missing = [word for word in words if word not in str(error)]
        require(not missing, f"The error for {what} ({str(error)!r}) does not mention {missing}.")
    else:
        raise ContractError(f"It accepted {what} without an error.")


def require_same(actual: np.ndarray, expected: np.ndarray, seen: str, tolerance: float = 1e-7) -> None:
    """Equal to within `tolerance` of the largest value."""
    require(actual.shape == expected.shape, seen)
    gap = np.abs(actual - expected).max()
    require(gap <= tolerance * np.abs(expected).max(), f"{seen} The largest difference is {gap:.3g}.")


def sequences(lengths: Any, n_features: int = N_FEATURES, seed: int = 0) -> list[np.ndarray]:
    """Noisy waves of three classes in turn. The values are whole, so any type holds them exactly."""
    rng = np.random.default_rng(seed)
    phases = np.random.default_rng(0).uniform(0, 2 * np.pi, (3, n_features))
    waves = (np.sin(np.linspace(0, 4, n)[:, None] + phases[k % 3]) for k, n in enumerate(lengths))
    return [np.round(40 + 15 * wave + rng.uniform(-8, 8, wave.shape)) for wave in waves]


def training(n_features: int = N_FEATURES) -> list[np.ndarray]:
    return sequences(9 + np.arange(len(LABELS)) % 5, n_features)


def new(n_features: int = N_FEATURES) -> list[np.ndarray]:
    return sequences([10, 8, 15], n_features, seed=1)


@dataclass
class Subject:
    """A registered estimator under test."""

    component: Component

    @property
    def kind(self) -> str:
        return self.component.kind

    @property
    def takes_sequences(self) -> bool:
        return self.component.takes != "vectors"

    def has(self, parameter: str) -> bool:
        return parameter in self.component.defaults

    def build(self, **parameters: Any) -> Any:
        """The estimator at its defaults, but for the two parameters that every run supplies."""
        supplied: dict[str, Any] = {}
        if self.kind == "reducer" and self.has("n_components"):
            supplied["n_components"] = 2
        if self.kind == "classifier" and self.component.uses == "distance":
            supplied["distance"] = self.component.variant.get("distance") or DTW()
        return self.component.build(**supplied | parameters)

    def inputs(self, X: Any) -> Any:
        """What the estimator gets for the sequences `X`: a vector classifier gets two frames of each."""
        return X if self.takes_sequences else np.array([np.concatenate([x[0], x[-1]]) for x in X])

    def packed(self, inputs: Any) -> Any:
        return check_sequences(inputs) if self.takes_sequences else inputs

    def fit(self, X: Any, y: Any = LABELS, **parameters: Any) -> Any:
        model = self.build(**parameters)
        model.fit(self.inputs(X), y)
        return model

    @cached_property
    def model(self) -> Any:
        return self.fit(training())

    @cached_property
    def expected(self) -> np.ndarray:
        return self.apply(self.model, new())

    def run(self, train: Any, X: Any, y: Any = LABELS, **parameters: Any) -> np.ndarray:
        return self.apply(self.fit(train, y, **parameters), X, train)

    def apply(self, model: Any, X: Any, references: Any = None) -> np.ndarray:
        """The output for `X` as one finite array, whose rows follow `X`'s order."""
        if self.kind == "distance":
            output = np.asarray(model.pairwise(X, training() if references is None else references))
            require(output.ndim == 2 and len(output) == len(X), f"pairwise gave the shape {output.shape}.")
        elif self.kind == "classifier":
            output = _classify(model, self.inputs(X))
        elif self.kind == "encoder":
            output = model.transform(X)
            is_table = isinstance(output, np.ndarray) and output.ndim == 2 and len(output) == len(X)
            require(is_table, "transform must return a 2-D array with a row for each sequence.")
        else:
            output = _join(model.transform(X), len(X))
        require(np.isfinite(output).all(), "The output holds NaN or infinity.")
        return output


def _classify(model: Any, X: Any) -> np.ndarray:
    """Each prediction's index among the classes, beside any scores."""
    predictions, classes = np.asarray(model.predict(X)), np.asarray(model.classes_).tolist()
    are_labels = predictions.shape == (len(X),) and set(predictions.tolist()) <= set(classes)
    require(are_labels, "predict must return one of classes_ for each sequence.")
    scores = [
        getattr(model, name)(X) for name in ("decision_function", "predict_proba") if hasattr(model, name)
    ]
    return np.column_stack([[classes.index(label) for label in predictions.tolist()], *scores]).astype(float)


def _join(outputs: Any, n_sequences: int) -> np.ndarray:
    are_sequences = len(outputs) == n_sequences and all(np.ndim(x) == 2 and np.size(x) for x in outputs)
    require(are_sequences, "transform must return a (frames, features) array, not empty, for each sequence.")
    require(len({np.shape(x)[1] for x in outputs}) == 1, "The outputs differ in their number of features.")
    return np.concatenate(outputs)
