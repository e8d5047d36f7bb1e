"""Where Hydra finds configs: the user's folder, owbench's own, the registry and ``hydra.searchpath``."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import asdict
from pathlib import Path
from typing import Any, cast

from hydra import initialize_config_dir
from hydra.core.config_loader import ConfigLoader
from hydra.core.config_search_path import ConfigSearchPath
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.core.object_type import ObjectType
from hydra.core.plugins import Plugins
from hydra.errors import HydraException, MissingConfigException
from hydra.plugins.config_source import ConfigResult, ConfigSource
from hydra.plugins.search_path_plugin import SearchPathPlugin
from omegaconf import MISSING, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from owbench import registry
from owbench.config.choices import REQUIRED, default_values, parameters
from owbench.config.config import CHAINS, DEFAULT_REDUCER, GROUPS
from owbench.config.settings import Settings
from owbench.discovery import find
from owbench.words import suggest

PACKAGE = Path(__file__).parents[1]
CONF = PACKAGE / "conf" if (PACKAGE / "conf").is_dir() else PACKAGE.parent / "conf"  # a wheel, or a checkout
# Not "config": the user's own conf/ comes first, and may hold another program's config.yaml.
PRIMARY = "owbench"
OTHER_OPTIONS = {"features": ["auto"], "metric": ["none"], "perturbation": ["none"]}

# While this is set, options come without their defaults, which shows what the user's files have set.
names_only = ContextVar("names_only", default=False)
_folders: ContextVar[Sequence[Path] | None] = ContextVar("folders", default=None)


class RegistrySource(ConfigSource):
    """Offers owbench's primary config, and each component as an option of its group."""

    @staticmethod
    def scheme() -> str:
        return "registry"

    def available(self) -> bool:
        return True

    def is_group(self, config_path: str) -> bool:
        return config_path in ("", *GROUPS)

    def is_config(self, config_path: str) -> bool:
        kind, _, name = config_path.partition("/")
        if kind not in GROUPS or "/" in name:
            return config_path == PRIMARY
        is_chain_or_import_path = "+" in name or "." in name
        return is_chain_or_import_path or config_path == "reducer/default" or name in self.list(kind, None)

    def load_config(self, config_path: str) -> ConfigResult:
        kind, _, name = config_path.partition("/")
        node: Any = {"name": name}
        if config_path == PRIMARY:
            node = OmegaConf.merge(asdict(Settings()), OmegaConf.load(CONF / "config.yaml"))
            if any((folder / f"reducer/{DEFAULT_REDUCER}.yaml").exists() for folder in _folders.get() or ()):
                node.defaults[node.defaults.index({"reducer": "default"})] = {"reducer": DEFAULT_REDUCER}
        elif config_path == "reducer/default":
            node = {} if names_only.get() else {"name": DEFAULT_REDUCER}
        if "name" in node and kind in GROUPS and kind not in CHAINS and not names_only.get():
            with suppress(ValueError):  # a wrong name is reported with its job
                component = find(kind, node["name"])
                node |= {
                    key: MISSING
                    for key, value in parameters(component).items()
                    if value is REQUIRED and key != "distance"
                }
                node |= default_values(component)
        return ConfigResult(self.provider, self.full_path(), OmegaConf.create(node), {"package": None})

    def list(self, config_path: str, results_filter: ObjectType | None) -> list[str]:
        if results_filter == (ObjectType.GROUP if config_path else ObjectType.CONFIG):
            return []
        if not config_path:
            return list(GROUPS)
        return [each.name for each in registry.components(config_path)] + OTHER_OPTIONS.get(config_path, [])


class SearchPath(SearchPathPlugin):
    """Adds the user's folders and the registry, inside `search_path` only."""

    def manipulate_search_path(self, search_path: ConfigSearchPath) -> None:
        if (folders := _folders.get()) is not None:
            search_path.append("owbench", "registry://")
            for folder in folders:
                search_path.prepend("user", f"file://{folder}")


@contextmanager
def search_path(folders: Sequence[Path] = ()) -> Iterator[ConfigLoader]:
    """Have Hydra search these folders, or else ``conf``, before owbench's own. Yield a loader that does."""
    for folder in folders:
        if not folder.is_dir():
            raise ValueError(f"The config folder {folder} does not exist.")
    allow_imports_from(Path.cwd())
    for plugin in (RegistrySource, SearchPath):
        Plugins.instance().register(plugin)
    token = _folders.set([folder.resolve() for folder in folders or filter(Path.is_dir, [Path("conf")])])
    callers, GlobalHydra.instance().hydra = GlobalHydra.instance().hydra, None  # it may be a Hydra app too
    try:
        with initialize_config_dir(str(CONF), PRIMARY, version_base="1.3"):
            loader = GlobalHydra.instance().config_loader()
        yield loader
    finally:
        _folders.reset(token)
        GlobalHydra.instance().hydra = callers


def lay_over_primary(loader: ConfigLoader, name: str) -> str:
    """Store a user's primary config on top of owbench's, and return the name of the result."""
    path = f"{name.removesuffix('.yaml')}.yaml"
    if path == f"{PRIMARY}.yaml":
        return PRIMARY
    if not (sources := [s for s in loader.get_sources() if s.provider == "user" and s.is_config(path)]):
        if path == "config.yaml":
            return PRIMARY
        raise ValueError(f"There is no config {path}. Put it in conf/, or give its folder with -cd.")
    with hydra_errors():
        config = cast(dict[str, Any], OmegaConf.to_container(sources[0].load_config(path).config))
    entries: list[Any] = []
    overrides = []
    for entry in config.get("defaults", []):
        group = next(iter(entry)).removeprefix("override ") if isinstance(entry, dict) else ""
        if group.lstrip("/") in (*GROUPS, "experiment") or (group and group not in entry):
            overrides.append({f"override {group}": next(iter(entry.values()))})
        elif entry not in (PRIMARY, f"/{PRIMARY}"):
            entries.append(entry)
    config["defaults"] = [PRIMARY, *entries, *["_self_"] * ("_self_" not in entries), *overrides]
    ConfigStore.instance().store(stored := f"{PRIMARY}_{Path(path).stem.replace('.', '_')}", config)
    return stored


@contextmanager
def hydra_errors() -> Iterator[None]:
    """Turn the errors of Hydra, OmegaConf and YAML into a short ValueError."""
    try:
        yield
    except (HydraException, OmegaConfBaseException, YAMLError) as error:
        if isinstance(error, MissingConfigException) and error.missing_cfg_file:
            group, _, name = error.missing_cfg_file.partition("/")
            if group in GROUPS:
                find(group, name)
            if group == "experiment":
                raise ValueError(f"Unknown {group} {name!r}. {suggest(name, error.options or ())}") from None
        cause = error.__cause__ if isinstance(error.__cause__, OmegaConfBaseException) else ""
        message = f"{error}\n{cause}".partition("Config search path")[0].partition("    full_key:")[0]
        raise ValueError(message.strip()) from error


def allow_imports_from(folder: Path) -> None:
    """Let ``_target_`` and ``pkg://`` name the user's modules, as they can in a Hydra script."""
    if str(folder) not in sys.path:
        sys.path.append(str(folder))  # last, so that a file named like a library does not hide it
