"""Steps for skeletons. A frame holds each joint's coordinates in turn; joints count from 0."""

from collections.abc import Sequence
from itertools import combinations
from typing import Annotated

import numpy as np

from owbench.features.base import FeatureStep
from owbench.parameters import Count, Whole
from owbench.registry import register
from owbench.sequences import Sequences


@register("features", "joint_differences")
class JointDifferences(FeatureStep):
    """Replace each frame by the coordinate differences between pairs of joints.

    Parameters
    ----------
    joints : list of int, optional
        The joints to use, counted from 0. The default is all of them.
    references : list of int, optional
        Subtract each of these joints from every other one of `joints`. By default each pair is taken once.
    n_coordinates : int, default=3
        The number of features for each joint.

    Attributes
    ----------
    n_features_in_ : int
        The number of features seen in `fit`.

    References
    ----------
    Wang, Liu, Wu and Yuan, "Mining actionlet ensemble for action recognition with depth cameras", CVPR 2012.

    Examples
    --------
    >>> JointDifferences(n_coordinates=2).transform([[[5, 5, 1, 2]]])[0].tolist()
    [[4.0, 3.0]]
    """

    def __init__(
        self,
        *,
        joints: Sequence[int] | None = None,
        references: Sequence[int] | None = None,
        n_coordinates: Count = 3,
    ) -> None:
        self.joints = joints
        self.references = references
        self.n_coordinates = n_coordinates

    def transform_all(self, X: Sequences) -> list[np.ndarray]:
        first, second = self._columns(X.n_features)
        return [x.take(first, axis=1) - x.take(second, axis=1) for x in X]

    def _names_out(self, names: list[str]) -> list[str]:
        return [f"{names[a]}-{names[b]}" for a, b in zip(*self._columns(len(names)), strict=True)]

    def _columns(self, n_features: int) -> list[np.ndarray]:
        """Return the columns to subtract from, and the columns to subtract."""
        n_joints = count_joints(n_features, self.n_coordinates)
        joints = (
            list(range(n_joints)) if self.joints is None else _check_joints("joints", self.joints, n_joints)
        )
        if self.references is None:
            pairs = list(combinations(joints, 2))
        else:
            references = _check_joints("references", self.references, n_joints)
            pairs = [(joint, other) for joint in joints for other in references if joint != other]
        if not pairs:
            raise ValueError(f"Joint differences need two different joints; got only joint {joints[0]}.")
        columns = np.arange(n_features).reshape(n_joints, -1)
        return [columns[list(side)].ravel() for side in zip(*pairs, strict=True)]


@register("features", "relative_to_joint")
class RelativeToJoint(FeatureStep):
    """Measure every joint's position from one joint, such as the hip.

    Parameters
    ----------
    joint : int, default=0
        The joint at the origin, counted from 0. It stays in the frame, as zeros.
    n_coordinates : int, default=3
        The number of features for each joint.

    Attributes
    ----------
    n_features_in_ : int
        The number of features seen in `fit`.

    Examples
    --------
    >>> RelativeToJoint(n_coordinates=2).transform([[[1, 2, 5, 5]]])[0].tolist()
    [[0.0, 0.0, 4.0, 3.0]]
    """

    def __init__(self, *, joint: Annotated[int, Whole(0)] = 0, n_coordinates: Count = 3) -> None:
        self.joint = joint
        self.n_coordinates = n_coordinates

    def transform_all(self, X: Sequences) -> list[np.ndarray]:
        n_joints = count_joints(X.n_features, self.n_coordinates)
        _check_joints("joint", [self.joint], n_joints)
        joints = X.frames.reshape(len(X.frames), n_joints, -1)
        return list(X.with_frames((joints - joints[:, [self.joint]]).reshape(X.frames.shape)))


def count_joints(n_features: int, n_coordinates: int) -> int:
    """Return the number of joints in a frame, or raise ValueError if it is not a whole number."""
    if n_features % n_coordinates:
        raise ValueError(
            f"Frames of {n_features} features cannot be divided into joints of {n_coordinates} coordinates "
            "each. Set n_coordinates (2 for points in an image, 1 for single features)."
        )
    return n_features // n_coordinates


def _check_joints(name: str, joints: Sequence[int], n_joints: int) -> list[int]:
    numbers = np.atleast_1d(joints)
    if numbers.ndim > 1 or numbers.dtype.kind not in "iu" or numbers.min() < 0 or numbers.max() >= n_joints:
        raise ValueError(
            f"{name} must be from 0 to {n_joints - 1} in frames of {n_joints} joints; got {joints!r}."
        )
    return numbers.tolist()
