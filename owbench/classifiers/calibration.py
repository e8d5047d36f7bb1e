"""Calibration: probabilities that match how often a classifier is right, from held-out training sequences."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax
from sklearn.pipeline import Pipeline

from owbench.classifiers.classification import Classification, classify
from owbench.classifiers.ranking import MIN_NEIGHBORS
from owbench.model_selection.folds import Folds, deal_folds, even_sample
from owbench.progress import progress

# Fits on the first rows, and classifies the second with `CALIBRATION_PARTS`.
ClassifyFold = Callable[[np.ndarray, np.ndarray], Classification]
# A fold's (sequences, classes, kinds) evidence, the class of each column, and each sequence's true class.
Block = tuple[np.ndarray, np.ndarray, np.ndarray]

# The parts of a record that calibration reads.
CALIBRATION_PARTS = frozenset({"probabilities", "neighbors"})
# Four weights need no more held-out sequences than this, so further folds are not fitted.
ENOUGH_HELD_OUT = 500
PROBABILITY_FLOOR = 1e-6
# Keeps the weights unique where two kinds of evidence say the same.
PENALTY = 1e-2
# Evidence that varies less than this between classes is rounding noise, and must not be magnified.
MIN_SCALE = 1e-2


def calibrates_itself(steps: Iterable[Any]) -> bool:
    """Tell whether the probabilities of fitted steps, the last being the classifier, need no calibration.

    A classifier cannot hold a sequence out from the steps before it, so those must not have used its label.
    """
    *earlier, classifier = steps
    is_calibrated = getattr(classifier, "is_calibrated", False) or getattr(classifier, "balance_", None)
    return bool(is_calibrated) and not any(getattr(step, "uses_labels", True) for step in earlier)


def is_balanced(classifier: Any) -> bool:
    """Tell whether a classifier, or the last step of a Pipeline, counts every class equally."""
    if isinstance(classifier, Pipeline):
        return is_balanced(classifier[-1])
    if getattr(classifier, "class_weight", None) == "balanced":
        return True
    return getattr(classifier, "is_wrapper", False) and is_balanced(classifier.estimator)


def learn_calibration(
    classify_fold: ClassifyFold, y: np.ndarray, units: np.ndarray, seed: int, balanced: bool = False
) -> np.ndarray:
    """Learn the weights for `calibrate` from up to five folds that keep `units` whole.

    With `balanced`, every class counts equally, so that the probabilities of rare classes are not lowered
    again. It raises ValueError if no class can be held out.
    """
    classes, codes = np.unique(y, return_inverse=True)
    folds, rng, blocks = deal_folds(codes, units, len(codes), seed), np.random.default_rng(seed), []
    if balanced:  # Every fold is needed for its few sequences of the rare classes.
        size = max(ENOUGH_HELD_OUT // len(classes), 2)
        folds = [(train, held_out[even_sample(codes[held_out], size, rng)]) for train, held_out in folds]
    else:
        folds = enough_folds(folds, seed)
    with progress(len(folds), "Calibration", "refits") as advance:
        for train, held_out in folds:
            record = classify_fold(train, held_out)
            blocks.append((evidence(record), np.searchsorted(classes, record.classes), codes[held_out]))
            advance(1)
    return best_weights(blocks, balanced)


def calibrated_classification(
    classifier: Any, X: Any, weights: Sequence[float] | np.ndarray | None
) -> Classification:
    """Classify with probabilities, which are calibrated by `weights` unless those are None."""
    if weights is None:
        return classify(classifier, X, ["probabilities"])
    return calibrate(classify(classifier, X, CALIBRATION_PARTS), weights)


def calibrate(record: Classification, weights: Sequence[float] | np.ndarray) -> Classification:
    """Replace the probabilities of a record that has `CALIBRATION_PARTS`."""
    logits = evidence(record) @ np.asarray(weights)
    # Where the evidence disagrees with the prediction, the two classes become equally likely.
    logits[record.one_hot(record.labels)] = logits.max(axis=1) + 1e-9
    return replace(record, probabilities=softmax(logits, axis=1))


def enough_folds(folds: Folds, seed: int) -> Folds:
    """Keep the first folds that hold out `ENOUGH_HELD_OUT` sequences, and sample a fold that has more."""
    rng, kept, total = np.random.default_rng(seed), [], 0
    for train, held_out in folds:
        if total < ENOUGH_HELD_OUT:
            kept.append((train, np.sort(rng.permutation(held_out)[:ENOUGH_HELD_OUT])))
            total += len(held_out)
    return kept


def best_weights(held_out: Iterable[Block], balanced: bool = False) -> np.ndarray:
    """Find the non-negative weights of the evidence that give the lowest log loss."""
    blocks = []
    for values, columns, codes in held_out:
        # The final classifier knows every class, so a class that only this fold lacked says nothing.
        if (is_known := np.isin(codes, columns)).any() and len(columns) > 1:
            blocks.append((values[is_known], codes[is_known, None] == columns, codes[is_known]))
    if not blocks:
        raise ValueError(
            "Calibration needs a class that occurs in at least two training sequences which are not "
            "copies of each other."
        )
    scales = np.sqrt(np.mean([values.var(axis=1).mean(axis=0) for values, _, _ in blocks], axis=0))
    scales = np.maximum(scales, MIN_SCALE)
    sizes = np.bincount(np.concatenate([codes for _, _, codes in blocks]))
    class_weights = sizes[sizes > 0].mean() / np.maximum(sizes, 1) if balanced else np.ones(len(sizes))
    # Platt's smoothing: n sequences without an error do not justify certainty.
    doubt = 1 / (sizes.sum() + 2)

    def loss(scaled: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = PENALTY * scaled @ scaled / 2, PENALTY * scaled
        for values, truth, codes in blocks:
            targets = np.where(truth, 1 - doubt, doubt / (truth.shape[1] - 1))
            logs, weights = log_softmax(values @ (scaled / scales), axis=1), class_weights[codes, None]
            value -= np.sum(weights * targets * logs)
            gradient += np.einsum("ic,ice->e", weights * (np.exp(logs) - targets), values) / scales
        return value, gradient

    return minimize(loss, np.zeros(len(scales)), jac=True, bounds=[(0, None)] * len(scales)).x / scales


def evidence(record: Classification) -> np.ndarray:
    """Return the (sequences, classes, 4) evidence. Saved models hold weights for it: never change it."""
    probabilities = np.asarray(record.probabilities)
    shares, nearness = np.zeros((2, *probabilities.shape))
    if record.ranking is not None:
        distances, codes = (
            record.ranking.distances[:, :MIN_NEIGHBORS],
            record.ranking.codes[:, :MIN_NEIGHBORS],
        )
        cells = np.arange(len(codes))[:, None], codes
        np.add.at(shares, cells, 1 / codes.shape[1])
        # The neighbours say how far to trust the prediction. They must not overrule it.
        shares *= shares * record.one_hot(record.labels)
        # A class with no member among the neighbours is at least as far away as the last of them.
        by_class = np.repeat(distances[:, -1:], shares.shape[1], axis=1)
        np.minimum.at(by_class, cells, distances)
        nearest = distances[:, :1]
        nearness = (nearest - by_class) / np.maximum(np.abs(nearest) + np.abs(by_class), np.finfo(float).tiny)
    return np.stack([probabilities, np.log(probabilities + PROBABILITY_FLOOR), shares, nearness], axis=2)
