"""Random changes to test sequences, which show how robust a method is."""

from owbench.perturbations.base import Perturbation
from owbench.perturbations.timing import Reorder, Warp
from owbench.perturbations.values import Noise, Outliers

__all__ = ["Noise", "Outliers", "Perturbation", "Reorder", "Warp"]
