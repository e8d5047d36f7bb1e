"""The config keys that belong to no component, each with its type, default and meaning."""

# ruff: noqa: RUF009 (_key returns a field)

from collections.abc import Iterator
from dataclasses import dataclass, field, fields, is_dataclass
from typing import Annotated, Any, Literal, TypeVar

from owbench.parameters import Count, NonNegative, Number, Seed, Whole, check_constraints, check_number
from owbench.words import suggest

MAX_SEED = 2**32 - 1

Schema = TypeVar("Schema")


def _key(default: Any, meaning: str) -> Any:
    if isinstance(default, dict):
        return field(default_factory=dict, metadata={"meaning": meaning})
    return field(default=default, metadata={"meaning": meaning})


@dataclass(frozen=True)
class Tuning:
    """The keys under ``tuning``."""

    folds: Annotated[int, Whole(2)] = _key(3, "Validation folds, by group where there are groups.")
    metric: str = _key("accuracy", "What tuning optimises. Ties go to the higher MAP.")
    grid: dict[str, Any] = _key(
        {}, "Values to try in place of a component's own, as in `tuning.grid.distance.sigma=[1,2,4]`."
    )


@dataclass(frozen=True)
class Threshold:
    """The keys under ``threshold``."""

    label: str | None = _key(None, "The class whose threshold the saved model is set to.")
    recall: Annotated[float, Number(0, 1, above=True)] | None = _key(
        None, "The share of that class that the saved model should find."
    )
    false_alarms: Annotated[float, Number(0, 1)] | None = _key(
        None, "Or the share of the other classes that it may flag."
    )


@dataclass(frozen=True)
class Settings:
    """The keys at the top of a config, beside its components."""

    dim: Count | None = _key(
        None, "The size of a frame after the reducer. By default 5, or the reducer's limit if that is less."
    )
    seed: Seed = _key(0, "Seeds the split and every component.")
    name: str = _key("owbench", "The MLflow experiment.")
    output_dir: str = _key("outputs", "The folder for results, the MLflow store and the cache.")
    tune: bool | Literal["stagewise", "exhaustive", "best"] = _key(
        False, "Choose hyper-parameters by cross-validation on the training part: true, or a search's name."
    )
    force: bool = _key(False, "Compute finished runs again.")
    save_model: bool = _key(False, "Save the fitted pipeline beside the result, for `owbench apply`.")
    refit: bool = _key(False, "Fit the saved model on all the data, and not only on the training part.")
    threshold: Threshold = field(default_factory=Threshold)
    cache_gb: NonNegative = _key(2, "The size cap of the cache of fitted stages, in gigabytes.")
    tuning: Tuning = field(default_factory=Tuning)
    pictures: bool = _key(True, "Draw each run's pictures, and keep its worst mistakes for the report.")
    map: bool = _key(True, "Measure the MAP. Without it, k-NN needs no full distance matrix.")
    calibrate: bool | None = _key(
        None,
        "By default, the probabilities that a metric uses are calibrated on the training part. "
        "True also measures their log loss and ROC AUC, and false leaves them as they are.",
    )
    importance: bool = _key(
        False, "Measure how much each channel matters, and write a linear reducer's loadings."
    )
    validate: bool = _key(False, "Also score the run by cross-validation inside the training part.")


SETTINGS = tuple(entry.name for entry in fields(Settings))


def checked_settings(values: dict[str, Any]) -> Settings:
    """Read the settings from a config's values, and raise ValueError for a wrong one."""
    settings = _checked(Settings, {key: values[key] for key in SETTINGS if key in values}, "")
    check_number("seed", settings.seed, high=MAX_SEED)
    label, *targets = vars(settings.threshold).values()
    has_threshold = settings.threshold != Threshold()
    if has_threshold and (label is None or targets.count(None) != 1):
        raise ValueError("Give threshold.label, with either threshold.recall or threshold.false_alarms.")
    if (has_threshold or settings.refit) and not settings.save_model:
        raise ValueError("refit and threshold apply to the saved model. Add save_model=true.")
    if settings.tune and settings.tuning.metric == "map" and not settings.map:
        raise ValueError("tuning.metric=map needs the MAP. Remove map=false.")
    return settings


def _checked(schema: type[Schema], values: dict[str, Any], prefix: str) -> Schema:
    types: dict[str, Any] = dict(schema.__annotations__)
    for key, value in values.items():
        if key not in types:
            raise ValueError(f"Unknown key {prefix + key!r}. {suggest(key, types)}")
        if is_dataclass(types[key]) or key == "grid":
            if not isinstance(value, dict | None) or "name" in (value or ()):  # a bare value is a name
                raise ValueError(
                    f"{prefix}{key} takes its values by key, as in tune=true tuning.grid.distance.sigma=[1,2]"
                )
            inner = dict(value or {})
            values[key] = inner if key == "grid" else _checked(types[key], inner, f"{key}.")
        elif types[key] is str and not (isinstance(value, str) and value.strip()):
            raise ValueError(f"{prefix}{key} must be some text; got {value!r}.")
    try:
        check_constraints(settings := schema(**values))
    except ValueError as error:
        raise ValueError(f"{prefix}{error}") from None
    return settings


def documented_keys(schema: Any = None, prefix: str = "") -> Iterator[tuple[str, Any, str]]:
    """Yield each dotted key with its default and its meaning."""
    schema = schema or Settings()
    for declared in fields(schema):
        if is_dataclass(default := getattr(schema, declared.name)):
            yield from documented_keys(default, f"{prefix}{declared.name}.")
        else:
            yield prefix + declared.name, default, declared.metadata["meaning"]
