import pytest

from owbench.config.choices import as_node
from owbench.config.config import Config
from owbench.experiment.naming import describe_method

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
    "perturbation": "none",
}


def resolved(recipe, **changes):
    given = {kind: as_node(value) for kind, value in (GIVEN | changes).items()}
    return Config.resolve(given).for_data(recipe, is_uneven=False)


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
    config = resolved(RECIPE, features=features)
    assert [step.values.get("n_frames") for step in config.features] == n_frames
    assert not config.unused
    assert resolved(RECIPE, features=config.as_dict()["features"]).features == config.features
    changed_frames = " features.resample.n_frames=9" if 9 in n_frames else ""
    assert describe_method(config, {}).label == f"owda 5 / opw / knn{label}{changed_frames} distance.sigma=3"


def test_another_component_starts_from_its_own_defaults():
    same = resolved(()).changed({"distance.lambda1": 1, "distance": "opw"})
    assert same.distance.changed == {"sigma": 3, "lambda1": 1}
    other = resolved(()).changed({"distance.window": 0.2, "distance": "dtw"})
    assert (other.distance.changed, other.unused) == ({"window": 0.2}, {})
