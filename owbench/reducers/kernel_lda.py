"""Fisher's discriminant in the feature space of an RBF kernel."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.utils import gen_batches

from owbench.parameters import check_count, check_number
from owbench.progress import progress
from owbench.reducers.base import Reducer
from owbench.reducers.scatter import discriminant_directions, frame_mean, weighted_scatter
from owbench.registry import register
from owbench.sequences import Sequences, check_labels

BLOCK_FRAMES = 2048
MOST_LANDMARKS = 5000
# Directions of the landmarks' kernel matrix below this share of the largest are mostly rounding error.
EIGENVALUE_FLOOR = 1e-9


@register("reducer", "kernel_lda")
class KernelLDA(Reducer):
    """Fisher's discriminant with an RBF kernel, trained on a few frames of each sequence.

    Parameters
    ----------
    n_components : int or None
        The output size, at most one less than the classes. None gives that many.
    gamma : float
        The kernel is `exp(-gamma |a - b|² / m)`, m being the mean squared distance between training frames.
    shrinkage : float
        This share of its mean eigenvalue is added to the within-class scatter.
    frames_per_sequence : int
        At most this many evenly spaced frames of each sequence are trained on.
    n_landmarks : int
        At most this many of those frames span the feature space (Nyström's method).
    random_state : int
        Seeds the choice of landmarks.
    """

    tuning_grid: ClassVar[dict[str, list[Any]]] = {"gamma": [0.25, 1.0, 4.0], "shrinkage": [0.1, 1.0, 10.0]}

    def __init__(
        self,
        n_components: int | None = None,
        gamma: float = 1.0,
        shrinkage: float = 10.0,
        frames_per_sequence: int = 4,
        n_landmarks: int = 1000,
        random_state: int = 0,
    ) -> None:
        self.n_components = n_components
        self.gamma = gamma
        self.shrinkage = shrinkage
        self.frames_per_sequence = frames_per_sequence
        self.n_landmarks = n_landmarks
        self.random_state = random_state

    @property
    def is_nested(self) -> bool:
        return True

    def check_parameters(self) -> None:
        super().check_parameters()
        check_number("gamma", self.gamma, above=True)
        check_number("shrinkage", self.shrinkage)
        check_count("frames_per_sequence", self.frames_per_sequence)
        check_number("n_landmarks", check_count("n_landmarks", self.n_landmarks), low=2, high=MOST_LANDMARKS)
        check_count("random_state", self.random_state, low=0)

    def learn(self, X: Sequences, y: ArrayLike | None) -> None:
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
