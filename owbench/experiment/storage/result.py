"""What a run found. `result.json` is its record; tracking and reports only read it."""

import json
import warnings
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

FORMAT_VERSION = 1
# Beside a record: the Unix time at which a command last reused it.
REUSED = ".reused"


@dataclass(frozen=True)
class Method:
    """A run's components by name; None where one plays no part."""

    features: str  # "auto" is the data set's own recipe; steps are joined by "+"
    reducer: str
    dim: int | None
    distance: str | None
    encoder: str | None
    classifier: str
    settings: dict[str, Any] = field(default_factory=dict)  # config keys that differ from their defaults

    @property
    def label(self) -> str:
        """For example "owda 5 / opw / knn distance.sigma=2"."""
        features = None if self.features == "auto" else f"features={self.features}"
        reducer = self.reducer if self.dim is None else f"{self.reducer} {self.dim}"
        steps = " / ".join(filter(None, [reducer, self.distance, self.encoder, self.classifier]))
        settings = [f"{key}={value}" for key, value in self.settings.items()]
        return " ".join(filter(None, [steps, features, *settings]))


@dataclass(frozen=True)
class Fold:
    """One training and test. A tuned run adds the settings it chose and every candidate's scores."""

    n_train: int
    n_test: int
    metrics: dict[str, float]
    choice: dict[str, Any] | None = None
    trials: list[dict[str, Any]] = field(default_factory=list)


@dataclass(frozen=True)
class Predictions:
    """Columns with an entry for each test sequence of each fold."""

    index: list[int]  # in the data set; repeated hold-out tests a sequence more than once
    fold: list[int]
    label: list[Any]
    prediction: list[Any]
    classes: list[Any]  # all the data set's labels, sorted
    group: list[Any] | None = None
    bundle: list[int] | None = None  # sequences that share frames share a number
    average_precision: list[float] | None = None  # k-NN only
    # A row for each sequence, in the order of `classes`; None for a class that its fold's training lacked.
    class_scores: list[list[float | None]] | None = None


@dataclass(frozen=True)
class Result:
    """A finished run. Metrics are fractions; over several folds they are means, beside `<metric>_std`."""

    identity: str  # digest of the data, the split, the effective settings and the components' code
    question: str  # the same without the code: runs that share it differ only by an edit or an upgrade
    name: str
    experiments: list[str]
    started: float  # Unix time
    finished: float
    config: dict[str, Any]
    method: Method
    dataset: str
    data_digest: str
    split_digest: str
    tuned: bool
    n_features: int
    metrics: dict[str, float]
    seconds: dict[str, float]  # spent by this run, by stage
    uncached_seconds: dict[str, float]  # the same, with each shared stage at the time that it first took
    folds: list[Fold]
    predictions: Predictions
    dim_lowered: bool = False  # no dim was given, and the reducer's limit is below the default
    versions: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    def to_json(self) -> str:
        return _to_json(self)

    @classmethod
    def read(cls, path: str | Path) -> "Result":
        fields = _read_fields(path)
        try:
            fields["method"] = Method(**fields["method"])
            fields["folds"] = [Fold(**fold) for fold in fields["folds"]]
            fields["predictions"] = Predictions(**fields["predictions"])
            return cls(**fields)
        except (KeyError, TypeError) as error:
            raise ValueError(f"{path} is not a complete result: {error}") from None


@dataclass(frozen=True)
class Failure:
    """A job that raised. Its record feeds MLflow and never stands in for running the job again."""

    identity: str
    name: str
    experiments: list[str]
    started: float
    finished: float
    config: dict[str, Any]
    cause: str
    traceback: str

    def to_json(self) -> str:
        return _to_json(self)

    @classmethod
    def read(cls, path: str | Path) -> "Failure":
        try:
            return cls(**_read_fields(path))
        except TypeError as error:
            raise ValueError(f"{path} is not a complete record: {error}") from None


def read_results(output_dir: str | Path) -> list[Result]:
    """The finished runs under a folder, oldest first. A damaged record is left out with a warning.

    Where a run was repeated after its code changed, only the one last computed or reused is given.
    """
    found = []
    for path in Path(output_dir).rglob("result.json"):
        try:
            result = Result.read(path)
            found.append((max(result.finished, _reused_at(path)), result))
        except ValueError as error:
            warnings.warn(f"Left out: {error}", stacklevel=2)
    current = {result.question: result for _, result in sorted(found, key=lambda pair: pair[0])}
    return sorted(current.values(), key=lambda result: result.finished)


def _reused_at(record: Path) -> float:
    try:
        return float(record.with_name(REUSED).read_bytes())
    except (OSError, ValueError):
        return 0.0


def _to_json(record: Result | Failure) -> str:
    return json.dumps({"format_version": FORMAT_VERSION, **asdict(record)}, default=str) + "\n"


def _read_fields(path: str | Path) -> dict[str, Any]:
    try:
        fields = json.loads(Path(path).read_bytes())
        is_newer = fields["format_version"] > FORMAT_VERSION
    except (ValueError, KeyError, TypeError) as error:
        raise ValueError(f"{path} is damaged, or is not owbench's: {error}") from None
    version = fields.pop("format_version")
    if is_newer:
        raise ValueError(
            f"{path} has format {version}; this owbench reads {FORMAT_VERSION}. Upgrade owbench."
        )
    return fields
