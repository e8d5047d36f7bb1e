"""A config with its data read and split, and the identity that follows from them."""

from dataclasses import dataclass

from owbench.datasets import Dataset
from owbench.experiment.config.assembly import build, build_classifier
from owbench.experiment.config.naming import describe_method
from owbench.experiment.config.options import Config, step_key, steps
from owbench.experiment.config.schema import Settings
from owbench.experiment.config.settings import changed, effective
from owbench.experiment.search.grid import TUNABLE
from owbench.experiment.search.tuning import exhaustive, search_for, stagewise
from owbench.experiment.storage.identity import Code, digest
from owbench.model_selection.splits import Folds
from owbench.results.result import Method
from owbench.sequences import check_labels

MEASUREMENTS = ("map", "calibrate", "importance", "validate")


@dataclass(frozen=True)
class Job:
    """One run that is ready to start. `question` is its identity without the code."""

    config: Config
    data: Dataset
    folds: Folds
    method: Method
    split_digest: str
    question: str
    identity: str

    @classmethod
    def prepare(cls, config: Config, data: Dataset, code: Code) -> "Job":
        """Split the data, and raise ValueError for any mistake that shows before anything is fitted."""
        check_labels(data.y, len(data.X))
        folds = list(build("split", config["split"], config["seed"]).split(data))
        for train, test in folds:
            if not len(train) or not len(test):
                raise ValueError(
                    f"split={config['split']['name']} leaves {len(train)} sequences of {data.name} "
                    f"to train on and {len(test)} to test on. Try split=holdout."
                )
        _check_parameters(effective(config))
        if config["tune"] and config["tuning"]["metric"] == "map" and not config["map"]:
            raise ValueError("tuning.metric=map needs the MAP. Remove map=false.")
        split_digest = digest([(train.tolist(), test.tolist()) for train, test in folds])
        settings, sources = _what_counts(config, data, code)
        question = digest(data.digest, split_digest, settings)
        method = describe_method(config, data.recipe)
        # Names change no score, but the run's files hold them, and published results need dataset=uea.
        names = [
            config["dataset"]["name"],
            data.feature_names,
            None if data.ids is None else data.ids.tolist(),
        ]
        return cls(config, data, folds, method, split_digest, question, digest(question, sources, names))

    @property
    def key(self) -> str:
        return folder_name(self.method, self.identity)


def folder_name(method: Method, identity: str) -> str:
    reducer = f"{step_key(method.reducer)}{method.dim or ''}"
    others = filter(None, [method.distance or method.encoder, method.classifier])
    return "-".join([reducer, *map(step_key, others), identity[:16]])


def _what_counts(config: Config, data: Dataset, code: Code) -> tuple[Config, list[str]]:
    """The settings and the code that can change the figures. The data and the split count by content."""
    in_play = effective(config)
    settings = {key: in_play[key] for key in (*TUNABLE, "metric", "seed", "tuning")}
    sources = code.of(settings)
    # Left out at their defaults, so that a run still replaces the one that an earlier release stored.
    settings |= {key: config[key] for key in MEASUREMENTS if config[key] != getattr(Settings, key)}
    if config["tune"]:
        search, grid = search_for(config["tune"]), config["tuning"]["grid"]
        settings["tune"] = search.__name__
        choices = [
            {key: value} for key in grid if key in (*TUNABLE, "reducer.distance") for value in grid[key]
        ]
        chooses_freely = search not in (stagewise, exhaustive)
        if chooses_freely:
            sources += code.of_built_ins()
        if choices or chooses_freely:
            # Tuning may choose other components, which use settings that are unused now.
            settings |= {key: config[key] for key in TUNABLE if settings[key] is None}
            for choice in [{}, *choices]:
                candidate = changed(config, choice, data.recipe)[0]
                sources += code.of({key: candidate[key] for key in TUNABLE})
    return settings, sources


def _check_parameters(config: Config) -> None:
    nodes = [("features", node) for node in steps(config["features"])]
    nodes += [(kind, config[kind]) for kind in ("reducer", "encoder", "distance") if config[kind]]
    built = [build(kind, node, config["seed"]) for kind, node in nodes]
    built += [build_classifier(config)]
    for estimator in built + [getattr(estimator, "distance", None) for estimator in built]:
        if hasattr(estimator, "check_parameters"):
            estimator.check_parameters()
