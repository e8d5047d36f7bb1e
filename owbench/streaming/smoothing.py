"""Chooses a class for each window, so that the class changes only on enough evidence."""

import numpy as np


def choose_classes(votes: np.ndarray, previous: int | None, lookahead: int, penalty: float) -> np.ndarray:
    """Return a class for each row of `votes` except the last `lookahead`.

    A path through the classes gains the votes of the classes that it visits, and loses `penalty` for each
    change. Each row gets the first class of the best path that continues from the previous choice over that
    row and the next `lookahead`. This is Viterbi decoding with a fixed lag, so no choice depends on how the
    rows are divided between calls.
    """
    n_rows = len(votes) - lookahead
    if n_rows <= 0:
        return np.empty(0, int)
    gains = votes[lookahead:]
    for offset in reversed(range(lookahead)):
        gains = votes[offset : offset + n_rows] + np.maximum(gains, gains.max(1, keepdims=True) - penalty)
    chosen = gains.argmax(axis=1)
    for row, best in enumerate(chosen):
        if previous is not None and gains[row, previous] > gains[row, best] - penalty:
            chosen[row] = previous
        previous = chosen[row]
    return chosen
