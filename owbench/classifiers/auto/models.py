"""The models that turn a view's vectors into class scores: ridge regression, and a forest."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.linalg.blas import dtrmm

from owbench.classifiers.auto.filters import FilterView
from owbench.classifiers.auto.held_out import Targets, inverse_root, solve_dual, solve_primal
from owbench.classifiers.auto.preparation import View, blocks, describe_all
from owbench.kernels.trees import BLOCK, add_votes, grow_tree
from owbench.model_selection.folds import class_sample
from owbench.sequences import Sequences

# Up to this many training sequences, the regression is exact. Beyond, all of them are fitted within the
# span of some landmarks (Nyström's method), so that the time grows linearly.
MAX_EXACT, N_LANDMARKS = 2500, 1200
# For vectors with a mean squared length of 1. The best is found on a sample of the sequences and classes.
PENALTIES, PILOT_SEQUENCES, PILOT_CLASSES = (0.001, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0), 300, 30
# A constant feature of this size takes the place of an intercept.
INTERCEPT = 1.0
# Added to the landmarks' kernel matrix, which is singular where two of them are equal.
JITTER = 1e-3

N_FOLDS = 5
# Each round grows a tree for each fold. Large training sets get fewer rounds, and a tree sees only a sample.
MIN_ROUNDS, MAX_ROUNDS, ROUNDS_TIMES_SEQUENCES, MAX_TREE_SEQUENCES = 20, 40, 20_000, 4000
# A node tries about this share of the columns, within these numbers of blocks.
COLUMN_SHARE, MIN_BLOCKS, MAX_BLOCKS = 0.05, 2, 16
# Added to a class's share of the votes before the logarithm.
VOTE_FLOOR = 0.02


@dataclass(frozen=True, eq=False)
class RidgePart:
    """Ridge regression onto one-hot labels: linear, or with a Gaussian kernel if it has `references`.

    Every class has the same weight, or a rare one would be smoothed away. The vote restores their shares.
    The scores pass through tanh, so that one part cannot overrule the others on an unusual sequence.
    """

    view: View
    mean: np.ndarray
    scales: np.ndarray
    references: np.ndarray | None
    coefficients: np.ndarray
    intercepts: np.ndarray

    @classmethod
    def fit(
        cls, view: View, X: Sequences, targets: Targets, rng: np.random.Generator, is_gaussian: bool = False
    ) -> tuple[Self, np.ndarray]:
        """Return the fitted part, and the held-out scores of the training sequences."""
        is_exact = len(X) <= MAX_EXACT
        chosen = np.arange(len(X)) if is_exact else class_sample(targets.codes, N_LANDMARKS, rng)
        vectors = describe_all(view, X if is_exact else X.take(chosen))
        mean, scales = _standardise(vectors, view)
        part = cls(view, mean, scales, vectors if is_gaussian else None, np.empty(0), np.empty(0))

        def kernel(some: np.ndarray, others: np.ndarray) -> np.ndarray:
            return (_gaussian(some, others) if is_gaussian else some @ others.T) + INTERCEPT**2

        pilot = _pilot(targets.codes[chosen], rng)
        if not is_gaussian and vectors.shape[1] < len(vectors):
            penalty = _best_penalty(kernel(vectors[pilot], vectors[pilot]), targets.take(chosen[pilot]))
            rows = vectors if is_exact else np.vstack([part._vectors(block) for block in blocks(X)])
            solution, held_out = solve_primal(np.insert(rows, 0, INTERCEPT, axis=1), penalty, targets)
            part = replace(part, coefficients=solution[1:], intercepts=INTERCEPT * solution[0])
            return part, np.tanh(held_out)

        gram = kernel(vectors, vectors)
        penalty = _best_penalty(gram[np.ix_(pilot, pilot)], targets.take(chosen[pilot]))
        if is_exact:
            duals, held_out = solve_dual(gram, penalty, targets)
        else:
            root = inverse_root(gram, JITTER)
            kernels = (kernel(part._vectors(block), vectors) for block in blocks(X))
            features = np.vstack([dtrmm(1.0, root.T, k.T, lower=1).T.astype(np.float32) for k in kernels])
            solution, held_out = solve_primal(features, penalty, targets)
            duals = root @ solution
        coefficients = duals if is_gaussian else vectors.T @ duals.astype(vectors.dtype)
        part = replace(part, coefficients=coefficients, intercepts=INTERCEPT**2 * duals.sum(axis=0))
        return part, np.tanh(held_out)

    def scores(self, X: Sequences) -> np.ndarray:
        """Return a score for each sequence and class."""
        vectors = self._vectors(X).astype(float, copy=False)
        features = vectors if self.references is None else _gaussian(vectors, self.references)
        return np.tanh(features @ self.coefficients + self.intercepts)

    def _vectors(self, X: Sequences) -> np.ndarray:
        vectors = self.view.describe(X)
        vectors -= self.mean
        vectors *= self.scales
        return vectors


def _standardise(vectors: np.ndarray, view: View) -> tuple[np.ndarray, np.ndarray]:
    """Centre the vectors and scale them to a mean squared length of 1, in place."""
    mean = vectors.mean(axis=0, dtype=float).astype(vectors.dtype)
    vectors -= mean
    spreads = np.sqrt(np.einsum("ij,ij->j", vectors, vectors) / len(vectors))
    scales = view.scales(spreads) if isinstance(view, FilterView) else np.ones(len(spreads))
    # The floor keeps a view that sees only rounding error from being magnified.
    scales = (scales / max(float(np.linalg.norm(scales * spreads)), 1e-6)).astype(vectors.dtype)
    vectors *= scales
    return mean, scales


def _gaussian(some: np.ndarray, others: np.ndarray) -> np.ndarray:
    """`exp(-squared distance / its mean)`, doubled so that its variance is near a linear kernel's."""
    exponents = some @ others.T
    exponents -= np.einsum("ij,ij->i", some, some)[:, None] / 2
    exponents -= np.einsum("ij,ij->i", others, others) / 2
    return 2 * np.exp(np.minimum(exponents, 0, out=exponents), out=exponents)


def _pilot(codes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A sample of the rows, from few enough classes that each has several members."""
    rows = np.flatnonzero(np.isin(codes, rng.permutation(np.unique(codes))[:PILOT_CLASSES]))
    return rows[class_sample(codes[rows], PILOT_SEQUENCES, rng)]


def _best_penalty(kernel: np.ndarray, targets: Targets) -> float:
    """The penalty with the least weighted held-out squared error."""
    classes, codes = np.unique(targets.codes, return_inverse=True)
    targets = Targets(codes, targets.units, len(classes))

    def error(penalty: float) -> float:
        return np.sum(targets.weights() * (solve_dual(kernel, penalty, targets)[1] - targets.one_hot()) ** 2)

    return min(PENALTIES, key=error)


@dataclass(frozen=True, eq=False)
class ForestPart:
    """Randomised trees, end to end. See `kernels.trees`."""

    view: View
    n_classes: int
    roots: np.ndarray
    columns: np.ndarray
    cuts: np.ndarray
    children: np.ndarray

    @classmethod
    def fit(
        cls, view: View, X: Sequences, targets: Targets, rng: np.random.Generator
    ) -> tuple[Self, np.ndarray]:
        """Return the fitted part, and each training sequence's scores from the trees that did not see it."""
        vectors, by_class = describe_all(view, X), np.argsort(targets.codes, kind="stable")
        n_blocks = int(np.clip(COLUMN_SHARE * vectors.shape[1] / BLOCK, MIN_BLOCKS, MAX_BLOCKS))
        votes, trees = np.zeros((len(X), targets.n_classes)), []
        # A single unit cannot be held out. Its scores are not used, but the trees need rows.
        units = targets.units if targets.units.any() else np.arange(len(X))
        for _ in range(int(np.clip(ROUNDS_TIMES_SEQUENCES // len(X), MIN_ROUNDS, MAX_ROUNDS))):
            folds = rng.permutation(units.max() + 1)[units] % N_FOLDS
            for fold in range(min(N_FOLDS, units.max() + 1)):
                rows = by_class[folds[by_class] != fold]
                if len(rows) > MAX_TREE_SEQUENCES:
                    rows = rows[np.sort(rng.choice(len(rows), MAX_TREE_SEQUENCES, replace=False))]
                columns, cuts, children = (np.empty(2 * len(rows), kind) for kind in ("i4", "f4", "i4"))
                seed = int(rng.integers(2**62))
                size = grow_tree(vectors, targets.codes, rows, n_blocks, seed, columns, cuts, children)
                trees.append((columns[:size], cuts[:size], children[:size]))
                add_votes(vectors, np.flatnonzero(folds == fold), np.zeros(1, int), *trees[-1], votes)
        roots = np.cumsum([0, *(len(tree[0]) for tree in trees[:-1])])
        columns, cuts, children = map(np.concatenate, zip(*trees, strict=True))
        return cls(view, targets.n_classes, roots, columns, cuts, children), _vote_scores(votes)

    def scores(self, X: Sequences) -> np.ndarray:
        """Return a score for each sequence and class."""
        votes = np.zeros((len(X), self.n_classes))
        trees = (self.roots, self.columns, self.cuts, self.children)
        add_votes(self.view.describe(X), np.arange(len(X)), *trees, votes)
        return _vote_scores(votes)


def _vote_scores(votes: np.ndarray) -> np.ndarray:
    """The logarithm of each class's share of the votes, scaled to run from 0 to 1 as a ridge's scores do."""
    return np.log1p(votes / votes.sum(axis=1, keepdims=True) / VOTE_FLOOR) / np.log1p(1 / VOTE_FLOOR)
