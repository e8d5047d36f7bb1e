"""Work that would exhaust the memory is refused before anything large is allocated."""

import tracemalloc

import numpy as np
import pytest

from owbench.reducers import LDA, LSDA, LTLDA, OWDA, PCA, RVSML

WIDE = np.random.default_rng(0).normal(size=(4, 2, 20_000))
MANY = np.random.default_rng(0).normal(size=(9000, 1, 2))


@pytest.mark.parametrize(
    ("reducer", "X", "remedy"),
    [(cls(), WIDE, "at most 8,192 features.*sklearn") for cls in (PCA, LDA, LSDA, LTLDA, OWDA, RVSML)]
    + [
        (OWDA(), MANY[:3000], "Lower n_supports"),
        (LSDA(), MANY[:3000], "Lower n_states"),
        (RVSML(), MANY, "Lower n_targets"),
        (LTLDA(n_slots=10**6), MANY[:4], "Lower n_slots"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_it_is_refused_with_a_remedy(reducer, X, remedy):
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match=remedy):
            reducer.fit(X, np.arange(len(X)))
        assert tracemalloc.get_traced_memory()[1] < 20e6
    finally:
        tracemalloc.stop()
