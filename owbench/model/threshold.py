"""Sets a model to a recall, or a rate of false alarms, for one class."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from owbench.classifiers.calibration import calibrate, calibrates_itself
from owbench.classifiers.classification import Classification
from owbench.datasets import Dataset
from owbench.model.steps import Steps
from owbench.model_selection.folds import deal_folds, even_sample
from owbench.model_selection.grouping import training_units
from owbench.progress import progress

# Takes the indices of training and of held-out sequences. It fits the steps afresh, and classifies.
Refit = Callable[[np.ndarray, np.ndarray], Classification]
# The classes share this many held-out sequences evenly, so a rare class keeps all of its own.
N_HELD_OUT, MIN_PER_CLASS = 2000, 50
TINY = np.finfo(float).tiny


@dataclass(frozen=True)
class Threshold:
    """The class at `column` is the answer exactly where its probability reaches `probability`.

    `recall` and `false_alarms` are the shares of its own and of the other held-out sequences that reach it.
    """

    column: int
    probability: float
    recall: float
    false_alarms: float

    def votes(self, probabilities: np.ndarray) -> np.ndarray:
        """Return values from 0 to 1 that are highest for the answer, and equal at the threshold."""
        own, others = probabilities[:, self.column], probabilities.copy()
        others[:, self.column] = 0
        above, below = own * (1 - self.probability), (1 - own) * self.probability
        vote = above / (above + below + TINY)
        votes = others / (others.max(axis=1, keepdims=True) + TINY) * (1 - vote)[:, None]
        votes[:, self.column] = vote
        return votes


@dataclass(frozen=True, eq=False)
class HeldOut:
    """The probabilities of training sequences, from fits that did not see their groups.

    `codes` is the column of each true class. `weights` undoes the sampling of the large classes.
    """

    probabilities: np.ndarray
    codes: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(
        cls,
        steps: Steps,
        data: Dataset,
        train: np.ndarray,
        refit: Refit,
        calibration: list[float] | None,
        seed: int,
    ) -> Self | None:
        """Cross-validate inside the training sequences. Return None if none can be held out."""
        classifier = steps[-1][1]
        if hasattr(classifier, "held_out_probabilities") and calibrates_itself(step for _, step in steps):
            probabilities, codes = classifier.held_out_probabilities()
            return cls(probabilities, codes, np.ones(len(codes))) if len(codes) else None
        classes, codes, sizes = np.unique(np.asarray(data.y)[train], return_inverse=True, return_counts=True)
        drawn = even_sample(
            codes, max(N_HELD_OUT // len(classes), MIN_PER_CLASS), np.random.default_rng(seed)
        )
        probabilities, is_tested = np.zeros((len(codes), len(classes))), np.zeros(len(codes), bool)
        folds = deal_folds(codes, training_units(data, train), len(codes), seed)
        with progress(len(folds), "Held-out probabilities", "refits") as advance:
            for inner, held_out in folds:
                # The final model knows every class, so a class that only this fold lacks says nothing.
                rows = held_out[np.isin(held_out, drawn) & np.isin(codes[held_out], codes[inner])]
                if len(rows):
                    record = refit(train[inner], train[rows])
                    record = record if calibration is None else calibrate(record, calibration)
                    columns = [classes.tolist().index(label) for label in record.classes.tolist()]
                    probabilities[np.ix_(rows, columns)], is_tested[rows] = record.probabilities, True
                advance(1)
        tested = codes[is_tested]
        weights = sizes[tested] / np.bincount(tested)[tested]
        return cls(probabilities[is_tested], tested, weights) if len(tested) else None

    def threshold(self, column: int, recall: float | None, false_alarms: float | None) -> Threshold:
        """Choose the fewest false alarms at `recall`, or the highest recall within `false_alarms`.

        Where several thresholds do equally well in that, the one that does best in the target itself wins.
        """
        scores, is_own = self.probabilities[:, column], self.codes == column
        if is_own.all() or not is_own.any():
            raise ValueError(
                "A threshold needs held-out sequences of its class and of others. Train with this class in "
                "at least two groups or recordings."
            )
        levels = np.unique([0, *scores, 1])
        places = np.searchsorted(levels, scores)
        # The shares of the scores that lie above the middle between each level and the next.
        recalls, alarms = (
            np.cumsum(np.bincount(places[rows], self.weights[rows], len(levels))[::-1])[-2::-1]
            / self.weights[rows].sum()
            for rows in (is_own, ~is_own)
        )
        is_met = recalls >= recall - 1e-9 if recall is not None else alarms <= (false_alarms or 0) + 1e-9
        if not is_met.any():
            raise ValueError(
                "No threshold reaches that on the held-out sequences: the recall is at most "
                f"{recalls[0]:.1%}, and the false alarms are at least {alarms[-1]:.1%}."
            )
        costs = (alarms, -recalls) if recall is None else (-recalls, alarms)
        best = np.lexsort((*costs, ~is_met))[0]
        middle = (levels[best] + levels[best + 1]) / 2
        return Threshold(column, float(middle), float(recalls[best]), float(alarms[best]))
