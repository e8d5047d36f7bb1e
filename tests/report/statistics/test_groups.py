import numpy as np
import pytest
from sklearn.metrics import average_precision_score

from owbench.report.statistics.groups import balanced_by_group, precisions_within_groups


@pytest.mark.parametrize("n_folds", [1, 3])
def test_each_groups_map_equals_scikit_learn_on_its_own_sequences(n_folds):
    rng = np.random.default_rng(0)
    labels, groups = rng.integers(3, size=(2, 60))
    folds, scores = rng.integers(n_folds, size=60), rng.integers(4, size=(60, 3)).astype(float)

    def class_ranked(rows):
        return np.mean(
            [average_precision_score(labels[rows] == c, scores[rows, c]) for c in set(labels[rows])]
        )

    expected = [
        np.mean([class_ranked((groups == group) & (folds == fold)) for fold in range(n_folds)])
        for group in range(3)
    ]
    precisions = precisions_within_groups(scores, labels[:, None] == np.arange(3), folds, groups)
    np.testing.assert_allclose(balanced_by_group(precisions, labels, folds, groups), expected)


def test_a_small_class_counts_as_much_as_a_large_one():
    right, labels, groups = np.array([[1, 1, 1, 0, 1], [0, 0, 0, 1, 1], [0, 0, 0, 0, 1]])
    assert balanced_by_group(right, labels, np.zeros(5, dtype=int), groups).tolist() == [0.5, 1]
