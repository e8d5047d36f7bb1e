"""Feature steps: they map sequences to sequences, and chain in a scikit-learn `Pipeline`."""

from owbench.features.codebook import Codebook
from owbench.features.filters import BandPass, Notch, ResampleRate
from owbench.features.joints import JointDifferences, RelativeToJoint
from owbench.features.mel import MFCC, LogMel
from owbench.features.motion import Deltas, Resample, Velocity, VelocityAcceleration
from owbench.features.scaling import Centre, NoFeatures, Standardise
from owbench.features.short_time import RMSEnvelope, Spectrogram
from owbench.features.strokes import NormaliseStrokes

__all__ = [
    "MFCC",
    "BandPass",
    "Centre",
    "Codebook",
    "Deltas",
    "JointDifferences",
    "LogMel",
    "NoFeatures",
    "NormaliseStrokes",
    "Notch",
    "RMSEnvelope",
    "RelativeToJoint",
    "Resample",
    "ResampleRate",
    "Spectrogram",
    "Standardise",
    "Velocity",
    "VelocityAcceleration",
]
