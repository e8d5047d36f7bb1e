"""A metric: a function of the labels and the predictions. Try `owbench metric=kappa`."""

import numpy as np
from sklearn.metrics import cohen_kappa_score

from owbench import register


@register("metric", "kappa")
def kappa(y_true: np.ndarray, y_pred: np.ndarray) -> float:
    """Cohen's kappa: the accuracy above chance, from 0 for guessing to 1."""
    return float(cohen_kappa_score(y_true, y_pred, replace_undefined_by=0.0))
