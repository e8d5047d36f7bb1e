"""Methods from aeon, sktime, tslearn and PyTorch, as estimators of (frames, features) sequences.

Importing this package imports none of those libraries.
"""

from owbench.adapters import baselines  # noqa: F401
from owbench.adapters.distance import AdaptedDistance
from owbench.adapters.estimators import AdaptedClassifier, AdaptedEncoder, AdaptedTransformer
from owbench.adapters.recurrent import GRU, LSTM

__all__ = ["GRU", "LSTM", "AdaptedClassifier", "AdaptedDistance", "AdaptedEncoder", "AdaptedTransformer"]
