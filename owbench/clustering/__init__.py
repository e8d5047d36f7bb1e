"""Clusters of sequences, found without labels."""

from owbench.clustering.classifier import KMeansClassifier
from owbench.clustering.kmeans import KMeans

__all__ = ["KMeans", "KMeansClassifier"]
