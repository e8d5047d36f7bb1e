"""Latent temporal linear discriminant analysis."""

from typing import Annotated, Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist

from owbench.kernels.segmentation import cut_into_runs
from owbench.parameters import Count, NonNegative, Number
from owbench.progress import progress
from owbench.reducers.base import LinearReducer
from owbench.reducers.pca import span_coordinates
from owbench.reducers.scatter import discriminant_directions, group_means, group_scatters, unit_directions
from owbench.reducers.slots import check_slot_count, equal_slots, stretch
from owbench.registry import register
from owbench.sequences import Sequences, check_labels


@register("reducer", "lt_lda")
class LTLDA(LinearReducer):
    """Latent temporal LDA: separates the slots of a template for each class, realigning in the subspace.

    A class's template starts as the means of equal slices of time. Each round has three steps:

    1. Find the directions with the most total scatter against the scatter within slots.
    2. In that subspace, cut each sequence into consecutive runs that lie nearest its class's slots, by
       dynamic programming. A sequence that is shorter than the template repeats frames.
    3. Set each slot to the mean of its frames.

    Parameters
    ----------
    n_components : int or None, default=None
        The output size, at most `n_slots · classes - 1` and the rank of the frames. None gives that many.
    n_slots : int, default=8
        The number of frames in each class's template.
    longest_run : float, default=2.0
        A slot takes at most this many times its equal share of a sequence.
    shrinkage : float, default=0.1
        The ridge on the within-slot scatter, in units of its mean eigenvalue.
    n_rounds : int, default=30
        The largest number of rounds of aligning and projecting. They end sooner when no frame changes slot.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted labels.
    templates_ : ndarray of shape (n_classes, n_slots, n_features)
        The mean frame of each slot.
    mean_ : ndarray of shape (n_features,)
        The mean training frame.
    components_ : ndarray of shape (n_components, n_features)
        The directions, best first.
    eigenvalues_ : ndarray of shape (n_components,)
        The ratio of the two scatters along each direction.
    n_components_ : int
        The output size.
    n_features_in_ : int
        The number of features in a frame.

    References
    ----------
    Su and Wu, "Learning Low-Dimensional Temporal Representations", ICML 2018.

    Examples
    --------
    >>> from owbench.datasets import load
    >>> data = load("japanese_vowels")
    >>> reducer = LTLDA(n_components=3).fit(data.X_train[::5], data.y_train[::5])
    >>> data.X_test[0].shape, reducer.transform(data.X_test[:1])[0].shape
    ((19, 12), (19, 3))
    """

    tuning_grid: ClassVar[dict[str, list[Any]]] = {"n_slots": [4, 8], "shrinkage": [0.01, 0.1, 1.0]}

    def __init__(
        self,
        n_components: Count | None = None,
        *,
        n_slots: Count = 8,
        longest_run: Annotated[float, Number(1)] = 2.0,
        shrinkage: NonNegative = 0.1,
        n_rounds: Count = 30,
    ) -> None:
        self.n_components = n_components
        self.n_slots = n_slots
        self.longest_run = longest_run
        self.shrinkage = shrinkage
        self.n_rounds = n_rounds

    @property
    def is_nested(self) -> bool:
        """Whether `truncated` works. It does not, because the alignment depends on the output size."""
        return False

    def learn(self, X: Sequences, y: ArrayLike | None) -> None:
        """Alternate between finding the directions and aligning to the templates. `fit` calls this.

        Parameters
        ----------
        X : Sequences
            The checked training sequences.
        y : array-like of shape (n_sequences,)
            Their labels.
        """
        classes, codes = check_labels(y, len(X))
        check_slot_count(X, self.n_slots, "n_slots")
        mean, axes, X = span_coordinates(X, type(self).__name__)
        reason = "the rank of the frames, or one less than n_slots · classes"
        size = self.output_size(min(len(axes), self.n_slots * len(classes) - 1), reason)

        X = stretch(X, self.n_slots)
        X = X.with_frames(X.frames - (shift := X.frames.mean(axis=0)))
        frame_codes = np.repeat(codes, X.lengths)
        groups = frame_codes * self.n_slots + equal_slots(X, self.n_slots)
        with progress(self.n_rounds, "LT-LDA", "rounds") as advance:
            for _ in range(self.n_rounds):
                between, within = group_scatters(X.frames, groups)
                directions, eigenvalues = discriminant_directions(
                    between + within, within, self.shrinkage, size
                )
                previous = groups
                groups = self._cut(X.with_frames(X.frames @ directions.T), frame_codes, previous)
                if np.array_equal(groups, previous):
                    break
                advance(1)
        self.set_projection(mean, unit_directions(directions @ axes), eigenvalues, reason)
        templates = (group_means(X.frames, previous) + shift) @ axes + mean
        self.classes_, self.templates_ = classes, templates.reshape(len(classes), self.n_slots, -1)

    def _cut(self, X: Sequences, frame_codes: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """Each frame's group (`class · n_slots + slot`) after aligning to the means of the present groups."""
        templates = group_means(X.frames, groups).reshape(-1, self.n_slots, X.n_features)
        costs = np.empty((len(X.frames), self.n_slots))
        for code, template in enumerate(templates):
            costs[frame_codes == code] = cdist(X.frames[frame_codes == code], template, "sqeuclidean")
        longest = np.ceil(min(self.longest_run, self.n_slots) * X.lengths / self.n_slots).astype(np.int64)
        slots = np.empty(len(costs), dtype=np.int64)
        cut_into_runs(costs, X.offsets, longest, slots)
        return frame_codes * self.n_slots + slots
