import json
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from scipy.linalg import eigh, subspace_angles
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.pipeline import make_pipeline

from owbench.barycenters.mean import barycenter
from owbench.classifiers import KNN
from owbench.datasets import load
from owbench.distances import DTW, MSM, OPW, Sinkhorn
from owbench.metrics import evaluate
from owbench.reducers import OWDA, DimensionError
from tests.distances import oracles


@pytest.fixture(scope="module")
def vowels():
    return load("japanese_vowels")


def largest_angle(rows, other_rows):
    return np.degrees(subspace_angles(np.transpose(rows), np.transpose(other_rows))).max()


def noisy(centres, count=12, frames=6, seed=0):
    rng = np.random.default_rng(seed)
    return [centre + rng.normal(size=(frames, len(centre))) for centre in np.repeat(centres, count, axis=0)]


def test_it_finds_the_authors_subspace(vowels):
    authors = json.loads((Path(__file__).parents[1] / "reference/owda_japanese_vowels.json").read_text())
    ours = OWDA(distance=OPW(cost_scale=100), shrinkage=0).fit(vowels.X_train, vowels.y_train).components_
    for count in (2, 3, 5, 8):
        assert largest_angle(authors["components"][:count], ours[:count]) < 2


def test_five_dimensions_classify_the_vowels(vowels):
    model = make_pipeline(OWDA(n_components=5), KNN(OPW())).fit(vowels.X_train, vowels.y_train)
    metrics = evaluate(model[-1], model[0].transform(vowels.X_test), vowels.y_test).metrics
    assert metrics["accuracy"] >= 0.95
    assert metrics["map"] >= 0.84


@pytest.mark.parametrize("distance", [OPW(), Sinkhorn()], ids=repr)
def test_scatters_and_directions_equal_the_sums_of_outer_products(distance):
    def scatter(A, B, T):
        gaps = A[:, None] - B
        return np.einsum("ij,ijf,ijg->fg", T, gaps, gaps)

    rng = np.random.default_rng(0)
    y = np.repeat([0, 1, 2], [2, 3, 5])
    X = [rng.normal(size=(rng.integers(2, 15), 4)) + label + 50 for label in y]
    owda = OWDA(n_supports=3, distance=distance).fit(X, y)
    classes = [[x for x, label in zip(X, y, strict=True) if label == own] for own in range(3)]
    means = [barycenter(members, owda.distance_, 3) for members in classes]
    within = sum(
        scatter(mean.supports, x, plan) / len(X)
        for mean, members in zip(means, classes, strict=True)
        for x, plan in zip(members, mean.plans, strict=True)
    )
    between = 0
    for a, b in combinations(range(3), 2):
        A, B = means[a].supports, means[b].supports
        prior, slope = owda.distance_.log_kernel_terms(3, 3)
        plan = oracles.swept_plan(
            prior - slope * oracles.squared_distances(A, B), 20, means[a].weights, means[b].weights
        )
        between += np.mean(y == a) * np.mean(y == b) * scatter(A, B, plan.astype(float))
    np.testing.assert_allclose(owda.within_scatter_, within, atol=1e-8)
    np.testing.assert_allclose(owda.between_scatter_, between, atol=1e-8)
    np.testing.assert_allclose(owda.barycenters_, [mean.supports for mean in means])
    values, vectors = eigh(between, within + 0.1 * np.trace(within) / 4 * np.eye(4))
    np.testing.assert_allclose(owda.eigenvalues_, values[::-1], rtol=1e-6)
    cosines = np.sum(owda.components_ * (vectors / np.linalg.norm(vectors, axis=0)).T[::-1], axis=1)
    np.testing.assert_allclose(np.abs(cosines), 1)


def test_with_one_support_and_one_frame_it_is_lda():
    X, y = noisy(np.eye(5)[:3] * 2, frames=1), np.repeat([0, 1, 2], 12)
    lda = LinearDiscriminantAnalysis(solver="eigen").fit(np.vstack(X), y)
    ours = OWDA(n_supports=1, shrinkage=0).fit(X, y).components_
    assert len(ours) == 2
    for count in (1, 2):
        assert largest_angle(lda.scalings_.T[:count], ours[:count]) < 1e-4


def test_the_limit_counts_the_supports():
    with pytest.raises(DimensionError, match=r"at most 3 .*supports"):
        OWDA(n_components=4, n_supports=2).fit(noisy(np.eye(6)[:2]), np.repeat([0, 1], 12))


@pytest.mark.parametrize("distance", [DTW(), MSM(), OPW(mass=0.8), OPW(periodic=True)], ids=repr)
def test_any_distance_that_aligns_gives_the_scatters_of_its_plans(distance):
    rng, y = np.random.default_rng(0), np.arange(8) % 2
    X = [rng.normal(size=(n, 3)) + label for n, label in zip(rng.integers(5, 12, 8), y, strict=True)]
    owda = OWDA(2, n_supports=4, distance=distance).fit(X, y)

    def scatter(a, b, *weights):
        plan, gaps = owda.distance_.align(a, b, *weights).plan, a[:, None] - b
        return np.einsum("ij,ijk,ijl->kl", plan / plan.sum(), gaps, gaps)

    within = np.mean([scatter(x, owda.barycenters_[label]) for x, label in zip(X, y, strict=True)], axis=0)
    np.testing.assert_allclose(owda.within_scatter_, within, atol=1e-9)
    weights = owda.barycenter_weights_ if isinstance(distance, OPW) else []
    np.testing.assert_allclose(owda.between_scatter_, scatter(*owda.barycenters_, *weights) / 4, atol=1e-9)


def test_a_distance_whose_own_values_have_no_alignment_is_refused():
    class Lengths(OPW):
        def between(self, x, y):
            return abs(len(x) - len(y))

    with pytest.raises(ValueError, match="aligns frames, and Lengths does not"):
        OWDA(distance=Lengths()).fit([[1.0], [2.0]], [0, 1])


def test_two_barycenters_find_a_class_that_lies_on_both_sides_of_another():
    X, y = noisy([[6, 0], [-6, 0], [0, 1], [0, 1]]), np.repeat(["a", "b"], 24)
    assert largest_angle(OWDA(1).fit(X, y).components_, [[0, 1]]) < 20
    owda = OWDA(1, n_barycenters=2).fit(X, y)
    assert largest_angle(owda.components_, [[1, 0]]) < 20
    assert owda.barycenter_labels_.tolist() == ["a", "a", "b", "b"]


def test_pair_focus_turns_to_the_close_pair():
    X, y = noisy([[0, 1.5], [0, -1.5], [20, 0]]), np.repeat([0, 1, 2], 12)
    assert largest_angle(OWDA(1).fit(X, y).components_, [[1, 0]]) < 20
    assert largest_angle(OWDA(1, pair_focus=2).fit(X, y).components_, [[0, 1]]) < 20


def test_realigning_takes_the_plans_from_the_subspace(vowels):
    X, y = vowels.X_train[:90], vowels.y_train[:90]
    projected, again = OWDA(2).fit_transform(X, y), OWDA(2, n_realignments=1).fit(X, y)
    plans = barycenter(projected[:30], OPW().fit(projected)).plans
    pulled = np.mean(
        [plan @ x / plan.sum(axis=1)[:, None] for plan, x in zip(plans, X, strict=False)], axis=0
    )
    np.testing.assert_allclose(again.barycenters_[0], pulled, atol=1e-9)
    assert not again.is_nested


def test_whitening_keeps_the_directions_and_gives_each_unit_within_class_variance():
    rng, y = np.random.default_rng(0), np.arange(18) % 3
    X = [(rng.normal(size=(9, 4)) + label) * [1, 10, 100, 3] for label in y]
    plain, white = (OWDA(3, whiten=whiten).fit(X, y) for whiten in (False, True))
    directions = white.components_
    np.testing.assert_allclose(np.diag(directions @ white.within_scatter_ @ directions.T), 1)
    np.testing.assert_allclose(directions / np.linalg.norm(directions, axis=1)[:, None], plain.components_)
