import numpy as np
import pytest

from owbench.classifiers import KNN
from owbench.datasets import Dataset, load
from owbench.distances import DTW
from owbench.model_selection.resamples import JavaRandom, Resample


def test_the_generator_gives_what_java_gives():
    # From OpenJDK 17: new Random(7), then nextInt of each bound. The last bound rejects half of the draws.
    random = JavaRandom(7)
    expected = [6, 10, 485, 0, 747989380, 1053566254, 755731200, 259278708]
    assert [random.next_int(bound) for bound in (10, 16, 1000, 1, *[2**30 + 1] * 4)] == expected


@pytest.mark.parametrize("index", [0, 1, 29])
def test_class_sizes_are_kept_and_recordings_stay_whole(index):
    bundles = np.repeat(np.arange(20), 2)
    data = Dataset(np.zeros((40, 1, 1)), bundles % 3, is_test=bundles % 4 == 1, bundles=bundles)
    [(train, test)] = Resample(index).split(data)
    assert sorted([*train, *test]) == list(range(40))
    assert sorted(data.y[train]) == sorted(data.y_train)
    assert not set(bundles[train]) & set(bundles[test])
    assert data.is_test[test].all() == (index == 0)


def test_a_given_split_is_needed():
    with pytest.raises(ValueError, match="no given split"):
        Resample(1).split(Dataset(np.zeros((4, 1, 1)), [0, 1, 0, 1]))


# The test sequences that tsml-eval's 1NN-DTW-D classifies correctly, in resamples 0 to 29.
PUBLISHED = {
    "Libras": "157 166 161 159 157 147 146 159 162 164 156 148 163 167 168 "
    "168 159 160 161 160 158 151 158 151 159 151 159 153 160 166",
    "RacketSports": "122 128 131 130 126 130 136 132 130 131 130 130 135 127 131 "
    "134 135 128 129 130 132 133 129 135 130 126 129 126 129 131",
    "BasicMotions": "39 38 38 35 40 40 39 39 36 40 40 37 40 39 40 "
    "38 34 36 40 35 39 40 37 36 36 38 39 39 40 36",
}


@pytest.mark.slow
@pytest.mark.parametrize("problem", PUBLISHED)
def test_dtw_gives_the_published_accuracy_on_every_resample(real_data, problem):
    data = load("uea", problem=problem, path=real_data(f"uea/{problem}").parent)
    correct = []
    for index in range(30):
        [(train, test)] = Resample(index).split(data)
        knn = KNN(DTW(n_jobs=1)).fit([data.X[k] for k in train], data.y[train])
        correct.append((knn.predict([data.X[k] for k in test]) == data.y[test]).sum())
    assert correct == [int(number) for number in PUBLISHED[problem].split()]
