"""No fitted default depends on the data's units."""

import numpy as np
import pytest

from owbench.classifiers import KNN
from owbench.datasets import load
from owbench.distances import OPW, TCOT, Sinkhorn
from owbench.reducers import LDA, LSDA, LTLDA, OWDA, PCA, RVSML, KernelLDA, NoReduction

REDUCERS = [
    OWDA(4),
    OWDA(4, distance="dtw"),
    OWDA(4, whiten=True),
    LDA(4),
    PCA(4),
    LSDA(4),
    LTLDA(4),
    KernelLDA(4),
    RVSML(n_rounds=2),
]
DISTANCES = [OPW(mass=0.8), OPW(frame_cost="cityblock"), Sinkhorn(backend="numba"), TCOT()]


@pytest.mark.parametrize(
    ("reducer", "distance"),
    [(reducer, OPW()) for reducer in REDUCERS] + [(NoReduction(), distance) for distance in DISTANCES],
    ids=repr,
)
def test_the_neighbours_are_the_same_in_any_units(reducer, distance):
    data, found = load("japanese_vowels"), []
    for unit in 1, 1e-4, 1e4:
        train, test = ([unit * x for x in side[::6]] for side in (data.X_train, data.X_test))
        knn = KNN(distance).fit(reducer.fit_transform(train, data.y_train[::6]), data.y_train[::6])
        found.append(knn.kneighbors(reducer.transform(test), 3)[1])
    np.testing.assert_array_equal(found[1:], [found[0]] * 2)
