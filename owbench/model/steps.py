"""How fitted steps are called, in a run and in its saved model alike."""

from typing import Any

import numpy as np

from owbench.discovery import is_built_in
from owbench.sequences import Sequences, check_sequences

Steps = tuple[tuple[str, Any], ...]


def input_for(estimator: Any, X: Any) -> Any:
    """Give an estimator its input. A plugin gets a copy, so it cannot change a cached stage."""
    if is_built_in(type(estimator)):
        return X
    return [x.copy() for x in X] if isinstance(X, Sequences) else X.copy()


def apply_step(name: str, estimator: Any, X: Sequences) -> Any:
    """A fitted step's checked output: a 2-D array from the encoder, sequences from the others."""
    output, who = estimator.transform(input_for(estimator, X)), type(estimator).__name__
    if name == "encoder":
        output = np.asarray(output, dtype=np.float64)
        if output.ndim != 2 or not np.isfinite(output).all():
            raise ValueError(
                f"{who} must give one finite vector for each sequence; got shape {output.shape}."
            )
    else:
        output = check_sequences(output, name=f"{who}'s output sequence")
    if len(output) != len(X):
        raise ValueError(f"{who} gave {len(output)} results for {len(X)} sequences.")
    return output
