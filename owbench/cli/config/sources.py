"""Where Hydra finds configs: the user's folder, owbench's own, ``hydra.searchpath`` and the registry."""

import copy
import logging
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any, cast

from hydra import version
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.config_repository import CachingConfigRepository
from hydra._internal.utils import create_config_search_path
from hydra.core.config_store import ConfigStore
from hydra.core.default_element import ConfigDefault, GroupDefault
from hydra.core.hydra_config import HydraConfig
from hydra.core.object_type import ObjectType
from hydra.core.override_parser.types import Override
from hydra.core.plugins import Plugins
from hydra.core.utils import JobRuntime, setup_globals
from hydra.errors import HydraException
from hydra.plugins.config_source import ConfigResult, ConfigSource
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from owbench import registry
from owbench.cli.overrides import spell
from owbench.experiment.config.options import as_node
from owbench.experiment.config.schema import Settings

PACKAGE = Path(__file__).parents[2]
CONF = PACKAGE / "conf" if (PACKAGE / "conf").is_dir() else PACKAGE.parent / "conf"  # a wheel, or a checkout
# Not "config": the user's own conf/ comes first, and may hold another program's config.yaml.
PRIMARY = "owbench"
OPTUNA_PACKAGE = "hydra_plugins.hydra_optuna_sweeper"
USER_FOLDER = Path("conf")
OPTIONS_WITHOUT_COMPONENT = {"features": ["auto"], "metric": ["none"]}


class RegistrySource(ConfigSource):
    """Offers components as the options of their groups, so that they need no YAML file.

    It accepts any name, since a chain of steps or an import path is an option too. A wrong name is
    reported when the component is looked up. The methods are those of Hydra's `ConfigSource`.
    """

    @staticmethod
    def scheme() -> str:
        """The scheme of its entry in the search path."""
        return "registry"

    def available(self) -> bool:
        """Whether it can be read, which is always so."""
        return True

    def is_group(self, config_path: str) -> bool:
        """Whether the path is the top level or a kind of component."""
        return config_path in ("", *registry.KINDS[:8])

    def is_config(self, config_path: str) -> bool:
        """Whether the path has the form ``kind/name``."""
        kind, _, name = config_path.partition("/")
        return kind in registry.KINDS[:8] and bool(name) and "/" not in name

    def load_config(self, config_path: str) -> ConfigResult:
        """Give a node that holds only the component's name."""
        node = OmegaConf.create({"name": config_path.partition("/")[2]})
        return ConfigResult(self.provider, self.full_path(), node, {"package": None})

    def list(self, config_path: str, results_filter: ObjectType | None) -> list[str]:
        """List the kinds of component, or the registered names of one kind."""
        if not config_path:
            return [] if results_filter == ObjectType.CONFIG else list(registry.KINDS[:8])
        names = [component.name for component in registry.components(config_path)]
        return (
            []
            if results_filter == ObjectType.GROUP
            else names + OPTIONS_WITHOUT_COMPONENT.get(config_path, [])
        )


class Loader(ConfigLoaderImpl):
    """Hydra's config loader, with owbench's search path.

    Parameters
    ----------
    folders : list of Path
        The user's config folders, which come first. Without any, ``conf`` is used if it exists.
    config_name : str or None
        The user's primary config. It is laid over owbench's own.
    overrides : list of str
        The command's overrides, of which ``hydra.searchpath`` is used.
    """

    def __init__(self, folders: list[Path], config_name: str | None, overrides: list[str]) -> None:
        for folder in folders:
            if not folder.is_dir():
                raise ValueError(f"The config folder {folder} does not exist.")
        _prepare_hydra()
        search_path = create_config_search_path(f"file://{CONF}")
        search_path.get_path().pop()  # Hydra wants its schema source last
        search_path.append("owbench", "registry://")
        search_path.append("schema", "structured://")
        for folder in folders or filter(Path.is_dir, [USER_FOLDER]):
            search_path.prepend("user", f"file://{folder.resolve()}")
        super().__init__(search_path)
        self.config_name = (config_name or PRIMARY).removesuffix(".yaml")
        searchpath = [text for text in overrides if text.lstrip("+").startswith("hydra.searchpath=")]
        with hydra_errors():
            self._found = self._parse_overrides_and_create_caching_repo(self.config_name, searchpath)[1]
        self._files: dict[str, bool] = {}

    def is_group(self, name: str) -> bool:
        """Whether a config group of this name exists."""
        return self._found.group_exists(name)

    def is_file(self, group: str, option: object) -> bool:
        """Whether an option of a group is written in YAML, and is not just a component's name."""
        path = f"{group}/{option}"
        if path not in self._files:
            sources = (source for source in self._found.get_sources() if source.scheme() != "registry")
            self._files[path] = any(source.is_config(path) for source in sources)
        return self._files[path]

    def load_option(self, group: str, option: str) -> dict[str, Any]:
        """Compose one option of a group by itself, and return its node."""
        folders = [s.full_path() for s in self._found.get_sources() if "searchpath" in s.provider]
        overrides = [f"{group}={spell(option)}", f"hydra.searchpath={spell(folders)}"]
        with hydra_errors():
            config = self.load_configuration(PRIMARY, overrides, RunMode.MULTIRUN)
        return as_node(cast(dict[str, Any], OmegaConf.to_container(config)).get(group))

    def get_group_options(
        self,
        group_name: str,
        results_filter: ObjectType | None = ObjectType.CONFIG,
        config_name: str | None = None,
        overrides: list[str] | None = None,
    ) -> list[str]:
        """List a group's options, in the whole search path of this command."""
        return self._found.get_group_options(group_name, results_filter)

    def _parse_overrides_and_create_caching_repo(
        self, config_name: str | None, overrides: list[str]
    ) -> tuple[list[Override], CachingConfigRepository]:
        parsed, repository = super()._parse_overrides_and_create_caching_repo(config_name, overrides)
        # The registry accepts any name, so it must follow the folders of hydra.searchpath.
        repository.get_sources().sort(
            key=lambda source: (source.provider == "schema", source.provider == "owbench")
        )
        if config_name and not _includes_primary(repository, config_name):
            _lay_over_primary(repository, config_name)
        return parsed, repository

    def _process_config_searchpath(self, config_name: str | None, overrides: Any, repository: Any) -> None:
        with _refusing_warnings():
            super()._process_config_searchpath(config_name, overrides, repository)


@contextmanager
def hydra_errors() -> Iterator[None]:
    """Turn the errors of Hydra, OmegaConf and YAML into a short ValueError."""
    try:
        yield
    except (HydraException, OmegaConfBaseException, YAMLError) as error:
        cause = error.__cause__ if isinstance(error.__cause__, OmegaConfBaseException) else ""
        message = f"{error}\n{cause}".partition("Config search path")[0].partition("    full_key:")[0]
        raise ValueError(message.strip()) from error


@contextmanager
def restoring_globals(config: DictConfig | None = None) -> Iterator[None]:
    """Undo Hydra's changes to logging afterwards. Meanwhile, ``${hydra:...}`` refers to `config`."""
    root = logging.getLogger()
    level, handlers, earlier = root.level, list(root.handlers), HydraConfig.instance().cfg
    try:
        if config is not None:
            HydraConfig.instance().set_config(copy.deepcopy(config))
        yield
    finally:
        for handler in set(root.handlers) - set(handlers):
            handler.close()
        root.setLevel(level)
        root.handlers, HydraConfig.instance().cfg = handlers, earlier


@contextmanager
def _refusing_warnings() -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.filterwarnings("error", message=".* is not available")
        try:
            yield
        except UserWarning as warning:
            path = str(warning).partition("path=")[2].removesuffix(" is not available.")
            raise ValueError(f"hydra.searchpath names {path}, which does not exist.") from None


def allow_imports_from(folder: Path) -> None:
    """Let ``_target_`` and ``pkg://`` name the user's modules, as they can in a Hydra script."""
    if str(folder) not in sys.path:
        sys.path.append(str(folder))  # last, so that a file named like a library does not hide it


def _prepare_hydra() -> None:
    version.setbase("1.3")
    setup_globals()
    JobRuntime().set("name", PRIMARY)
    Plugins.instance().register(RegistrySource)
    ConfigStore.instance().store(PRIMARY, OmegaConf.load(CONF / "config.yaml"), provider="main")
    ConfigStore.instance().store("owbench_settings", asdict(Settings()), provider="owbench")
    if optuna := sys.modules.get(f"{OPTUNA_PACKAGE}.config"):  # Hydra has imported its plugins
        # The metric decides the direction, and a failed trial stops no others, as in any sweep.
        node = optuna.OptunaSweeperConf(direction=None, max_failure_rate=1.0)
        ConfigStore.instance().store("optuna", node, group="hydra/sweeper", provider="optuna_sweeper")
    allow_imports_from(Path.cwd())


def _includes_primary(repository: CachingConfigRepository, path: str, depth: int = 0) -> bool:
    loaded = repository.load_config(path)
    if loaded is None or depth > len(repository.cache):  # Hydra reports a missing or circular config
        return False
    included = [entry.path for entry in loaded.defaults_list or () if isinstance(entry, ConfigDefault)]
    return loaded.provider == "main" or any(
        _includes_primary(repository, str(other).lstrip("/"), depth + 1) for other in included
    )


def _lay_over_primary(repository: CachingConfigRepository, config_name: str) -> None:
    """Start a user's primary config from owbench's. Its choices for owbench's groups become overrides."""
    if (loaded := repository.load_config(config_name)) is None:
        raise ValueError(
            f"There is no config {config_name}.yaml. Put it in conf/, or give its folder with -cd."
        )
    entries = loaded.defaults_list or []
    for entry in entries:
        if isinstance(entry, GroupDefault) and entry.package is None:
            entry.override |= str(entry.group).lstrip("/") in (*registry.KINDS[:8], "experiment")
    if not any(entry.is_self() for entry in entries):
        entries.append(ConfigDefault(path="_self_"))
    base = ConfigDefault(path=f"/{PRIMARY}", package="_global_")
    loaded.defaults_list = [base, *sorted(entries, key=lambda entry: entry.is_override())]
