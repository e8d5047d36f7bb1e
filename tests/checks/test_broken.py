"""Every check fails on a component with the fault that it looks for."""

from dataclasses import dataclass
from functools import cache
from itertools import count

import numpy as np
import pytest
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.naive_bayes import GaussianNB

from owbench.base import SequenceTransformer
from owbench.checks import check_component, parametrize_with_checks
from owbench.checks.suite import CHECKS
from owbench.classifiers import SVM
from owbench.datasets import Dataset
from owbench.distances import DTW, OPW, Alignment, Distance
from owbench.encoders import Encoder
from owbench.model_selection.splits import KFold
from owbench.reducers import PCA, LinearReducer
from owbench.registry import Component

ticks = count()


class MeanGap(Distance):
    def __init__(self, power=2.0):
        self.power = power

    def between(self, x, y):
        return float(np.sum(np.abs(x.mean(0) - y.mean(0)) ** self.power))


class Converts(MeanGap):
    def __init__(self, power=2.0):
        self.power = float(power)


class Named(MeanGap):
    def __init__(self, name="a"):
        self.name = name


class Mirrored(MeanGap):
    def pairwise(self, queries, references=None):
        matrix = super().pairwise(queries, references)
        return np.triu(matrix) if references is None else matrix


class Shortcut(MeanGap):
    def nearest(self, queries, references, k=1, shortlist=None):
        return DTW().nearest(queries, references, k)


class TwoMinds(OPW):
    def between(self, x, y):
        return 1.0

    def align(self, x, y):
        return Alignment(2.0, lambda: np.full((len(x), len(y)), np.nan))


class Unweighted(SVM):
    def fit(self, X, y):
        self.class_weight, asked = None, self.class_weight
        super().fit(X, y)
        self.class_weight = asked
        return self


class Restless(SequenceTransformer):
    def __init__(self, level=0.1):
        self.level = level

    def transform_one(self, x):
        return x + next(ticks) + 1


class BadGrid(MeanGap):
    tuning_grid = {"exponent": [1, 2]}  # noqa: RUF012


class Unchecked(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        return self

    def transform(self, X):
        return [x * x for x in X]


class InPlace(SequenceTransformer):
    def transform_one(self, x):
        x -= x[0].copy()
        return x


class Fragile(Encoder):
    def transform_one(self, x):
        return np.exp(x[1]) / x.std(axis=0) + np.linalg.cholesky(np.cov(x.T)).sum()


class FixedLength(Encoder):
    def transform_one(self, x):
        return np.pad(x[:, 0], (0, 100 - len(x)))


class Forgetful(SequenceTransformer):
    def __init__(self, n_jobs=1):
        self.n_jobs = n_jobs

    def learn(self, X, y):
        self.shift = next(ticks)
        self.add_ = lambda x: x + self.shift * self.n_jobs

    def transform_all(self, X):
        return [self.add_(x) - X.frames.mean() for x in X]

    def fit_transform(self, X, y=None):
        return self.fit(X, y).transform(X)[::-1]


class Clipped(PCA):
    def output_size(self, limit, reason):
        return min(limit, self.n_components or limit)


class Unnested(PCA):
    def set_projection(self, mean, directions, eigenvalues):
        super().set_projection(mean, directions * (self.n_components or 1), eigenvalues)


class IndexesWithLabels(LinearReducer):
    def __init__(self, n_components=None):
        self.n_components = n_components

    def learn(self, X, y):
        starts, y = np.array([x[0] for x in X]), np.asarray(y)
        spreads = [starts[y == label].std(axis=0, ddof=1) for label in range(y.max() + 1)]
        self.set_projection(np.mean(spreads, axis=0), np.eye(X.n_features), np.ones(X.n_features))


class Backwards(SVM):
    def decision_function(self, X):
        scores = super().decision_function(X)
        return -scores if scores.ndim == 1 else scores[:, 1:]


class Lenient(GaussianNB):
    def predict(self, X):
        return super().predict(X[:, : self.n_features_in_])

    def predict_proba(self, X):
        return super().predict_proba(X[:, : self.n_features_in_])


@dataclass
class Alternate:
    def split(self, data):
        return [(np.arange(0, len(data.X), 2), np.arange(1, len(data.X), 2))]


def drifting():
    return Dataset([np.ones(3), np.full(3, next(ticks))], [0, 1])


@cache
def findings(kind, factory):
    found = check_component(Component(kind, "tested", factory, {}, "", __file__))
    return {finding.check: finding.advice for finding in found if not finding.passed}


FAULTS = [
    ("distance", Named, {"parameters"}),
    ("distance", Converts, {"construction"}),
    ("distance", Distance, {"plain input"}),
    ("distance", Mirrored, {"pairs and matrix"}),
    ("distance", Shortcut, {"nearest neighbours"}),
    ("distance", TwoMinds, {"alignment", "averages"}),
    ("classifier", Unweighted, {"class weights"}),
    ("perturbation", Restless, {"levels", "perturbed copies"}),
    ("reader", lambda path, rate: None, {"reader arguments"}),
    ("distance", BadGrid, {"tuning grid"}),
    ("features", Unchecked, {"array types", "padded array", "missing values", "empty input"}),
    ("features", Unchecked, {"joints by three", "feature counts"}),
    ("features", InPlace, {"inputs unchanged"}),
    ("features", Forgetful, {"learned state", "repeatable", "thread count", "clone and pickle"}),
    ("features", Forgetful, {"one sequence at a time", "pipeline"}),
    ("encoder", Fragile, {"short sequences", "one feature", "scales and offsets", "constant sequences"}),
    ("encoder", Fragile, {"redundant features", "more features than frames"}),
    ("encoder", FixedLength, {"very unequal lengths"}),
    ("reducer", Clipped, {"output size"}),
    ("reducer", Unnested, {"nested directions"}),
    ("reducer", IndexesWithLabels, {"label types", "class of one sequence", "one class only"}),
    ("classifier", Backwards, {"two classes", "unseen label"}),
    ("classifier", Lenient, {"vector size"}),
    ("split", Alternate, {"folds"}),
    ("dataset", drifting, {"data set"}),
    ("metric", lambda y_true, y_pred: np.mean(np.abs(y_true - y_pred)), {"metric value"}),
]


@pytest.mark.parametrize(("kind", "factory", "checks"), FAULTS)
def test_the_fault_is_found(kind, factory, checks):
    assert findings(kind, factory).keys() >= checks


def test_every_check_has_a_fault_here():
    assert {check.name for check in CHECKS} == set().union(*(checks for _, _, checks in FAULTS))


@parametrize_with_checks([MeanGap(power=1), KFold])
def test_the_suite_runs_as_pytest_cases(component, check):
    check(component)


def test_a_pytest_case_fails_with_the_advice():
    cases = {case.id: case.values for case in parametrize_with_checks([Mirrored()]).args[1]}
    component, check = cases["distance-Mirrored-pairs_and_matrix"]
    with pytest.raises(AssertionError, match="mirror nothing"):
        check(component)


def test_a_finding_gives_the_line_and_the_remedy():
    advice = findings("encoder", Fragile)["short sequences"]
    assert f"IndexError at test_broken.py:{Fragile.transform_one.__code__.co_firstlineno + 1}: " in advice
    assert "one or two frames" in advice


def test_after_an_essential_failure_nothing_else_is_run():
    assert list(findings("distance", Distance)) == ["plain input"]
