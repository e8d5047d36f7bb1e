"""A job: a config with its data split, its name and its identity."""

from dataclasses import dataclass, field
from typing import Any

from owbench.config.config import METHOD_KEYS, Config
from owbench.config.settings import Settings
from owbench.experiment.fault import Fault
from owbench.experiment.grid import Grid
from owbench.experiment.identity import Code, digest
from owbench.experiment.naming import describe_method
from owbench.experiment.problem import Problem
from owbench.features.base import pass_rate
from owbench.results.result import Method
from owbench.words import suggest

MEASUREMENTS = ("map", "calibrate", "importance", "validate")


@dataclass(frozen=True)
class Job:
    """One run that is ready to start.

    Attributes
    ----------
    config : Config
        Its settings.
    problem : Problem
        Its data set and folds.
    grid : Grid
        What tuning tries.
    method : Method
        Its components, and the settings that differ from the defaults.
    settings_digest : str
        A digest of the data, the folds and the settings that play a part.
    identity : str
        The same with the code. A finished run with this identity is reused.
    training_digest : str
        A digest of the settings and the code that training depends on, which leaves out the perturbation.
    fault : Fault or None
        Why it cannot run, if that showed while it was planned.
    dim_lowered : bool
        Whether `dim` was not given, and was lowered to the reducer's limit.
    """

    config: Config
    problem: Problem
    grid: Grid = field(repr=False)
    method: Method
    settings_digest: str
    identity: str
    training_digest: str
    fault: Fault | None = None
    dim_lowered: bool = False

    @classmethod
    def of(cls, config: Config, problem: Problem, code: Code) -> "Job":
        """Name and identify a job, and find the mistakes that show before anything is fitted."""
        grid, fault = Grid(), problem.fault
        try:
            if not fault:
                grid = Grid.of(config)
                _check_parameters(config, problem)
        except (Exception, SystemExit) as error:
            fault = Fault.of(error)
        settings, sources = _what_counts(config, grid, code)
        data = (problem.data_digest, problem.split_digest) if problem.folds else config.as_dict()
        settings_digest = digest(data, problem.rate, settings, config.fingerprint(["perturbation"]))
        # These change no score, but the run's files depend on them.
        files = [problem.names_digest, config.refit, vars(config.threshold)]
        identity = digest(settings_digest, sources, code.of(filter(None, [config.perturbation])), files)
        method = describe_method(config, grid.fixed)
        return cls(config, problem, grid, method, settings_digest, identity, digest(settings, sources), fault)

    @property
    def key(self) -> str:
        """The name of its folder."""
        method = self.method
        names = [f"{method.reducer}{method.dim or ''}", method.distance or method.encoder, method.classifier]
        return "-".join([*(name.rpartition(".")[2] for name in names if name), self.identity[:16]])


def _what_counts(config: Config, grid: Grid, code: Code) -> tuple[list[Any], list[str]]:
    """Give the settings and the code that can change the scores on clean data."""
    keys = (*METHOD_KEYS, "metric")
    # Tuning may choose other components, which use settings that are idle now.
    is_open = config.tune == "best" or bool(grid.values.keys() & {"reducer", "classifier"})
    settings = [
        config.fingerprint(keys, with_idle=is_open),
        {key: getattr(config, key) for key in MEASUREMENTS if getattr(config, key) != getattr(Settings, key)},
        None if "tuning" in config.idle else [config.tuning.folds, config.tuning.metric],
        config.tune and ["stagewise" if config.tune is True else config.tune, grid.values],
    ]
    sources = code.of(choice for _, choice in config.choices(keys, is_open))
    if config.tune == "best":
        sources += code.of_built_ins()
    for key in sorted(grid.values.keys() & {*METHOD_KEYS, "reducer.distance"} - {"dim"}):
        for value in grid.values[key]:
            sources += code.of(choice for _, choice in config.changed({key: value}).choices(METHOD_KEYS))
    return settings, sources


def _check_parameters(config: Config, problem: Problem) -> None:
    if (label := config.threshold.label) is not None and str(label) not in problem.classes:
        hint = suggest(str(label), problem.classes)
        raise ValueError(f"threshold.label={label} is not a class of {problem.dataset}. {hint}")
    kinds, rate = ("features", "reducer", "encoder", "distance", "perturbation"), problem.rate
    for path, choice in config.choices(kinds):
        built = choice.build(config.seed)
        rate = pass_rate(built, rate) if path.startswith("features.") else rate
        getattr(built, "check_parameters", lambda: None)()
    getattr(config.build_classifier(), "check_parameters", lambda: None)()
