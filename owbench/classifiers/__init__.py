"""Classifiers. Those with a `distance` take sequences; the others take an encoder's vectors."""

from owbench.classifiers.blend import KernelBlend
from owbench.classifiers.knn import KNN
from owbench.classifiers.nearest_mean import NearestMean
from owbench.classifiers.svm import SVM

__all__ = ["KNN", "SVM", "KernelBlend", "NearestMean"]
