"""The one mechanism behind ``class_weight="balanced"``: a new decision rule on a classifier's output.

Balanced accuracy is highest for the class whose true probability, divided by its share of the training set,
is highest. Most classifiers do not give true probabilities, so the rule is learned as a calibration is, from
held-out training sequences, but with the class shares as evidence and with every class weighted equally.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import log_softmax

from owbench.classifiers.calibration import ClassifyFold, best_weights, evidence
from owbench.classifiers.classification import Classification, is_graded
from owbench.model_selection.folds import deal_folds, even_sample

# A fold holds out at most this many sequences of each class.
HELD_OUT_PER_CLASS = 200
# Where the evidence says nothing, the classifier's own prediction stands.
TIE_BREAK = 1e-3


@dataclass(frozen=True, eq=False)
class Balance:
    """Each class's share of the training set, and the weight of each kind of evidence.

    Without weights, the classifier's probabilities are calibrated, and are divided by the shares.
    `offsets` are then added to the logarithms, where the classes are not to count equally.
    """

    shares: np.ndarray
    weights: np.ndarray | None = None
    offsets: np.ndarray | None = None

    @classmethod
    def learn(cls, classify_fold: ClassifyFold, y: np.ndarray, units: np.ndarray, seed: int) -> Self | None:
        """Learn the rule, or return None if nothing can be held out or the classifier gives only labels."""
        classes, codes = np.unique(y, return_inverse=True)
        shares, rng, blocks = np.bincount(codes) / len(codes), np.random.default_rng(seed), []
        has_grades = False
        for train, held_out in deal_folds(codes, units, len(codes), seed):
            held_out = held_out[even_sample(codes[held_out], HELD_OUT_PER_CLASS, rng)]
            record = classify_fold(train, held_out)
            has_grades |= record.ranking is not None or is_graded(record.probabilities)
            known = np.searchsorted(classes, record.classes)
            blocks.append((_evidence(record, shares[known]), known, codes[held_out]))
        # A class that is never the true one here would count as evidence against favouring rare classes.
        tested = [code for _, known, truth in blocks for code in np.intersect1d(known, truth)]
        if not has_grades or len(set(tested)) < 2:
            return None
        kept = [(values, np.isin(known, tested), known, truth) for values, known, truth in blocks]
        scored = [(values[:, own], known[own], truth) for values, own, known, truth in kept]
        return cls(shares, best_weights(scored, balanced=True))

    def log_probabilities(self, record: Classification) -> np.ndarray:
        """Give the logarithms of the probabilities that the classes would have if all were equally common."""
        if self.weights is None:
            logs = np.log(np.maximum(np.asarray(record.probabilities), np.finfo(float).tiny) / self.shares)
        else:
            logs = _evidence(record, self.shares) @ self.weights + TIE_BREAK * record.one_hot(record.labels)
        return log_softmax(logs if self.offsets is None else logs + self.offsets, axis=1)


def _evidence(record: Classification, shares: np.ndarray) -> np.ndarray:
    """Add each class's rarity, and its excess among the neighbours. Saved models hold weights for these."""
    common = evidence(record)
    counts = np.zeros(common.shape[:2])
    if record.ranking is not None:
        np.add.at(counts, (np.arange(len(counts))[:, None], record.ranking.codes), 1)
    return np.dstack([common, np.broadcast_to(-np.log(shares), counts.shape), np.log1p(counts / shares)])
