"""Checks that a distance's methods agree, so that an override cannot act on only some paths."""

from contextlib import suppress
from functools import partial

import numpy as np

from owbench.barycenters import Barycenter
from owbench.checks.subject import LABELS, Subject, new, require, require_error, require_same, training
from owbench.checks.suite import check, kinds
from owbench.reducers import OWDA
from owbench.sequences import check_sequences

TOLERANCE = 1e-6


@check(kinds("distance"))
def pairs_and_matrix(subject: Subject) -> None:
    """Let `pairwise(queries, references)[i, j]` equal `between(queries[i], references[j])`, and mirror
    nothing."""
    distance, X = subject.model, new()
    pairs = np.array([[distance(x, y) for y in X] for x in X], dtype=float)
    require_same(np.asarray(distance.pairwise(X, X)), pairs, "pairwise differs from single calls.", TOLERANCE)
    require_same(np.asarray(distance.pairwise(X)), pairs, "pairwise(X) differs from single calls.", TOLERANCE)
    with suppress(NotImplementedError):  # A distance may write only `pairwise`.
        values = np.array([[distance.between(x, y) for y in X] for x in X], dtype=float)
        require_same(values, pairs, "between differs from pairwise.", TOLERANCE)


@check(kinds("distance"))
def nearest_neighbours(subject: Subject) -> None:
    """Let `nearest` give the smallest values of `pairwise`, with their positions. A shortcut must hold for
    every parameter and subclass."""
    distance, queries = subject.model, check_sequences(new())
    # Enough references that a pruned search skips some.
    references = check_sequences([x + shift for shift in range(0, 24, 2) for x in training()])
    matrix = np.asarray(distance.pairwise(queries, references))
    searches = {
        "nearest": distance.nearest(queries, references, 3),
        "The search that k-NN uses": distance.search(references).nearest(queries, 3),
    }
    for name, (values, indices) in searches.items():
        for found in (np.asarray(values), np.take_along_axis(matrix, np.asarray(indices), axis=1)):
            require_same(found, np.sort(matrix)[:, :3], f"{name} differs from pairwise.", TOLERANCE)


@check(kinds("distance"))
def alignment(subject: Subject) -> None:
    """Let `align(x, y)` give the distance as its value, and a plan with a row for each frame of x and a
    column for each frame of y. Barycenters and OWDA work from these plans."""
    distance, X = subject.model, check_sequences(new())
    if not distance.aligns:
        return
    pairs = np.array([(0, 1), (1, 2), (2, 0)])
    alignments = [distance.align(X[a], X[b]) for a, b in pairs]
    values = np.array([one.value for one in alignments], dtype=float)
    expected = np.asarray(distance.pairwise(X, X))[tuple(pairs.T)]
    require_same(values, expected, "The value of align differs from pairwise.", TOLERANCE)
    for (a, b), one, plan in zip(pairs, alignments, distance.plans(X, X, pairs), strict=True):
        require(np.shape(one.plan) == (len(X[a]), len(X[b])), f"A plan has the shape {np.shape(one.plan)}.")
        require_same(np.asarray(plan), np.asarray(one.plan), "plans differs from align.", TOLERANCE)


@check(kinds("distance"))
def averages(subject: Subject) -> None:
    """Give plans of finite weights, none negative, so that Barycenter and OWDA can use them. Without an
    `align` of its own, a distance must be refused by both."""
    X = training()
    users = {
        "Barycenter": lambda distance: Barycenter(3, distance=distance).fit(X).supports_,
        "OWDA": lambda distance: OWDA(2, n_supports=3, distance=distance).fit(X, LABELS).transform(X)[0],
    }
    for name, use in users.items():
        if subject.model.aligns:
            require(np.isfinite(use(subject.build())).all(), f"{name} gives NaN or infinity with it.")
        else:
            require_error(partial(use, subject.build()), f"a distance without align, in {name},")
