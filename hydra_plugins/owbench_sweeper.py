"""owbench's sweeper. Hydra imports this module in every application, so it imports owbench only when used."""

from typing import Any

from hydra.plugins.sweeper import Sweeper
from hydra.types import HydraContext, TaskFunction
from omegaconf import DictConfig


class OwbenchSweeper(Sweeper):
    """Hands the launcher each distinct job that is not finished yet."""

    def __init__(self, **options: Any) -> None:
        """The options are those of the basic sweeper or of Optuna's, and are read from the config."""

    def setup(self, *, hydra_context: HydraContext, task_function: TaskFunction, config: DictConfig) -> None:
        self.hydra_context, self.config = hydra_context, config

    def sweep(self, arguments: list[str]) -> None:
        """Run the command's jobs. It has already expanded the arguments, in order to check them."""
        from owbench.cli.sweep import running

        assert self.hydra_context is not None
        assert self.config is not None
        running.get().sweep(self.hydra_context, self.config)
