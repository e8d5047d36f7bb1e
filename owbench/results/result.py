"""What a run found. `result.json` is its record; tracking and reports only read it."""

import json
import math
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

FORMAT_VERSION = 3
# Beside a record: the Unix time at which a command last reused it.
REUSED = ".reused"
STANDARD_METRICS = ("accuracy", "balanced_accuracy", "precision", "recall", "f1")
# Stages that measure a method, and are no part of it.
MEASURING_STAGES = ("validation", "importance")

Label = str | int | float | bool
Record = TypeVar("Record", "Result", "Failure")


@dataclass(frozen=True)
class Method:
    """A run's components by name.

    Parameters
    ----------
    features : str
        The feature steps, joined by "+". "auto" is the data set's own recipe.
    reducer : str
        The reducer, or "none".
    dim : int or None
        The dimensions that a frame keeps, or None without a reducer.
    distance, encoder : str or None
        None where the classifier does not use one.
    classifier : str
        The classifier.
    settings : dict
        The config keys that differ from their defaults. A tuned method also has each key that was held
        fixed although tuning would have chosen it.

    Examples
    --------
    >>> Method("auto", "owda", 5, "opw", None, "knn", {"distance.sigma": 2}).label
    'owda 5 / opw / knn distance.sigma=2'
    """

    features: str
    reducer: str
    dim: int | None
    distance: str | None
    encoder: str | None
    classifier: str
    settings: dict[str, Any] = field(default_factory=dict)

    @property
    def label(self) -> str:
        """The method's name in tables and in MLflow."""
        features = None if self.features == "auto" else f"features={self.features}"
        reducer = self.reducer if self.dim is None else f"{self.reducer} {self.dim}"
        steps = " / ".join(filter(None, [reducer, self.distance, self.encoder, self.classifier]))
        settings = [f"{key}={value}" for key, value in self.settings.items()]
        return " ".join(filter(None, [steps, features, *settings]))


@dataclass(frozen=True)
class Fold:
    """One training and one test.

    Parameters
    ----------
    n_train, n_test : int
        The numbers of sequences.
    metrics : dict of str to float
        The scores on the test sequences.
    choice : dict, optional
        The settings that tuning chose.
    trials : list of dict
        The settings and the validation scores of every candidate that tuning tried.
    repeat : int
        The repeat that the fold belongs to, from 0. A repeat tests no sequence twice.

    Examples
    --------
    >>> Fold(270, 370, {"accuracy": 0.95}).metrics["accuracy"]
    0.95
    """

    n_train: int
    n_test: int
    metrics: dict[str, float]
    choice: dict[str, Any] | None = None
    trials: list[dict[str, Any]] = field(default_factory=list)
    repeat: int = 0


@dataclass(frozen=True)
class Predictions:
    """Columns with an entry for each test sequence of each fold.

    Parameters
    ----------
    index : list of int
        The position in the data set. Repeated hold-out tests a sequence more than once.
    fold : list of int
        The fold, counted from 0.
    label, prediction : list
        The true and the predicted label.
    classes : list
        All the data set's labels, sorted. Unlike the other fields, it has no value for each sequence.
    group : list, optional
        The subject or other group.
    bundle : list of int, optional
        A number that the windows of one recording share.
    average_precision : list of float, optional
        What k-NN's MAP is the mean of.
    class_scores : list of list of float, optional
        What any other classifier's MAP is computed from, in the order of `classes`. A class that the
        fold's training lacked has None.
    probability : list of float, optional
        The probability of the predicted label, if a metric needed probabilities.

    Examples
    --------
    >>> found = Predictions([4, 5], [0, 0], ["run", "sit"], ["run", "run"], ["run", "sit"])
    >>> [i for i, a, b in zip(found.index, found.label, found.prediction) if a != b]
    [5]
    """

    index: list[int]
    fold: list[int]
    label: list[Label]
    prediction: list[Label]
    classes: list[Label]
    group: list[Any] | None = None
    bundle: list[int] | None = None
    average_precision: list[float] | None = None
    class_scores: list[list[float | None]] | None = None
    probability: list[float] | None = None


@dataclass(frozen=True)
class Importance:
    """The accuracy that is lost when one channel is shuffled between the test sequences.

    Parameters
    ----------
    channel : str
        The channel's name.
    loss : float
        The loss, as a fraction.
    low, high : float
        Its 95% interval.

    Examples
    --------
    >>> Importance("wrist x", 0.12, 0.05, 0.19).low > 0
    True
    """

    channel: str
    loss: float
    low: float
    high: float


@dataclass(frozen=True)
class Result:
    """A finished run.

    Parameters
    ----------
    identity : str
        A digest of the data, the split, the settings in use and the components' code.
    question : str
        The same without the code. Runs that share it differ only by an edit or an upgrade.
    name : str
        The run's name in MLflow.
    experiments : list of str
        The MLflow experiments that asked for it.
    started, finished : float
        Unix times.
    config : dict
        The whole config, with None for what played no part, and with the settings that tuning chose.
    method : Method
        The components that ran.
    dataset : str
        The data set's name.
    data_digest, split_digest : str
        Digests of the data's content and of the folds.
    tuned : bool
        Whether any settings were chosen by cross-validation.
    n_features : int
        The size of a frame after the reducer.
    metrics : dict of str to float
        Accuracies are fractions. Over several folds, the accuracy and k-NN's MAP are means, and the scores
        that depend on the classes are pooled over each repeat. `<metric>_std` is the deviation over those.
    seconds : dict of str to float
        The time that this run spent on each stage.
    uncached_seconds : dict of str to float
        The same, with cached work counted at the time that it first took.
    folds : list of Fold
        Each fold's figures.
    predictions : Predictions
        What was predicted for each test sequence.
    dim_lowered : bool
        Whether `dim` was not given, and the reducer's limit is below the default.
    versions : dict of str to str
        The versions of Python and of the main libraries.
    warnings : list of str
        What the run warned about.
    requested : Method, optional
        The components before tuning chose any. Results of format 1 have None.
    origin : dict of str to str
        The `command`, its `folder`, the `user`, `git_commit` and `git_dirty`, as far as they are known.
    validation : dict of str to float
        With `validate=true`, the mean metrics of a cross-validation inside the training part.
    importance : list of Importance
        With `importance=true`, how much each channel matters.
    folder : Path, optional
        Where the record was read from.
    code : dict of str to str
        A digest of each component's code, under names such as "distance=dtw".
    data_warnings : list of str
        What looked wrong in the data or in its split.
    shared : dict of str to int
        The numbers of test sequences whose "groups", "recordings" or "copies" are in training too.
        It is empty if the sides share nothing.
    fixed : dict
        The keys that tuning would have chosen, but that the user set, with their values.
    commonest : dict of str to float
        What always answering the commonest training class scores on the same folds.
    is_uneven : bool
        Whether the classes differ so much in size that balanced accuracy should lead.
    trained_on : str
        What the saved model was fitted on, if there is one.
    n_sequences : int
        The size of the whole data set.
    lower_is_better : list of str
        Those of the metrics that are losses.
    format_version : int
        The format in which the record was written.

    Examples
    --------
    >>> best = max(read_results("outputs"), key=lambda result: result.metrics["accuracy"])  # doctest: +SKIP
    >>> best.method.label, best.method_seconds  # doctest: +SKIP
    """

    identity: str
    question: str
    name: str
    experiments: list[str]
    started: float
    finished: float
    config: dict[str, Any]
    method: Method
    dataset: str
    data_digest: str
    split_digest: str
    tuned: bool
    n_features: int
    metrics: dict[str, float]
    seconds: dict[str, float]
    uncached_seconds: dict[str, float]
    folds: list[Fold]
    predictions: Predictions
    dim_lowered: bool = False
    versions: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    requested: Method | None = None
    origin: dict[str, str] = field(default_factory=dict)
    validation: dict[str, float] = field(default_factory=dict)
    importance: list[Importance] = field(default_factory=list)
    folder: Path | None = field(default=None, compare=False)
    code: dict[str, str] = field(default_factory=dict)
    data_warnings: list[str] = field(default_factory=list)
    shared: dict[str, int] = field(default_factory=dict)
    fixed: dict[str, Any] = field(default_factory=dict)
    commonest: dict[str, float] = field(default_factory=dict)
    is_uneven: bool = False
    trained_on: str = ""
    n_sequences: int = 0
    lower_is_better: list[str] = field(default_factory=list)
    format_version: int = FORMAT_VERSION

    @property
    def parameters(self) -> dict[str, Any]:
        """Every key that played a part, such as "distance.sigma", with its value, default or not."""
        used = {key: value for key, value in self.config.items() if value is not None}
        return {key.removesuffix(".name"): value for key, value in flatten(used).items()}

    @property
    def tuned_keys(self) -> list[str]:
        """The keys whose values tuning chose."""
        return list(dict.fromkeys(key for fold in self.folds for key in fold.choice or ()))

    @property
    def perturbation(self) -> dict[str, Any] | None:
        """The `name`, `level` and other parameters of what changed the test sequences, if anything did."""
        return self.config.get("perturbation")

    @property
    def method_seconds(self) -> float:
        """The time to tune, fit and predict over all folds, as if nothing had been cached."""
        return sum(time for stage, time in self.uncached_seconds.items() if stage not in MEASURING_STAGES)

    def to_json(self) -> str:
        """Write the record as JSON.

        Returns
        -------
        str
            The content of `result.json`. Its first line holds everything but the predictions.
        """
        summary = {key: value for key, value in vars(self).items() if key not in ("predictions", "folder")}
        columns = json.dumps(vars(self.predictions), default=str)
        return f'{_to_json(summary)[:-1]},\n"predictions": {columns}}}\n'

    @classmethod
    def read(cls, path: str | Path, predictions: bool = True) -> "Result":
        """Read a record of this or any earlier format.

        Parameters
        ----------
        path : str or Path
            A `result.json`.
        predictions : bool, default=True
            If false, the predictions are skipped, and their columns are empty.

        Returns
        -------
        Result
            The record.

        Raises
        ------
        ValueError
            If it is damaged, incomplete, or from a later release.
        """
        fields = _read_fields(path, predictions)
        if not predictions:
            fields["predictions"] = Predictions([], [], [], [], [])
        result = _validated(cls, fields | {"folder": Path(path).parent}, path)
        if fault := _missing_metric(result) or (predictions and _faulty_predictions(result)):
            raise ValueError(f"{path} is not a complete record: {fault}.")
        return result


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
    origin: dict[str, str] = field(default_factory=dict)

    def to_json(self) -> str:
        return _to_json(vars(self)) + "\n"

    @classmethod
    def read(cls, path: str | Path) -> "Failure":
        return _validated(cls, _read_fields(path), path)


def read_results(output_dir: str | Path, predictions: bool = True) -> list[Result]:
    """Read the finished runs under a folder. A damaged record is left out with a warning.

    Parameters
    ----------
    output_dir : str or Path
        The folder. Its subfolders are searched too.
    predictions : bool, default=True
        If false, the predictions are skipped, which is faster.

    Returns
    -------
    list of Result
        The runs, oldest first. Where a run was repeated after its code changed, only the one that was
        last computed or reused is given.
    """
    found = []
    for path in Path(output_dir).rglob("result.json"):
        try:
            result = Result.read(path, predictions)
            found.append((max(result.finished, _reused_at(path)), result))
        except ValueError as error:
            warnings.warn(f"Left out: {error}", stacklevel=2)
    current = {result.question: result for _, result in sorted(found, key=lambda pair: pair[0])}
    # Formats 1 and 2 digested the settings differently, so their repeats are recognised by name.
    has_earlier = any(result.format_version < 3 for result in current.values())
    repeated = {_described(r) for r in current.values() if has_earlier and r.format_version >= 3}
    kept = [r for r in current.values() if r.format_version >= 3 or _described(r) not in repeated]
    return sorted(kept, key=lambda result: result.finished)


def _described(result: Result) -> str:
    from owbench.results.names import method_name  # which imports this module

    measured = [result.config.get(key) for key in ("seed", "metric", "perturbation")]
    measured += [result.config.get("map", True), bool(result.importance), bool(result.validation)]
    return repr([result.data_digest, result.split_digest, method_name(result).label(), measured])


def flatten(tree: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Turn nested dictionaries into one with dotted keys.

    Examples
    --------
    >>> flatten({"distance": {"sigma": 2}})
    {'distance.sigma': 2}
    """
    flat: dict[str, Any] = {}
    for key, value in tree.items():
        flat |= flatten(value, f"{prefix}{key}.") if isinstance(value, dict) else {f"{prefix}{key}": value}
    return flat


def _reused_at(record: Path) -> float:
    try:
        return float(record.with_name(REUSED).read_bytes())
    except (OSError, ValueError):
        return 0.0


_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


def _validated(kind: type[Record], fields: dict[str, Any], path: str | Path) -> Record:
    """Build a record, checking the type of every field. Fields that older formats lack get their defaults."""
    try:
        record = _adapter(kind).validate_python(fields)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise ValueError(f"{path} is not a complete record: {place}: {first['msg']}.") from None
    if absent := [key for key in ("dataset", "split") if not isinstance(record.config.get(key), dict)]:
        raise ValueError(f"{path} is not a complete record: its config lacks {absent[0]}.")
    return record


def _missing_metric(result: Result) -> str | None:
    requested = set((result.config.get("metric") or {}).get("name", "none").split("+")) - {"none"}
    in_every_fold = set.intersection(*(set(fold.metrics) for fold in result.folds)) if result.folds else set()
    stored = {name for name, value in result.metrics.items() if math.isfinite(value)}
    absent = ({"accuracy"} - in_every_fold) | ({*STANDARD_METRICS, *requested, *in_every_fold} - stored)
    return f"it lacks {', '.join(sorted(absent))}" if absent else None


def _faulty_predictions(result: Result) -> str | None:
    found = result.predictions
    folds = [number for number, fold in enumerate(result.folds) for _ in range(fold.n_test)]
    for name, column in vars(found).items():
        if name != "classes" and column is not None and len(column) != len(folds):
            return f"its column {name} has {len(column)} of {len(folds)} entries"
    if found.fold != folds or not {*found.label, *found.prediction} <= set(found.classes):
        return "its predictions do not match its folds and classes"
    return None


def _to_json(fields: dict[str, Any]) -> str:
    def plain(value: Any) -> Any:
        return vars(value) if isinstance(value, Method | Fold | Importance) else str(value)

    return json.dumps({"format_version": FORMAT_VERSION, **fields}, default=plain)


def _read_fields(path: str | Path, predictions: bool = True) -> dict[str, Any]:
    try:
        with Path(path).open("rb") as file:
            first = file.readline()
            is_summary = not predictions and first.endswith(b",\n")
            fields = json.loads(first[:-2] + b"}" if is_summary else first + file.read())
        is_newer = fields["format_version"] > FORMAT_VERSION
    except (ValueError, KeyError, TypeError) as error:
        raise ValueError(f"{path} is damaged, or is not owbench's: {error}") from None
    version = fields["format_version"]
    if is_newer:
        raise ValueError(
            f"{path} has format {version}; this owbench reads {FORMAT_VERSION}. Upgrade owbench."
        )
    with suppress(KeyError, TypeError):  # a damaged record is reported when its fields are checked
        if version < 3 and fields["config"]["split"]["name"] == "repeated_holdout":
            fields["folds"] = [fold | {"repeat": number} for number, fold in enumerate(fields["folds"])]
    return fields
