"""Expands a request into the settings of each of its jobs.

Hydra composes the YAML files, which takes longer than a small job. So it does that once for each choice of
files, and each job's plain values are then set in a copy.
"""

import copy
import itertools
import os
import re
import warnings
from collections.abc import Container, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any, cast

from hydra.core.config_loader import ConfigLoader
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.types import RunMode
from omegaconf import MISSING, DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from owbench.config.choices import Node, as_node
from owbench.config.config import GRID, GROUPS, Config, Given, escaped, put, remove
from owbench.config.overrides import TEXT_KEYS, Axis, read_axis, read_value
from owbench.config.settings import SETTINGS, Settings
from owbench.config.sources import PRIMARY, hydra_errors, names_only
from owbench.config.targets import move_shared_parameters, named
from owbench.discovery import find
from owbench.results.result import flatten
from owbench.words import suggest

OPTIONAL_GROUPS = ("features", "reducer", "metric", "perturbation")


@dataclass(frozen=True)
class Combination:
    """One combination of a sweep's values: an axis with one value for each key, and the settings."""

    axes: tuple[Axis, ...]
    given: Given


class Composer:
    """Composes the jobs of one command, or of one call from Python.

    Parameters
    ----------
    loader : ConfigLoader
        Finds the configs.
    typed : sequence of Axis
        The keys that the user gave.
    is_sweep : bool, optional
        Whether it was asked to be a sweep. By default the config decides.
    config_name : str
        The primary config.

    Attributes
    ----------
    axes : list of Axis
        The keys of the preset's sweep, and the typed ones, which win. Hydra's own keys are left out.
    for_hydra : list of str
        The overrides of Hydra's own keys.
    hydra : dict
        The ``hydra`` node of the first job, unresolved. It configures Hydra for all jobs.
    """

    def __init__(
        self, loader: ConfigLoader, typed: Sequence[Axis], is_sweep: bool | None, config_name: str = PRIMARY
    ) -> None:
        self.loader, self.config_name = loader, config_name
        self.for_hydra = [axis.argument for axis in typed if axis.top == "hydra"]
        self.typed = {axis.key: axis for axis in typed if axis.top != "hydra"}
        self._composed: dict[tuple[str, ...], Given] = {}
        self._groups = dict.fromkeys(SETTINGS, False) | {"experiment": True}
        self._names: dict[str, bool] = {}
        self._keys: dict[tuple[str, ...], set[str]] = {}
        self._resolved_times = OmegaConf.create()

        first = self._files([axis.split()[0] for axis in self.typed.values()])
        self.hydra: dict[str, Any] = first["hydra"]
        parser, params = OverridesParser.create(loader), self.hydra["sweeper"].get("params") or {}
        swept = [read_axis(parser, f"{key}={text}") for key, text in params.items() if is_sweep is not False]
        self.axes = list(({axis.key: axis for axis in swept} | self.typed).values())
        is_search = self.hydra["runtime"]["choices"]["hydra/sweeper"] != "basic"
        if is_search and is_sweep is False:
            raise ValueError("A search needs the command owbench -m (--multirun).")
        asks_for_sweep = bool(swept) or is_search or self.hydra["mode"] == RunMode.MULTIRUN
        self.is_sweep = asks_for_sweep if is_sweep is None else is_sweep
        for axis in self.axes:
            _check_axis(axis, self.is_sweep)

        # Hydra composes anew for each job, so its folder is named here, once.
        started, output_dir = datetime.now(), self.typed.get("output_dir", Axis("", [first["output_dir"]]))
        self._folders: dict[str, str] = {}
        for mode in ("run", "sweep"):
            folder = re.sub(
                r"\$\{now:([^${}]*)\}", lambda now: started.strftime(now[1]), self.hydra[mode]["dir"]
            )
            if "${hydra" in repr(output_dir.values):  # the default folder refers back to output_dir
                folder = folder.replace("${output_dir}", Settings.output_dir)
            self._folders[f"hydra.{mode}.dir"] = os.path.expanduser(folder)  # noqa: PTH111 (it is no path yet)

    @property
    def typed_keys(self) -> list[str]:
        """The keys that the user gave, with those inside a mapping."""
        given = [{axis.key: value} for axis in self.typed.values() for value in axis.values]
        return list(dict.fromkeys([*self.typed, *(key for values in given for key in flatten(values))]))

    def settle_folders(self, output_dir: Path) -> None:
        """Put this folder in the place of ``${output_dir}``, which jobs may differ in, in Hydra's folders."""
        for key, folder in self._folders.items():
            if folder.startswith("${output_dir}/launches"):
                self._folders[key] = folder.replace("${output_dir}", escaped(str(output_dir)), 1)

    def combinations(self, axes: Sequence[Axis] | None = None, start: int = 0) -> list[Combination]:
        """Compose each combination of the values. `start` is the first one's ``hydra.job.num``."""
        found: list[Combination] = []
        for chosen in itertools.product(*(axis.split() for axis in (self.axes if axes is None else axes))):
            job = self._combination(chosen, start + len(found))
            # A data set may stand for several, as with dataset.problem=all.
            node = dict(job.given["dataset"])
            expand: Any = getattr(find("dataset", node.pop("name")).factory, "expand", lambda options: [{}])
            for changes in expand(node):
                added = {f"dataset.{key}": Axis(f"dataset.{key}", [value]) for key, value in changes.items()}
                expanded = ({axis.key: axis for axis in chosen} | added).values()
                found.append(self._combination(tuple(expanded), start + len(found)) if added else job)
        return found

    def job_overrides(self, axes: Sequence[Axis]) -> list[str]:
        """Write one job's overrides as they were typed, since ``override_dirname`` shows them."""
        choices = (*self.for_hydra, *(_choice(axis) for axis in axes if self._is_choice(axis)))
        if choices not in self._keys:
            with hydra_errors():
                config = self.loader.load_configuration(self.config_name, list(choices), RunMode.RUN)
            self._keys[choices] = set(flatten(cast(Given, OmegaConf.to_container(config))))
        return self.overrides(axes, self._keys[choices])

    def overrides(self, axes: Sequence[Axis], known: Container[str] = SETTINGS) -> list[str]:
        """Write axes as overrides for Hydra, with the folders. Keys that are not `known` are added."""
        if any(axis.key.startswith("reducer.distance.") for axis in axes):  # which would replace a bare name
            names = [a for a in axes if a.key == "reducer.distance" and isinstance(a.values[0], str)]
            axes = [replace(a, key=f"{a.key}.name") if a in names else a for a in axes]
        values = [
            replace(axis, prefix="" if axis.key in known else "++").argument
            for axis in axes
            if axis.prefix != "~" and axis.key not in GROUPS and not self._is_choice(axis)
            if not axis.key.startswith(GRID)
        ]
        folders = [Axis(key, [folder]).argument for key, folder in self._folders.items()]
        return [*(_choice(axis) for axis in axes if self._is_choice(axis)), *values, *folders]

    def check_own_keys(self, jobs: Sequence[Combination]) -> None:
        """Refuse a key that is not owbench's, unless an interpolation or a callback may read it."""
        text = repr([[axis.argument for axis in self.axes], *self._composed.values()])
        chosen = {
            group for files in self._composed.values() for group in files["hydra"]["runtime"]["choices"]
        }
        groups = {re.split(r"[./]", group.rpartition("@")[2])[0] for group in chosen}
        for key in dict.fromkeys(key for job in jobs for key in job.given if key not in (*SETTINGS, *GROUPS)):
            is_read = re.search(rf"\$\{{[^}}]*?(?<![\w-]){re.escape(key)}(?![\w-])", text)
            if is_read or (self.hydra["callbacks"] and (key in groups or f"+{key}" in text)):
                continue
            if key not in groups:
                raise ValueError(f"Unknown key {key!r}. {suggest(key, [*GROUPS, 'experiment', *SETTINGS])}")
            warnings.warn(
                f"The group {key} changes nothing, because no setting refers to it as ${{{key}.KEY}} would. "
                "To set owbench's keys from its files, start them with: # @package _global_",
                stacklevel=2,
            )

    def _combination(self, axes: tuple[Axis, ...], number: int) -> Combination:
        files = self._files(axes)
        if missing := [
            group for group, option in files["hydra"]["runtime"]["choices"].items() if option == MISSING
        ]:
            options = ", ".join(self.loader.get_group_options(missing[0].partition("@")[0]))
            raise ValueError(f"Choose an option with {missing[0]}=OPTION. Known: {options}.")
        given = copy.deepcopy({key: value for key, value in files.items() if key != "hydra"})
        for axis in axes:
            if axis.key in GROUPS:
                self._choose(given, axis)
        move_shared_parameters(given, [axis.key for axis in axes])
        values = [axis for axis in axes if axis.key not in GROUPS and not self._is_choice(axis)]
        for axis in values:
            if axis.prefix != "~":
                put(given, axis.key, copy.deepcopy(axis.values[0]))
        for axis in values:
            if axis.prefix == "~":
                _take_back(given, axis.key)
        if MISSING in repr(given) and (
            unset := [key for key, value in flatten(given).items() if value == MISSING]
        ):
            raise ValueError(f"{unset[0]} needs a value: add {unset[0]}=...")
        if "${" in repr(given):
            given = self._resolved(given, axes, number)
        given |= {kind: named(kind, given[kind]) for kind in GROUPS}
        if inner := named("distance", as_node(given["reducer"].get("distance"))):
            is_file = "name" in inner and not self._is_name("distance", inner["name"])
            option = self._option("distance", inner.pop("name")) if is_file else {}
            given["reducer"]["distance"] = option | inner
        return Combination(axes, given)

    def _choose(self, given: Given, axis: Axis) -> None:
        """Make a typed choice win over a name in the body of a preset or a primary config."""
        kind, value = axis.key, axis.values[0]
        if axis.prefix == "~" and kind not in OPTIONAL_GROUPS:
            raise ValueError(f"~{kind} is not possible, because a run needs one. Choose with {kind}=NAME.")
        if axis.prefix == "~":
            given[kind] = {"name": "none"}
        elif not self._is_choice(axis) or self._is_name(kind, value):
            put(given, kind, copy.deepcopy(value))
        elif given[kind].get("name") != (option := self._option(kind, value))["name"]:
            given[kind] = option

    def _option(self, kind: str, name: str) -> Node:
        """Give the node of an option that is written in YAML."""
        searchpath = Axis("hydra.searchpath", [self.hydra["searchpath"]]).argument
        return copy.deepcopy(self._compose(PRIMARY, Axis(kind, [name]).argument, searchpath)[kind])

    def _files(self, axes: Sequence[Axis]) -> Given:
        """Compose the files that these axes choose. A component's name counts only beside files."""
        choices = [axis for axis in axes if self._is_choice(axis)]
        files = [axis for axis in choices if not self._is_name(axis.key, axis.values[0])]
        with suppress(ValueError):  # a defaults list may build a file's name from the components' names
            composed = self._compose(self.config_name, *map(_choice, files), *self.for_hydra)
            chosen = composed["hydra"]["runtime"]["choices"].items()
            if all(self._is_name(*pair) or re.match("hydra/|experiment$", pair[0]) for pair in chosen):
                return composed
        return self._compose(self.config_name, *map(_choice, choices), *self.for_hydra)

    def _compose(self, *name_and_overrides: str) -> Given:
        if name_and_overrides not in self._composed:
            name, *overrides = name_and_overrides
            token = names_only.set(True)
            try:
                with hydra_errors():
                    config = self.loader.load_configuration(name, overrides, RunMode.MULTIRUN)
            finally:
                names_only.reset(token)
            values = cast(Given, OmegaConf.to_container(config))
            for kind in GROUPS:  # a run's saved config has null for what it did not use
                option = values["hydra"]["runtime"]["choices"].get(kind) or "none"
                unnamed = {} if option == "default" else {"name": option}
                values[kind] = unnamed | named(kind, as_node(values.get(kind)))
            self._composed[name_and_overrides] = values
        return self._composed[name_and_overrides]

    def _is_choice(self, axis: Axis) -> bool:
        """Tell whether an axis chooses options of a config group, as opposed to setting values."""
        group = axis.key.partition("@")[0]
        if axis.key in GROUPS:
            return axis.prefix != "~" and all(isinstance(v, str) and "${" not in v for v in axis.values)
        if group not in self._groups:
            options = "." not in group and self.loader.get_group_options(
                group, None, self.config_name, self.for_hydra
            )
            self._groups[group] = bool(options)
        return self._groups[group] and not isinstance(axis.values[0], dict)

    def _is_name(self, group: str, option: Any) -> bool:
        """Tell whether an option is a component's name, and not a YAML file."""
        if group not in GROUPS:
            return False
        if (path := f"{group}/{option}") not in self._names:
            holders = [source for source in self.loader.get_sources() if source.is_config(path)]
            self._names[path] = bool(holders) and holders[0].scheme() == "registry"
        return self._names[path]

    def _resolved(self, given: Given, axes: Sequence[Axis], number: int) -> Given:
        """Resolve the interpolations against the config that Hydra would give this job."""
        earlier = HydraConfig.instance().cfg
        try:
            with hydra_errors():
                overrides = [*self.for_hydra, *self.job_overrides(axes)]
                root = self.loader.load_configuration(self.config_name, overrides, RunMode.RUN)
                OmegaConf.copy_cache(self._resolved_times, root)
                self._describe_job(root, number)
                resolved = OmegaConf.to_container(DictConfig(given, parent=root), resolve=True)
                OmegaConf.copy_cache(root, self._resolved_times)
        finally:
            HydraConfig.instance().cfg = earlier
        values = cast(Given, resolved)
        for key, raw in flatten(given).items():
            if isinstance(raw, str) and "${" in raw and (value := flatten(values).get(key)) is not None:
                # A variable of the environment is text, so it is read as if it had been typed.
                is_typed = (
                    "oc.env" in raw and isinstance(value, str) and not isinstance(read_value(value), str)
                )
                put(values, key, str(value) if key in TEXT_KEYS else read_value(value) if is_typed else value)
        return values

    def _describe_job(self, root: DictConfig, number: int) -> None:
        """Fill in what Hydra knows of a job once it runs."""
        node = root.hydra
        node.job.num, node.job.id = number, str(number)
        HydraConfig.instance().set_config(root)
        with suppress(OmegaConfBaseException):  # reported if it is used
            folder = Path(node.sweep.dir, str(node.sweep.subdir)) if self.is_sweep else Path(node.run.dir)
            OmegaConf.set_readonly(node, False)
            node.runtime.output_dir = escaped(str(folder.absolute()))
            HydraConfig.instance().set_config(root)


def _choice(axis: Axis) -> str:
    if axis.key == "experiment" and axis.values == [None]:
        return "~experiment"
    # owbench's groups are always in the defaults list, so a "+" before one of them is dropped.
    return axis.argument.lstrip("+") if axis.key in (*GROUPS, "experiment") else axis.argument


def _check_axis(axis: Axis, is_sweep: bool) -> None:
    if axis.top == "hydra" or (len(axis.values) > 1 and axis.key == "experiment"):
        raise ValueError(f"{axis.key} cannot be swept: run one command for each value.")
    if len(axis.values) > 1 and not is_sweep:
        as_one = f"write {axis.key}=[a,b] for a list, or quote a text: \"{axis.key}='a,b'\""
        raise ValueError(f"{axis.key} has several values. Add -m (--multirun) to sweep over them, {as_one}.")


def _take_back(given: Given, key: str) -> None:
    """Remove a value, so that its default applies."""
    known = [name for name in flatten(given) if not name.endswith(".name")]
    if not any(f"{name}.".startswith(f"{key}.") for name in known):
        known = list(flatten(Config.resolve(given).as_dict(with_idle=True)))
        if key not in known or key.endswith(".name"):
            raise ValueError(f"Cannot delete {key}: there is no such setting. {suggest(key, known)}")
    remove(given, key)
