"""The contract suite as pytest cases."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

from owbench.base import SequenceEstimator
from owbench.checks.running import applicable, run_check
from owbench.checks.subject import Subject
from owbench.checks.suite import Check
from owbench.distances import Distance
from owbench.encoders import Encoder
from owbench.reducers import Reducer
from owbench.registry import Component, components, parameters_of


def parametrize_with_checks(subjects: Iterable[Any]) -> Callable[[Any], Any]:
    """Turn the contract suite into pytest cases, one for each component and check.

    Parameters
    ----------
    subjects : iterable
        Estimators, their classes, registered functions, or results of `owbench.registry.get`. An
        estimator is checked with the parameters that it has.

    Returns
    -------
    callable
        A decorator for a test with the arguments `component` and `check`.

    Examples
    --------
    >>> from owbench.distances import DTW
    >>> @parametrize_with_checks([DTW(window=0.5)])
    ... def test_contract(component, check):
    ...     check(component)
    """
    import pytest

    cases = []
    for component in map(_as_component, subjects):
        subject, checks = applicable(component)
        for check in checks:
            name = f"{component.kind}-{component.name}-{check.name.replace(' ', '_')}"
            cases.append(pytest.param(component, partial(_assert_passes, check, subject, component), id=name))
    return pytest.mark.parametrize(("component", "check"), cases)


def _assert_passes(check: Check, subject: Subject, original: Component, component: Component) -> None:
    # The cases of one component share its fitted estimator.
    finding = run_check(check, subject if component is original else applicable(component)[0])
    if not finding.passed:
        raise AssertionError(finding.advice)


def _as_component(given: Any) -> Component:
    if isinstance(given, Component):
        return given
    is_instance = not isinstance(given, type) and (hasattr(given, "get_params") or not callable(given))
    factory = type(given) if is_instance else given
    own = {
        name: getattr(given, name) for name in parameters_of(factory) if is_instance and hasattr(given, name)
    }
    for known in sorted(components(), key=lambda component: bool(component.variant)):
        if known.factory is factory:
            return replace(known, variant={**known.variant, **own})
    if not isinstance(factory, type):
        raise ValueError(f"Register {factory.__name__} first, so that its kind is known.")
    kind = _kind(given if is_instance else factory())
    takes = "sequences" if issubclass(factory, SequenceEstimator) else "auto"
    return Component(kind, factory.__name__, factory, own, "", "", takes)


def _kind(estimator: Any) -> str:
    for kind, base in (("distance", Distance), ("reducer", Reducer), ("encoder", Encoder)):
        if isinstance(estimator, base):
            return kind
    if hasattr(estimator, "split"):
        return "split"
    if hasattr(estimator, "predict"):
        return "classifier"
    return "perturbation" if hasattr(estimator, "perturb") else "features"
