"""The costs between two frames that a distance can be built on."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import pdist

from owbench.kernels.costs import CITYBLOCK, EUCLIDEAN, SQUARED
from owbench.sequences import Sequences

FrameCost = Literal["sqeuclidean", "euclidean", "cityblock", "cosine"]
# What the kernels compute for each choice. The cosine cost is a squared distance; see `comparable`.
FRAME_COSTS = {"sqeuclidean": SQUARED, "euclidean": EUCLIDEAN, "cityblock": CITYBLOCK, "cosine": SQUARED}
SCIPY_METRICS = {SQUARED: "sqeuclidean", EUCLIDEAN: "euclidean", CITYBLOCK: "cityblock"}
# A mean cost with no closed form is estimated from the pairs among this many frames.
SAMPLED_FRAMES = 1000


def comparable(sequences: Sequences, frame_cost: str) -> Sequences:
    """Return the frames that the kernels compare under this cost.

    For the cosine they get the length 1/√2, so that their squared distance is 1 - cos. A frame of zeros has
    no direction, so it gets an axis of its own: its cost is 0 to another such frame, and 1 to any other.
    """
    if frame_cost != "cosine":
        return sequences
    largest = np.abs(sequences.frames).max(axis=1, keepdims=True)
    frames = np.hstack([sequences.frames / np.where(largest > 0, largest, 1), largest == 0])
    return sequences.with_frames(frames / np.sqrt(2 * np.sum(frames**2, axis=1, keepdims=True)))


def auto_scale(sequences: Sequences, frame_cost: str) -> float:
    """Return a quarter of the mean cost between two frames, or 1 if all frames are equal."""
    frames, kind = comparable(sequences, frame_cost).frames, FRAME_COSTS[frame_cost]
    if kind == SQUARED:
        mean = 2 * _total_variance(frames)
    else:
        size = min(len(frames), SAMPLED_FRAMES)
        sample = frames[np.random.default_rng(0).choice(len(frames), size, replace=False)]
        mean = 2 * float(pdist(sample, SCIPY_METRICS[kind]).sum()) / size**2
    # Frames with one direction differ by rounding errors once they have the same length.
    return mean / 4 if mean > (1e-28 if frame_cost == "cosine" else 4e-290) else 1.0


def squared_threshold(epsilon: ArrayLike) -> np.ndarray:
    """Find the t for which `cost < t` holds exactly where `sqrt(cost) < epsilon`, or where the cost is 0."""
    epsilon = np.clip(np.asarray(epsilon, dtype=np.float64), 1.5e-154, 1.3e154)
    threshold = epsilon**2
    # Up to three neighbouring numbers have the same rounded root.
    for _ in range(2):
        lower = np.nextafter(threshold, 0)
        threshold = np.where(np.sqrt(lower) >= epsilon, lower, threshold)
    return threshold


def _total_variance(frames: np.ndarray) -> float:
    total, squares = np.zeros(frames.shape[1]), 0.0
    step = max(1, 2**15 // frames.shape[1])
    for start in range(0, len(frames), step):
        # Subtracting the first frame cancels a common offset exactly. Small pieces avoid a large copy.
        piece = frames[start : start + step] - frames[0]
        total += piece.sum(axis=0)
        squares += np.einsum("ij,ij->", piece, piece) / len(frames)
    return float(squares - np.sum((total / len(frames)) ** 2))
