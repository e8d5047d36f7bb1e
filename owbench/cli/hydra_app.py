"""owbench as a Hydra application: its entry point, its sweeper, and the keys that act on each job."""

import logging
import os
import re
import sys
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from typing import Any

import hydra
from hydra.core.config_store import ConfigStore
from omegaconf import DictConfig

from owbench.config.overrides import Axis
from owbench.config.sources import CONF, hydra_errors
from owbench.registry import require_extras

SWEEPER = "hydra_plugins.owbench_sweeper.OwbenchSweeper"
OPTUNA = "hydra_plugins.hydra_optuna_sweeper"
DEFAULT_FOLDER = "${output_dir}/launches/${now:%Y%m%d-%H%M%S-%f}"


def call_hydra(config_name: str, arguments: list[str], job: Callable[[], Any] = lambda: None) -> None:
    """Run Hydra's application with these arguments. Without a sweep, its task calls `job`."""

    @hydra.main(config_path=str(CONF), config_name=config_name, version_base="1.3")
    def task(config: DictConfig) -> Any:
        return job()

    argv, shows_tracebacks = sys.argv, os.environ.get("HYDRA_FULL_ERROR", "0")
    root = logging.getLogger()
    level, handlers = root.level, list(root.handlers)
    # Hydra reads sys.argv. With this variable it raises its errors, which are then reported like all others.
    sys.argv, os.environ["HYDRA_FULL_ERROR"] = [argv[0], *arguments], "1"
    try:
        with hydra_errors():
            task()
    finally:
        sys.argv, os.environ["HYDRA_FULL_ERROR"] = argv, shows_tracebacks
        root.setLevel(level)
        root.handlers = handlers


def use_our_sweeper() -> None:
    """Have owbench's sweeper take the options `basic` and `optuna` of ``hydra/sweeper``."""
    options: dict[str, Any] = {"basic": {"_target_": SWEEPER, "max_batch_size": None, "params": None}}
    if optuna := sys.modules.get(f"{OPTUNA}.config"):  # Hydra has imported the plugins that are installed
        # The metric decides the direction, and a failed trial stops no others, as in any sweep.
        options["optuna"] = optuna.OptunaSweeperConf(_target_=SWEEPER, direction=None, max_failure_rate=1.0)
    for name, node in options.items():
        ConfigStore.instance().store(name, node, group="hydra/sweeper", provider="owbench")


def check_hydra_keys(typed: Sequence[Axis]) -> None:
    """Refuse those of Hydra's keys that would have no effect."""
    for axis in typed:
        if re.match(
            r"hydra[./](help|runtime|overrides|job\.(num|id|override_dirname|config_name))\b", axis.key
        ):
            raise ValueError(f"{axis.key} is not supported: owbench sets it by itself.")
        if (axis.key, axis.values) == ("hydra/sweeper", ["optuna"]) and not find_spec(OPTUNA):
            require_extras("hydra/sweeper=optuna", "optuna")


def check_hydra_node(node: dict[str, Any], overrides: Sequence[str], is_sweep: bool) -> None:
    """Refuse another sweeper, and a folder that this mode would not use."""
    if node["sweeper"]["_target_"] != SWEEPER:
        name = node["runtime"]["choices"]["hydra/sweeper"]
        raise ValueError(f"hydra/sweeper={name} is not supported. Use hydra/sweeper=optuna, or tune=true.")
    if (size := node["sweeper"].get("max_batch_size")) is not None and size < 1 and size != -1:
        raise ValueError(f"hydra.sweeper.max_batch_size must be at least 1; got {size}.")
    for_run, for_sweep = (any(text.startswith(f"hydra.{m}.") for text in overrides) for m in ("run", "sweep"))
    if is_sweep and for_run and not for_sweep:
        raise ValueError("hydra.run.dir is the folder of a single run. For a sweep, give hydra.sweep.dir.")
    if not is_sweep and for_sweep and not for_run:
        raise ValueError(
            "hydra.sweep.dir applies to a sweep. Add -m, or give hydra.run.dir for a single run."
        )


def names_job_folders(node: dict[str, Any], is_sweep: bool) -> bool:
    """Tell whether the user chose the folders that Hydra makes for the jobs."""
    if is_sweep:
        return (node["sweep"]["dir"], node["sweep"]["subdir"]) != (DEFAULT_FOLDER, "${hydra.job.num}")
    return bool(node["run"]["dir"] != DEFAULT_FOLDER)


def uses_job_features(node: dict[str, Any]) -> bool:
    """Tell whether each job needs Hydra's callbacks, logging or environment."""
    job, loggers = node["job"], [node[name].get("root") for name in ("job_logging", "hydra_logging")]
    return any([node["callbacks"], node["verbose"], job["chdir"], job["env_set"], *loggers]) or (
        node["output_subdir"] not in (".hydra", None)
    )
