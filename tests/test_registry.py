import pytest

from owbench import registry
from owbench.registry import Component


def with_distance(distance=None, n_neighbors=1):
    pass


def without_distance(alpha=1.0):
    pass


@pytest.fixture(autouse=True)
def empty_registry(monkeypatch):
    monkeypatch.setattr(registry, "_registered", {})


@pytest.mark.parametrize(
    ("kind", "factory", "declared", "expected"),
    [
        ("classifier", with_distance, {}, ("sequences", "distance")),
        ("classifier", without_distance, {}, ("vectors", "encoder")),
        ("classifier", without_distance, {"takes": "sequences"}, ("sequences", None)),
        ("classifier", with_distance, {"takes": "vectors"}, ("vectors", "encoder")),
        ("classifier", with_distance, {"uses": None}, ("sequences", None)),
        ("reducer", with_distance, {}, ("sequences", "distance")),
        ("reducer", without_distance, {"takes": "frames"}, ("frames", None)),
    ],
)
def test_what_is_not_declared_is_inferred(kind, factory, declared, expected):
    registry.register(kind, "mine", **declared)(factory)
    component = registry.get(kind, "mine")
    assert (component.takes, component.uses) == expected
    assert component.variant == {}


def test_a_parameter_named_like_a_declaration_stays_an_argument():
    registry.register("features", "mine", extra=3)(lambda extra=1: extra)
    component = registry.get("features", "mine")
    assert (component.build(), component.extra) == (3, None)


@pytest.mark.parametrize(
    ("declared", "message"),
    [
        ({"takes": "frames"}, "can take sequences or vectors"),
        ({"takes": "sequences", "uses": "encoder"}, "takes vectors uses 'encoder'"),
        ({"uses": "distance"}, "needs a parameter named distance"),
    ],
)
def test_declarations_that_cannot_hold_are_refused(declared, message):
    with pytest.raises(ValueError, match=message):
        Component("classifier", "mine", without_distance, {}, "", __file__, **declared)
