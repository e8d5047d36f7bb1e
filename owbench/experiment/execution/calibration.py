"""Calibrate a run's whole pipeline by cross-validation on its training side."""

import numpy as np

from owbench.classifiers.calibration import CALIBRATION_PARTS, enough_folds, fit_weights
from owbench.experiment.config.options import Config
from owbench.experiment.execution.pipeline import Fit, Fitter, calibrates_itself
from owbench.model_selection.folds import deal_folds
from owbench.progress import progress
from owbench.reducers.base import DimensionError


def calibration_weights(fitter: Fitter, fit: Fit, config: Config) -> list[float] | None:
    """Learn the weights of `Calibrated`, or return None for a pipeline that calibrates itself.

    Every step is fitted again in each fold, so a supervised reducer never sees a held-out sequence.
    """
    if calibrates_itself(step for _, step in fit.steps):
        return None
    codes, seed = np.unique(fitter.labels, return_inverse=True)[1], config["seed"]
    folds, held_out = enough_folds(deal_folds(codes, fitter.units(), len(codes), seed), seed), []
    with progress(len(folds), "Calibration", "refits") as advance:
        for train, test in folds:
            inner = Fitter(fitter.data, fitter.train[train], fitter.train[test], fitter.cache, fitter.code)
            record = inner.classify(_fit_within_limit(inner, config), config, CALIBRATION_PARTS)
            held_out.append((record, fitter.labels[test]))
            advance(1)
    return fit_weights(held_out).tolist()


def _fit_within_limit(fitter: Fitter, config: Config) -> Fit:
    try:
        return fitter.fit(config)
    except DimensionError as error:  # A fold has fewer sequences, and perhaps fewer classes.
        if not error.limit:
            raise
        return fitter.fit(config | {"dim": error.limit})
