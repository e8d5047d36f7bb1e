"""Metrics, and the evaluation of a fitted classifier from one pass over the test sequences."""

from owbench.metrics.evaluation import Evaluation, evaluate
from owbench.metrics.measures import ari, log_loss, measure, needs, nmi, roc_auc

__all__ = ["Evaluation", "ari", "evaluate", "log_loss", "measure", "needs", "nmi", "roc_auc"]
