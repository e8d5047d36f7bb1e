"""Rank pooling, which describes a sequence by how its frames change over time."""

from collections.abc import Callable, Iterator
from typing import Annotated, Any, ClassVar, Literal

import numpy as np

from owbench.encoders.base import Encoder
from owbench.encoders.svr import solve_svr
from owbench.parameters import NonNegative, Number
from owbench.progress import progress
from owbench.registry import register
from owbench.sequences import Sequences

# The spacing of the χ² map's frequencies; scikit-learn's choice for this order.
CHI2_INTERVAL = 0.4
# Input values pooled at once, so that the working arrays stay in the processor's cache.
BATCH_VALUES = 2**14


def signed_root(values: np.ndarray) -> np.ndarray:
    """The square root of each magnitude, times the sign."""
    return np.copysign(np.sqrt(np.abs(values)), values)


def signed_chi2(values: np.ndarray) -> np.ndarray:
    """The order-2 additive χ² map of the magnitudes, times the sign: five values for each."""
    root = signed_root(values) * np.sqrt(CHI2_INTERVAL)
    phase = CHI2_INTERVAL * np.log(np.where(values == 0, 1, np.abs(values)))
    cos, sin = np.cos(phase), np.sin(phase)
    first, second = (root * np.sqrt(2 / np.cosh(np.pi * order * CHI2_INTERVAL)) for order in (1, 2))
    waves = [first * cos, first * sin, second * (cos * cos - sin * sin), second * (2 * sin * cos)]
    return np.concatenate([root, *waves], axis=-1)


FEATURE_MAPS: dict[str | None, Callable[[np.ndarray], np.ndarray]] = {
    "chi2": signed_chi2,
    "sqrt": signed_root,
    "none": np.asarray,
    None: np.asarray,
}


@register("encoder", "rank_pooling")
class RankPooling(Encoder):
    """The weights of a linear function that orders the sequence's running means in time.

    A support vector regression predicts the times 1..n from the mapped, unit-length running means, once
    forwards and once backwards. The two weight vectors are joined and scaled to unit length. Each is the
    exact minimum of `|w|² / 2 + C Σ max(0, |t - w · row_t| - epsilon)²`, over the means from the second on.

    Parameters
    ----------
    feature_map : "chi2", "sqrt" or "none"
        The signed map of each value. "chi2" gives 10 outputs per feature, the others 2.
    C : float
        The weight of the regression's squared loss.
    epsilon : float
        Errors up to this many frames cost nothing.

    Attributes
    ----------
    n_features_in_ : int
        The number of features seen in `fit`.

    References
    ----------
    Fernando, Gavves, Oramas, Ghodrati and Tuytelaars, "Modeling Video Evolution for Action Recognition",
    CVPR 2015.

    Examples
    --------
    >>> import numpy as np
    >>> from owbench.encoders import RankPooling
    >>> X = np.random.default_rng(0).normal(size=(4, 20, 3))
    >>> RankPooling().fit_transform(X).shape
    (4, 30)
    """

    tuning_grid: ClassVar[dict[str, list[Any]]] = {"feature_map": ["chi2", "sqrt", "none"]}

    def __init__(
        self,
        *,
        feature_map: Literal["chi2", "sqrt", "none"] | None = "chi2",
        C: Annotated[float, Number(0, 1e6, above=True)] = 1.0,
        epsilon: NonNegative = 0.1,
    ) -> None:
        self.feature_map = feature_map
        self.C = C
        self.epsilon = epsilon

    def transform_one(self, x: np.ndarray) -> np.ndarray:
        """Encode one sequence.

        Parameters
        ----------
        x : ndarray of shape (n_frames, n_features)
            A checked sequence.

        Returns
        -------
        ndarray of shape (10 * n_features,) or (2 * n_features,)
            The forward weights, followed by the backward ones.
        """
        return self._pool(x[None])[0]

    def transform_all(self, X: Sequences) -> np.ndarray:
        """Encode checked sequences, in batches of equal length.

        Parameters
        ----------
        X : Sequences
            The sequences, as `check_sequences` returns them.

        Returns
        -------
        ndarray of shape (n_sequences, n_values)
            A vector for each sequence.
        """
        vectors = self._allocate(len(X), len(self.transform_one(X[0][:1])))
        with progress(len(X), "Rank pooling", "sequences") as advance:
            for batch in _equal_length_batches(X):
                vectors[batch] = self._pool(np.stack([X[index] for index in batch]))
                advance(len(batch))
        return vectors

    def _pool(self, sequences: np.ndarray) -> np.ndarray:
        """The vectors of a `(sequences, frames, features)` array."""
        both_ways = np.concatenate([sequences, sequences[:, ::-1]])
        counts = np.arange(1.0, both_ways.shape[1] + 1)
        means = np.cumsum(both_ways, axis=1) / counts[:, None]
        rows = _unit_rows(FEATURE_MAPS[self.feature_map](means[:, 1:] if len(counts) > 1 else means))
        weights = solve_svr(rows, counts[: rows.shape[1]], self.C, self.epsilon)
        return _unit_rows(np.hstack(np.split(weights, 2)))


def _equal_length_batches(X: Sequences) -> Iterator[np.ndarray]:
    lengths = X.lengths
    for length in np.unique(lengths):
        members = np.flatnonzero(lengths == length)
        size = max(1, BATCH_VALUES // (length * X.n_features))
        yield from np.split(members, range(size, len(members), size))


def _unit_rows(rows: np.ndarray) -> np.ndarray:
    lengths = np.sqrt(np.einsum("...i,...i->...", rows, rows))[..., None]
    return rows / np.where(lengths > 0, lengths, 1)
