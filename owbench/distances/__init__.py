"""Distances between sequences. A distance need not be symmetric, nor zero from a sequence to itself."""

from owbench.distances.adtw import ADTW
from owbench.distances.base import Alignment, Distance
from owbench.distances.ddtw import DDTW
from owbench.distances.dtw import DTW
from owbench.distances.edr import EDR
from owbench.distances.erp import ERP
from owbench.distances.euclidean import Euclidean
from owbench.distances.function import FunctionDistance
from owbench.distances.lcss import LCSS
from owbench.distances.msm import MSM
from owbench.distances.opw import OPW
from owbench.distances.shape_dtw import ShapeDTW
from owbench.distances.sinkhorn import Sinkhorn
from owbench.distances.soft_dtw import SoftDTW
from owbench.distances.subsequence import Match, subsequence_dtw
from owbench.distances.tcot import TCOT
from owbench.distances.transport import TransportDistance
from owbench.distances.twe import TWE
from owbench.distances.wdtw import WDTW

__all__ = [
    "ADTW",
    "DDTW",
    "DTW",
    "EDR",
    "ERP",
    "LCSS",
    "MSM",
    "OPW",
    "TCOT",
    "TWE",
    "WDTW",
    "Alignment",
    "Distance",
    "Euclidean",
    "FunctionDistance",
    "Match",
    "ShapeDTW",
    "Sinkhorn",
    "SoftDTW",
    "TransportDistance",
    "subsequence_dtw",
]
