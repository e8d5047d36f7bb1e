"""How the parts' scores become probabilities: a weight for each part, then a correction between classes."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

# The prior on the logarithms of the weights. Without evidence, the weights are equal and sum to TOTAL.
TOTAL, TOTAL_SPREAD, PART_SPREAD = 8.0, 0.5, 0.8
# The standard deviations of the prior on the correction, which is centred on no change.
OFFSET_SPREAD, MIXING_SPREAD = 0.5, 0.5
# The correction has a value for each pair of classes, so it is left out beyond this many.
MAX_CORRECTED_CLASSES = 100


@dataclass(frozen=True, eq=False)
class Vote:
    """Gives the logits `total + total @ mixing + offsets`, where `total` is the weighted sum of the scores.

    The correction lets a high score for one class count for or against another, such as a rare class that
    resembles a common one (matrix scaling with a prior, as in Kull et al., NeurIPS 2019).
    """

    weights: np.ndarray
    mixing: np.ndarray | None = None
    offsets: np.ndarray | None = None

    @classmethod
    def fit(cls, scores: np.ndarray, codes: np.ndarray) -> Self:
        """Fit to held-out `(parts, sequences, classes)` scores and the true classes."""
        weights, n_classes = fit_weights(scores, codes), scores.shape[2]
        # A class that could not be held out is never the true one here, which is no evidence against it.
        tested, codes = np.unique(codes, return_inverse=True)
        if len(tested) < 2 or n_classes > MAX_CORRECTED_CLASSES:
            return cls(weights)
        mixing, offsets = np.zeros((n_classes, n_classes)), np.zeros(n_classes)
        total = np.tensordot(weights, scores, 1)[:, tested]
        mixing[np.ix_(tested, tested)], offsets[tested] = _fit_correction(total, codes)
        return cls(weights, mixing, offsets)

    def logits(self, scores: np.ndarray) -> np.ndarray:
        """Combine `(parts, sequences, classes)` scores. The softmax of the result is calibrated."""
        total = np.tensordot(self.weights, scores, 1)
        return total if self.mixing is None else total + total @ self.mixing + self.offsets


def fit_weights(scores: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Return the most probable positive weights for `softmax(Σ weight · scores)`.

    The prior draws the weights towards their mean, so few sequences give nearly a plain average, and many
    let the best parts lead.
    """
    n_parts, rows = len(scores), np.arange(len(codes))
    flat = scores.reshape(n_parts, -1).astype(float)
    observed = scores[:, rows, codes].sum(axis=1, dtype=float)

    def loss(logarithms: np.ndarray) -> tuple[float, np.ndarray]:
        weights = np.exp(logarithms)
        log_probabilities = log_softmax((weights @ flat).reshape(scores.shape[1:]), axis=1)
        apart = (logarithms - logarithms.mean()) / PART_SPREAD
        overall = np.log(weights.sum() / TOTAL) / TOTAL_SPREAD
        value = (apart @ apart + overall**2) / 2 - log_probabilities[rows, codes].sum()
        slopes = flat @ np.exp(log_probabilities).ravel() - observed + overall / TOTAL_SPREAD / weights.sum()
        return value, weights * slopes + apart / PART_SPREAD

    start = np.full(n_parts, np.log(TOTAL / n_parts))
    return np.exp(minimize(loss, start, jac=True, method="L-BFGS-B", bounds=[(-12, 6)] * n_parts).x)


def _fit_correction(total: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The most probable mixing matrix and offsets: a logistic regression that starts from `total`."""
    n_classes, mean = total.shape[1], total.mean(axis=0)
    # Leaving a sequence out slightly lowers its own class's score. Where the scores say nothing else, the
    # floor keeps that trace of the label from being magnified.
    factor = MIXING_SPREAD / max(float(total.std()), 1.0)
    inputs = np.column_stack([(total - mean) * factor, np.full(len(total), OFFSET_SPREAD)])
    targets = np.eye(n_classes)[codes]

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        log_probabilities = log_softmax(total + inputs @ flat.reshape(-1, n_classes), axis=1)
        slopes = inputs.T @ (np.exp(log_probabilities) - targets)
        return flat @ flat / 2 - np.vdot(log_probabilities, targets), flat + slopes.ravel()

    start = np.zeros((n_classes + 1) * n_classes)
    solution = minimize(loss, start, jac=True, method="L-BFGS-B").x.reshape(-1, n_classes)
    mixing = factor * solution[:-1]
    return mixing, OFFSET_SPREAD * solution[-1] - mean @ mixing


def accuracy_and_log_loss(scores: np.ndarray, codes: np.ndarray) -> tuple[float, float]:
    """Return how well the weighted sum of these held-out scores does, or NaN if there are none."""
    if not scores.size:
        return np.nan, np.nan
    log_probabilities = log_softmax(Vote(fit_weights(scores, codes)).logits(scores), axis=1)
    accuracy = np.mean(log_probabilities.argmax(axis=1) == codes)
    return float(accuracy), float(-log_probabilities[np.arange(len(codes)), codes].mean())
