"""The keys of conf/config.yaml that belong to no component: their defaults, meanings and checks."""

import re
from functools import cache
from typing import cast

from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from owbench.cli.compose import CONF
from owbench.experiment.config.options import Config
from owbench.experiment.search.tuning import SEARCHES
from owbench.parameters import check_count, check_flag, check_number
from owbench.registry import KINDS
from owbench.words import suggest


@cache
def documented_keys() -> dict[str, tuple[str, str]]:
    """Each key's default and meaning, from its line in the file."""
    lines = re.findall(r"^( *)(\w+): (.*?)  # (.*)$", (CONF / "config.yaml").read_text("utf-8"), re.MULTILINE)
    return {f"tuning.{key}" if indent else key: (default, meaning) for indent, key, default, meaning in lines}


def check_keys(config: Config) -> None:
    if "name" in config["tuning"] or "name" in config["tuning"]["grid"]:  # given a bare value
        raise ValueError(
            "Give tuning's values by key, as in tuning.grid.distance.sigma=[1,2]; tune=true starts it."
        )
    known = [*KINDS, "experiment", *documented_keys()]
    for key in [*config, *(f"tuning.{inner}" for inner in config["tuning"])]:
        if key not in known and key != "tuning":
            raise ValueError(f"Unknown key {key!r}. {suggest(key, known)}")
    if config["dim"] is not None:
        check_count("dim", config["dim"])
    check_count("seed", config["seed"], low=0)
    check_number("seed", config["seed"], high=2**32 - 1)
    check_count("tuning.folds", config["tuning"]["folds"], low=2)
    check_number("cache_gb", config["cache_gb"])
    for key in ("force", "save_model"):
        check_flag(key, config[key])
    if not isinstance(config["tune"], bool) and str(config["tune"]) not in SEARCHES:
        raise ValueError(f"tune must be true, false or one of {', '.join(SEARCHES)}; got {config['tune']!r}.")
    for key in ("name", "output_dir"):
        if not isinstance(config[key], str) or not config[key].strip():
            raise ValueError(f"{key} must be some text; got {config[key]!r}.")


def interpolated(config: Config) -> Config:
    """With `${...}` resolved."""
    if "${" not in repr(config):
        return config
    try:
        return cast(Config, OmegaConf.to_container(OmegaConf.create(config), resolve=True))
    except OmegaConfBaseException as error:
        raise ValueError(str(error).partition("\n")[0]) from None
