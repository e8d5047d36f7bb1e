"""Hydra's flags that show something and run nothing: ``--cfg``, ``--info`` and tab completion."""

import os
from typing import Any

from hydra._internal.hydra import Hydra
from hydra.errors import ConfigCompositionException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from owbench.cli import COMMANDS
from owbench.cli.config.request import Request, read_request
from owbench.cli.config.sources import PRIMARY, Loader, hydra_errors, restoring_globals
from owbench.cli.sweep.plan import check_keys
from owbench.experiment.config.settings import complete
from owbench.words import suggest


class WholeConfigs:
    """A config loader for Hydra's own displays, which gives the first job's config with all its defaults.

    Parameters
    ----------
    loader : Loader
        Does everything else.
    """

    def __init__(self, loader: Loader) -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def load_configuration(self, config_name: str | None, overrides: list[str], **options: Any) -> DictConfig:
        """Compose the first job of these overrides."""
        try:
            request = read_request(self._loader, overrides, RunMode.MULTIRUN)
            return request.composer.hydra_config(request.jobs[0])
        except ValueError as error:
            raise ConfigCompositionException(str(error)) from None

    def compute_defaults_list(self, config_name: str | None, overrides: list[str], run_mode: RunMode) -> Any:
        """List the configs that make up the first job."""
        request = read_request(self._loader, overrides, RunMode.MULTIRUN)
        choices = request.composer.choices(request.jobs[0].overrides)
        return self._loader.compute_defaults_list(
            config_name, [*choices, *request.composer.for_hydra], run_mode
        )


def show_configs(request: Request, part: str, package: str | None, resolve: bool) -> None:
    """Print the configs as YAML.

    Parameters
    ----------
    request : Request
        The command's jobs.
    part : {"job", "hydra", "all"}
        Each job's settings, the first job's ``hydra`` node, or both for each job.
    package : str or None
        The dotted key of the only part to print.
    resolve : bool
        Whether to resolve the ``hydra`` node's interpolations. A job's own are always resolved.
    """
    check_keys(request)
    documents = []
    for job in request.jobs[:1] if part == "hydra" else request.jobs:
        shown: Any = {} if part == "hydra" else complete(job.given)[0] | job.own
        if part != "job":
            shown["hydra"] = _hydra_node(request.composer.hydra_config(job), resolve)
        heading = ""
        if package not in (None, "_global_"):
            for key in str(package).split("."):
                if not isinstance(shown, dict) or key not in shown:
                    hint = suggest(key, shown) if isinstance(shown, dict) else ""
                    raise ValueError(f"The config has no package {package!r}. {hint}")
                shown = shown[key]
            heading = f"# @package {package}\n"
        documents.append(
            heading + OmegaConf.to_yaml(shown) if isinstance(shown, dict | list) else f"{shown}\n"
        )
    print("---\n".join(documents), end="")


def show_info(loader: Loader, topic: str, arguments: list[str]) -> None:
    """Print Hydra's ``--info`` on one topic."""
    with hydra_errors(), restoring_globals():
        _hydra(loader).show_info(topic, loader.config_name, arguments)


def complete_word(loader: Loader, arguments: list[str]) -> None:
    """Install tab completion or answer a shell's query, as ``-sc`` does in Hydra."""
    words = os.environ.get("COMP_LINE", "").split(" ")[1:]
    is_query = any(argument.startswith("query=") for argument in arguments)
    if is_query and len(words) > 1 and words[0] in COMMANDS:
        return  # the shell then completes file names
    if is_query and len(words) == 1:
        for command in COMMANDS:
            if command.startswith(words[0]):
                print(command)
    with hydra_errors():
        _hydra(loader).shell_completion(loader.config_name, arguments)


def _hydra(loader: Loader) -> Hydra:
    return Hydra(PRIMARY, WholeConfigs(loader))  # type: ignore[arg-type]


def _hydra_node(config: DictConfig, resolve: bool) -> Any:
    with hydra_errors(), restoring_globals(config):
        keys = [key for key in config.hydra if key not in ("help", "hydra_help")]
        node = OmegaConf.masked_copy(config.hydra, keys)
        node._set_parent(config)
        return OmegaConf.to_container(node, resolve=resolve, enum_to_str=True)
