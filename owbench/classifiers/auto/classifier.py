"""The automatic classifier, and the table of its parts."""

import warnings
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import ThreadpoolController

from owbench.base import SequenceEstimator
from owbench.classifiers.auto.dictionary import DictionaryView
from owbench.classifiers.auto.filters import FilterView
from owbench.classifiers.auto.held_out import Targets
from owbench.classifiers.auto.intervals import IntervalView
from owbench.classifiers.auto.models import ForestPart, RidgePart
from owbench.classifiers.auto.moments import MomentView
from owbench.classifiers.auto.preparation import ChannelScaling, blocks
from owbench.classifiers.auto.spikes import SpikeFilter
from owbench.classifiers.auto.trend import TrendView
from owbench.classifiers.auto.vote import Vote, accuracy_and_log_loss
from owbench.classifiers.auto.warping import WarpingView
from owbench.classifiers.base import ClassWeight, ScoringClassifier
from owbench.classifiers.classification import Classification
from owbench.model_selection.folds import NO_UNIT, class_sample
from owbench.model_selection.grouping import hold_out_units, is_testable, numbered
from owbench.parameters import Seed, check_choice
from owbench.progress import progress
from owbench.registry import register
from owbench.sequences import Sequences, SequencesLike, check_labels, check_sequences
from owbench.threads import map_threads, thread_count

if TYPE_CHECKING:
    import pandas as pd

# A fitted part, and its held-out scores of the training sequences.
Fitted = tuple[RidgePart | ForestPart, np.ndarray]

# A part's position seeds it, so new parts go last.
RECIPES: dict[str, Callable[[Sequences, Targets, np.random.Generator], Fitted]] = {
    "shapes": lambda X, targets, rng: RidgePart.fit(FilterView.learn(X, True, rng), X, targets, rng),
    "shapelets": lambda X, targets, rng: RidgePart.fit(FilterView.learn(X, False, rng), X, targets, rng),
    "intervals": lambda X, targets, rng: ForestPart.fit(IntervalView.learn(X, rng), X, targets, rng),
    "warping": lambda X, targets, rng: RidgePart.fit(
        WarpingView.learn(X, targets.codes, rng), X, targets, rng
    ),
    "moments": lambda X, targets, rng: RidgePart.fit(
        MomentView.learn(X, False, rng), X, targets, rng, is_gaussian=True
    ),
    "covariance": lambda X, targets, rng: RidgePart.fit(
        MomentView.learn(X, True, rng), X, targets, rng, is_gaussian=True
    ),
    "trend": lambda X, targets, rng: RidgePart.fit(TrendView.learn(X, rng), X, targets, rng),
    "words": lambda X, targets, rng: RidgePart.fit(DictionaryView.learn(X, True, rng), X, targets, rng),
    "levels": lambda X, targets, rng: RidgePart.fit(DictionaryView.learn(X, False, rng), X, targets, rng),
}
PARTS = tuple(RECIPES)
DEFAULT_PARTS = tuple(name for name in PARTS if name != "shapelets")
# At this many training sequences, each part that is being fitted needs about 1 GB.
MAX_SEQUENCES = 100_000
# The weights are fitted to at most this many held-out scores of each part, but to at least these many rows.
MAX_HELD_OUT_SCORES, MIN_HELD_OUT_ROWS = 100_000, 500


@register("classifier", "auto", takes="sequences")
class AutoClassifier(ScoringClassifier, SequenceEstimator):
    """An accurate and fast classifier for whole sequences, with nothing to tune.

    Each of its parts describes a sequence in another way, and scores the classes with a model of its own.
    Every training sequence is also scored by models that did not see it, its copies or its group. A weight
    for each part and a small correction between the classes are fitted to those held-out scores, which
    calibrates the probabilities. After a step that uses the labels, such as OWDA, those scores are too good:
    wrap the whole Pipeline in `Calibrated`.

    A spike of one or two frames is cut down to the greatest height that a quarter of some class's training
    sequences reach. So a wild value does little harm, and spikes that mark a class are kept. Longer faults,
    and faults that are that common in training, count as signal.

    Beyond 2,500 training sequences, the regressions use 1,200 landmarks, so that the time grows linearly. Of
    more than 100,000 sequences it draws that many, and warns.

    Parameters
    ----------
    n_jobs : int or None
        The number of threads; -1 is every core that this process may use. It does not change the result.
    random_state : int
        Seeds the filters, the trees and the landmarks.
    parts : list of str
        The parts to use. Fewer are faster.

        - "shapes": correlations with pieces of the training sequences, at any level and scale;
        - "words": how often each short pattern occurs, at any level and scale;
        - "levels": the same for patterns with their level and scale;
        - "intervals": randomised trees on quantiles of the signal, its differences and its spectrum;
        - "warping": DTW distances to some training sequences;
        - "moments": second moments of the channels, their slopes, their oscillations and the time;
        - "covariance": those without the time, and without each sequence's own mean and scale;
        - "trend": a linear model of each channel's slow course;
        - "shapelets", which is not used by default: distances to pieces of the training sequences.
    class_weight : "balanced" or None
        With "balanced", every class counts equally, however rare it is. See `Balanced`.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted labels seen in `fit`.
    vote_ : object
        The weights of the parts, in the order of `parts_`, and the correction between the classes.
    parts_ : dict
        The fitted parts, by name.
    spikes_ : object
        The limit beyond which an isolated value is cut down.
    scaling_ : object
        The mean and scale of each channel.
    held_out_scores_ : ndarray of shape (n_parts, n_held_out, n_classes)
        The scores to which the weights were fitted.
    held_out_codes_ : ndarray of shape (n_held_out,)
        The true classes of those sequences, as indices into `classes_`.
    n_features_in_ : int
        The number of channels.

    References
    ----------
    Guillaume, Vrain and Elloumi, "Random Dilated Shapelet Transform", ICPRAI 2022.
    Schäfer and Leser, "WEASEL 2.0", Machine Learning, 2023.
    Dempster, Schmidt and Webb, "QUANT", Data Mining and Knowledge Discovery, 2024.
    Wolpert, "Stacked Generalization", Neural Networks, 1992.

    Examples
    --------
    >>> import numpy as np
    >>> from owbench.classifiers import AutoClassifier
    >>> X = [np.sin(np.arange(length) * speed) for length in range(30, 36) for speed in (0.3, 0.9)]
    >>> model = AutoClassifier().fit(X, ["slow", "fast"] * 6)
    >>> model.predict([np.sin(np.arange(40) * 0.85)]).tolist()
    ['fast']
    >>> model.contributions().columns.tolist()
    ['share', 'accuracy', 'log_loss', 'accuracy_without', 'log_loss_without']
    """

    state_version = 2

    def __init__(
        self,
        *,
        n_jobs: int | None = -1,
        random_state: Seed = 0,
        parts: tuple[str, ...] = DEFAULT_PARTS,
        class_weight: ClassWeight = None,
    ) -> None:
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.parts = parts
        self.class_weight = class_weight

    @classmethod
    def upgrade_state(cls, parameters: dict[str, Any], state: dict[str, Any], version: int) -> None:
        """Give a model that was saved without a spike filter one that removes nothing.

        Parameters
        ----------
        parameters, state : dict
            The stored parameters and fitted attributes, which are changed in place.
        version : int
            The `state_version` with which they were stored.
        """
        if "parts_" in state:
            state["spikes_"] = SpikeFilter(np.ones(1), np.inf)

    @property
    def is_calibrated(self) -> bool:  # type: ignore[override]
        """Whether the probabilities are calibrated. They are, unless no sequence could be held out."""
        return not hasattr(self, "held_out_codes_") or len(self.held_out_codes_) > 0

    def check_parameters(self) -> None:
        """Raise a ValueError for an invalid parameter."""
        super().check_parameters()
        thread_count(self.n_jobs)
        if not isinstance(self.parts, list | tuple) or not self.parts:
            raise ValueError(
                f"parts must be a list of one or more of {', '.join(PARTS)}; got {self.parts!r}."
            )
        for part in self.parts:
            check_choice("Each part", part, PARTS)

    def fit(self, X: SequencesLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit the parts and their weights.

        Parameters
        ----------
        X : list of arrays of shape (n_frames, n_features), or one 3-D array
            The training sequences, which may differ in length.
        y : array-like of shape (n_sequences,)
            Their labels.
        groups : array-like of shape (n_sequences,), optional
            The subject or recording of each sequence. Groups are held out whole, so that the weights and
            the probabilities suit new groups. Copies and overlapping windows are always held out together.

        Returns
        -------
        self
        """
        self.check_parameters()
        given = check_sequences(X)
        classes, codes = check_labels(y, len(given))
        units = hold_out_units(given, codes, groups)
        rng = np.random.default_rng(self.random_state)
        used = class_sample(codes, MAX_SEQUENCES, rng)
        if len(used) < len(given):
            warnings.warn(
                f"AutoClassifier learns from {len(used):,} of {len(given):,} sequences.", stacklevel=2
            )
        # Windows that straddle two units are left out, unless a class has no others.
        if len(np.unique(codes[kept := used[units[used] != NO_UNIT]])) == len(classes):
            used = kept
        sequences = given if len(used) == len(given) else given.take(used)
        targets = Targets(codes[used], numbered(units[used]), len(classes))
        n_held_out = max(MAX_HELD_OUT_SCORES // len(classes), MIN_HELD_OUT_ROWS)
        tested = np.sort(
            rng.permutation(np.flatnonzero(is_testable(targets.codes, targets.units)))[:n_held_out]
        )
        if not len(tested):
            warnings.warn(
                "No class has two different sequences, so AutoClassifier can hold none out. Its parts get "
                "equal weights, and its probabilities are not calibrated.",
                stacklevel=2,
            )
        spikes = SpikeFilter.learn(sequences, targets.codes)
        sequences = spikes.apply(sequences)
        scaling = ChannelScaling.learn(sequences)
        sequences = scaling.apply(sequences)

        def fit_part(name: str) -> Fitted:
            own_rng = np.random.default_rng([self.random_state, PARTS.index(name)])
            part, held_out = RECIPES[name](sequences, targets, own_rng)
            return part, held_out[tested].astype(np.float32)

        names = [name for name in PARTS if name in self.parts]
        with _one_blas_thread(), progress(len(names), "Fitting", "parts") as advance:
            parts, held_out = zip(
                *map_threads(fit_part, names, self.n_jobs, lambda _: advance(1)), strict=True
            )
            self.held_out_scores_, self.held_out_codes_ = np.array(held_out), targets.codes[tested]
            self.vote_ = Vote.fit(self.held_out_scores_, self.held_out_codes_)
        self.classes_, self.spikes_, self.scaling_ = classes, spikes, scaling
        self.parts_ = dict(zip(names, parts, strict=True))
        self._record_input(given)
        return self._weigh_classes(given, y, groups)

    def contributions(self) -> "pd.DataFrame":
        """Report what each part contributes, as measured on held-out training sequences.

        The weights are fitted to the same held-out scores, so the figures for several parts together are
        slightly optimistic. The correction between the classes is left out, because it would add to that.

        Returns
        -------
        DataFrame
            A row for each part, and a last row "all" for the whole classifier. `share` is the part's share
            of the weights. `accuracy` and `log_loss` are those of the part alone, and the two columns that
            end in `_without` are those of all the other parts together.
        """
        import pandas as pd

        check_is_fitted(self)
        scores, codes, weights = self.held_out_scores_, self.held_out_codes_, self.vote_.weights
        rows = {
            name: (
                weights[index] / weights.sum(),
                *accuracy_and_log_loss(scores[[index]], codes),
                *accuracy_and_log_loss(np.delete(scores, index, axis=0), codes),
            )
            for index, name in enumerate(self.parts_)
        }
        rows["all"] = (1.0, *accuracy_and_log_loss(scores, codes), np.nan, np.nan)
        columns = ["share", "accuracy", "log_loss", "accuracy_without", "log_loss_without"]
        return pd.DataFrame.from_dict(rows, orient="index", columns=columns).rename_axis("part")

    def predict_proba_by_part(self, X: SequencesLike) -> dict[str, np.ndarray]:
        """Give the calibrated probabilities that each part would give alone.

        Parameters
        ----------
        X : list of arrays of shape (n_frames, n_features), or one 3-D array
            The sequences to classify.

        Returns
        -------
        dict of str to ndarray of shape (n_sequences, n_classes)
            The probabilities of each part, in the order of `classes_`.
        """
        scores = self._part_scores(X)
        votes = [Vote.fit(held_out[None], self.held_out_codes_) for held_out in self.held_out_scores_]
        return {name: softmax(votes[i].logits(scores[[i]]), axis=1) for i, name in enumerate(self.parts_)}

    def held_out_probabilities(self) -> tuple[np.ndarray, np.ndarray]:
        """Give the probabilities of training sequences, from parts that did not see them.

        Returns
        -------
        probabilities : ndarray of shape (n_held_out, n_classes)
            What `predict_proba` would give for such sequences if they were new.
        codes : ndarray of shape (n_held_out,)
            Their true classes, as indices into `classes_`.
        """
        check_is_fitted(self)
        probabilities = softmax(self.vote_.logits(self.held_out_scores_), axis=1)
        if self.balance_ is not None:
            labels = self.classes_[probabilities.argmax(axis=1)]
            record = Classification(self.classes_, labels, None, probabilities)
            probabilities = np.exp(self.balance_.log_probabilities(record))
        return probabilities, self.held_out_codes_

    def class_scores(self, X: SequencesLike) -> np.ndarray:
        scores = self._part_scores(X)
        return self.vote_.logits(scores)

    def _part_scores(self, X: SequencesLike) -> np.ndarray:
        """The `(parts, sequences, classes)` scores."""
        sequences = self.scaling_.apply(self.spikes_.apply(self._check_new(X)))
        jobs = [(part, block) for part in self.parts_.values() for block in blocks(sequences)]

        def score(job: tuple[RidgePart | ForestPart, Sequences]) -> np.ndarray:
            return job[0].scores(job[1])

        with _one_blas_thread(), progress(len(jobs), "Classifying", "blocks") as advance:
            scores = map_threads(score, jobs, self.n_jobs, lambda _: advance(1))
        return np.concatenate(scores).reshape(len(self.parts_), len(sequences), -1)


def _one_blas_thread() -> Any:
    """The parts run side by side. With one BLAS thread each, no sum depends on the number of threads."""
    return _thread_pools().limit(limits=1, user_api="blas")


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()
