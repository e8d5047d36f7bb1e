"""Classifiers. The SVM takes an encoder's vectors, and the others take sequences."""

from owbench.classifiers.auto import AutoClassifier
from owbench.classifiers.base import ScoringClassifier
from owbench.classifiers.blend import KernelBlend
from owbench.classifiers.classification import Classification, classify
from owbench.classifiers.commonest import Commonest
from owbench.classifiers.knn import KNN
from owbench.classifiers.nearest_mean import NearestMean
from owbench.classifiers.ranking import Ranking
from owbench.classifiers.svm import SVM
from owbench.classifiers.wrappers import Balanced, Calibrated

__all__ = [
    "KNN",
    "SVM",
    "AutoClassifier",
    "Balanced",
    "Calibrated",
    "Classification",
    "Commonest",
    "KernelBlend",
    "NearestMean",
    "Ranking",
    "ScoringClassifier",
    "classify",
]
