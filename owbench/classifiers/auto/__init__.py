"""The automatic classifier: several views of a sequence, each with its own model, and their weighted vote."""

from owbench.classifiers.auto.classifier import AutoClassifier

__all__ = ["AutoClassifier"]
