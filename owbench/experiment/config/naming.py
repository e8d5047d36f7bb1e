"""Names a run by its components, and by the settings that differ from the defaults."""

from typing import Any

from owbench.datasets.dataset import Recipe
from owbench.experiment.config.options import INNER_DISTANCE, Config, default_node, holds_distance, steps
from owbench.experiment.config.settings import changed, effective, nodes
from owbench.results.result import Method

# These say where the data is or how fast a run goes, and do not change what it does.
NOT_IN_NAMES = ("name", "n_jobs", "path", "test_path")


def describe_method(config: Config, recipe: Recipe) -> Method:
    """Describe the method of a config.

    Parameters
    ----------
    config : dict
        A whole config.
    recipe : Recipe
        The data set's own feature steps, which are named "auto".

    Returns
    -------
    Method
        The components that are used, and their settings that differ from the defaults.
    """
    used = effective(config)
    own = steps(changed(config, {"features": "auto"}, recipe)[0]["features"])
    features = steps(config["features"])
    names = [step["name"] for step in features]
    if features == own or (own and features[: len(own)] == own):
        names[: len(own)] = ["auto"]

    settings: dict[str, Any] = {}
    for path, component, node in nodes(used):
        if component.kind == "features" and names[0] == "auto" and node in own:
            continue
        if path.endswith(".distance") and component.name != INNER_DISTANCE:
            settings[path] = component.name
        if path == "split" and component.name != "auto":
            settings[path] = component.name
        defaults = default_node(component)
        skipped = (*NOT_IN_NAMES, "distance") if holds_distance(component) else NOT_IN_NAMES
        for key, value in node.items():
            if key not in skipped and (key not in defaults or value != defaults[key]):
                settings[f"{path}.{key}"] = value
    if config["seed"]:
        settings["seed"] = config["seed"]
    if isinstance(config["tune"], str):
        settings["tune"] = config["tune"]
    if config["calibrate"]:
        settings["calibrate"] = True
    if not config["map"]:
        settings["map"] = False

    def name(kind: str) -> Any:
        return used[kind] and used[kind]["name"]

    return Method(
        "+".join(names) or "none",
        name("reducer"),
        used["dim"],
        name("distance"),
        name("encoder"),
        name("classifier"),
        settings,
    )


def run_name(dataset: str, method: Method, config: Config) -> str:
    """Name a run. The method comes first, because MLflow's table shows only the start of a name."""
    return f"{method.label}{' tuned' if config['tune'] is True else ''} on {dataset}"
