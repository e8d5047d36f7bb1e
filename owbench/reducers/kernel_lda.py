"""Fisher's discriminant in the feature space of an RBF kernel."""

from typing import Annotated, Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.utils import gen_batches

from owbench.parameters import Count, NonNegative, Positive, Seed, Whole, check_number
from owbench.progress import progress
from owbench.reducers.base import Reducer
from owbench.reducers.scatter import discriminant_directions, frame_mean, weighted_scatter
from owbench.registry import register
from owbench.sequences import Sequences, check_labels

BLOCK_FRAMES = 2048
MAX_LANDMARKS = 5000
# Directions of the landmarks' kernel matrix below this share of the largest are mostly rounding error.
EIGENVALUE_FLOOR = 1e-9


@register("reducer", "kernel_lda")
class KernelLDA(Reducer):
    """Fisher's discriminant with an RBF kernel, trained on a few frames of each sequence.

    It trains on the middle frames of equal slices of time. Some of those, the landmarks, span the feature
    space (Nyström's method), which bounds the memory. The default shrinkage is large, because the kernel's
    many tiny eigenvalues make its unit small.

    Parameters
    ----------
    n_components : int or None, default=None
        The output size, at most one less than the number of classes. None gives that many.
    gamma : float, default=1.0
        The kernel is `exp(-gamma |a - b|² / m)`, where m is the mean squared distance between two frames.
    shrinkage : float, default=10.0
        The ridge on the within-class scatter, in units of its mean eigenvalue.
    frames_per_sequence : int, default=4
        Training uses at most this many evenly spaced frames of each sequence.
    n_landmarks : int, default=1000
        At most this many of those frames span the feature space (Nyström's method).
    random_state : int, default=0
        Seeds the choice of landmarks.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted labels.
    mean_ : ndarray of shape (n_features,)
        The mean of the frames used in training.
    width_ : float
        Centred frames are divided by this before the kernel is applied.
    landmarks_ : ndarray of shape (n_landmarks, n_features)
        The landmarks, centred and scaled.
    kernel_mean_ : ndarray of shape (n_landmarks,)
        The mean kernel value of each landmark.
    dual_coef_ : ndarray of shape (n_components, n_landmarks)
        The weight of each landmark in each direction.
    eigenvalues_ : ndarray of shape (n_components,)
        The ratio of the two scatters along each direction.
    n_components_ : int
        The output size.
    n_features_in_ : int
        The number of features in a frame.

    References
    ----------
    Mika, Rätsch, Weston, Schölkopf and Müller, "Fisher Discriminant Analysis with Kernels", NNSP 1999.

    Examples
    --------
    >>> from owbench.datasets import load
    >>> data = load("japanese_vowels")
    >>> reducer = KernelLDA(n_components=3).fit(data.X_train[::5], data.y_train[::5])
    >>> data.X_test[0].shape, reducer.transform(data.X_test[:1])[0].shape
    ((19, 12), (19, 3))
    """

    tuning_grid: ClassVar[dict[str, list[Any]]] = {"gamma": [0.25, 1.0, 4.0], "shrinkage": [0.1, 1.0, 10.0]}

    def __init__(
        self,
        n_components: Count | None = None,
        *,
        gamma: Positive = 1.0,
        shrinkage: NonNegative = 10.0,
        frames_per_sequence: Count = 4,
        n_landmarks: Annotated[int, Whole(2)] = 1000,
        random_state: Seed = 0,
    ) -> None:
        self.n_components = n_components
        self.gamma = gamma
        self.shrinkage = shrinkage
        self.frames_per_sequence = frames_per_sequence
        self.n_landmarks = n_landmarks
        self.random_state = random_state

    @property
    def is_nested(self) -> bool:
        """Whether `truncated` works, which it always does."""
        return True

    def check_parameters(self) -> None:
        """Raise ValueError if a parameter is not valid."""
        super().check_parameters()
        check_number("n_landmarks", self.n_landmarks, low=2, high=MAX_LANDMARKS)

    def learn(self, X: Sequences, y: ArrayLike | None) -> None:
        """Choose the landmarks, and find the directions in their feature space. `fit` calls this.

        Parameters
        ----------
        X : Sequences
            The checked training sequences.
        y : array-like of shape (n_sequences,)
            Their labels.
        """
        classes, codes = check_labels(y, len(X))
        reason = f"one less than the {len(classes)} classes, or the rank of the kernel"
        self.output_size(len(classes) - 1, reason)
        sample = Sequences.pack([_spread_frames(x, self.frames_per_sequence) for x in X])
        self.mean_ = frame_mean(sample.frames)
        centred = sample.frames - self.mean_
        self.width_ = float(np.sqrt(2 * centred.var(axis=0).sum() / self.gamma)) or 1.0
        drawn = np.random.default_rng(self.random_state).permutation(len(centred))[: self.n_landmarks]
        self.landmarks_ = centred[np.sort(drawn)] / self.width_

        values, vectors = np.linalg.eigh(self._kernel(sample.frames[np.sort(drawn)]))
        kept = values > EIGENVALUE_FLOOR * values[-1]
        to_features = vectors[:, kept] / np.sqrt(values[kept])
        kernel_mean, between, within = self._scatters(
            sample.frames, np.repeat(codes, sample.lengths), to_features
        )
        directions, eigenvalues = discriminant_directions(between, within, self.shrinkage, len(classes) - 1)
        n_components = self.output_size(len(directions), reason)
        self.classes_, self.kernel_mean_ = classes, kernel_mean
        self.dual_coef_, self.eigenvalues_ = directions @ to_features.T, eigenvalues
        self._keep_leading(n_components)

    def transform_one(self, x: np.ndarray) -> np.ndarray:
        """Project the frames of one sequence.

        Parameters
        ----------
        x : ndarray of shape (n_frames, n_features)
            A checked sequence.

        Returns
        -------
        ndarray of shape (n_frames, n_components)
            The same frames in the reduced space.
        """
        blocks = (self._kernel(x[start : start + BLOCK_FRAMES]) for start in range(0, len(x), BLOCK_FRAMES))
        return np.concatenate([(kernel - self.kernel_mean_) @ self.dual_coef_.T for kernel in blocks])

    def _kernel(self, frames: np.ndarray) -> np.ndarray:
        return rbf_kernel((frames - self.mean_) / self.width_, self.landmarks_, gamma=1.0)

    def _scatters(
        self, frames: np.ndarray, codes: np.ndarray, to_features: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The mean kernel row, and the features' scatter between and within classes, a block at a time."""
        class_means, within = [], np.zeros((to_features.shape[1],) * 2)
        with progress(len(frames), "Kernel LDA", "frames") as advance:
            for code in range(codes.max() + 1):
                members = frames[codes == code]
                blocks = [members[rows] for rows in gen_batches(len(members), BLOCK_FRAMES)]
                class_means.append(sum(self._kernel(block).sum(axis=0) for block in blocks) / len(members))
                for block in blocks:
                    residuals = (self._kernel(block) - class_means[-1]) @ to_features
                    within += residuals.T @ residuals / len(frames)
                    advance(len(block))
        shares = np.bincount(codes) / len(codes)
        mean = np.average(class_means, axis=0, weights=np.bincount(codes))
        return mean, weighted_scatter((np.array(class_means) - mean) @ to_features, shares), within

    def _keep_leading(self, n_components: int) -> None:
        self.n_components_ = n_components
        self.dual_coef_ = self.dual_coef_[:n_components].copy(order="C")
        self.eigenvalues_ = self.eigenvalues_[:n_components].copy()


def _spread_frames(x: np.ndarray, count: int) -> np.ndarray:
    """The middle frames of `count` equal slices."""
    return x if len(x) <= count else x[(2 * np.arange(count) + 1) * len(x) // (2 * count)]
