"""Saved models: a skops archive of the fitted pipeline, with a JSON header beside it."""

import inspect
import io
import json
import pkgutil
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

from owbench import __version__, registry
from owbench.datasets import Dataset
from owbench.discovery import import_built_ins, is_built_in
from owbench.experiment.config.assembly import input_for
from owbench.experiment.config.options import Config
from owbench.experiment.execution.pipeline import Steps, apply_step
from owbench.sequences import SequencesLike, check_sequences

FORMAT_VERSION = 1
MODEL_FILE = "model.skops"
HEADER = "owbench.json"
OF_THE_RUN_ONLY = ("name", "path", "test_path", "split")


@dataclass(frozen=True)
class Model:
    """A run's fitted pipeline, from raw frames to labels, with the config that made it."""

    pipeline: Pipeline
    config: Config
    n_features: int
    feature_names: list[str] | None

    @classmethod
    def of_run(cls, steps: Steps, config: Config, data: Dataset) -> "Model":
        names = None if data.feature_names is None else list(data.feature_names)
        return cls(Pipeline(list(steps)), config, data.n_features, names)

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
        import skops.io

        header = {
            "format_version": FORMAT_VERSION,
            "owbench": __version__,
            "config": self.config,
            "n_features": self.n_features,
            "feature_names": self.feature_names,
        }
        buffer = io.BytesIO(skops.io.dumps(self.pipeline, compression=zipfile.ZIP_DEFLATED, compresslevel=1))
        with zipfile.ZipFile(buffer, "a") as archive:
            archive.writestr(HEADER, json.dumps(header, default=str))
        return buffer.getvalue()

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
    import skops.io

    content = Path(path).read_bytes()
    try:
        header = _read_header(io.BytesIO(content))
        is_newer = header["format_version"] > FORMAT_VERSION
        needed = [] if is_newer else skops.io.get_untrusted_types(data=content)
    except Exception as error:  # zipfile, zlib, json and skops each have errors of their own
        raise _damaged(path, error) from None
    if is_newer:
        raise ValueError(
            f"{path} comes from a newer owbench ({header.get('owbench')}), in format "
            f"{header['format_version']}; this one reads format {FORMAT_VERSION}. Upgrade owbench."
        )
    known = _known_types() | set(trusted)
    if unknown := [name for name in needed if name not in known and not _is_scikit_learn_class(name)]:
        raise ValueError(
            f"{path} holds types that are not known here: {', '.join(unknown)}. If they come from a plugin, "
            "work in the folder that holds its plugins/, or install it. Other types load only if you name "
            "them as trusted."
        )
    try:
        pipeline = skops.io.loads(content, trusted=needed)
        return Model(pipeline, header["config"], header["n_features"], header["feature_names"])
    except Exception as error:
        raise _damaged(path, error) from None


def reading_options(config: Config) -> dict[str, Any]:
    """Those of a run's options for reading files, such as its window, that serve for new data too."""
    node = config["dataset"] if config["dataset"]["name"] == "file" else {}
    return {key: value for key, value in node.items() if key not in OF_THE_RUN_ONLY}


def reads_as(path: Path, config: Config, data: Dataset) -> bool:
    """Whether there is a model that reads new data as this run would. A run's identity ignores that."""
    try:
        header = _read_header(path)
    except (OSError, KeyError, ValueError, zipfile.BadZipFile):
        return False
    same_names = (header["feature_names"] or []) == list(data.feature_names or ())
    return same_names and reading_options(header["config"]) == reading_options(config)


def _read_header(source: Path | io.BytesIO) -> dict[str, Any]:
    with zipfile.ZipFile(source) as archive:
        return json.loads(archive.read(HEADER))


def _damaged(path: str | Path, error: Exception) -> ValueError:
    return ValueError(f"{path} is cut off, damaged, or not a model saved by owbench ({error}).")


def _known_types() -> set[str]:
    import_built_ins()
    classes = [component.factory for component in registry.components() if inspect.isclass(component.factory)]
    modules = {known.__module__ for known in classes}
    waiting = [BaseEstimator]
    while waiting:
        subclasses = waiting.pop().__subclasses__()
        classes += [known for known in subclasses if is_built_in(known) or known.__module__ in modules]
        waiting += subclasses
    return {f"{known.__module__}.{known.__name__}" for known in classes} | {"numpy.dtype"}


def _is_scikit_learn_class(name: str) -> bool:
    if not name.startswith("sklearn.") or ".tests." in name or ".externals." in name:
        return False
    try:
        found = pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError):
        return False
    return inspect.isclass(found) and f"{found.__module__}.{found.__name__}" == name
