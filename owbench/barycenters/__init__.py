"""Mean sequences."""

from owbench.barycenters.order_preserving import Barycenter

__all__ = ["Barycenter"]
