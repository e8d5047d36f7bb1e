"""Feature steps: they map sequences to sequences, and chain in a scikit-learn `Pipeline`."""

from owbench.features.codebook import Codebook
from owbench.features.joints import JointDifferences, RelativeToJoint
from owbench.features.motion import Deltas, Resample, Velocity, VelocityAcceleration
from owbench.features.scaling import Centre, NoFeatures, Standardise
from owbench.features.strokes import NormaliseStrokes

__all__ = [
    "Centre",
    "Codebook",
    "Deltas",
    "JointDifferences",
    "NoFeatures",
    "NormaliseStrokes",
    "RelativeToJoint",
    "Resample",
    "Standardise",
    "Velocity",
    "VelocityAcceleration",
]
