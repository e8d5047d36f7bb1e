"""The typed schema of the config keys that belong to no component.

A key's type, default, meaning and check are declared here and nowhere else. A component's keys come
from its constructor.
"""

from collections.abc import Callable, Iterator
from dataclasses import Field, dataclass, field, fields, is_dataclass
from functools import partial
from typing import Any

from owbench.parameters import check_count, check_flag, check_number
from owbench.words import suggest

Check = Callable[[str, Any], object]

MAX_SEED = 2**32 - 1


def key(default: Any, meaning: str, check: Check | None = None) -> Any:
    """Declare a config key.

    Parameters
    ----------
    default : object
        Its value when it is not given.
    meaning : str
        One sentence for ``owbench list`` and the reference.
    check : callable, optional
        Takes the key and a value, and raises ValueError if the value is wrong. The default checks the
        field's type, which must then be bool, str or dict.

    Returns
    -------
    dataclasses.Field
        The field of a schema.
    """
    metadata = {"meaning": meaning, "check": check}
    if isinstance(default, dict):
        return field(default_factory=default.copy, metadata=metadata)
    return field(default=default, metadata=metadata)


def _check_dim(name: str, value: Any) -> None:
    if value is not None:
        check_count(name, value)


def _check_seed(name: str, value: Any) -> None:
    check_number(name, check_count(name, value, low=0), high=MAX_SEED)


def _check_search(name: str, value: Any) -> None:
    from owbench.experiment.search.tuning import SEARCHES  # the searches import this package

    if not isinstance(value, bool) and str(value) not in SEARCHES:
        raise ValueError(f"{name} must be true, false or one of {', '.join(SEARCHES)}; got {value!r}.")


def _check_text(name: str, value: Any) -> None:
    if not isinstance(value, str) or not value.strip():
        raise ValueError(f"{name} must be some text; got {value!r}.")


def _check_mapping(name: str, value: Any) -> None:
    if not isinstance(value, dict) or "name" in value:  # a bare value becomes {"name": value}
        raise ValueError(f"{name} takes its values by key, as in tune=true tuning.grid.distance.sigma=[1,2].")


_CHECKS_BY_TYPE: dict[Any, Check] = {bool: check_flag, str: _check_text, dict: _check_mapping}


@dataclass
class Tuning:
    """The keys under ``tuning``.

    Examples
    --------
    >>> Tuning().folds
    3
    """

    folds: int = key(3, "Validation folds, by group where there are groups.", partial(check_count, low=2))
    metric: str = key("accuracy", "What tuning optimises. Ties go to the higher MAP.")
    grid: dict = key(  # noqa: RUF009 (it returns a field)
        {}, "Values to try in place of a component's own, as in `tuning.grid.distance.sigma=[1,2,4]`."
    )


@dataclass
class Settings:
    """The keys at the top of a config, beside its components.

    Examples
    --------
    >>> Settings().output_dir
    'outputs'
    """

    dim: int | None = key(
        None,
        "The size of a frame after the reducer. By default 5, or the reducer's limit if that is less.",
        _check_dim,
    )
    seed: int = key(0, "Seeds the split and every component.", _check_seed)
    name: str = key("owbench", "The MLflow experiment.")
    output_dir: str = key("outputs", "The folder for results, the MLflow store and the cache.")
    tune: bool | str = key(
        False,
        "Choose hyper-parameters by cross-validation on the training part: true, or a search's name.",
        _check_search,
    )
    force: bool = key(False, "Compute finished runs again.")
    save_model: bool = key(False, "Save the fitted pipeline beside the result, for `owbench apply`.")
    cache_gb: float = key(2, "The size cap of the cache of fitted stages, in gigabytes.", check_number)
    tuning: Tuning = field(default_factory=Tuning)
    pictures: bool = key(True, "Draw each run's pictures, and keep its worst mistakes for the report.")
    map: bool = key(True, "Measure the MAP. Without it, k-NN needs no full distance matrix.")
    calibrate: bool = key(
        False, "Calibrate the probabilities on the training part, and measure their log loss and ROC AUC."
    )
    importance: bool = key(
        False, "Measure how much each channel matters, and write a linear reducer's loadings."
    )
    validate: bool = key(False, "Also score the run by cross-validation inside the training part.")


def documented_keys(schema: Any = None, prefix: str = "") -> Iterator[tuple[str, Any, str]]:
    """List the keys of the schema.

    Parameters
    ----------
    schema : dataclass instance, optional
        A part of the schema. The default is all of it.
    prefix : str, default=""
        The dotted path of that part.

    Yields
    ------
    key : str
        The dotted key.
    default : object
        Its default.
    meaning : str
        What it does.
    """
    schema = schema or Settings()
    for declared in fields(schema):
        default = getattr(schema, declared.name)
        if is_dataclass(default):
            yield from documented_keys(default, f"{prefix}{declared.name}.")
        else:
            yield prefix + declared.name, default, declared.metadata["meaning"]


def check_settings(config: dict[str, Any], schema: Any = Settings, prefix: str = "") -> None:
    """Check a config's values against the schema.

    Parameters
    ----------
    config : dict
        A config. Keys at its top that the schema lacks are left to the caller.
    schema : dataclass, default=Settings
        The part of the schema that describes it.
    prefix : str, default=""
        The dotted path of that part.

    Raises
    ------
    ValueError
        If a value is wrong, or a nested key is unknown.
    """
    declared: dict[str, Field[Any]] = {entry.name: entry for entry in fields(schema)}
    for name, value in config.items():
        if name not in declared:
            if prefix:
                raise ValueError(f"Unknown key {prefix + name!r}. {suggest(name, declared)}")
        elif is_dataclass(declared[name].type):
            _check_mapping(prefix + name, value)
            check_settings(value, declared[name].type, f"{prefix}{name}.")
        else:
            check = declared[name].metadata["check"] or _CHECKS_BY_TYPE[declared[name].type]
            check(prefix + name, value)
