"""Checks that an estimator behaves as scikit-learn, sweeps and saved models expect."""

import inspect
import pickle

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

from owbench.adapters.components import ADAPTER_CLASSES
from owbench.checks.subject import LABELS, Subject, new, require, require_same, training
from owbench.checks.suite import check, estimators, kinds
from owbench.distances import Distance
from owbench.reducers import DimensionError


@check(lambda subject: True, essential=True)
def parameters(subject: Subject) -> None:
    """Parameters become config keys: take them by keyword, and call none of them `name`."""
    require(not subject.has("name"), "A parameter is called `name`.")
    for parameter in inspect.signature(subject.component.factory).parameters.values():
        is_by_position = parameter.kind in (parameter.POSITIONAL_ONLY, parameter.VAR_POSITIONAL)
        require(
            subject.kind in ("metric", "reader") or not is_by_position,
            f"`{parameter.name}` is only positional.",
        )


@check(lambda subject: estimators(subject) or subject.kind == "perturbation", essential=True)
def construction(subject: Subject) -> None:
    """Subclass the base for this kind, give every parameter a default, and let __init__ only store each
    one under its own name."""
    estimator = subject.build()
    require(subject.kind != "distance" or isinstance(estimator, Distance), "It is not a Distance.")
    clone(estimator)
    # A factory function may pass its arguments on to an estimator inside an adapter.
    for name in () if isinstance(estimator, ADAPTER_CLASSES) else estimator.get_params(deep=False):
        marker = object()
        try:
            stored = getattr(subject.build(**{name: marker}), name)
        except (TypeError, ValueError):
            stored = None
        require(stored is marker, f"__init__ checks, changes or drops `{name}`.")


@check(estimators, essential=True)
def plain_input(subject: Subject) -> None:
    """Make it work on float64 (frames, features) arrays of unequal lengths; nothing else was checked."""
    subject.apply(subject.model, training())
    subject.apply(subject.model, new())


@check(estimators)
def learned_state(subject: Subject) -> None:
    """Let fit return self, leave the parameters alone, and store what it learns in names that end in `_`."""
    model = subject.build()
    before, shown = dict(vars(model)), repr(model.get_params())
    require(model.fit(subject.inputs(training()), LABELS) is model, "fit does not return self.")
    require(repr(model.get_params()) == shown, "fit changes a parameter.")
    for name, value in vars(model).items():
        is_state = name.startswith("_") or name.endswith("_")
        require(is_state or (name in before and before[name] is value), f"fit sets `{name}`.")


@check(estimators)
def inputs_unchanged(subject: Subject) -> None:
    """Never write into an input: use `x = x - 1`, not `x -= 1`."""
    train, X, y = subject.inputs(training()), subject.inputs(new()), LABELS.copy()
    model = subject.build()
    # A run hands over packed sequences, which are not copied as a list is.
    for given_train, given in [(train, X), (subject.packed(train), subject.packed(X))]:
        model.fit(given_train, y)
        if subject.kind == "distance":
            model.pairwise(given, given_train)
        else:
            (model.predict if subject.kind == "classifier" else model.transform)(given)
        for used, fresh in [(given_train, training()), (given, new())]:
            require(all(map(np.array_equal, used, subject.inputs(fresh))), "The sequences were changed.")
    require(np.array_equal(y, LABELS), "The labels were changed.")


@check(estimators)
def repeatable(subject: Subject) -> None:
    """Draw random numbers only from a `random_state` parameter, and let fit forget any earlier fit."""
    require_same(subject.run(training(), new()), subject.expected, "Two equal runs differ.", 0)
    require_same(subject.apply(subject.model, new()), subject.expected, "Two equal calls differ.", 0)
    model = subject.fit([3 * x[::-1] + 1 for x in training()])
    model.fit(subject.inputs(training()), LABELS)
    require_same(subject.apply(model, new()), subject.expected, "A second fit remembers the first.", 0)


@check(estimators)
def thread_count(subject: Subject) -> None:
    """Let neither the order of sums nor the breaking of ties depend on the threads."""
    duplicates, results = [*training()[:4], *training()[:8]], []  # equal sequences under different labels
    for threads in (1, 2):
        with threadpool_limits(threads):
            parameters = {"n_jobs": threads} if subject.has("n_jobs") else {}
            results.append(subject.run(duplicates, [*new(), *duplicates], **parameters))
    require_same(results[1], results[0], "One and two threads differ.", 1e-12)


@check(estimators)
def clone_and_pickle(subject: Subject) -> None:
    """Define the class at the top level of its file, and keep lambdas and open files out of its state."""
    copied = pickle.loads(pickle.dumps(subject.model))
    require_same(subject.apply(copied, new()), subject.expected, "The unpickled copy differs.", 1e-12)
    cloned = clone(subject.model)
    cloned.fit(subject.inputs(training()), LABELS)
    require_same(subject.apply(cloned, new()), subject.expected, "The clone differs.", 1e-12)


@check(estimators)
def one_sequence_at_a_time(subject: Subject) -> None:
    """Learn in fit only. A new sequence's result must not depend on those that come with it."""
    # Other libraries often compute in float32, where the size of a batch changes the rounding.
    tolerance = 1e-4 if isinstance(subject.model, ADAPTER_CLASSES) else 1e-7
    alone = np.concatenate([subject.apply(subject.model, [x]) for x in new()])
    require_same(alone, subject.expected, "A sequence gives another result when it comes alone.", tolerance)


@check(kinds("features", "reducer", "encoder"))
def pipeline(subject: Subject) -> None:
    """Let fit_transform equal fit and transform. Subclass SequenceTransformer to work in a Pipeline."""
    steps = make_pipeline(subject.build())
    at_once = np.vstack(steps.fit_transform(training(), LABELS))
    require_same(at_once, subject.apply(steps, training()), "fit_transform differs from transform.")


@check(lambda subject: estimators(subject) and bool(getattr(subject.component.factory, "tuning_grid", None)))
def tuning_grid(subject: Subject) -> None:
    """Make `tuning_grid` a dict from parameter names to lists of values that work."""
    for name, values in getattr(subject.component.factory, "tuning_grid", {}).items():
        require(isinstance(values, list | tuple) and values, f"The values of `{name}` are not a list.")
        require(subject.has(name) or name in subject.build().get_params(), f"`{name}` is not a parameter.")
        for value in values:
            setting = {name: value}
            model = subject.build(**setting) if subject.has(name) else subject.build().set_params(**setting)
            model.fit(subject.inputs(training()), LABELS)
            subject.apply(model, [*new(), new()[0][:2], np.repeat(new()[0], 5, axis=0)])


@check(kinds("reducer"))
def output_size(subject: Subject) -> None:
    """Give n_components values for each frame, or raise DimensionError (`self.output_size` does)."""
    lengths = [len(x) for x in subject.model.transform(new())]
    require(lengths == [len(x) for x in new()], "The number of frames changes; that is a feature step's job.")
    if not subject.has("n_components"):
        return
    require(subject.expected.shape[1] == 2, f"n_components=2 gives {subject.expected.shape[1]} values.")
    try:
        size = subject.run(training(), new(), n_components=500).shape[1]
        require(size == 500, f"n_components=500 silently gives {size} values.")
    except DimensionError as error:
        require(str(error.limit) in str(error), "The error does not name the limit.")
        size = subject.run(training(), new(), n_components=error.limit).shape[1]
        require(size == error.limit, f"The stated limit, {error.limit}, gives {size} values.")


@check(lambda subject: subject.kind == "reducer" and subject.has("n_components"))
def nested_directions(subject: Subject) -> None:
    """If the directions depend on n_components, override the property `is_nested` to return False."""
    if getattr(subject.model, "is_nested", False):
        cut = subject.apply(subject.fit(training(), n_components=None).truncated(2), new())
        require_same(cut, subject.expected, "The first two directions of a full fit differ from a fit at 2.")
