"""Reads what a command line asks for: its jobs, and how Hydra is to launch them."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any, cast

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.types import RunMode
from omegaconf import OmegaConf

from owbench.cli.config.compose import SETTINGS, Combination, Composer, Composition, raw_folder
from owbench.cli.config.sources import CONF, OPTUNA_PACKAGE, Loader, hydra_errors
from owbench.cli.console import warn
from owbench.cli.overrides import FOLDER_KEYS, Axis, read_axis, spell
from owbench.discovery import find
from owbench.experiment.config.options import Config, flatten
from owbench.experiment.config.settings import KINDS
from owbench.experiment.search.grid import TUNABLE
from owbench.words import suggest

# Hydra's keys that act on each job, with their defaults. If none is used, jobs skip Hydra's costly setup.
JOB_FEATURES = {
    "callbacks": {},
    "verbose": False,
    "output_subdir": ".hydra",
    "job.chdir": False,
    "job.env_set": {},
    "job_logging.root": None,
    "hydra_logging.root": None,
}
NOT_JOB_FEATURES = ("launcher", "sweeper", "mode", "searchpath")


@dataclass(frozen=True)
class Request:
    """What a command line asks for.

    Attributes
    ----------
    composer : Composer
        Composes a job from its overrides.
    jobs : list of Combination
        Every combination of the values. In a search, only the values that are not searched vary.
    searched : list of Axis
        What the Optuna sweeper chooses. It is empty for a plain sweep.
    arguments : dict
        Each key's argument, from the preset or as typed.
    typed_keys : list of str
        The keys on the command line, as opposed to those of a preset.
    base : Composition
        The first job's YAML files, which configure Hydra for the whole command.
    has_job_folders : bool
        Whether the user named Hydra's folder for the jobs.
    uses_job_features : bool
        Whether each combination must go through Hydra, for its folder, callbacks, logging or environment.
    """

    composer: Composer
    jobs: list[Combination]
    searched: list[Axis]
    arguments: dict[str, str]
    typed_keys: list[str]
    base: Composition
    has_job_folders: bool
    uses_job_features: bool

    @property
    def is_sweep(self) -> bool:
        """Whether Hydra runs in its multirun mode."""
        return self.composer.is_sweep

    @property
    def is_search(self) -> bool:
        """Whether the Optuna sweeper is used."""
        return _is_search(self.base)

    @property
    def launcher(self) -> str:
        """The option of ``hydra/launcher``."""
        return str(self.base.choices["hydra/launcher"])

    def samples(self) -> list[Combination]:
        """Give the jobs whose keys must be checked. A search is sampled with each component that it tries."""
        if not self.searched:
            return self.jobs
        names = [axis.overrides for axis in self.searched if isinstance(axis.values[0], str)]
        numbers = [axis.overrides for axis in self.searched if not isinstance(axis.values[0], str)]
        return [
            self.composer.combination(
                [*job.overrides, *sample, *(values[end] for values in numbers)], job.number
            )
            for job in self.jobs
            for sample in itertools.product(*names)
            for end in (0, -1)
        ]


def read_request(loader: Loader, arguments: list[str], mode: RunMode | None = None) -> Request:
    """Expand a command line into its jobs.

    Each combination of the preset's and the command line's values is a job. The command line wins.

    Parameters
    ----------
    loader : Loader
        Finds the configs.
    arguments : list of str
        The ``key=value`` arguments.
    mode : RunMode, optional
        From ``--multirun`` or ``--run``. By default the config decides.

    Returns
    -------
    Request
        The jobs, and how to launch them.
    """
    parser = OverridesParser.create(loader)
    for_hydra = {_key_of(text): text for text in arguments if _top(_key_of(text)) == "hydra"}
    for key in for_hydra.keys() & FOLDER_KEYS:
        for_hydra[key] = read_axis(parser, for_hydra[key]).overrides[0]
    _check_hydra_keys(for_hydra)
    composer = Composer(loader, list(for_hydra.values()))
    typed = {_key_of(text): text for text in arguments if _top(_key_of(text)) != "hydra"}
    axes = {key: read_axis(parser, text, allow_interval=True) for key, text in typed.items()}
    base = composer.composition([axis.overrides[0] for axis in axes.values()])

    mode, is_search = mode or base.config.hydra.mode, _is_search(base)
    if is_search and mode == RunMode.RUN:
        raise ValueError("The Optuna sweeper needs -m (--multirun).")
    swept = {} if mode == RunMode.RUN else _sweeper_params(base)
    # ~KEY takes a key out of the preset's sweep. Whether the config also holds it does not matter then.
    dropped = [key for key in swept if key in axes and axes[key].prefix == "~" and key not in KINDS]
    texts = {key: text for key, text in (swept | typed).items() if key not in dropped}
    if is_search:
        texts.setdefault("validate", "validate=true")
    axes = {key: read_axis(parser, text, allow_interval=is_search) for key, text in texts.items()}
    composer.is_sweep = mode == RunMode.MULTIRUN or bool(swept) or is_search
    for axis in axes.values():
        _check_axis(axis, composer.is_sweep)

    searched = [axis for axis in axes.values() if is_search and _is_searched(axis)]
    listed = [axis.overrides for axis in axes.values() if axis not in searched]
    jobs = list(_combinations(composer, itertools.product(*listed)))
    folder = base.config.hydra.sweep if composer.is_sweep else base.config.hydra.run
    _check_folder_keys(list(for_hydra), composer.is_sweep)
    has_job_folders = raw_folder(folder) != _default_folder() or "hydra.sweep.subdir" in for_hydra
    has_job_folders |= composer.is_sweep and _hydra_values(base)["sweep"]["subdir"] != "${hydra.job.num}"
    uses_job_features = has_job_folders or _uses_job_features(base, list(for_hydra))
    request = Request(composer, jobs, searched, texts, list(typed), base, has_job_folders, uses_job_features)
    _check_jobs(request)
    return request


def _key_of(argument: str) -> str:
    return argument.lstrip("+~").partition("=")[0]


def _top(key: str) -> str:
    return re.split(r"[./@]", key)[0]


def _default_folder() -> str:
    return raw_folder(OmegaConf.load(CONF / "config.yaml").hydra.run)


def _hydra_values(composition: Composition) -> Config:
    return cast(Config, OmegaConf.to_container(composition.config.hydra))


def _is_search(base: Composition) -> bool:
    target = str(base.config.hydra.sweeper._target_)
    if not target.startswith((OPTUNA_PACKAGE, "hydra._internal")):
        raise ValueError(
            f"hydra/sweeper={base.choices['hydra/sweeper']} is not supported. Use hydra/sweeper=optuna, "
            "or tune=true."
        )
    return target.startswith(OPTUNA_PACKAGE)


def _is_searched(axis: Axis) -> bool:
    is_of_method = _top(axis.key) in TUNABLE
    if axis.interval and not is_of_method:
        raise ValueError(f"{axis.key} cannot be searched. A search chooses among: {', '.join(TUNABLE)}.")
    return is_of_method and (bool(axis.interval) or len(axis.values) > 1)


def _sweeper_params(base: Composition) -> dict[str, str]:
    with hydra_errors():
        params: Any = OmegaConf.to_container(base.config.hydra.sweeper)
    return {_key_of(key): f"{key}={text}" for key, text in (params["params"] or {}).items()}


def _uses_job_features(base: Composition, typed_keys: list[str]) -> bool:
    node = _hydra_values(base)
    if any(re.split("[./]", key)[1] not in NOT_JOB_FEATURES for key in typed_keys):
        return True
    values = {
        key: node[_top(key)].get(key.partition(".")[2]) if "." in key else node[key] for key in JOB_FEATURES
    }
    return values != JOB_FEATURES


def _combinations(composer: Composer, products: Iterator[tuple[str, ...]]) -> Iterator[Combination]:
    """The jobs, in which a data set may stand for several, as with ``dataset.problem=all``."""
    numbers, expansions = itertools.count(), dict[str, list[Config]]()
    number = next(numbers)
    for overrides in products:
        job = composer.combination(overrides, number)
        node = job.given["dataset"]
        if repr(node) not in expansions:
            expand: Any = getattr(find("dataset", node["name"]).factory, "expand", lambda options: [{}])
            expansions[repr(node)] = expand({key: node[key] for key in node if key != "name"})
        for changes in expansions[repr(node)]:
            added = {f"dataset.{key}": f"dataset.{key}={spell(value)}" for key, value in changes.items()}
            kept = [text for text in overrides if _key_of(text) not in added]
            yield composer.combination([*kept, *added.values()], number) if changes else job
            composer.is_sweep |= len(expansions[repr(node)]) > 1
            number = next(numbers)


def _check_hydra_keys(for_hydra: dict[str, str]) -> None:
    for key, text in for_hydra.items():
        if re.match(r"hydra[./](help|runtime|overrides|job\.(num|id|override_dirname|config_name))\b", key):
            raise ValueError(f"{key} is not supported: owbench sets it by itself.")
        if key == "hydra/sweeper" and text.endswith("=optuna") and not find_spec(OPTUNA_PACKAGE):
            raise ValueError(
                'hydra/sweeper=optuna needs the extra optuna. Install with: pip install "owbench[optuna]" '
                "(in a clone: uv sync --extra optuna)"
            )


def _check_folder_keys(typed_keys: list[str], is_sweep: bool) -> None:
    for_run, for_sweep = (
        [key for key in typed_keys if key.startswith(f"hydra.{m}.")] for m in ("run", "sweep")
    )
    if is_sweep and for_run and not for_sweep:
        raise ValueError("hydra.run.dir is the folder of a single run. For a sweep, give hydra.sweep.dir.")
    if not is_sweep and for_sweep and not for_run:
        raise ValueError(
            f"{for_sweep[0]} applies to a sweep. Add -m, or give hydra.run.dir for a single run."
        )


def _check_axis(axis: Axis, is_sweep: bool) -> None:
    if _top(axis.key) == "hydra":
        raise ValueError(f"{axis.key} cannot be swept: run one command for each value.")
    if len(axis.values) > 1 and axis.key == "experiment":
        raise ValueError("experiment cannot be swept: run one command for each value.")
    if len(axis.values) > 1 and not is_sweep:
        as_one = f"write {axis.key}=[a,b] for a list, or quote a text: \"{axis.key}='a,b'\""
        raise ValueError(f"{axis.key} has several values. Add -m (--multirun) to sweep over them, {as_one}.")


def _check_jobs(request: Request) -> None:
    """Refuse what the jobs were given and would not use."""
    compositions = {
        id(found): found for found in (request.composer.composition(j.overrides) for j in request.jobs)
    }
    shared = _hydra_values(request.base)
    for composition in compositions.values():
        node = _hydra_values(composition)
        for key in node.keys() - {"runtime", "overrides", "job"}:
            # A preset's sweep may choose files too, but only the typed ones configure Hydra.
            if node[key] != shared[key]:
                raise ValueError(f"hydra.{key} cannot be swept: run one command for each value.")
    if (size := shared["sweeper"].get("max_batch_size")) is not None and size < 1 and size != -1:
        raise ValueError(f"hydra.sweeper.max_batch_size must be at least 1; got {size}.")
    if request.is_search and not all(job.given["validate"] for job in request.jobs):
        raise ValueError("The Optuna sweeper needs validation scores, so validate=false is not possible.")
    if request.is_search and any(job.given["tune"] for job in request.jobs):
        raise ValueError("Use either tune or the Optuna sweeper: each of them searches on the training part.")
    if request.is_search and not request.searched and not shared["sweeper"].get("custom_search_space"):
        raise ValueError(
            "The Optuna sweeper has nothing to search. Add, say, 'distance.sigma=interval(0.5,4)'."
        )

    text = repr([request.arguments, shared, *(found.values for found in compositions.values())])
    groups = {_top(group.rpartition("@")[2]) for found in compositions.values() for group in found.choices}
    for key in dict.fromkeys(key for job in request.jobs for key in job.own):
        if re.search(rf"\$\{{[^}}]*?(?<![\w-]){re.escape(key)}(?![\w-])", text):
            continue
        is_for_callbacks = shared["callbacks"] and (key in groups or f"+{key}" in text)
        if key not in groups and not is_for_callbacks:
            raise ValueError(f"Unknown key {key!r}. {suggest(key, [*KINDS, 'experiment', *SETTINGS])}")
        if not is_for_callbacks:
            example = next(iter(flatten(next(j.own for j in request.jobs if key in j.own))), key)
            warn(
                f"The group {key} changes nothing, because no setting refers to it as ${{{example}}} does. "
                "To set owbench's keys from its files, start them with: # @package _global_"
            )
