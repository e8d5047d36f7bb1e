"""What a release offered stays as it was: names, arguments and their defaults, config keys and flags."""

import json
import pkgutil

import pytest

from tests.interface.record import RELEASES, arguments, interface


@pytest.fixture(scope="module")
def today():
    return interface()


@pytest.fixture(params=sorted(RELEASES.glob("*.json")), ids=lambda path: path.stem)
def released(request):
    return json.loads(request.param.read_text("utf-8"))


def accepts_old_calls(old, new):
    """Whether each old argument keeps its place and default, and each new one can be left out."""
    positional = [argument for argument in old if argument.startswith("positional")]
    # An argument may become optional.
    kept = [next((now for now in new if was in (now, now.partition("=")[0])), None) for was in old]
    added = [argument for argument in new if argument not in kept]
    return (
        None not in kept
        and new[: len(positional)] == kept[: len(positional)]
        and all("=" in argument or argument.startswith("var_") for argument in added)
    )


def test_the_comparison_finds_each_kind_of_break():
    old = arguments(lambda a, b=1, *, c=2: None)
    assert accepts_old_calls(old, arguments(lambda a=0, b=1, d=3, *, c=2, e=4, **others: None))
    for broken in (
        lambda a, d=3, b=1, *, c=2: None,
        lambda a, b=5, *, c=2: None,
        lambda a, b=1: None,
        lambda a, *, b=1, c=2: None,
        lambda a, b=1, *, c=2, e: None,
    ):
        assert not accepts_old_calls(old, arguments(broken))


def test_names_and_arguments_are_kept(released, today):
    for name, old in released["names"].items():
        # A member may now come from another library's base class.
        new = today["names"][name] if name in today["names"] else arguments(pkgutil.resolve_name(name))
        assert old is None or accepts_old_calls(old, new), f"{name} took {old}, and takes {new}"


def test_components_keep_their_keys_and_defaults(released, today):
    for name, defaults in released["components"].items():
        assert defaults.items() <= today["components"][name].items(), name


def test_other_keys_and_presets_are_kept(released, today):
    assert {key: today["keys"].get(key, "absent") for key in released["keys"]} == released["keys"]
    assert set(released["presets"]) <= set(today["presets"])


def test_flags_are_kept(released, today):
    for command, flags in released["flags"].items():
        assert set(flags) <= set(today["flags"][command]), command
