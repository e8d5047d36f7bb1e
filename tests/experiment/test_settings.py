from dataclasses import asdict

import pytest

from owbench.experiment.config.naming import describe_method
from owbench.experiment.config.options import steps
from owbench.experiment.config.schema import Settings
from owbench.experiment.config.settings import changed, complete

pytestmark = pytest.mark.usefixtures("own_registry")

RECIPE = (("resample", {"n_frames": 7}),)
GIVEN = {
    "dataset": "japanese_vowels",
    "features": "auto",
    "reducer": "owda",
    "distance": {"name": "opw", "sigma": 3},
    "encoder": "rank_pooling",
    "classifier": "knn",
    "split": "auto",
    "metric": "none",
} | asdict(Settings())


@pytest.mark.parametrize(
    ("features", "n_frames", "label"),
    [
        ("auto", [7], ""),
        ("none", [], " features=none"),
        ("auto+standardise", [7, None], " features=auto+standardise"),
        ({"name": "resample", "n_frames": 7}, [7], ""),
        ({"name": "auto", "n_frames": 9}, [9], " features=resample"),
        ({"name": "centre+resample", "resample": {"n_frames": 9}}, [None, 9], " features=centre+resample"),
    ],
)
def test_chains_reach_each_steps_parameters(features, n_frames, label):
    config, unused = complete(GIVEN | {"features": features}, RECIPE)
    assert [step.get("n_frames") for step in steps(config["features"])] == n_frames
    assert not unused
    assert complete(config, RECIPE) == (config, {})
    changed_frames = " features.resample.n_frames=9" if 9 in n_frames else ""
    assert (
        describe_method(config, RECIPE).label == f"owda 5 / opw / knn{label}{changed_frames} distance.sigma=3"
    )


def test_another_component_starts_from_its_own_defaults():
    config = complete(GIVEN, ())[0]
    same, _ = changed(config, {"distance.lambda1": 1, "distance": "opw"}, ())
    assert (same["distance"]["sigma"], same["distance"]["lambda1"]) == (3, 1)
    other, unused = changed(config, {"distance.window": 0.2, "distance": "dtw"}, ())
    assert (other["distance"]["window"], unused) == (0.2, {})
    assert "sigma" not in other["distance"]
