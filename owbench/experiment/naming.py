"""Names a run by its components, and by the settings that differ from the defaults."""

from typing import Any

from owbench.config.choices import INNER_DISTANCE, default_values
from owbench.config.config import Config
from owbench.config.settings import Settings, Tuning
from owbench.results.result import Method, flatten

# These say where the data is or how fast a run goes, and do not change what it does.
NOT_IN_NAMES = ("n_jobs", "path", "test_path", "labels", "groups")
# The keys whose component is named among the settings, unless it is this one.
USUAL = {"reducer.distance": INNER_DISTANCE, "split": "auto", "perturbation": None}


def describe_method(config: Config, fixed: dict[str, Any]) -> Method:
    """Describe a config's method. `fixed` holds the keys that the user kept tuning from choosing."""
    own = config.recipe_steps
    names = [step.name for step in config.features]
    is_auto = config.features[: len(own)] == own and (bool(own) or not names)
    if is_auto:
        names[: len(own)] = ["auto"]

    settings: dict[str, Any] = {}
    for path, choice in config.choices():
        if is_auto and choice in own:
            continue
        if choice.name != USUAL.get(path, choice.name):
            settings[path] = choice.name
        defaults = default_values(choice.component)
        for key, value in choice.values.items():
            is_default = (
                key in defaults and value == defaults[key] and (path, key) != ("perturbation", "level")
            )
            if key not in NOT_IN_NAMES and not is_default:
                settings[f"{path}.{key}"] = value
    settings |= {key: value for key, value in fixed.items() if key != "dim"}
    settings |= {
        key: value
        for key in ("seed", "calibrate", "map")
        if (value := getattr(config, key)) != getattr(Settings, key)
    }
    if isinstance(config.tune, str):
        settings["tune"] = config.tune
    if config.tune:
        usual = Tuning(metric="log_loss") if config.tune == "best" else Tuning()
        settings |= flatten(
            {k: v for k, v in vars(config.tuning).items() if v != getattr(usual, k)}, "tuning."
        )

    distance, encoder = (
        None if kind in config.idle else getattr(config, kind).name for kind in ("distance", "encoder")
    )
    features = "+".join(names) or "none"
    return Method(
        features, config.reducer.name, config.size, distance, encoder, config.classifier.name, settings
    )


def run_name(dataset: str, method: Method, config: Config) -> str:
    """Name a run. The method comes first, because MLflow's table shows only the start of a name."""
    return f"{method.label}{' tuned' if config.tune is True else ''} on {dataset}"
