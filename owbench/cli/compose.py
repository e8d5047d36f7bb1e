"""Hydra's side of a command: its config groups, presets and sweeps, down to each job's given settings."""

import copy
import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, cast

import hydra
from hydra.core.config_loader import ConfigLoader
from hydra.core.config_search_path import ConfigSearchPath
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.plugins import Plugins
from hydra.errors import HydraException
from hydra.plugins.search_path_plugin import SearchPathPlugin
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from owbench import registry
from owbench.cli.overrides import Axis, read_axis
from owbench.experiment.config.options import Config
from owbench.experiment.config.schema import Settings
from owbench.experiment.config.settings import put
from owbench.words import suggest

PACKAGE = Path(__file__).parents[1]
CONF = PACKAGE / "conf" if (PACKAGE / "conf").is_dir() else PACKAGE.parent / "conf"  # a wheel, or a checkout
# Not "config": the user's own conf/ comes first, and may hold another program's config.yaml.
PRIMARY = "owbench"
ONE_PER_COMMAND = ("experiment", "output_dir", "force", "cache_gb")


@dataclass(frozen=True)
class Request:
    """What a command line asks for."""

    jobs: list[Config]  # only what was given: a component's node may hold no more than its name
    typed_keys: list[str]  # as opposed to a preset's
    is_sweep: bool
    hydra_overrides: list[str]
    launcher: str


class UserFolder(SearchPathPlugin):
    """Puts the user's folder first; appended, it would lose to a built-in preset of the same name."""

    path = Path("conf")

    def manipulate_search_path(self, search_path: ConfigSearchPath) -> None:
        if self.path.is_dir():
            search_path.prepend("user", f"file://{self.path.resolve()}")


@contextmanager
def hydra_session(config_dir: Path | None = None) -> Iterator[None]:
    """Within it, Hydra knows every registered component as an option of its group."""
    if config_dir and not config_dir.is_dir():
        raise ValueError(f"The config folder {config_dir} does not exist.")
    store = ConfigStore.instance()
    store.store(PRIMARY, OmegaConf.load(CONF / "config.yaml"))
    store.store("owbench_settings", asdict(Settings()))
    options = [(component.kind, component.name) for component in registry.components()]
    for kind, name in [*options, ("features", "auto"), ("metric", "none")]:
        store.store(name, {"name": name}, group=kind)
    UserFolder.path = config_dir or Path("conf")
    if UserFolder not in Plugins.instance().discover(SearchPathPlugin):
        Plugins.instance().register(UserFolder)
    with hydra.initialize_config_dir(str(CONF), version_base="1.3"):
        yield


def config_loader() -> ConfigLoader:
    return GlobalHydra.instance().config_loader()


def compose(overrides: list[str]) -> DictConfig:
    try:
        return hydra.compose(PRIMARY, overrides, return_hydra_config=True)
    except (HydraException, OmegaConfBaseException, YAMLError) as error:
        message = str(error) or str(error.__cause__)
        raise ValueError(message.partition("Config search path")[0].strip()) from None


def read_request(arguments: list[str], multirun: bool) -> Request:
    """Each combination of the preset's and the command line's values is a job. The command line wins."""
    parser = OverridesParser.create(config_loader())
    for_hydra = [text for text in arguments if text.lstrip("+~").startswith(("hydra.", "hydra/"))]
    typed = {
        axis.key: axis for axis in (read_axis(parser, text) for text in arguments if text not in for_hydra)
    }
    _check_single(typed)
    if preset := typed.pop("experiment", None):
        name, known = preset.values[0], config_loader().get_group_options("experiment")
        if name is not None and name not in known:
            raise ValueError(f"Unknown experiment {name!r}. {suggest(str(name), known)}")
        for_hydra.insert(0, f"experiment={name or 'null'}")
    base = compose(for_hydra)
    if base.hydra.runtime.choices["hydra/sweeper"] != "basic":
        raise ValueError(
            "owbench sweeps lists of values with Hydra's basic sweeper. To search, use tune=true."
        )

    swept = [read_axis(parser, f"{key}={text}") for key, text in (base.hydra.sweeper.params or {}).items()]
    axes = {axis.key: axis for axis in swept} | typed
    _check_single(axes)
    is_sweep = multirun or base.hydra.mode == RunMode.MULTIRUN or bool(swept)
    for axis in axes.values():
        if len(axis.values) > 1 and not is_sweep:
            as_list = f", or write {axis.key}=[a,b] for a list" if "." in axis.key else ""
            raise ValueError(
                f"{axis.key} has several values. Add -m (--multirun) to sweep over them{as_list}."
            )
    jobs = list(_expand(list(axes.values()), base, for_hydra))
    return Request(jobs, list(typed), is_sweep, for_hydra, base.hydra.runtime.choices["hydra/launcher"])


def _check_single(axes: dict[str, Axis]) -> None:
    for key in ONE_PER_COMMAND:
        if key in axes and len(axes[key].values) > 1:
            raise ValueError(f"{key} cannot be swept: run one command for each value.")


def _expand(axes: list[Axis], base: DictConfig, for_hydra: list[str]) -> Iterator[Config]:
    # Composing takes a tenth of a second, so it is done again only for an option that is a YAML file.
    in_files = {
        f"{kind}={file.stem}" for kind in registry.KINDS for file in (UserFolder.path / kind).glob("*.yaml")
    }
    composed = {(): _as_dict(base)}
    for values in itertools.product(*(axis.values for axis in axes)):
        settings = {
            f"{axis.key}={value}": (axis.key, value) for axis, value in zip(axes, values, strict=True)
        }
        files: Any = tuple(text for text in settings if text in in_files)
        if files not in composed:
            composed[files] = _as_dict(compose([*for_hydra, *files]))
        job = copy.deepcopy(composed[files])
        for text, (key, value) in settings.items():
            if text not in files:
                put(job, key, value)
        yield job


def _as_dict(config: DictConfig) -> Config:
    whole = cast(Config, OmegaConf.to_container(config))
    return {key: value for key, value in whole.items() if key != "hydra"}
