"""Metrics, and the evaluation of a fitted classifier from one pass over the test sequences."""

from owbench.metrics.evaluation import Evaluation, evaluate
from owbench.metrics.measures import log_loss, measure, needs, roc_auc

__all__ = ["Evaluation", "evaluate", "log_loss", "measure", "needs", "roc_auc"]
