"""Other libraries' distances."""

import pkgutil
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.utils import gen_batches

from owbench.adapters.estimators import resampled
from owbench.adapters.libraries import LIBRARIES, require_role
from owbench.adapters.library import Comparison
from owbench.distances import Distance
from owbench.progress import progress
from owbench.registry import parameters_of
from owbench.sequences import Sequences
from owbench.words import suggest

# The pairs between two updates of the progress bar.
BLOCK_PAIRS = 4096


class AdaptedDistance(Distance):
    """A distance from aeon, sktime or tslearn, on `(frames, features)` sequences.

    If the distance needs equal lengths, the shorter sequence of a pair is resampled to the length of the
    longer, with a warning. tslearn's `lcss` and `gak` are similarities, so 1 minus their value is returned.

    Parameters
    ----------
    function : str, default="aeon.distances.dtw_distance"
        The import path of a function of two sequences, or of one of sktime's distance classes.
    parameters : dict or None, default=None
        Its other arguments.

    Attributes
    ----------
    n_features_in_ : int
        The number of features in a frame, if `fit` was called.

    Examples
    --------
    >>> AdaptedDistance("tslearn.metrics.dtw")([0, 0, 1], [0, 4])
    3.0
    """

    import_path_attributes = ("function",)

    def __init__(
        self, function: str = "aeon.distances.dtw_distance", *, parameters: dict[str, Any] | None = None
    ) -> None:
        self.function = function
        self.parameters = parameters

    def check_parameters(self) -> None:
        """Raise ValueError if `function` is not one of the libraries' distances, or lacks a parameter."""
        self._comparison()

    def between(self, x: np.ndarray, y: np.ndarray) -> float:
        return float(AdaptedDistance._matrix(self, Sequences.pack([x]), Sequences.pack([y]))[0, 0])

    def _comparison(self) -> Comparison:
        # The path may come from a saved model, which must not be able to import or call anything else.
        packages = [library.distance_package for library in LIBRARIES]
        if not str(self.function).startswith(tuple(f"{package}." for package in packages)):
            raise ValueError(f"function must be a path inside {', '.join(packages)}; got {self.function!r}.")
        try:
            function = pkgutil.resolve_name(self.function)
        except (ImportError, AttributeError) as error:
            raise ValueError(f"Cannot import the distance {self.function}: {error}.") from None
        library, known = require_role(function, "distance"), distance_parameters(function)
        for name in self.parameters or {}:
            if name not in known:
                raise ValueError(f"{self.function} has no parameter {name!r}. {suggest(name, known)}")
        return library.comparison(function, self.parameters or {})

    def _matrix(self, queries: Sequences, references: Sequences) -> np.ndarray:
        comparison, matrix = self._comparison(), np.empty((len(queries), len(references)))
        self._warn_of_resampling(comparison, np.concatenate([queries.lengths, references.lengths]))
        with progress(matrix.size, self.function) as advance:
            for rows, columns in _blocks(queries.lengths, references.lengths):
                n, m = (
                    max(len(x), comparison.min_frames) for x in (queries[rows[0]], references[columns[0]])
                )
                n, m = (max(n, m),) * 2 if comparison.needs_equal_lengths else (n, m)
                matrix[np.ix_(rows, columns)] = comparison.matrix(
                    np.array([resampled(queries[row], n) for row in rows]),
                    np.array([resampled(references[column], m) for column in columns]),
                )
                advance(len(rows) * len(columns))
        return matrix

    def _warn_of_resampling(self, comparison: Comparison, lengths: np.ndarray) -> None:
        if comparison.needs_equal_lengths and np.ptp(lengths):
            change = "equal lengths, so the shorter sequence of each pair is resampled to the longer's length"
        elif lengths.min() < comparison.min_frames:
            change = f"a minimum length, so shorter sequences are resampled to {comparison.min_frames} frames"
        else:
            return
        warnings.warn(f"{self.function} needs {change}.", stacklevel=2)


def distance_parameters(function: Any) -> dict[str, Any]:
    """The parameters of a library's distance with their defaults, apart from the two sequences."""
    return dict(list(parameters_of(function).items())[0 if isinstance(function, type) else 2 :])


def _blocks(row_lengths: np.ndarray, column_lengths: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Cover a matrix with blocks whose rows have one length, and whose columns have one length."""
    for column_length in np.unique(column_lengths):
        columns = np.flatnonzero(column_lengths == column_length)
        for row_length in np.unique(row_lengths):
            rows = np.flatnonzero(row_lengths == row_length)
            for batch in gen_batches(len(rows), max(1, BLOCK_PAIRS // len(columns))):
                yield rows[batch], columns
