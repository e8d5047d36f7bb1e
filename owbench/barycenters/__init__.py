"""Mean sequences."""

from owbench.barycenters.order_preserving import Barycenter, barycenter

__all__ = ["Barycenter", "barycenter"]
