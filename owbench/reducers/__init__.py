"""Reducers map each frame to fewer values, and keep a sequence's length and order."""

from owbench.reducers.base import DimensionError, LinearReducer, Reducer
from owbench.reducers.deep_owda import DeepOWDA
from owbench.reducers.kernel_lda import KernelLDA
from owbench.reducers.lda import LDA
from owbench.reducers.lsda import LSDA
from owbench.reducers.lt_lda import LTLDA
from owbench.reducers.none import NoReduction
from owbench.reducers.owda import OWDA
from owbench.reducers.pca import PCA
from owbench.reducers.rvsml import RVSML
from owbench.reducers.scatter import discriminant_directions

__all__ = [
    "LDA",
    "LSDA",
    "LTLDA",
    "OWDA",
    "PCA",
    "RVSML",
    "DeepOWDA",
    "DimensionError",
    "KernelLDA",
    "LinearReducer",
    "NoReduction",
    "Reducer",
    "discriminant_directions",
]
