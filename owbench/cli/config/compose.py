"""Turns one job's overrides into its config.

Hydra composes the YAML files. A component's parameters are set afterwards, because in a sweep a parameter
goes only to the components that have it.
"""

import copy
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, fields
from datetime import datetime
from pathlib import Path
from typing import Any, cast

from hydra._internal.config_loader_impl import get_overrides_dirname
from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import MISSING, DictConfig, OmegaConf
from omegaconf.errors import InterpolationKeyError, OmegaConfBaseException

from owbench.cli.config.interpolation import escaped, has_interpolation, resolved
from owbench.cli.config.sources import Loader, hydra_errors
from owbench.cli.config.targets import move_shared_parameters, named
from owbench.cli.overrides import Axis, parse_override, read_override
from owbench.experiment.config.options import Config, Node, as_node, flatten
from owbench.experiment.config.schema import Settings
from owbench.experiment.config.settings import KINDS, complete, put
from owbench.words import suggest

SETTINGS = tuple(entry.name for entry in fields(Settings))
INNER_DISTANCE_GROUP = "distance@reducer.distance"
OPTIONAL_KINDS = ("features", "reducer", "metric")


@dataclass(frozen=True)
class Composition:
    """What Hydra composed from one choice of YAML files.

    Attributes
    ----------
    config : DictConfig
        Hydra's result, with its ``hydra`` node.
    values : dict
        The same without that node, with interpolations unresolved.
    choices : dict
        The option that was chosen in each group.
    """

    config: DictConfig
    values: Config
    choices: dict[str, Any]


@dataclass(frozen=True)
class Combination:
    """One combination of a sweep's values.

    Attributes
    ----------
    number : int
        Its place in the sweep, which is ``hydra.job.num``.
    overrides : tuple of str
        Its overrides, with one value each.
    given : dict
        The settings that were given, resolved. A component's node may hold no more than its name.
    own : dict
        The user's own keys at the top of the config, which only interpolations and callbacks read.
    """

    number: int
    overrides: tuple[str, ...]
    given: Config
    own: Config


class Composer:
    """Composes the jobs of one command, in this process or in a launcher's worker.

    Parameters
    ----------
    loader : Loader
        Finds the configs.
    for_hydra : list of str
        The overrides of Hydra's own keys and groups.

    Attributes
    ----------
    is_sweep : bool
        Whether jobs use ``hydra.sweep.dir``, and not ``hydra.run.dir``.
    """

    def __init__(self, loader: Loader, for_hydra: list[str]) -> None:
        self.loader, self.for_hydra, self.is_sweep = loader, for_hydra, False
        self._started, self._folder = datetime.now(), Path.cwd()
        self._compositions: dict[tuple[str, ...], Composition] = {}
        self._options: dict[tuple[str, str], Node] = {}
        self._groups: dict[str, bool] = dict.fromkeys(SETTINGS, False)

    def composition(self, overrides: Sequence[str]) -> Composition:
        """Compose the YAML files that these overrides choose.

        Composing is slow, so a component's name is passed to Hydra only where it can change the files.
        """
        axes = [axis for axis in map(read_override, overrides) if self.is_choice(axis)]
        names = [
            axis for axis in axes if axis.key in KINDS and not self.loader.is_file(axis.key, axis.values[0])
        ]
        try:
            composed = self._composed([axis for axis in axes if axis not in names])
        except ValueError:  # a defaults list may build a file's name from the components' names
            return self._composed(axes)
        has_own_groups = any(not _is_standard(group) for group in composed.choices)
        if has_own_groups or any(self.loader.is_file(a.key, composed.choices.get(a.key)) for a in names):
            inner = [a for a in map(read_override, overrides) if a.key == "reducer.distance" and not a.prefix]
            if INNER_DISTANCE_GROUP in composed.choices:
                axes += [Axis(INNER_DISTANCE_GROUP, axis.values) for axis in inner]
            return self._composed(axes)
        return composed

    def choices(self, overrides: Sequence[str]) -> list[str]:
        """Give those overrides that choose an option of a group, in the form that Hydra takes."""
        return [_choice(axis) for axis in map(read_override, overrides) if self.is_choice(axis)]

    def is_choice(self, axis: Axis) -> bool:
        """Whether an axis chooses options of a config group, as opposed to setting values."""
        group, value = axis.key.partition("@")[0], axis.values[0]
        if axis.key in KINDS:
            is_name = isinstance(value, str) and axis.prefix != "~" and not has_interpolation(value)
            return is_name and ("/" not in value or self.loader.is_file(group, value))
        if group not in self._groups:
            self._groups[group] = self.loader.is_group(group)
        return self._groups[group] and not isinstance(value, dict)

    def combination(self, overrides: Sequence[str], number: int = 0) -> Combination:
        """Compose one job.

        Parameters
        ----------
        overrides : sequence of str
            Its overrides, with one value each.
        number : int, default=0
            Its place in the sweep.

        Returns
        -------
        Combination
            The job's settings.
        """
        composition, axes = self.composition(overrides), list(map(read_override, overrides))
        config = copy.deepcopy(composition.values)
        if missing := [group for group, option in composition.choices.items() if option == MISSING]:
            options = ", ".join(self.loader.get_group_options(missing[0].partition("@")[0]))
            raise ValueError(f"Choose an option with {missing[0]}=OPTION. Known: {options}.")
        for axis in axes:
            if axis.key in KINDS:
                self._choose(config, axis)
        move_shared_parameters(config, [axis.key for axis in axes])
        for axis in axes:
            if axis.prefix != "~" and axis.key not in KINDS and not self.is_choice(axis):
                put(config, axis.key, copy.deepcopy(axis.values[0]))
        job = Combination(number, tuple(overrides), config, {})
        self._resolve_components(job)
        for axis in axes:
            if axis.prefix == "~" and axis.key not in KINDS and not self.is_choice(axis):
                _delete(config, axis)
        if MISSING in repr(config) and (unset := [k for k, v in flatten(config).items() if v == MISSING]):
            raise ValueError(f"{unset[0]} needs a value: add {unset[0]}=...")
        if has_interpolation(config):
            config = self._resolved(job, config)
        own = {key: config.pop(key) for key in list(config) if key not in (*SETTINGS, *KINDS)}
        return Combination(number, tuple(overrides), config, own)

    def hydra_config(self, job: Combination) -> DictConfig:
        """Build the whole config that Hydra's launchers and callbacks get, with every default filled in."""
        with hydra_errors(), self._rooted(job, escaped(complete(job.given)[0] | job.own)) as root:
            OmegaConf.set_readonly(root.hydra, False)
            folder = root.hydra.sweep if self.is_sweep else root.hydra.run
            folder.dir = escaped(str(self._folder / Path(folder.dir).expanduser()))
            OmegaConf.set_struct(root, True)
            return root

    def _composed(self, axes: list[Axis]) -> Composition:
        choices = tuple(map(_choice, axes))
        if choices not in self._compositions:
            self._check_presets(axes)
            with hydra_errors():
                config = self.loader.load_configuration(
                    self.loader.config_name, [*choices, *self.for_hydra], RunMode.MULTIRUN
                )
            values = cast(Config, OmegaConf.to_container(config))
            chosen = values.pop("hydra")["runtime"]["choices"]
            self._compositions[choices] = Composition(config, self._normalised(values, chosen), chosen)
        return self._compositions[choices]

    def _check_presets(self, axes: list[Axis]) -> None:
        for axis in axes:
            name = axis.values[0]
            if (
                axis.key == "experiment"
                and isinstance(name, str | int)
                and not self.loader.is_file(axis.key, name)
            ):
                raise ValueError(
                    f"Unknown experiment {name!r}. {suggest(name, self.loader.get_group_options(axis.key))}"
                )

    def _normalised(self, values: Config, choices: dict[str, Any]) -> Config:
        """Give each kind a node with a name. A run's saved config has null for what it did not use."""
        if values.get("tuning") is None:
            values["tuning"] = asdict(Settings())["tuning"]
        for kind in KINDS:
            values[kind] = {"name": choices.get(kind) or "none"} | named(kind, as_node(values.get(kind)))
        return values

    def _choose(self, config: Config, axis: Axis) -> None:
        """Make a typed choice win over a name in the body of a preset or a primary config."""
        kind, value = axis.key, axis.values[0]
        if axis.prefix == "~":
            if kind not in OPTIONAL_KINDS:
                raise ValueError(
                    f"~{kind} is not possible, because a run needs one. Choose with {kind}=NAME."
                )
            config[kind] = {"name": "none"}
        elif not self.loader.is_file(kind, value):
            put(config, kind, copy.deepcopy(value))
        elif config[kind]["name"] != (option := self._option(kind, value))["name"]:
            config[kind] = option

    def _option(self, kind: str, name: str) -> Node:
        """The node of an option that is written in YAML."""
        if (kind, name) not in self._options:
            self._options[kind, name] = {"name": name} | named(kind, self.loader.load_option(kind, name))
        return copy.deepcopy(self._options[kind, name])

    def _resolve_components(self, job: Combination) -> None:
        """Resolve the components' names first, since their defaults may be referred to."""
        config = job.given
        for kind in KINDS:
            config[kind] = named(kind, config[kind])
            if has_interpolation(name := config[kind]["name"]):
                name = self._resolved(job, {kind: {"name": name}})[kind]["name"]
                config[kind] = self._with_option(kind, config[kind] | as_node(name))
        inner = config["reducer"].get("distance")
        if isinstance(inner, str) and has_interpolation(inner):
            inner = self._resolved(job, {"reducer": {"distance": inner}})["reducer"]["distance"]
        if isinstance(inner, dict) or self.loader.is_file("distance", inner):
            inner = named("distance", self._with_option("distance", as_node(inner)))
        if inner is not None:
            config["reducer"]["distance"] = inner

    def _with_option(self, kind: str, node: Node) -> Node:
        if "_target_" in node or not self.loader.is_file(kind, node.get("name")):
            return node
        return self._option(kind, node["name"]) | {key: node[key] for key in node if key != "name"}

    def _resolved(self, job: Combination, raw: Config) -> Config:
        from_environment = "oc.env" in repr(job.given)
        with hydra_errors():
            with (
                suppress(InterpolationKeyError),
                self._rooted(job, job.given, "hydra" in repr(job.given)) as root,
            ):
                return resolved(raw, root, from_environment)
            # It may refer to a parameter that keeps its default.
            with self._rooted(job, _merged(job.given, complete(job.given)[0])) as root:
                return resolved(raw, root, from_environment)

    @contextmanager
    def _rooted(self, job: Combination, values: Config, with_hydra: bool = True) -> Iterator[DictConfig]:
        """A config of these values, in which ``${hydra:...}`` means this job's node."""
        # One time for the whole command, also in a worker that starts hours later.
        OmegaConf.register_new_resolver("now", lambda pattern: self._started.strftime(pattern), replace=True)
        root, earlier = OmegaConf.create(values), HydraConfig.instance().cfg
        try:
            if with_hydra:
                root.hydra = self.composition(job.overrides).config.hydra
                self._describe_job(root, job)
            yield root
        finally:
            HydraConfig.instance().cfg = earlier

    def _describe_job(self, root: DictConfig, job: Combination) -> None:
        """Fill in what Hydra knows of a job once it runs."""
        node, naming = root.hydra, root.hydra.job.config.override_dirname
        node.mode = RunMode.MULTIRUN if self.is_sweep else RunMode.RUN
        node.overrides.task = list(job.overrides)
        node.job.num = job.number
        if node.runtime.choices["hydra/launcher"] == "basic":  # other launchers assign ids later
            node.job.id = str(job.number)
        node.job.override_dirname = get_overrides_dirname(
            list(map(parse_override, job.overrides)), naming.exclude_keys, naming.item_sep, naming.kv_sep
        )
        for axis in map(read_override, job.overrides):
            if axis.key in KINDS and self.is_choice(axis):
                node.runtime.choices[axis.key] = axis.values[0]
        if "${hydra" in str(job.given["output_dir"]):  # Hydra's default folders refer back to output_dir
            for folder in (node.run, node.sweep):
                folder.dir = raw_folder(folder).replace("${output_dir}", Settings.output_dir)
        HydraConfig.instance().set_config(root)
        with suppress(OmegaConfBaseException):  # reported if it is used
            path = Path(node.sweep.dir, str(node.sweep.subdir)) if self.is_sweep else Path(node.run.dir)
            OmegaConf.set_readonly(node, False)
            node.runtime.output_dir = escaped(os.path.normpath(self._folder / path.expanduser()))
            HydraConfig.instance().set_config(root)


def raw_folder(node: DictConfig) -> str:
    """Give the ``dir`` of ``hydra.run`` or ``hydra.sweep``, with its interpolations unresolved."""
    return cast(Config, OmegaConf.to_container(node))["dir"]


def _choice(axis: Axis) -> str:
    if axis.key == "experiment" and axis.values == [None]:
        return "~experiment"
    # owbench's groups are always in the defaults list, so a "+" before one of them is dropped.
    return axis.overrides[0].lstrip("+") if _is_standard(axis.key) else axis.overrides[0]


def _is_standard(group: str) -> bool:
    return group in (*KINDS, "experiment") or group.startswith("hydra/")


def _merged(given: Config, whole: Config) -> Config:
    shared = {key for key in given if isinstance(given[key], dict) and isinstance(whole.get(key), dict)}
    return whole | given | {key: _merged(given[key], whole[key]) for key in shared}


def _delete(config: Config, axis: Axis) -> None:
    """Take a value back, so that its default applies."""
    if axis.key.startswith("tuning.grid."):
        config["tuning"]["grid"] = flatten(config["tuning"]["grid"])
    whole = _merged(config, complete(config)[0])
    place = _place_of(whole, axis.key)
    if place is None:
        raise ValueError(
            f"Cannot delete {axis.key}: there is no such key. {suggest(axis.key, flatten(whole))}"
        )
    if axis.values[0] not in (None, place[0][place[1]]):
        raise ValueError(
            f"Cannot delete {axis.key}: its value is {place[0][place[1]]}, not {axis.values[0]}."
        )
    if axis.key.partition(".")[0] in KINDS and axis.key.endswith(".name"):
        raise ValueError(f"Cannot delete {axis.key}: a component needs its name.")
    if place := _place_of(config, axis.key):
        del place[0][place[1]]
    config |= _merged(config, asdict(Settings()))


def _place_of(tree: Any, key: str) -> tuple[Config, str] | None:
    """The dictionary that holds a dotted key, and the key in it."""
    if not isinstance(tree, dict):
        return None
    first, _, rest = key.partition(".")
    return (tree, key) if key in tree else _place_of(tree.get(first), rest)
