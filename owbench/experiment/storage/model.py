"""A run's fitted pipeline, as it is saved and used on new data."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from owbench.datasets import Dataset
from owbench.experiment.config.assembly import input_for
from owbench.experiment.config.options import Config
from owbench.experiment.execution.pipeline import Steps, apply_step
from owbench.experiment.storage.archive.file import intact_header, read_archive, write_archive
from owbench.sequences import SequencesLike, check_sequences

MODEL_FILE = "model.skops"
OF_THE_RUN_ONLY = ("name", "path", "test_path", "split")


@dataclass(frozen=True)
class Model:
    """A run's fitted pipeline, from raw frames to labels, with the config that made it."""

    pipeline: Pipeline
    config: Config
    n_features: int
    feature_names: list[str] | None
    calibration: list[float] | None = None

    @classmethod
    def of_run(
        cls, steps: Steps, config: Config, data: Dataset, calibration: list[float] | None = None
    ) -> "Model":
        names = None if data.feature_names is None else list(data.feature_names)
        return cls(Pipeline(list(steps)), config, data.n_features, names, calibration)

    def predict(self, X: SequencesLike) -> np.ndarray:
        """A label for each sequence."""
        X, steps = self._projected(X), dict(self.pipeline.steps)
        if "encoder" in steps:
            X = apply_step("encoder", steps["encoder"], X)
        return np.asarray(steps["classifier"].predict(input_for(steps["classifier"], X)))

    def transform(self, X: SequencesLike) -> list[np.ndarray]:
        """The sequences after the feature steps and the reducer."""
        return list(self._projected(X))

    def to_bytes(self) -> bytes:
        """Return the content of a model.skops file, or raise ValueError if a step cannot be saved."""
        header = {"config": self.config, "n_features": self.n_features, "feature_names": self.feature_names}
        return write_archive(header | {"calibration": self.calibration}, {"pipeline": self.pipeline})

    def _projected(self, X: SequencesLike) -> Any:
        X = check_sequences(X, n_features=self.n_features)
        for name, estimator in self.pipeline.steps:
            if name not in ("encoder", "classifier"):
                X = apply_step(name, estimator, X)
        return X


def load_model(path: str | Path, trusted: Iterable[str] = ()) -> Model:
    """Open a saved model, without running any code from it.

    It may hold owbench's and scikit-learn's classes, registered plugins (see `owbench.discovery.discover`),
    and the types whose full names are in `trusted`.
    """
    header, contents = read_archive(path, trusted)
    described = (header[key] for key in ("config", "n_features", "feature_names"))
    return Model(contents["pipeline"], *described, header.get("calibration"))  # type: ignore[call-arg]


def is_intact(path: Path) -> bool:
    """Tell from its checksums whether a saved model is there and undamaged, without loading it."""
    return intact_header(path) is not None


def reading_options(config: Config) -> dict[str, Any]:
    """Those of a run's options for reading files, such as its window, that serve for new data too."""
    node = config["dataset"] if config["dataset"]["name"] == "file" else {}
    return {key: value for key, value in node.items() if key not in OF_THE_RUN_ONLY}


def reads_as(path: Path, config: Config, data: Dataset) -> bool:
    """Whether there is a model that reads new data as this run would. A run's identity ignores that."""
    if (header := intact_header(path)) is None:
        return False
    same_names = (header["feature_names"] or []) == list(data.feature_names or ())
    return same_names and reading_options(header["config"]) == reading_options(config)
