"""Encoders turn each sequence into one vector, for classifiers that take a 2-D array."""

from owbench.encoders.base import Encoder
from owbench.encoders.convolutions import RandomConvolutions
from owbench.encoders.covariance import KernelizedCovariance, LogCovariance
from owbench.encoders.ker_rp import KerRP
from owbench.encoders.motion_covariance import MotionCovariance
from owbench.encoders.rank_pooling import RankPooling

__all__ = [
    "Encoder",
    "KerRP",
    "KernelizedCovariance",
    "LogCovariance",
    "MotionCovariance",
    "RandomConvolutions",
    "RankPooling",
]
