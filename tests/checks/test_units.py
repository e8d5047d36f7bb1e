"""No built-in method depends on the data's units at its defaults."""

import numpy as np
import pytest
from sklearn.pipeline import make_pipeline

from owbench.classifiers import KNN, SVM
from owbench.datasets import load
from owbench.discovery import import_built_ins, is_built_in
from owbench.encoders import RankPooling
from owbench.registry import components

pytestmark = pytest.mark.slow


def methods():
    import_built_ins()
    kinds = ("reducer", "distance", "encoder", "classifier")
    found = [one for one in components() if one.kind in kinds and is_built_in(one.factory) and not one.extra]
    return {f"{component.kind}-{component.name}": component for component in found}


def pipeline(component):
    if component.kind == "distance":
        return KNN(component.build())
    if component.kind == "classifier":
        classifier = component.build()
        return make_pipeline(RankPooling(), classifier) if component.takes == "vectors" else classifier
    return make_pipeline(component.build(), SVM(C=10) if component.kind == "encoder" else KNN("dtw"))


@pytest.mark.parametrize("name", methods())
def test_scaling_the_data_changes_no_more_than_one_prediction_in_a_hundred(name):
    data = load("japanese_vowels")
    train, y, test = data.X_train[::5], data.y_train[::5], data.X_test[::3]
    plain, *scaled = (
        pipeline(methods()[name]).fit([unit * x for x in train], y).predict([unit * x for x in test])
        for unit in (1, 1e-4, 1e4)
    )
    assert max(np.mean(predictions != plain) for predictions in scaled) <= 0.01
