"""Resolves ``${...}`` in a job's settings. OmegaConf is used only for the values that have one."""

import re
from typing import Any

from omegaconf import DictConfig, OmegaConf

from owbench.cli.overrides import TEXT_KEYS, read_value


def has_interpolation(value: Any) -> bool:
    """Whether a value, or any value inside it, refers to another."""
    return "${" in repr(value)


def resolved(
    raw: dict[str, Any], node: DictConfig, from_environment: bool, prefix: str = ""
) -> dict[str, Any]:
    """Resolve the interpolations in a part of a config.

    Parameters
    ----------
    raw : dict
        The values, with interpolations.
    node : DictConfig
        The same place in a config that holds everything to which they refer.
    from_environment : bool
        Whether the config reads environment variables. Their values are text, so they are then read as
        if they had been typed.
    prefix : str, default=""
        The dotted path of `raw`.

    Returns
    -------
    dict
        The plain values.
    """
    plain = dict(raw)
    for key, value in raw.items():
        if isinstance(value, dict) and has_interpolation(value):
            plain[key] = resolved(value, node[key], from_environment, f"{prefix}{key}.")
        elif has_interpolation(value):
            plain[key] = _typed(node[key], f"{prefix}{key}" in TEXT_KEYS, from_environment)
    return plain


def escaped(value: Any) -> Any:
    """Protect plain values from being resolved again."""
    if isinstance(value, dict):
        return {key: escaped(item) for key, item in value.items()}
    if isinstance(value, list):
        return [escaped(item) for item in value]
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", value) if isinstance(value, str) else value


def _typed(value: Any, is_text: bool, from_environment: bool) -> Any:
    if OmegaConf.is_config(value):
        return OmegaConf.to_container(value, resolve=True)
    if is_text:
        return None if value is None else str(value)
    if from_environment and isinstance(value, str) and not isinstance(read := read_value(value), str):
        return read
    return value
