"""The contract suite, over every built-in component and every example plugin."""

from pathlib import Path

import pytest

from owbench.checks import check_component
from owbench.discovery import discover, is_built_in
from owbench.registry import components

pytestmark = pytest.mark.slow

PLUGINS = Path(__file__).resolve().parents[2] / "plugins"


def shipped():
    """By kind and name. Other tests register components of their own, some broken on purpose."""
    assert discover(PLUGINS) == []
    found = [one for one in components() if is_built_in(one.factory) or Path(one.file).parent == PLUGINS]
    return {f"{component.kind}-{component.name}": component for component in found if not component.extra}


@pytest.mark.parametrize("name", shipped())
def test_keeps_the_contract(name):
    findings = check_component(shipped()[name])
    assert findings
    assert {finding.check: finding.advice for finding in findings if not finding.passed} == {}


def test_every_built_in_classifier_takes_class_weights():
    shipped()
    classifiers = [one for one in components("classifier") if is_built_in(one.factory)]
    assert [one.name for one in classifiers if "class_weight" not in one.defaults] == []
