"""Checks a whole config's keys, and resolves its interpolations."""

from dataclasses import fields
from typing import cast

from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from owbench.experiment.config.options import Config
from owbench.experiment.config.schema import Settings, check_settings
from owbench.registry import KINDS
from owbench.words import suggest


def check_keys(config: Config) -> None:
    known = [*KINDS, "experiment", *(entry.name for entry in fields(Settings))]
    for key in config:
        if key not in known:
            raise ValueError(f"Unknown key {key!r}. {suggest(key, known)}")
    check_settings(config)


def interpolated(config: Config) -> Config:
    """With `${...}` resolved."""
    if "${" not in repr(config):
        return config
    try:
        return cast(Config, OmegaConf.to_container(OmegaConf.create(config), resolve=True))
    except OmegaConfBaseException as error:
        raise ValueError(str(error).partition("\n")[0]) from None
