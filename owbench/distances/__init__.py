"""Distances between sequences. None needs to be symmetric, nor zero from a sequence to itself."""

from owbench.distances.base import Alignment, Distance
from owbench.distances.dtw import DTW
from owbench.distances.opw import OPW
from owbench.distances.sinkhorn import Sinkhorn
from owbench.distances.soft_dtw import SoftDTW
from owbench.distances.tcot import TCOT
from owbench.distances.transport import TransportDistance

__all__ = ["DTW", "OPW", "TCOT", "Alignment", "Distance", "Sinkhorn", "SoftDTW", "TransportDistance"]
