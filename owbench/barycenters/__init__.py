"""Mean sequences."""

from owbench.barycenters.mean import Barycenter

__all__ = ["Barycenter"]
