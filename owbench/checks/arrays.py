"""Checks with the kinds of array that users pass in."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from owbench.checks.subject import (
    LABELS,
    N_FEATURES,
    Subject,
    new,
    require,
    require_error,
    require_same,
    sequences,
    training,
)
from owbench.checks.suite import check, estimators, sequence_estimators


def _read_only(x: np.ndarray) -> np.ndarray:
    x.flags.writeable = False
    return x


def _padded(X: list[np.ndarray]) -> np.ndarray:
    return np.array([np.pad(x, [(0, 16 - len(x)), (0, 0)], constant_values=np.nan) for x in X])


def _require_refusal(subject: Subject, X: Any, what: str, *words: str) -> None:
    """Wherever sequences go in, these must be refused. The fault is in the second of twelve."""
    require_error(partial(subject.fit, X, LABELS[: len(X)]), f"{what} in fit", *words)
    require_error(partial(subject.apply, subject.model, X), f"{what} after fit", *words)
    if subject.kind == "distance":
        require_error(partial(subject.apply, subject.model, new(), X), f"{what} in a reference", *words[1:])
        for pair in [(X[1], X[0]), (X[0], X[1])] if X else []:
            require_error(partial(subject.model, *pair), f"{what} in d(x, y)", *words[1:])


def _with_second(x: np.ndarray) -> list[np.ndarray]:
    return [training()[0], x, *training()[2:]]


@check(sequence_estimators)
def array_types(subject: Subject) -> None:
    """Pass every input through `owbench.sequences.check_sequences`, as the base classes do."""
    import pandas as pd

    forms: dict[str, Callable[[np.ndarray], Any]] = {
        "Unsigned integers": lambda x: x.astype(np.uint8),
        "float32 arrays": lambda x: x.astype(np.float32),
        "Read-only arrays": _read_only,
        "Fortran-ordered arrays": np.asfortranarray,
        "Strided arrays": lambda x: np.repeat(x, 2, axis=1)[:, ::2],
        "Nested lists": np.ndarray.tolist,
        "DataFrames": pd.DataFrame,
    }
    for name, form in forms.items():
        output = subject.run([form(x) for x in training()], [form(x) for x in new()])
        require_same(output, subject.expected, f"{name} give another result than float64.", 1e-12)


@check(sequence_estimators)
def padded_array(subject: Subject) -> None:
    """Pass every input through `check_sequences`, which unstacks a 3-D array and drops its NaN padding."""
    output = subject.run(_padded(training()), _padded(new()))
    require_same(output, subject.expected, "A padded 3-D array gives another result than a list.", 1e-12)


@check(sequence_estimators)
def one_feature(subject: Subject) -> None:
    """Treat a 1-D array as one feature, and keep the second axis: `np.cov` and `squeeze` drop it."""
    size = {"n_components": 1} if subject.kind == "reducer" and subject.has("n_components") else {}
    flat = partial(subject.run, [x[:, 0] for x in training(1)], [x[:, 0] for x in new(1)], **size)
    try:
        expected = subject.run(training(1), new(1), **size)
    except ValueError as error:
        # A step on joints, say, may need more, if it says so.
        if "feature" not in str(error):
            raise
        require_error(flat, "1-D arrays, but not one column,", str(error))
    else:
        require_same(flat(), expected, "1-D arrays give another result than one column.", 1e-12)


@check(sequence_estimators)
def short_sequences(subject: Subject) -> None:
    """Give a finite result for one or two frames: pad, repeat frames, or guard the division."""
    short = sequences([1, 2, 3], seed=2)
    subject.apply(subject.model, short)
    subject.run([*short, *training()[3:]], [*short, *new()])


@check(sequence_estimators)
def very_unequal_lengths(subject: Subject) -> None:
    """Take lengths that training never saw, such as 3,000 frames against 3, on either side."""
    short, long = sequences([3, 3000], seed=3)
    subject.apply(subject.model, [long], [short])
    subject.apply(subject.model, [short], [long])


@check(sequence_estimators)
def missing_values(subject: Subject) -> None:
    """Pass every input through `check_sequences`, whose error names the sequence and the frame."""
    for value in (np.nan, np.inf):
        x = training()[1]
        x[4, 2] = value
        _require_refusal(subject, _with_second(x), str(value), " 1", "frame 4")


@check(sequence_estimators)
def empty_input(subject: Subject) -> None:
    """Pass every input through `check_sequences`, which refuses an empty sequence, and none at all."""
    _require_refusal(subject, _with_second(np.empty((0, N_FEATURES))), "an empty sequence", " 1")
    _require_refusal(subject, [], "no sequences")


@check(sequence_estimators)
def joints_by_three(subject: Subject) -> None:
    """Pass every input through `check_sequences`, whose error gives the expected shape."""
    X = [x.reshape(len(x), -1, 3) for x in training()]
    _require_refusal(subject, X, "frames shaped (joints, 3)", "(frames, features)")


@check(sequence_estimators)
def feature_counts(subject: Subject) -> None:
    """Record `n_features_in_` in fit, and later call `check_sequences(X, n_features=...)` with it."""
    _require_refusal(subject, _with_second(training(9)[1]), "mixed feature counts", "6", "9")
    # One feature would broadcast.
    for count in (1, 9):
        call = partial(subject.apply, subject.model, new(count))
        require_error(call, f"{count} features after {N_FEATURES}", str(N_FEATURES), str(count))
    require_error(partial(subject.apply, subject.model, [new()[0].T]), "a transposed sequence", "swapped")


@check(lambda subject: subject.kind == "classifier" and not subject.takes_sequences)
def vector_size(subject: Subject) -> None:
    """Record `n_features_in_` in fit and compare with it later; scikit-learn's `validate_data` does both."""
    require_error(partial(subject.apply, subject.model, new(9)), "18 features after 12", "12", "18")


@check(estimators)
def scales_and_offsets(subject: Subject) -> None:
    """Stay finite near 1e6 and 1e-6: subtract the mean before squaring, and the maximum before `exp`."""
    for scale, offset in [(1e5, 0), (1e-7, 0), (1, 1e6)]:
        output = subject.run([scale * x + offset for x in training()], [scale * x + offset for x in new()])
        if subject.kind == "distance" and subject.component.defaults.get("cost_scale") == "auto":
            is_same = np.array_equal(output.argsort(axis=1), subject.expected.argsort(axis=1))
            require(is_same, f'Under cost_scale="auto", {scale:g} · x + {offset:g} changes the ranking.')


@check(estimators)
def constant_sequences(subject: Subject) -> None:
    """Guard each division by a spread, a norm or a step between frames: any of them can be zero."""
    constant = [np.repeat(x[:1], len(x), axis=0) for x in training()]
    repeated = [np.repeat(x, 2, axis=0) for x in training()]
    subject.apply(subject.model, [constant[0], repeated[0], np.zeros((9, N_FEATURES))])
    subject.run(constant, [*constant[:2], *new()])
    subject.run(repeated, new())


@check(estimators)
def redundant_features(subject: Subject) -> None:
    """Expect a singular covariance: add a ridge, or work within the span of the frames."""

    def widen(X: list[np.ndarray]) -> list[np.ndarray]:
        return [np.column_stack([x, x[:, 0], np.zeros(len(x)), np.full(len(x), 0.1)]) for x in X]

    subject.run(widen(training()), widen(new()))


@check(estimators)
def more_features_than_frames(subject: Subject) -> None:
    """Expect a singular covariance, and few frames in all: add a ridge, or work within their span."""
    subject.run(sequences([2] * len(LABELS), 30), new(30))
