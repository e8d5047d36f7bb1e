"""An override in a subclass acts on every path, or is refused."""

import numpy as np
import pytest

from owbench.classifiers import KNN
from owbench.distances import DTW, OPW, Alignment, Distance, FunctionDistance
from owbench.distances.function import as_distance
from owbench.sequences import check_sequences

X = check_sequences([np.random.default_rng(seed).normal(size=(4 + seed % 5, 2)) for seed in range(70)])
FEW = X[:3]


def assert_values_everywhere(distance, expected):
    distance.fit(X)
    np.testing.assert_allclose(distance.pairwise(FEW, X), expected)
    assert distance(X[0], X[5]) == pytest.approx(expected[0, 5])
    knn = KNN(distance).fit(X, np.arange(70) % 2)
    for found in distance.nearest(FEW, X), distance.search(X).nearest(FEW, 1), knn.kneighbors(FEW):
        np.testing.assert_array_equal(found[1][:, 0], expected.argmin(axis=1))
    assert not distance.is_compiled
    assert not distance.has_log_kernel
    with pytest.raises(ValueError, match="no float32 mode"):
        Distance.pairwise(distance, FEW, X, dtype="float32")


@pytest.mark.parametrize("base", [OPW, DTW])
@pytest.mark.parametrize("how", ["between", "pairwise", "mixin", "through align"])
def test_own_values_act_everywhere_and_the_inherited_alignment_is_refused(base, how):
    class Negated:
        def between(self, x, y):
            return -base.between(self, x, y)

    def pairwise(self, queries, references=None):
        return -base.pairwise(self, queries, references)

    bases, body = {
        "between": ((base,), {"between": Negated.between}),
        "pairwise": ((base,), {"pairwise": pairwise}),
        "mixin": ((Negated, base), {}),
        "through align": ((OPW,), {"between": lambda self, x, y: -self.align(x, y).value}),
    }[how]
    distance = type("Mine", bases, body)()
    assert_values_everywhere(distance, -bases[-1]().fit(X).pairwise(FEW, X))
    assert not distance.aligns
    with pytest.raises(NotImplementedError, match=r"align.* of its own"):
        distance.plans(X, X, np.array([[0, 1]]))


@pytest.mark.parametrize("base", [OPW, DTW])
def test_an_own_alignment_gives_the_values_and_the_plans(base):
    class Backwards(base):
        def align(self, x, y):
            found = super().align(x, y[::-1])
            return Alignment(found.value, lambda: found.plan[:, ::-1])

    plain, distance = base().fit(X), Backwards()
    assert_values_everywhere(distance, plain.pairwise(FEW, [x[::-1] for x in X]))
    (plan,) = distance.plans(X, X, np.array([[0, 1]]), (np.ones(len(X.frames)),) * 2)
    np.testing.assert_allclose(plan, plain.align(X[0], X[1][::-1]).plan[:, ::-1])


def test_an_own_alignment_may_ask_for_the_inherited_value():
    class Flat(DTW):
        def align(self, x, y):
            return Alignment(self(x, y), lambda: np.ones((len(x), len(y))))

    assert Flat()(X[0], X[1]) == Flat().align(X[0], X[1]).value == DTW()(X[0], X[1])


def test_align_alone_defines_a_distance():
    class Firsts(Distance):
        def align(self, x, y):
            return Alignment(abs(x[0, 0] - y[0, 0]), lambda: np.eye(len(x), len(y)))

    assert Firsts.aligns
    assert Firsts()([1, 2], [4]) == 3


@pytest.mark.parametrize("name", ["__call__", "log_kernel_terms", "time_offsets"])
def test_a_method_that_other_paths_do_not_call_cannot_be_overridden(name):
    with pytest.raises(TypeError, match=f"Mine cannot override {name}"):
        type("Mine", (OPW,), {name: lambda self, a, b: 0})


def test_names_and_functions_become_distances():
    assert as_distance("ldtw").normalize == "length"
    assert isinstance(as_distance(None), OPW)
    assert isinstance(as_distance(lambda x, y: 1), FunctionDistance)
    with pytest.raises(ValueError, match="distance must be"):
        as_distance(DTW)
